//! What schedulers share: owned files, attaching, the inline shell, and installing on a machine.

pub mod attached;
pub mod clock;
pub mod files;
pub mod inline;
pub mod local;
pub mod size;
