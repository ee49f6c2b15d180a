//! What Render would run after each Blueprint sync. As Render documents it, a sync deletes no service and no
//! variable, and a service sees only its `rootDir`. Here a service is deployed only if its item changes.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{FILE, PYTHON, spec};
use crate::harness::{Sandbox, yaml};

#[derive(Default)]
struct Service {
    item: Value,
    variables: BTreeMap<String, Value>,
    /// The files of its last deploy.
    files: BTreeMap<String, String>,
}

struct Render {
    sandbox: Sandbox,
    services: BTreeMap<String, Service>,
}

impl Render {
    fn new(blueprint: &str) -> Self {
        let sandbox = Sandbox::new();
        sandbox.write(FILE, blueprint);
        Self { sandbox, services: BTreeMap::new() }
    }

    /// Applies a spec, commits and syncs. Gives the plan.
    #[track_caller]
    fn deploy(&mut self, options: &str, jobs: &str) -> String {
        self.sandbox.spec(&spec(options, jobs));
        self.sync("apply --yes")
    }

    #[track_caller]
    fn sync(&mut self, words: &str) -> String {
        let plan = self.sandbox.run(words).ok().stdout;
        self.sandbox.commit();
        if words.starts_with("apply") {
            self.sandbox.run(&words.replace("apply --yes", "check").replace(" --prune", "")).ok();
        }
        let blueprint = yaml(&self.sandbox.read(FILE));
        for item in blueprint["services"].as_array().into_iter().flatten().filter(|it| it["type"] == "cron") {
            let service = self.services.entry(item["name"].as_str().unwrap().to_owned()).or_default();
            if service.item != *item {
                service.item = item.clone();
                service.files = self.sandbox.files(item["rootDir"].as_str().unwrap_or("."));
                service.files.retain(|name, _| !name.starts_with(".git/"));
            }
            for variable in
                item["envVars"].as_array().into_iter().flatten().filter(|it| it["key"].is_string())
            {
                service.variables.insert(variable["key"].as_str().unwrap().to_owned(), variable.clone());
            }
        }
        plan
    }

    /// The schedule and the output of each service whose job runs, with each variable's `value` or `previewValue`.
    fn runs_with(&self, value: &str) -> Vec<String> {
        let run = |service: &Service| {
            let (machine, item) = (Sandbox::new(), &service.item);
            service.files.iter().for_each(|(name, text)| machine.write(name, text));
            let mut words = match item["dockerCommand"].as_str() {
                Some(command) => command.split(' ').collect(),
                None => vec!["sh", "-c", item["startCommand"].as_str().unwrap()],
            };
            assert!(!words.concat().contains('\n'), "{item}");
            let mut command = machine.tool(words.remove(0));
            for (name, variable) in &service.variables {
                command
                    .env(name, variable[value].as_str().or(variable["value"].as_str()).unwrap_or("secret"));
            }
            let said = crate::harness::Outcome::from(command.args(words).output().unwrap()).ok().stdout;
            let ran = !said.is_empty() && !said.starts_with("schedplan:");
            ran.then(|| format!("{} {}", item["schedule"].as_str().unwrap(), said.trim()))
        };
        self.services.values().filter_map(run).collect()
    }

    fn runs(&self) -> Vec<String> {
        self.runs_with("value")
    }
}

const WEB: &str = "services:\n  - type: web\n    name: site\n";
const NOTHING: [&str; 0] = [];

#[test]
fn what_runs_equals_the_spec_through_add_change_rename_remove_and_prune() {
    for options in
        [PYTHON, "service: {runtime: node, buildCommand: make, rootDir: api}", "service: {runtime: docker}"]
    {
        let mut render = Render::new(WEB);
        let job = |name: &str, time: &str, text: &str| {
            format!("{{{name}: {{schedule: mon {time}, retry: {{attempts: 2}}, command: 'echo {text}$1'}}}}")
        };
        render.deploy(options, &job("a", "09:00", "one"));
        assert_eq!(render.runs(), ["0 0 * * 1 one"]);
        render.deploy(options, &job("a", "09:00", "two"));
        assert_eq!(render.runs(), ["0 0 * * 1 two"]);
        let plan = render.deploy(options, &job("b", "10:00", "two"));
        assert!(
            plan.contains("1 to add, 0 to change, 1 to remove") && plan.contains("Render bills"),
            "{plan}"
        );
        assert_eq!(render.runs(), ["0 1 * * 1 two"]);
        render.deploy(
            options,
            &job("b", "10:00", "two").replace("retry", "overrides: {render: {name: c}}, retry"),
        );
        assert_eq!(render.runs(), ["0 1 * * 1 two"]);
        render.deploy(options, &job("a", "11:00", "back"));
        assert_eq!(render.runs(), ["0 2 * * 1 back"]);
        render.deploy(options, "{}");
        assert_eq!((render.runs(), render.services.len()), (vec![], 3));
        render.sandbox.run("check --strict").ok().says("A placeholder stops the service p-a");
        assert!(render.sync("apply --yes --prune").contains("0 to add, 0 to change, 2 to remove"));
        assert_eq!((render.runs(), render.sandbox.read(FILE)), (vec![], WEB.to_owned()));
        assert!(!render.sandbox.files(".").keys().any(|name| name.contains("render-jobs")));
    }
}

#[test]
fn a_destroyed_job_stops_too() {
    let mut render = Render::new(WEB);
    render.deploy(PYTHON, "{a: {schedule: mon 09:00, command: echo ran}}");
    assert!(render.sync("destroy --yes").contains("destroy --prune"));
    assert_eq!(render.runs(), NOTHING);
    render.sync("destroy --yes --prune");
    assert_eq!(render.sandbox.read(FILE), WEB);
}

#[test]
fn a_removed_variable_stays_gone() {
    for (options, command) in [(PYTHON, "'echo ${DRY_RUN-unset}'"), ("service: {runtime: docker}", "sh show")]
    {
        let mut render = Render::new(WEB);
        render.sandbox.write("show", "echo ${DRY_RUN-unset}");
        let job = |keys: &str| format!("{{a: {{schedule: mon 09:00, command: {command}, {keys}}}}}");
        render.deploy(options, &job("env: {DRY_RUN: 1}"));
        assert_eq!(render.runs(), ["0 0 * * 1 1"]);
        assert!(render.deploy(options, &job("")).contains("keeps the removed variable DRY_RUN of p-a"));
        assert_eq!(render.runs(), ["0 0 * * 1 unset"]);
        render.sandbox.run("apply --yes --prune").ok().says("No changes.");

        render.deploy(options, &job("env: {DRY_RUN: 2}"));
        assert_eq!(render.runs(), ["0 0 * * 1 2"]);
        render.deploy(options, "{}");
        render.deploy(options, &job(""));
        assert_eq!(render.runs(), ["0 0 * * 1 unset"]);

        // The user has deleted it on Render.
        render.sandbox.edit(FILE, "Render: DRY_RUN", "Render:");
        render.sync("apply --yes");
        assert!(!render.sandbox.read(FILE).contains("env -u"));
    }
}

#[test]
fn a_variable_that_moves_to_a_group_is_not_unset_and_is_named_until_it_is_deleted() {
    let mut render = Render::new(WEB);
    render.deploy(PYTHON, "{a: {schedule: mon 09:00, command: printenv KEY, env: {KEY: old}}}");
    let options = format!("{PYTHON}, secrets: {{KEY: {{fromGroup: all}}}}");
    render.deploy(&options, "{a: {schedule: mon 09:00, command: printenv KEY, secrets: [KEY]}}");
    assert!(!render.sandbox.read(FILE).contains("env -u"));
    render.sandbox.run("check --strict").exits(1).says("render-keeps-variable").says("old KEY of p-a");
}

#[test]
fn a_preview_runs_only_the_jobs_that_ask_for_it() {
    for previews in ["previews: {generation: automatic}", "previewsEnabled: true"] {
        let mut render = Render::new(WEB);
        let jobs = "{a: {schedule: mon 09:00, command: echo a}, \
            b: {schedule: mon 09:00, command: echo b, overrides: {render: {previews: true}}}}";
        render.deploy(PYTHON, jobs);
        render.sandbox.write(FILE, format!("{previews}\n{}", render.sandbox.read(FILE)));
        render.sandbox.run("check").exits(1);
        render.sync("apply --yes");
        assert_eq!(render.runs(), ["0 0 * * 1 a", "0 0 * * 1 b"]);
        assert_eq!(render.runs_with("previewValue"), ["0 0 * * 1 b"]);
    }
}

#[test]
fn a_script_follows_root_dir_and_is_named_from_the_top_of_the_repository() {
    let mut render = Render::new(WEB);
    let job = "{a: {schedule: mon 09:00, command: echo a; echo b}}";
    for root in ["api", "my app", "."] {
        render.deploy(&format!("service: {{runtime: go, buildCommand: make, rootDir: {root}}}"), job);
        assert_eq!(render.runs(), ["0 0 * * 1 a\nb"]);
        assert_eq!(render.sandbox.files(".").keys().filter(|name| name.ends_with("p-a.sh")).count(), 1);
    }
    render.sandbox.sh("mkdir ops && mv schedules.yaml ops && rm -r render-jobs").ok();
    render.sandbox.edit("ops/schedules.yaml", "service:", "path: ../render.yaml, service:");
    render.sync("apply --yes --file ops");
    assert!(render.sandbox.read(FILE).contains("startCommand: sh ops/render-jobs/p-a.sh "));
}
