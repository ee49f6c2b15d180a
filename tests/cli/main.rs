//! The first suite.
