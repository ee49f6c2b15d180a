//! From what people have today to a spec.

mod starter;

pub use starter::{FirstJob, Offer, Starter, offers, project_name};
