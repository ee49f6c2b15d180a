//! The `render` backend.

pub const KIND: super::Kind = super::unbuilt::kind("render");
