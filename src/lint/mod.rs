//! What is wrong with schedules that are already in a repository.

mod audit;
mod comments;
mod finding;
mod rules;

pub use audit::{Audit, Auditor, Listed};
pub use finding::{FINDINGS, Finding};
