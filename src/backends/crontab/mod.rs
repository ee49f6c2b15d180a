//! The `crontab` backend.

pub const KIND: super::Kind = super::unbuilt::kind("crontab");
