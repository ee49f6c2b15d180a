//! `bullmq`.
