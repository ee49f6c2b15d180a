//! The `airflow` backend.

pub const KIND: super::Kind = super::unbuilt::kind("airflow");
