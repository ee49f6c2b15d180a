//! The schedulers. Each is a folder, and a line in the registry.

mod configure;
mod instance;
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

pub use configure::configure;
pub use instance::Instance;
pub use registry::{SCHEDULERS, kinds, readers};
