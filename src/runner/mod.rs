//! What local schedulers wake: it decides what is due, runs it, and keeps the record. See docs/runner.md.

pub mod env_file;
mod environment;
mod flock;
mod job_file;
mod ledger;
mod state;

use std::time::Duration;

pub use environment::Environment;
pub use job_file::JobFile;
pub use state::State;

/// A slot older than this is missed. A job that catches up is woken at least this often.
pub const LATENESS: Duration = Duration::from_secs(10 * 60);
