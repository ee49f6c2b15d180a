//! Each rule, where it speaks and where it keeps quiet.

use super::{WORKFLOW, column, holding, workflow};
use crate::import::with_crontab;

/// Each row is a file, its text, and its findings as `code:line`.
#[track_caller]
fn assert_findings(rows: &[(&str, String, &str)]) {
    for (name, text, wanted) in rows {
        let outcome =
            holding(&[(name, text)]).run("audit --format json").exits(i32::from(!wanted.is_empty()));
        let findings = outcome.json()["findings"].as_array().unwrap().clone();
        let found: Vec<_> =
            findings.iter().map(|it| format!("{}:{}", it["code"].as_str().unwrap(), it["line"])).collect();
        assert_eq!(found.join(" "), *wanted, "{text}\n{outcome}");
    }
}

fn timer(lines: &str) -> String {
    format!("[Timer]\n{lines}\n")
}

fn vercel(schedule: &str) -> String {
    format!("{{\"crons\": [\n{{\"path\": \"/a\", \"schedule\": \"{schedule}\"}}]}}")
}

fn serverless(schedule: &str) -> String {
    format!("functions:\n  f:\n    events:\n      - schedule: {schedule}\n")
}

#[test]
fn a_schedule_is_judged_as_its_scheduler_would() {
    assert_findings(&[
        (WORKFLOW, workflow("'*/2 * * * *'"), "refused:3"),
        (WORKFLOW, workflow("'*/5 * * * *'"), ""),
        (WORKFLOW, workflow("0 0 * * 7"), "refused:3"),
        (WORKFLOW, workflow("${{ vars.WHEN }}"), "refused:3"),
        (WORKFLOW, workflow("0 0 * * 1\n      timezone: KST"), "refused:4"),
        (WORKFLOW, workflow("0 0 31 2 *"), "never-runs:3"),
        (WORKFLOW, workflow("'*/7 * * * *'"), "uneven-step:3"),
        (WORKFLOW, workflow("0 9 1-7 * 1"), "either-day:3"),
        ("crontab", "0 0 * * 7 a\n*/2 * * * * b\n0 9 */1 * 1 c\n".into(), ""),
        (
            "crontab",
            "0 9 * * fri-sun a\n0 25 * * * b\nrun it daily\n".into(),
            "never-runs:1 refused:2 refused:3",
        ),
        ("crontab", "0 9 * * /bin/run\n".into(), "refused:1"),
        ("crontab.txt", "Notes on cron\n".into(), ""),
        ("bin/crontab", "#!/bin/sh\nexec busybox crontab\n".into(), ""),
        ("vercel.json", vercel("0 9\u{a0}* * 1"), "refused:2"),
        ("serverless.yml", serverless("cron(0 9 * * 1)") + "provider: {name: openwhisk}\n", ""),
        ("vercel.json", vercel("0 9 * * MON"), "refused:2"),
        ("vercel.json", vercel("0 9 1 * 1"), "refused:2"),
        ("serverless.yml", serverless("cron(0 9 * * 1)"), "refused:4"),
        ("serverless.yml", serverless("rate(1 hours)"), "refused:4"),
        ("serverless.yml", serverless("{rate: rate(1 hours), method: scheduler}"), ""),
        ("serverless.yml", serverless("{rate: cron(0 9 * * ? *), timezone: Asia/Seoul}"), "refused:4"),
        ("serverless.yml", serverless("cron(0 9 * * ? 2020)"), "never-runs:4"),
        ("a.timer", timer("OnCalendar=*-02-30"), "never-runs:2"),
        ("a.timer", timer("OnCalendar=0 9 * * 1"), "refused:2"),
        ("a.timer", timer("OnCalendar=*:*:0/10"), ""),
    ]);
}

#[test]
fn a_run_that_a_clock_change_skips_or_doubles_is_found_where_the_zone_is_known() {
    assert_findings(&[
        ("a.timer", timer("OnCalendar=02:30 America/New_York"), "clock-change:2"),
        ("a.timer", timer("OnCalendar=01:30 America/New_York"), ""),
        ("a.timer", timer("OnCalendar=0/2:30 America/New_York"), ""),
        ("a.timer", timer("OnCalendar=02:30"), ""),
        (
            "serverless.yml",
            serverless("{rate: cron(30 2 * * ? *), method: scheduler, timezone: Europe/Paris}"),
            "clock-change:4",
        ),
    ]);
    let sandbox = holding(&[("crontab", "30 2 * * * fixed\n*/20 1 * * * wild\n")]);
    let outcome =
        sandbox.run("audit --host-timezone America/New_York --format json").says("twice on 2027-11-07");
    assert_eq!(column(&outcome.json(), "findings", "line"), [2]);
}

#[test]
fn a_crontabs_own_traps_are_found() {
    assert_findings(&[
        ("crontab", "0 9 * * * a\n0 9 * * * date '+%F' > now\n".into(), "bare-percent:2"),
        ("crontab", "0 9 * * * date +\\%F # at 50% load\n".into(), ""),
        ("crontab", "0 8 * * * a\nCRON_TZ=Asia/Seoul\n0 9 * * * b\n0 10 * * * c\n".into(), "ignored-zone:2"),
    ]);
    let sandbox = with_crontab("CRON_TZ=Asia/Seoul\n0 9 * * * run\n");
    let zone =
        |code| column(&sandbox.run("audit crontab --format json").exits(code).json(), "schedules", "zone");
    assert_eq!(zone(1), ["UTC"]);
    sandbox.program(
        "crontab",
        r#"if [ "$1" = -V ]; then echo cronie 1.7.2; else cat "$STAND_IN_STATE/crontab"; fi"#,
    );
    assert_eq!(zone(0), ["Asia/Seoul"]);
}

#[test]
fn a_comment_counts_where_it_is_plainly_the_schedules() {
    const WRONG: &str = "# Daily at 03:00 UTC";
    assert_findings(&[
        (WORKFLOW, format!("on:\n  schedule:\n    {WRONG}\n    - cron: 0 4 * * *\n"), "wrong-comment:4"),
        (WORKFLOW, format!("on:\n  {WRONG}\n  schedule:\n    - cron: 0 4 * * *\n"), "wrong-comment:4"),
        (
            WORKFLOW,
            format!("on:\n  schedule:\n    - cron: 0 3 * * *\n      {WRONG}\n    - cron: 0 4 * * *\n"),
            "",
        ),
        (WORKFLOW, format!("on:\n  schedule:\n    - cron: 0 3 * * * {WRONG}\n    - cron: 0 4 * * *\n"), ""),
        (WORKFLOW, format!("on:\n  schedule:\n      {WRONG}\n    - cron: 0 4 * * *\n"), "wrong-comment:4"),
        ("wrangler.toml", format!("[triggers]\n    {WRONG}\ncrons = [\"0 4 * * *\"]\n"), "wrong-comment:3"),
        (WORKFLOW, workflow("0 14 * * 1-5 # 9am Eastern on weekdays"), "seasonal-comment:3"),
        ("crontab", "# m h dom mon dow command\n0 4 * * 5 run\n".into(), ""),
        ("crontab", "# Every 5 minutes\n*/10 * * * * run\n".into(), "wrong-comment:2"),
    ]);
}

#[test]
fn the_help_is_in_the_schedulers_own_syntax() {
    for (name, text, help) in [
        ("serverless.yml", serverless("cron(0 7 ? * 1 *) # Mondays at 07:00 UTC"), "`cron(0 7 ? * MON *)`"),
        ("a.timer", timer("# Mondays at 07:00 UTC\nOnCalendar=Sun 07:00 UTC"), "`Mon *-*-* 07:00:00 UTC`"),
    ] {
        holding(&[(name, &text)]).run("audit").exits(1).says(help);
    }
}

#[test]
fn a_comment_silences_only_the_codes_that_it_names_and_only_on_its_line() {
    assert_findings(&[
        (WORKFLOW, workflow("0 0 31 2 * # schedplan: ignore never-runs"), ""),
        (WORKFLOW, workflow("0 9 */2 * 1 # schedplan: ignore[uneven-step, either-day]"), ""),
        (WORKFLOW, workflow("0 9 */2 * 1 # schedplan: ignore either-day"), "uneven-step:3"),
        (WORKFLOW, workflow("0 0 31 2 * # schedplan: ignore never-runs\n    - cron: 0 0 30 2 *"), "never-runs:4"),
        ("a.timer", timer("# schedplan: ignore clock-change\nOnCalendar=02:30 America/New_York"), ""),
        ("crontab", "# schedplan: ignore ignored-zone\nCRON_TZ=Asia/Seoul\n*/7 * * * * a # schedplan: ignore uneven-step\n".into(), ""),
    ]);
}
