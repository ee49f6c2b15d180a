//! Heartbeats, and word of a failure. None of it can change the job's own status.

use super::text::{Lines, in_shell, say};
use crate::spec::{Job, Notify, Pings};

const UNDELIVERED: &str = "a notification was not delivered";

/// Defines the functions that send, as far as the job needs them.
pub(super) fn senders(job: &Job) -> Lines {
    let mut lines = Lines::default();
    if job.notify.webhook_env.is_some() || job.notify.heartbeat_env.is_some() {
        // Silent, because curl's messages quote the URL, which is a secret.
        let curl = "curl -fsgL -o /dev/null --max-time 10 --retry 4 --retry-max-time 120 \"$@\"";
        lines.add(format!("sp_send() {{ {curl} || {}; }}", say(UNDELIVERED)));
    }
    if let Some(url) = &job.notify.heartbeat_env {
        let mut ping = Lines::default();
        ping.add(format!("sp_url=${{{url}:-}}"));
        ping.add("sp_path=${sp_url%%\\?*}");
        let slug = job.notify.heartbeat_slug.as_ref().map(|slug| format!("/{slug}")).unwrap_or_default();
        ping.add(format!("sp_url=${{sp_path%/}}{slug}$1${{sp_url#\"$sp_path\"}}"));
        ping.add("shift");
        ping.add("sp_send --url \"$sp_url\" \"$@\"");
        lines.block("sp_ping() {", &ping, "}");
    }
    lines
}

/// `stop`, after telling the heartbeat not to wait for a run that isn't wanted.
pub(super) fn excused(job: &Job, stop: &str) -> String {
    if job.notify.heartbeat_env.is_some() { format!("{{ sp_ping ''; {stop}; }}") } else { stop.to_owned() }
}

/// Defines what is sent when the script ends, however that comes about.
pub(super) fn trap(job: &Job, project: &str) -> Lines {
    let Notify { command, webhook_env, heartbeat_env, .. } = &job.notify;
    let (mut lines, mut body) = (Lines::default(), Lines::default());
    if job.notify == Notify::default() {
        return lines;
    }
    body.add("sp_status=$?");
    if heartbeat_env.is_some() {
        body.add("[ \"$sp_status\" != 0 ] || { sp_ping ''; return; }");
        if job.notify.heartbeat_pings == Pings::All {
            body.add("sp_ping /fail");
        }
    } else {
        body.add("[ \"$sp_status\" != 0 ] || return 0");
    }
    if let Some(url) = webhook_env {
        body.add(format!(
            "sp_text=\"schedplan: {} failed with status $sp_status\"",
            job.lineage.title(project, &job.name)
        ));
        // Slack reads `text`, and Discord `content`, which Google Chat refuses.
        body.add(r#"sp_more=", \"content\": \"$sp_text\"""#);
        body.add(format!("case ${{{url}:-}} in */v1/spaces/*) sp_more= ;; esac"));
        body.add(format!("sp_send -H 'Content-Type: application/json' --url \"${{{url}:-}}\" \\"));
        body.add(r#"  --data-raw "{\"text\": \"$sp_text\"$sp_more}""#);
    }
    if let Some(command) = command {
        let variables = format!("SCHEDPLAN_JOB={} SCHEDPLAN_EXIT_CODE=$sp_status", job.name);
        body.add(format!("{variables} {} ||", in_shell(&["sh", "-ec"], command)));
        body.add(format!("  {}", say(UNDELIVERED)));
    }
    lines.block("sp_finish() {", &body, "}");
    lines.add("trap sp_finish EXIT");
    lines
}

/// Tells the heartbeat that the attempts begin.
pub(super) fn start(job: &Job) -> Lines {
    let mut lines = Lines::default();
    if job.notify.heartbeat_env.is_some() && job.notify.heartbeat_pings == Pings::All {
        // The job doesn't wait for a monitor that is down.
        lines.add("sp_ping /start --retry 0");
    }
    lines
}
