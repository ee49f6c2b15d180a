//! `github`.
