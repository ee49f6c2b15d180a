//! The `kubernetes` backend.

pub const KIND: super::Kind = super::unbuilt::kind("kubernetes");
