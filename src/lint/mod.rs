//! What is wrong with schedules that are already in a repository.

pub mod comments;
