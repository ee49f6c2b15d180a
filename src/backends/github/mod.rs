//! The `github` backend.

pub const KIND: super::Kind = super::unbuilt::kind("github");
