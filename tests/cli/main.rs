//! The binary, used as people use it. This suite needs only Rust, git and sh.
#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used, reason = "a test fails by panicking")]

#[path = "../harness/mod.rs"]
mod harness;

mod conformance;

mod adoption;
mod airflow;
mod attach;
mod audit;
mod bullmq;
mod calendar_page;
mod cloud_scheduler;
mod cloudflare;
mod commands;
mod cron_jobs;
mod crontab;
mod day_two;
mod doctor;
mod github;
mod help;
mod import;
mod init;
mod inline;
mod kubernetes;
mod launchd;
mod layout;
mod leaks;
mod live;
mod local;
mod looking;
mod machine;
mod main_job;
mod manual;
mod names;
mod placeholders;
mod plan;
mod released;
mod render;
mod runner;
mod snapshots;
mod spec;
mod systemd;
mod teams;
mod workdays;
