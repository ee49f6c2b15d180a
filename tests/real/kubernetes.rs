//! `kubernetes`.
