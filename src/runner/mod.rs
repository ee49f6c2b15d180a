//! What local schedulers wake: it decides what is due, runs it, and keeps the record. See docs/runner.md.

mod admission;
mod align;
mod books;
mod clock;
mod clock_check;
mod delivery;
mod due;
pub mod env_file;
mod environment;
mod family;
mod flock;
mod history;
mod job_file;
mod ledger;
mod ledger_file;
mod lock;
mod log_reader;
mod notify;
mod output;
mod passed;
mod process;
mod records;
mod renames;
mod request;
mod rotate;
mod run;
mod scheduler;
mod script;
mod seed;
mod signals;
mod state;
pub mod trust;
mod wake;

use std::time::Duration;

use jiff::Timestamp;

pub use clock::Clock;
pub use environment::Environment;
pub use history::{Outcome, Record, Skip};
pub use job_file::JobFile;
pub use log_reader::LogReader;
pub use records::RunRecords;
pub use run::Runner;
pub use scheduler::{CLOCK_NOTE, noted_clock};
pub use state::State;

use crate::sys::Host;

/// A slot older than this is missed. A job that catches up is woken at least this often.
pub const LATENESS: Duration = Duration::from_secs(10 * 60);

fn is_late(slot: Timestamp, now: Timestamp) -> bool {
    now.as_second() - slot.as_second() > LATENESS.as_secs() as i64
}

/// How long a lock's store, a notification, or a job that was told to stop may take: 10 s by default.
fn grace(host: &Host) -> Duration {
    host.timeout() / 2
}
