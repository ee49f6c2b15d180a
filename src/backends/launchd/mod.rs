//! The `launchd` backend.

pub const KIND: super::Kind = super::unbuilt::kind("launchd");
