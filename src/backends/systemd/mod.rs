//! The `systemd` backend.

pub const KIND: super::Kind = super::unbuilt::kind("systemd");
