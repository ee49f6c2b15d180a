//! Scripts, really run by `sh`. `tests/real/inline.rs` runs them with the real `date`, `timeout` and `curl`.

mod guards;
mod runs;
mod slots;

use std::path::Path;
use std::process::{Command, Stdio};

use super::{Native, Platform, Script, Wake, script};
use crate::model::{Diagnostics, Source};
use crate::schedule::{Zone, translate_single};
use crate::spec::{Job, Spec};

/// A job with these YAML keys over the defaults: Monday 09:00 in Seoul.
fn job(keys: &str) -> Job {
    let keys = keys.replace('\n', "\n    ");
    let text = format!(
        "project: p\ntimezone: KST\nbackends: {{b: {{}}}}\ndefaults: {{schedule: mon 09:00}}\njobs:\n  j:\n    {keys}\n"
    );
    let mut diagnostics = Diagnostics::default();
    let spec = Spec::read(Path::new("/schedules.yaml"), &Source::new("spec", text), &mut diagnostics);
    assert!(!diagnostics.has_errors(), "{diagnostics}");
    Job::clone(&spec.unwrap().jobs[0])
}

/// The script for a platform that takes one expression in UTC.
fn on_utc(job: &Job, native: &[Native]) -> Result<Script, crate::model::Fault> {
    let clock = &Zone::utc();
    let translation = &translate_single(&job.timing, &Zone::utc()).unwrap();
    script(
        job,
        &Platform { project: "p", translation, clock, wake: Wake::ByClock, native, run: Default::default() },
    )
}

/// Runs a script in an empty folder, which is also its home, and gives its status, stdout and stderr.
fn sh(text: &str) -> (i32, String, String) {
    let folder = tempfile::tempdir().unwrap();
    let mut command = Command::new("sh");
    command.args(["-c", text]).current_dir(&folder).stdin(Stdio::null());
    command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", folder.path());
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
}
