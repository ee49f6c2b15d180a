//! `locks`.
