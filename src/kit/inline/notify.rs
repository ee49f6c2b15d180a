//! Heartbeats, and word of a failure. None of it can change the job's own status.

use super::Platform;
use super::slot;
use super::text::{Lines, in_shell, say, word};
use crate::spec::{Job, Notify, alert};

const UNDELIVERED: &str = "a notification was not delivered";
const TRIES: u32 = 5;
const LONGEST_WAIT: u32 = 120;

/// Defines the functions that send, as far as the job needs them.
pub(super) fn senders(job: &Job) -> Lines {
    let mut lines = Lines::default();
    if job.notify.webhook_env.is_some() || job.notify.heartbeat_env.is_some() {
        sender(&mut lines);
    }
    if let Some(url) = &job.notify.heartbeat_env {
        let mut ping = Lines::default();
        ping.add(format!("sp_url=${{{url}:-}}"));
        ping.add("sp_path=${sp_url%%\\?*}");
        let slug = job.notify.heartbeat_slug.as_ref().map(|slug| format!("/{slug}")).unwrap_or_default();
        ping.add(format!("sp_url=${{sp_path%/}}{slug}$1${{sp_url#\"$sp_path\"}}"));
        ping.add(format!("sp_send \"${{2:-{TRIES}}}\" --url \"$sp_url\""));
        lines.block("sp_ping() {", &ping, "}");
    }
    lines
}

/// Defines `sp_send`. curl's own `--retry` knows only some of the 5xx.
fn sender(lines: &mut Lines) {
    let (mut body, mut again) = (Lines::default(), Lines::default());
    again.add("case $?:${sp_reply##* } in [67]:* | 22:429 | 22:5??) ;; *) break ;; esac");
    again.add("sp_wait=${sp_reply##*[Rr]etry-[Aa]fter: }");
    again.add("sp_wait=${sp_wait%%[!0-9]*}");
    again.add(r#"[ "${sp_wait:-0}" -ge "$sp_pause" ] || sp_wait=$sp_pause"#);
    again.add("sp_tries=$((sp_tries - 1)) sp_pause=$((sp_pause * 2))");
    again.add(format!("if [ \"$sp_tries\" = 0 ] || [ \"$sp_wait\" -gt {LONGEST_WAIT} ]; then break; fi"));
    again.add("sleep \"$sp_wait\"");
    body.add("sp_tries=$1 sp_pause=1");
    body.add("shift");
    // Silent, because curl's messages quote the URL, which is a secret.
    let curl = "sp_reply=$(curl -fsgL -o /dev/null -D - -w 'status %{http_code}' --max-time 10 \"$@\")";
    body.block(format!("until {curl} && return 0; do"), &again, "done");
    body.add(say(UNDELIVERED));
    lines.add("# Makes up to $1 tries, while the server is out of reach or answers 429 or 5xx.");
    lines.block("sp_send() {", &body, "}");
}

/// Defines what is sent when the script ends, however that comes about.
pub(super) fn trap(job: &Job, platform: &Platform) -> Lines {
    let (mut lines, mut body) = (Lines::default(), Lines::default());
    if job.notify == Notify::default() {
        return lines;
    }
    body.add("sp_status=$?");
    if job.notify.heartbeat_env.is_some() {
        body.add("[ \"$sp_status\" != 0 ] || { sp_ping ''; return; }");
    } else {
        body.add("[ \"$sp_status\" != 0 ] || return 0");
    }
    body.append(&failure(job, platform, "failed with status $sp_status", "$sp_status"));
    platform.run.once_told.into_iter().for_each(|command| body.add(command));
    lines.block("sp_finish() {", &body, "}");
    lines.add("trap sp_finish EXIT");
    lines
}

/// Tells everyone whom the job names `how` it ended, and with what `status`. Both may expand variables.
pub(super) fn failure(job: &Job, platform: &Platform, how: &str, status: &str) -> Lines {
    let mut lines = Lines::default();
    if job.pings_every_step() {
        lines.add("sp_ping /fail");
    }
    if !job.sends_alerts() {
        return lines;
    }
    let when = if platform.finds_slot(job) {
        lines.append(&slot::for_alert(platform));
        "${sp_for:+, for $sp_for}"
    } else {
        ""
    };
    lines.add(format!("sp_link=\"{}\"", platform.run.link));
    lines.add(format!("sp_what=\" {how}{when}${{sp_link:+; see $sp_link}}\""));
    let title = format!("schedplan: {}", job.alert_title(platform.project));
    if let Some(url) = &job.notify.webhook_env {
        // The beginning of a JSON string, and `sp_what` after it.
        let string = |text: &str| {
            let whole = serde_json::Value::from(text).to_string();
            format!("{}\"$sp_what\\\"\"", word(whole.strip_suffix('"').unwrap_or(&whole)))
        };
        lines.add(format!("sp_text={}", string(&alert::for_google_chat(&title))));
        let slack = alert::for_slack(&title);
        let for_slack = if slack == title {
            "$sp_text"
        } else {
            lines.add(format!("sp_slack={}", string(&slack)));
            "$sp_slack"
        };
        // Slack reads `text`, and Discord the others, which Google Chat refuses.
        let discord = r#"\"content\": $sp_text, \"allowed_mentions\": {\"parse\": []}"#;
        lines.add(format!(
            r#"case ${{{url}:-}} in */v1/spaces/*) ;; *) sp_text="{for_slack}, {discord}" ;; esac"#
        ));
        lines.add(format!("sp_send {TRIES} -H 'Content-Type: application/json' --url \"${{{url}:-}}\" \\"));
        lines.add(r#"  --data-raw "{\"text\": $sp_text}""#);
    }
    if let Some(command) = &job.notify.command {
        let (owner, tags) = (job.owner.as_deref().unwrap_or(""), job.tags.join(","));
        lines.add(format!("SCHEDPLAN_MESSAGE={}\"$sp_what\" \\", word(&title)));
        lines.add(format!("  SCHEDPLAN_OWNER={} SCHEDPLAN_TAGS={} \\", word(owner), word(&tags)));
        let variables = format!("SCHEDPLAN_JOB={} SCHEDPLAN_EXIT_CODE={status}", job.name);
        lines.add(format!("  {variables} {} ||", in_shell(&["sh", "-ec"], command)));
        lines.add(format!("  {}", say(UNDELIVERED)));
    }
    lines
}

/// Tells the heartbeat that the attempts begin.
pub(super) fn start(job: &Job) -> Lines {
    let mut lines = Lines::default();
    if job.pings_every_step() {
        // The job doesn't wait for a monitor that is down.
        lines.add("sp_ping /start 1");
    }
    lines
}
