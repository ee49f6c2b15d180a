//! The `cloud-scheduler` backend.

pub const KIND: super::Kind = super::unbuilt::kind("cloud-scheduler");
