//! `schedplan exec`, woken as a scheduler would wake it.

mod alerts;
mod failures;
mod formats;
mod ledger;
mod locks;
mod notify;
mod owed;
mod process;
mod secrets;
mod story;
mod variables;

/// A command that notes which interval it ran for.
pub const NOTE: &str = "command: echo $SCHEDPLAN_DATA_DATE >> ran";

/// The same, and then it waits for a file `go`.
pub const WAIT: &str = "command: echo $SCHEDPLAN_DATA_DATE >> ran; until [ -e go ]; do sleep 0.05; done";
