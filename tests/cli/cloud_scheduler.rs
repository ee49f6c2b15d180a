//! `cloud_scheduler`.
