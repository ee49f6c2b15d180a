//! What both suites share: a machine of their own for each test, and servers on loopback.
#![allow(dead_code, reason = "each suite uses a part")]

pub mod cloud_scheduler;
pub mod inline;
pub mod installed;
pub mod lock_store;
mod outcome;
pub mod pages;
mod sandbox;
pub mod server;
pub mod simulation;
mod transcript;

pub use outcome::Outcome;
#[allow(unused_imports, reason = "each suite uses a part")]
pub use sandbox::{Sandbox, repository};
#[allow(unused_imports, reason = "each suite uses a part")]
pub(crate) use transcript::{Transcript, transcript};

/// One shell word that stands for exactly this text.
pub fn quote(text: &str) -> String {
    shlex::try_quote(text).unwrap().into_owned()
}

/// YAML as a reader that we didn't write takes it.
#[track_caller]
pub fn yaml(text: &str) -> serde_json::Value {
    serde_yaml::from_str(text.trim_start_matches('\u{feff}'))
        .unwrap_or_else(|error| panic!("{error}:\n{text}"))
}
