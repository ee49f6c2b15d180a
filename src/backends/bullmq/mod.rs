//! The `bullmq` backend.

pub const KIND: super::Kind = super::unbuilt::kind("bullmq");
