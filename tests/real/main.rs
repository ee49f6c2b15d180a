//! The second suite.
