//! What schedulers share: owned files, attaching, the inline shell, and installing on a machine.

pub mod attached;
pub mod caption;
pub mod clock;
pub mod files;
pub mod host_date;
pub mod inline;
pub mod js;
pub mod local;
pub mod moves;
pub mod recover;
pub mod size;
pub mod words;
