//! Triggers that become jobs.

use serde_json::json;

use super::{JSON, OURS, TOML, WEEKDAYS, apply, crons, worker};
use crate::harness::transcript;
use crate::harness::yaml;

#[test]
fn triggers_are_imported_with_sunday_as_one_and_adopted_where_they_stand() {
    let seen = transcript!();
    let sandbox = worker(
        TOML,
        "name = \"mail\"\n[triggers]\ncrons = [\n  # The digest\n  \"0 22 * * 1-5\",\n  \"0 3 L * *\",\n]\n\
         [env.staging.triggers]\ncrons = [\"0 9 13 * 6\"]\n[[workflows]]\nname = \"w\"\nschedules = [\"0 5 * * *\"]\n",
    );
    sandbox.run("import --yes --project p --timezone Asia/Seoul").ok().shown(&seen);
    let jobs = &yaml(&sandbox.read("schedules.yaml"))["jobs"];
    assert_eq!(jobs["mail"], json!({"description": "The digest", "schedule": "weekdays 07:00"}));
    sandbox.run("apply --yes --adopt").ok();
    assert_eq!(crons(&sandbox, TOML, ""), [OURS, "0 3 L * *"]);
    assert_eq!(crons(&sandbox, TOML, "staging"), ["0 9 13 * FRI"]);
    sandbox.run("check").ok();
}

#[test]
fn a_lost_spec_comes_back_unless_the_module_knew_more() {
    for (file, text) in [(TOML, ""), (JSON, "{}")] {
        let sandbox = worker(file, text);
        apply(&sandbox, "", &format!("{WEEKDAYS}, k: {{schedule: 'mon 08:00,09:30'}}")).ok();
        sandbox.sh("rm schedules.yaml").ok();
        sandbox.run("import --yes").ok();
        sandbox.run("check").ok();
        apply(&sandbox, "module: due.mjs", "j: {schedule: daily 09:00, except: [2027-05-01]}").ok();
        sandbox.sh("rm schedules.yaml").ok();
        sandbox.run("import --yes").says("restore the spec from git");
    }
}

#[test]
fn a_trigger_that_cloudflare_may_read_otherwise_is_left() {
    let seen = transcript!();
    for cron in ["0 9 * * FRI-MON", "0\u{a0}9 * * *"] {
        seen.note(cron);
        let sandbox = worker(JSON, &json!({"triggers": {"crons": [cron]}}).to_string());
        sandbox.run("import --yes").shown(&seen);
        assert!(!sandbox.path("schedules.yaml").exists());
    }
}
