//! `cron`.
