//! How much text a job can have and still be started.

use crate::model::{Diagnostics, Fault};
use crate::spec::Job;

/// Linux starts no program with an argument or a variable over 128 KiB. The rest is for what goes around it.
const LONGEST_BYTES: usize = 130_000;
/// macOS allows 1 MiB for all of them together, and `env_file` needs its share.
const TOTAL_BYTES: usize = 900_000;

/// Refuses a text that is to be one argument of a program, such as a shell's script.
pub fn fits(what: impl std::fmt::Display, bytes: usize) -> Result<(), Fault> {
    if bytes <= LONGEST_BYTES {
        return Ok(());
    }
    Err(Fault::new(
        format!("{what} takes {bytes} bytes, and no program can be started with more than {LONGEST_BYTES}"),
        "put the text in a file, and have the job run or read that",
    ))
}

pub fn check(job: &Job, diagnostics: &mut Diagnostics) {
    let scripts = [
        ("command", job.command()),
        ("precheck", job.precheck.as_deref()),
        ("notify", job.notify.command.as_deref()),
    ];
    let scripts = scripts.map(|(key, script)| (key, None, script.map_or(0, str::len)));
    let shell = ("shell", None, job.shell.iter().flatten().map(String::len).sum());
    let variables = job.env.iter().map(|(name, value)| ("env", Some(name), name.len() + value.len()));
    let mut total = 0;
    for (key, variable, bytes) in scripts.into_iter().chain([shell]).chain(variables) {
        let what = std::fmt::from_fn(|f| match variable {
            Some(name) => write!(f, "the variable {name}"),
            None => write!(f, "the `{key}`"),
        });
        match fits(format_args!("{what} of job `{}`", job.name), bytes) {
            Ok(()) => total += bytes,
            Err(fault) => diagnostics.push(fault.at(job.span_of(key)).unquoted()),
        }
    }
    if total > TOTAL_BYTES {
        let message = format!(
            "job `{}` has {total} bytes of commands and variables, and the limit is {TOTAL_BYTES}",
            job.name
        );
        diagnostics
            .push(Fault::new(message, "put the long values in files").at(job.span_of("env")).unquoted());
    }
}
