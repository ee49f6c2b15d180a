//! node_exporter serves the figures of `status`, and promtool judges them and the manual's alert rules.

use serde_json::json;

use crate::harness::installed::{Installed, Running, eventually};
use crate::harness::pages::{blocks, page};
use crate::harness::{Sandbox, quote};
use crate::redis_server::free_port;

/// A job that has succeeded once.
fn installed(schedule: &str) -> Installed {
    let mut job =
        Installed::new(&format!("schedule: {schedule}\ncommand: 'true'\nowner: '데이터 \"a\" \\n'"));
    job.wake("2026-11-01T02:00").ok();
    let path = format!("{}:{}", job.bin.display(), std::env::var("PATH").unwrap());
    job.set("PATH", path);
    job
}

#[test]
fn node_exporter_serves_what_the_manuals_line_writes() {
    let job = installed("daily 02:00");
    job.program("schedplan", &format!("exec {} \"$@\"", quote(env!("CARGO_BIN_EXE_schedplan"))));
    job.sh(&format!("FOLDER=.\n{}", blocks(&page("docs/monitoring.md"), "sh")[0])).ok();
    job.sh("promtool check metrics < schedplan.prom").ok();

    let address = format!("127.0.0.1:{}", free_port());
    let mut exporter = job.tool("prometheus-node-exporter");
    exporter.args([
        "--collector.disable-defaults",
        "--collector.textfile",
        "--collector.textfile.directory=.",
    ]);
    let exporter = Running::start(exporter.arg(format!("--web.listen-address={address}")));
    let scrape = || job.sh(&format!("curl -fsS http://{address}/metrics"));
    eventually("node_exporter listens", || scrape().code == Some(0));
    let served = scrape().says("node_textfile_scrape_error 0");
    exporter.terminate();
    assert_eq!(served.stdout.lines().filter(|line| line.starts_with("schedplan_")).count(), 6, "{served}");
    served.says(r#"schedplan_healthy{backend="crontab",job="job",owner="데이터 \"a\" \\n",project="p"} 1"#);
}

/// Has promtool check how many alerts of each name fire, `minutes` after the figures were taken.
#[track_caller]
fn fires(sandbox: &Sandbox, minutes: u32, wanted: [(&str, u32); 2]) {
    let text = sandbox.run("status --format prometheus").ok().stdout;
    // promtool's clock starts at 0, when the figures were taken.
    let series = text.lines().filter(|line| !line.starts_with('#')).map(|line| {
        let (series, value) = line.rsplit_once(' ').unwrap();
        let value = if series.starts_with("schedplan_status_") { "0" } else { value };
        json!({"series": series, "values": format!("{value}+0x60")})
    });
    let checks = wanted.map(|(name, count)| {
        let expr = format!(r#"count(ALERTS{{alertname="{name}",alertstate="firing"}}) or vector(0)"#);
        json!({"expr": expr, "eval_time": format!("{minutes}m"), "exp_samples": [{"labels": "{}", "value": count}]})
    });
    let test =
        json!({"interval": "1m", "input_series": series.collect::<Vec<_>>(), "promql_expr_test": checks});
    sandbox.write("alerts.yml", page("docs/alerts.yml"));
    sandbox.write("test.yml", json!({"rule_files": ["alerts.yml"], "tests": [test]}).to_string());
    sandbox.sh("promtool test rules test.yml").ok();
}

#[test]
fn the_same_rules_suit_any_schedule() {
    for (schedule, quiet, late) in [
        ("every 15m", "2026-11-01T02:14", "2026-11-01T03:10"),
        ("day 1 02:00", "2026-11-30T23:00", "2026-12-01T03:10"),
    ] {
        let mut job = installed(schedule);
        fires(job.clock(quiet), 10, [("SchedplanJobUnhealthy", 0), ("SchedplanSilent", 0)]);
        fires(job.clock(quiet), 40, [("SchedplanJobUnhealthy", 0), ("SchedplanSilent", 1)]);
        fires(job.clock(late), 10, [("SchedplanJobUnhealthy", 1), ("SchedplanSilent", 0)]);
    }
}
