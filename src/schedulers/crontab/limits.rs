//! How much of a table the daemons read.

use std::process::Command;

use bstr::ByteSlice;

use super::line::Line;
use super::store::Store;
use crate::model::Fault;
use crate::sys::Host;

/// Debian's cron refuses a longer table, comments included.
const MOST_LINES: usize = 10_000;
/// BusyBox's drops a user's later entries without a word. Root has far more.
const MOST_BUSYBOX_ENTRIES: usize = 255;

/// Refuses a table, as it would be written, of which the daemon wouldn't run every line.
pub(super) fn check(host: &Host, store: &Store, table: &[u8], origin: &str) -> Result<(), Fault> {
    let help = "move some jobs to another user or backend";
    let lines = table.lines().count();
    if lines > MOST_LINES {
        let message = format!("{origin} would have {lines} lines, and Debian's cron takes 10,000 at most");
        return Err(Fault::new(message, help));
    }
    if !matches!(store, Store::User) || host.uid() == 0 {
        return Ok(());
    }
    let is_entry = |line: &&[u8]| matches!(Line::parse(&line.to_str_lossy(), false), Line::Entry(_));
    let entries = table.lines().filter(is_entry).count();
    if entries > MOST_BUSYBOX_ENTRIES && is_busybox(host) {
        let message = format!(
            "{origin} would have {entries} entries, and BusyBox's cron runs only a user's first {MOST_BUSYBOX_ENTRIES}"
        );
        return Err(Fault::new(message, help));
    }
    Ok(())
}

/// What `crontab` prints when asked for its version. Those that have none print their usage.
fn version(host: &Host) -> String {
    let output = host.run(Command::new("crontab").arg("-V"), b"");
    output
        .map(|it| String::from_utf8_lossy(&[it.stdout, it.stderr].concat()).into_owned())
        .unwrap_or_default()
}

fn is_busybox(host: &Host) -> bool {
    version(host).contains("BusyBox v")
}

/// Of the common crons, only cronie reads `CRON_TZ` and `RANDOM_DELAY`.
pub fn is_cronie(host: &Host) -> bool {
    version(host).starts_with("cronie")
}
