//! The plain data that every layer shares.

mod diagnostic;

pub use diagnostic::Fault;
