//! `adoption`.
