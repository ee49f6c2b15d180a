//! The second suite: real daemons and tools judge what schedplan writes. A missing tool is a failure.
//! See docs/development.md.
#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used, reason = "a test fails by panicking")]

#[path = "../harness/mod.rs"]
mod harness;
#[path = "../cli/workdays/naive.rs"]
mod naive;

mod postgres_server;
mod redis_server;

mod airflow;
mod browser;
mod bullmq;
mod cloud_scheduler;
mod cloudflare;
mod cron;
mod faults;
mod github;
mod inline;
mod install;
mod kubernetes;
mod launchd;
mod locks;
mod manual;
mod postgres_tls;
mod prometheus;
mod sudo;
mod systemd;
mod workdays;
