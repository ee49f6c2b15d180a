//! The Cloudflare backend: Cron Triggers in a Wrangler configuration.

mod import;
mod layouts;
mod subjects;

use serde_json::Value;

use crate::harness::{Outcome, Sandbox, transcript};

const TOML: &str = "wrangler.toml";
const JSON: &str = "wrangler.json";
const JSONC: &str = "wrangler.jsonc";
const WEEKDAYS: &str = "j: {schedule: weekdays 07:00}";
const OURS: &str = "0 22 * * SUN-THU";

/// A spec from the inside of two flow maps: the backend's options, and the jobs.
fn spec(options: &str, jobs: &str) -> String {
    format!("project: p\ntimezone: Asia/Seoul\nbackends:\n  cloudflare: {{{options}}}\njobs: {{{jobs}}}\n")
}

fn worker(file: &str, text: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(file, text);
    sandbox
}

fn apply(sandbox: &Sandbox, options: &str, jobs: &str) -> Outcome {
    sandbox.spec(&spec(options, jobs));
    sandbox.run("apply --yes")
}

/// The list of an environment, or with no name, of the top level. Plain JSON is read by a parser that takes no comments.
fn crons(sandbox: &Sandbox, file: &str, environment: &str) -> Vec<String> {
    let text = sandbox.read(file);
    let text = text.trim_start_matches('\u{feff}');
    let keys =
        ["env", environment].into_iter().filter(|_| !environment.is_empty()).chain(["triggers", "crons"]);
    if file == TOML {
        let document = toml_edit::Document::parse(text).unwrap();
        let list = keys.fold(document.as_item(), |item, key| &item[key]).as_array().unwrap();
        return list.iter().map(|it| it.as_str().unwrap().to_owned()).collect();
    }
    let is_comment = |at: &usize| file == JSONC && !text[..*at].ends_with(':');
    let mut bare = text.to_owned();
    for (at, _) in text.rmatch_indices("//").filter(|(at, _)| is_comment(at)) {
        bare.replace_range(at..at + bare[at..].find('\n').unwrap(), "");
    }
    // YAML is JSON with trailing commas.
    let root: Value =
        if file == JSON { serde_json::from_str(&bare).unwrap() } else { crate::harness::yaml(&bare) };
    serde_json::from_value(keys.fold(&root, |value, key| &value[key]).clone()).unwrap()
}

#[test]
fn weekdays_go_by_name_and_the_last_job_leaves_an_empty_list() {
    let seen = transcript!();
    let before = "# mine\nname = \"app\"\n\n[vars]\nA = \"1\" # kept\n";
    let sandbox = worker(TOML, before);
    apply(&sandbox, "", WEEKDAYS).ok().shown(&seen).says("+ j   Mon-Fri 07:00 KST");
    let line = "\"0 22 * * SUN-THU\", # schedplan:v1 p/cloudflare/j Mon-Fri 07:00 KST (Asia/Seoul) = Sun-Thu 22:00 UTC";
    assert_eq!(sandbox.read(TOML), format!("{before}\n[triggers]\ncrons = [\n  {line}\n]\n"));
    apply(&sandbox, "", "j: {schedule: weekdays 07:00, enabled: false}").ok();
    assert_eq!(sandbox.read(TOML), format!("{before}\n[triggers]\ncrons = []\n"));
}

#[test]
fn two_jobs_share_a_trigger_until_both_are_gone() {
    for (file, text) in [(TOML, ""), (JSONC, "{}"), (JSON, "{}")] {
        let sandbox = worker(file, text);
        let other = "k: {schedule: sun-thu 22:00, timezone: UTC}";
        for jobs in [&format!("{WEEKDAYS}, {other}"), other] {
            apply(&sandbox, "", jobs).ok();
            assert_eq!(crons(&sandbox, file, ""), [OURS]);
        }
        apply(&sandbox, "", "").ok();
        assert_eq!(crons(&sandbox, file, ""), [""; 0]);
        assert_eq!(Vec::from_iter(sandbox.files("").into_keys()), ["schedules.yaml", file]);
    }
}

#[test]
fn a_hand_written_trigger_with_our_times_is_neither_doubled_nor_taken_unasked() {
    for theirs in [OURS, "0 22 * * 1-5"] {
        let text = format!("{{\"triggers\": {{\"crons\": [\"{theirs}\", \"0 22 * * MON\"]}}}}");
        let sandbox = worker(JSON, &text);
        apply(&sandbox, "", WEEKDAYS).exits(2).says("--adopt");
        assert_eq!(sandbox.read(JSON), text);
        sandbox.run("apply --yes --adopt").ok();
        assert_eq!(crons(&sandbox, JSON, ""), ["0 22 * * MON", OURS]);
    }
}

#[test]
fn a_trigger_that_the_workers_code_names_is_not_replaced_behind_its_back() {
    let seen = transcript!();
    let sandbox = worker(TOML, "main = \"src/index.ts\"\n");
    sandbox.write("src/index.ts", format!("if (controller.cron === '{OURS}') send();\n"));
    apply(&sandbox, "", WEEKDAYS).ok();
    apply(&sandbox, "", "j: {schedule: weekdays 08:00}").exits(2).shown(&seen).says("0 23 * * SUN-THU");
    sandbox.edit("src/index.ts", "0 22", "0 23");
    sandbox.run("apply --yes").ok();
}

#[test]
fn what_triggers_cannot_say_is_refused_until_the_module_is_on() {
    let sandbox = worker(TOML, "main = \"src/index.js\"\n");
    for keys in [
        "schedule: daily 09:00, timezone: America/New_York",
        "schedule: workdays 09:00, calendar: KR",
        "schedule: daily 09:00, except: [2027-05-01]",
        "schedule: daily 09:00, start: 2027-05-01",
        "schedule: daily 09:00, end: 2027-05-01",
        "schedule: last fri 01:00",
    ] {
        apply(&sandbox, "", &format!("j: {{{keys}}}"))
            .exits(2)
            .says("needs the module")
            .says("`module: src/");
        apply(&sandbox, "module: src/due.mjs", &format!("j: {{{keys}}}")).ok();
        assert_eq!(crons(&sandbox, TOML, "").len(), 1, "{keys}");
    }
    // A module that was left behind would go on answering for the old triggers.
    apply(&sandbox, "", "j: {schedule: last fri 10:00}").ok();
    assert_eq!(crons(&sandbox, TOML, ""), ["0 1 * * 6L"]);
    assert!(!sandbox.path("src/due.mjs").exists());
}

#[test]
fn an_environment_keeps_what_it_inherits_or_the_plan_stops() {
    let seen = transcript!();
    let sandbox = worker(TOML, "[triggers]\ncrons = [\"0 1 * * *\"]\n\n[env.staging]\nname = \"s\"\n");
    apply(&sandbox, "environment: stagin", WEEKDAYS).exits(2).shown(&seen);
    apply(&sandbox, "environment: staging", WEEKDAYS).exits(2).shown(&seen).says("inherits `0 1 * * *`");
    apply(&sandbox, "", WEEKDAYS).ok().shown(&seen);
    sandbox.edit(TOML, "name = \"s\"", "triggers = { crons = [\"0 2 * * *\"] }");
    apply(&sandbox, "environment: staging", WEEKDAYS).ok();
    assert_eq!(crons(&sandbox, TOML, ""), ["0 1 * * *"]);
    assert_eq!(crons(&sandbox, TOML, "staging"), ["0 2 * * *", OURS]);
}

#[test]
fn a_stage_is_an_environment_that_runs_only_its_own_jobs() {
    for (file, text) in [(TOML, "[env.staging]\n"), (JSON, "{\"env\": {\"staging\": {}}}")] {
        let sandbox = worker(file, text);
        let spec = spec("", WEEKDAYS).replace("jobs:", "  test: {type: cloudflare, stage: staging}\njobs:");
        sandbox.spec(&spec.replace("07:00", "07:00, backends: [cloudflare]"));
        sandbox.run("apply --yes").ok().never_says("orphan");
        assert_eq!(crons(&sandbox, file, "staging"), [""; 0]);
        sandbox.spec(&spec);
        sandbox.run("apply --yes").ok().never_says("cloudflare-inherits");
        sandbox.run("destroy --yes --backend cloudflare").ok();
        assert_eq!(
            (crons(&sandbox, file, "").len(), crons(&sandbox, file, "staging")),
            (0, vec![OURS.to_owned()])
        );
    }
}

#[test]
fn renames_keep_the_trigger() {
    for (file, text) in [(TOML, ""), (JSON, "{}")] {
        let sandbox = worker(file, text);
        apply(&sandbox, "module: due.mjs", WEEKDAYS).ok();
        let backends = "backends: {edge: {type: cloudflare, was: cloudflare, module: due.mjs}}";
        let jobs = "jobs: {k: {was: j, schedule: weekdays 07:00}}";
        sandbox.spec(&format!("project: q\nwas: p\ntimezone: Asia/Seoul\n{backends}\n{jobs}\n"));
        sandbox.run("apply --yes").ok().says("0 to add, 1 to change, 0 to remove");
        assert_eq!(crons(&sandbox, file, ""), [OURS]);
        assert!(!format!("{:?}", sandbox.files("")).contains("p/cloudflare"));
    }
}

#[test]
fn the_file_that_wrangler_prefers_is_the_one_that_is_edited() {
    let seen = transcript!();
    let sandbox = Sandbox::new();
    apply(&sandbox, "", WEEKDAYS).exits(2).shown(&seen);
    sandbox.write(TOML, "");
    sandbox.write(JSONC, "{}");
    sandbox.run("apply --yes").ok();
    assert_eq!((sandbox.read(TOML).as_str(), crons(&sandbox, JSONC, "")), ("", vec![OURS.to_owned()]));
}

#[test]
fn a_job_has_no_action_here() {
    let seen = transcript!();
    let outcome = apply(&worker(TOML, ""), "", "j: {schedule: daily 09:00, command: ./job}");
    outcome.exits(2).shown(&seen);
}
