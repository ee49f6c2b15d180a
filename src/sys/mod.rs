//! The machine: its clock, files, processes and network.

pub mod fs;
pub mod git;
mod git_versions;
mod home;
mod host;
pub mod http;
pub mod process;
mod reached;
pub mod redis;
pub mod shell;
pub mod threads;

pub use git_versions::Versions;
pub use host::Host;
