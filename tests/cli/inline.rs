//! `inline`.
