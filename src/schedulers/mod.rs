//! The schedulers. Each is a folder, and a line in the registry.

mod registry;

mod airflow;
mod bullmq;
mod cloud_scheduler;
mod cloudflare;
mod crontab;
mod eventbridge;
mod github;
mod kubernetes;
mod launchd;
mod render;
mod systemd;
mod vercel;

pub use registry::{Instance, SCHEDULERS, configure, kinds, readers};
