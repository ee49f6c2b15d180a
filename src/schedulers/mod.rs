//! The schedulers. Each is a folder, and a line in the registry.

mod registry;

pub mod airflow;
pub mod bullmq;
pub mod cloud_scheduler;
pub mod crontab;
pub mod github;
pub mod kubernetes;
pub mod launchd;
pub mod render;
pub mod systemd;

pub use registry::{Instance, KINDS, configure};
