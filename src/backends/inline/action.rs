//! The run itself: folder, precheck, and the attempts at a command or a request.

use super::text::{Lines, say, word};
use super::{Native, Platform, notify, request};
use crate::model::Fault;
use crate::spec::{Action, Backoff, Job, Notify, Period, Retry};

/// The seconds between asking a command that has timed out to stop, and killing it.
const GRACE: u32 = 10;

pub(super) fn lines(job: &Job, platform: &Platform) -> Result<Lines, Fault> {
    let mut lines = Lines::default();
    if let Some(folder) = job.workdir.as_deref().filter(|_| !platform.does(Native::Workdir)) {
        lines.add(format!("cd {} || exit", folder_word(folder)));
    }
    if let Some(precheck) = &job.precheck {
        let mut body = Lines::default();
        body.add("sp_status=$?");
        body.add(format!(
            "[ \"$sp_status\" = 1 ] || {{ {}; exit \"$sp_status\"; }}",
            say("the precheck failed")
        ));
        body.add(say("the precheck skips this run"));
        body.add("exit 0");
        lines.block(format!("{} || {{", in_shell(&job.shell_words(), precheck)), &body, "}");
    }
    lines.append(&notify::start(job));

    let timeout = job.timeout.filter(|_| !platform.does(Native::Timeout));
    let retry = Some(job.retry).filter(|retry| retry.attempts > 1 && !platform.does(Native::Retry));
    let mut quotes_expansion = false;
    let attempt = match (&job.action, timeout) {
        (Some(Action::Http(http)), _) => {
            lines.append(&request::function(http, timeout));
            request::FUNCTION.to_owned()
        }
        (Some(Action::Command(command)), Some(limit)) => {
            lines.append(&timed(limit));
            quotes_expansion = command.contains(['$', '`']);
            format!("sp_timed {}", in_shell(&job.shell_words(), command))
        }
        // In the script's own shell, its `exec` or `trap` would do away with the notification.
        (Some(Action::Command(command)), None)
            if retry.is_some() || job.shell.is_some() || job.notify != Notify::default() =>
        {
            in_shell(&job.shell_words(), command)
        }
        (Some(Action::Command(command)), None) => command.clone(),
        (Some(Action::Enqueue(_)) | None, _) => {
            let message = format!("job `{}` has nothing that a shell can run", job.name);
            return Err(Fault::new(message, "give it a `command` or `http`"));
        }
    };
    if retry.is_some() {
        lines.add("sp_attempt=1");
    }
    if quotes_expansion {
        // actionlint runs shellcheck, which can't tell that `sp_timed` hands the text to a shell.
        lines.add("# shellcheck disable=SC2016");
    }
    match retry {
        Some(retry) => attempts(&attempt, retry, &mut lines),
        None => lines.add(attempt),
    }
    Ok(lines)
}

/// A command that hands `text` to a shell of its own.
pub(super) fn in_shell(shell: &[&str], text: &str) -> String {
    shell.iter().chain([&text]).map(|text| word(text)).collect::<Vec<_>>().join(" ")
}

fn folder_word(folder: &str) -> String {
    match folder.strip_prefix("~/") {
        Some(rest) => format!("\"$HOME\"/{}", word(rest)),
        None if folder == "~" => "\"$HOME\"".to_owned(),
        None if folder.starts_with('-') => word(&format!("./{folder}")).into_owned(),
        None => word(folder).into_owned(),
    }
}

/// A function, so that `timeout` is never a script's last command. A shell would replace itself with that,
/// and BusyBox's would then leave the job as a container's process 1, which its signals can't stop.
fn timed(limit: Period) -> Lines {
    let (mut lines, mut body) = (Lines::default(), Lines::default());
    body.add(format!("timeout -k {GRACE} {} \"$@\" && return", limit.seconds()));
    body.add("sp_status=$?");
    body.add(format!(
        "case $sp_status in 124 | 137 | 143) {} ;; esac",
        say(&format!("stopped; the timeout is {limit}"))
    ));
    body.add("return \"$sp_status\"");
    lines.block("sp_timed() {", &body, "}");
    lines
}

fn attempts(attempt: &str, retry: Retry, lines: &mut Lines) {
    let (most, delay) = (retry.attempts, retry.delay.seconds());
    let mut body = Lines::default();
    body.add("sp_status=$?");
    body.add(say(&format!("attempt $sp_attempt of {most} failed with status $sp_status")));
    body.add(format!("[ \"$sp_attempt\" -lt {most} ] || exit \"$sp_status\""));
    match retry.backoff {
        _ if delay == 0 => {}
        Backoff::Fixed => body.add(format!("sleep {delay}")),
        Backoff::Exponential => body.add(format!("sleep $(({delay} << (sp_attempt - 1)))")),
    }
    body.add("sp_attempt=$((sp_attempt + 1))");
    lines.block(format!("until {attempt}; do"), &body, "done");
}
