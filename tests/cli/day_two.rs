//! `day_two`.
