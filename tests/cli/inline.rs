//! The inline shell, from the spec through a platform's file to `sh`.

use serde_json::json;

use crate::harness::Sandbox;
use crate::harness::inline::{service, spec};

const AWKWARD: &str =
    "100% it's \"quoted\" $HOME `id` $(id) ${{ x }} \\n \\\\ # 한글 !\n  indented\n\nEND\n\ttab";

#[test]
fn a_job_that_needs_nothing_keeps_its_plain_command() {
    let service = service(&Sandbox::new(), "schedule: mon 08:00\ncommand: python manage.py crawl --days=7");
    assert_eq!((&*service.schedule, &*service.script), ("0 23 * * 0", "python manage.py crawl --days=7"));
}

#[test]
fn awkward_text_reaches_the_command_the_precheck_and_the_notification_unchanged() {
    let writes = |file: &str| format!("cat > {file} <<'TEXT'\n{AWKWARD}\nTEXT\n");
    let (command, precheck) = (json!(writes("command") + "exit 3"), json!(writes("precheck")));
    let notify = json!({"on_failure": {"command": writes("notified")}});
    let everything = format!("precheck: {precheck}\nretry: {{attempts: 2}}\nnotify: {notify}");
    for (keys, files) in [("start: 2000-01-01", 1), (everything.as_str(), 3)] {
        let sandbox = Sandbox::new();
        let folder = "it's $HOME/100% 한글";
        sandbox.write(format!("{folder}/kept"), format!("{AWKWARD}\n"));
        let service = service(&sandbox, &format!("command: {command}\nworkdir: {}\n{keys}", json!(folder)));
        sandbox.sh(&service.script).exits(3);
        let written: Vec<_> = sandbox.files(folder).into_values().collect();
        assert_eq!(written, vec![format!("{AWKWARD}\n"); files + 1], "{}", service.script);
    }
}

#[test]
fn a_request_expands_its_secrets_and_nothing_else() {
    let mut sandbox = Sandbox::new();
    let body = format!("@{AWKWARD} ${{TOKEN}}");
    let http = json!({"url": "http://127.0.0.1/a*b?c=$d&t=${TOKEN}", "method": "PUT", "body": body});
    let service = service(&sandbox, &format!("secrets: [TOKEN]\nhttp: {http}"));
    sandbox.program("curl", r#"printf '<%s>' "$@" > sent; echo 204"#);

    let unset = sandbox.sh(&service.script).says("TOKEN");
    assert!(unset.code != Some(0) && !sandbox.path("sent").exists(), "{unset}");

    let secret = "a \"b\" $(c) *";
    sandbox.set("TOKEN", secret).sh(&service.script).ok();
    let wanted = format!("<--data-raw><@{AWKWARD} {secret}><--url><http://127.0.0.1/a*b?c=$d&t={secret}>");
    assert!(sandbox.read("sent").ends_with(&wanted), "{}", sandbox.read("sent"));
}

#[test]
fn a_gate_that_cannot_tell_the_time_fails_and_says_how_to_run_by_hand() {
    let mut sandbox = Sandbox::new();
    let service = service(&sandbox, "timezone: America/New_York\ncommand: echo done");
    sandbox.program("date", "exit 1");
    sandbox.sh(&service.script).exits(1).says("SCHEDPLAN_FORCE=1").never_says("done");
    sandbox.set("SCHEDPLAN_FORCE", "1").sh(&service.script).ok().says("done");
}

#[test]
fn a_gate_in_a_zone_with_no_regular_rule_is_refused_with_its_place() {
    let sandbox = Sandbox::with_spec(&spec("timezone: Asia/Gaza\ncommand: make"));
    sandbox.run("apply --yes").exits(2).says("no regular rule").says("schedules.yaml:");
    assert!(!sandbox.path("render.yaml").exists());
}
