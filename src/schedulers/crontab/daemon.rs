//! Whether a cron daemon runs on this machine.

use std::path::Path;

use crate::kit::local::Concern;
use crate::model::{Code, Fault};
use crate::scheduler::Finding;
use crate::sys::{Host, fs};

pub(super) fn finding(host: &Host) -> Finding {
    let processes = host.system_path("proc");
    let start = "start it, for instance with `sudo systemctl enable --now cron` or `sudo service cron start`; its name may be `crond`";
    if fs::list(&processes).unwrap_or_default().iter().any(|process| is_daemon(process)) {
        Finding::Fine("the cron daemon is running".to_owned())
    } else if host.system_path("System/Library/LaunchDaemons/com.vix.cron.plist").exists() {
        Finding::Fine("macOS starts cron when there is a crontab".to_owned())
    } else if processes.join("1").exists() {
        Finding::Problem(Fault::new("no cron daemon is running, so no job will start", start))
    } else {
        Finding::Doubt(Fault::new(
            "can't see whether a cron daemon is running",
            format!("if none is, {start}"),
        ))
    }
}

/// Only where it is certain that none runs.
pub(super) fn concern(host: &Host) -> Option<Concern<'static>> {
    let Finding::Problem(Fault { message, help }) = finding(host) else { return None };
    Some(Concern::problem(Code::NoDaemon, message, help))
}

fn is_daemon(process: &Path) -> bool {
    let words = std::fs::read(process.join("cmdline")).unwrap_or_default();
    let mut names =
        words.split(|byte| *byte == 0).filter_map(|word| word.rsplit(|byte| *byte == b'/').next());
    matches!(names.find(|name| *name != b"busybox"), Some(b"cron" | b"crond"))
}
