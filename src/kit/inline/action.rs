//! The run itself: folder, precheck, and the attempts at a command or a request.

use super::text::{Lines, in_shell, say, word};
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
        lines.append(&checked(&in_shell(&job.precheck_words(), precheck)));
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
            quotes_expansion = command.contains(['$', '`']) || job.pipe_shell(command).is_some();
            format!("sp_timed {}", in_shell(&job.command_words(), command))
        }
        // In the script's own shell, its `exec` or `trap` would do away with the notification.
        (Some(Action::Command(command)), None)
            if retry.is_some() || !job.needs_no_shell_of_its_own() || job.notify != Notify::default() =>
        {
            in_shell(&job.command_words(), command)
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

/// Python and Node exit with 1 when they crash, so only a silent 1 is a skip.
fn checked(precheck: &str) -> Lines {
    let (mut lines, mut cases) = (Lines::default(), Lines::default());
    lines.add("sp_status=0");
    lines.add(format!("{{ sp_errors=$({precheck} 2>&1 >&3) || sp_status=$?; }} 3>&1"));
    lines.add(r#"[ -z "$sp_errors" ] || printf '%s\n' "$sp_errors" >&2"#);
    cases.add("0:*) ;;");
    cases.add(format!("1:) {}; exit 0 ;;", say("the precheck skips this run")));
    cases.add(format!("*) {}; exit \"$sp_status\" ;;", say("the precheck failed")));
    lines.block("case $sp_status:$sp_errors in", &cases, "esac");
    lines
}

pub(super) fn folder_word(folder: &str) -> String {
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
    lines.add("# Signals what `timeout` can't reach, such as a child in a process group of its own.");
    let mut signal = Lines::default();
    signal.add(r#"sp_left=$(grep -lsF "sp_run=$$." /proc/[0-9]*/environ | cut -d/ -f3)"#);
    signal.add(r#"for sp_pid in $sp_left; do kill "$1" "$sp_pid" 2>/dev/null || :; done"#);
    signal.add(r#"[ -n "$sp_left" ]"#);
    lines.block("sp_signal() {", &signal, "}");
    body.add(format!("sp_run=$$. timeout -k {GRACE} {} \"$@\" && return", limit.seconds()));
    body.add("sp_status=$?");
    body.add("case $sp_status in 124 | 137 | 143) ;; *) return \"$sp_status\" ;; esac");
    body.add(say(&format!("stopped; the timeout is {limit}")));
    body.add("sp_waited=0");
    body.add("sp_signal -TERM || return \"$sp_status\"");
    body.add(format!("while [ $((sp_waited += 1)) -le {GRACE} ] && sp_signal -0; do sleep 1; done"));
    body.add("sp_signal -KILL || :");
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
