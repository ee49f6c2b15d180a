//! `crontab`.
