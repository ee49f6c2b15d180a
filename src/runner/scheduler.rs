//! The clock of a job whose file, of version 1, doesn't say it. Its crontab entry, timer or plist does.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::{Clock, JobFile};
use crate::model::Marker;
use crate::schedule::Zone;
use crate::sys::{Host, fs};

/// Opens the comment that names the machine's zone. There is none for UTC.
pub const CLOCK_NOTE: &str = "Written for a machine whose clock is in ";

/// No crontab, unit or plist of ours is larger.
const LARGEST_BYTES: u64 = 4 << 20;

/// The zone that an entry or a plist was written for.
pub fn noted_clock(text: &str) -> &str {
    let note = |line| str::strip_prefix(str::trim_start_matches(line, ['#', '<', '!', '-', ' ']), CLOCK_NOTE);
    text.lines().find_map(note).and_then(|rest| rest.split(' ').next()).unwrap_or("UTC")
}

/// Looks where schedulers keep their jobs, and then beside an exported job file, at `path`.
pub(super) fn clock_of(host: &Host, file: &JobFile, path: &Path) -> Option<Clock> {
    let marker = file.marker();
    let in_folder = |folder: PathBuf| {
        let small = |path: &PathBuf| path.metadata().is_ok_and(|it| it.is_file() && it.len() < LARGEST_BYTES);
        let mut paths = fs::list(&folder).ok()?.into_iter().filter(small);
        paths.find_map(|path| clock_in(&fs::read(&path).ok()??, &marker))
    };
    let system = ["etc/cron.d", "etc/systemd/system"].map(|folder| host.system_path(folder));
    let units = host.xdg("XDG_CONFIG_HOME", ".config").map(|folder| folder.join("systemd/user"));
    let agents = host.home().map(|home| home.join("Library/LaunchAgents"));
    let in_crontab = || clock_in(&host.run_ok(Command::new("crontab").arg("-l"), b"").ok()?, &marker);
    let exported = || in_folder(path.ancestors().nth(4).filter(|_| file.state.is_none())?.to_owned());
    system.into_iter().chain(units).chain(agents).find_map(in_folder).or_else(in_crontab).or_else(exported)
}

fn clock_in(bytes: &[u8], marker: &Marker) -> Option<Clock> {
    let text = fs::lossy(bytes);
    let from_marker = text.lines().skip_while(|line| Marker::parse(line).as_ref() != Some(marker)).skip(1);
    let lines: Vec<_> = from_marker.take_while(|line| Marker::parse(line).is_none()).collect();
    if let Some(calendar) = lines.iter().find_map(|line| line.strip_prefix("OnCalendar=")) {
        return Zone::named(calendar.split_whitespace().next_back()?).map(Clock::Named);
    }
    let is_wake_up = |line: &&str| {
        line.starts_with(|c: char| c == '*' || c.is_ascii_digit()) || line.contains("<key>Minute<")
    };
    lines.iter().any(is_wake_up).then(|| Zone::named(noted_clock(&lines.join("\n"))))?.map(Clock::Machine)
}
