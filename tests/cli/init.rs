//! `init`, and the prompts on a real terminal.

use rexpect::process::WaitStatus;
use rexpect::session::{PtySession, spawn_command};
use serde_json::json;

use crate::harness::{Sandbox, transcript, yaml};

/// schedplan on a terminal of its own.
pub struct Terminal(PtySession);

impl Terminal {
    pub fn open(sandbox: &Sandbox, words: &str) -> Self {
        let mut command = sandbox.command(words);
        command.stdin(std::process::Stdio::inherit()).env("TERM", "xterm").env("NO_COLOR", "1");
        Self(spawn_command(command, Some(120_000)).unwrap())
    }

    /// Waits for some words, then types.
    #[track_caller]
    pub fn answer(mut self, question: &str, keys: &str) -> Self {
        self.0.exp_string(question).unwrap();
        self.0.send(keys).unwrap();
        self.0.flush().unwrap();
        self
    }

    /// Waits for the end, and gives what was printed since the last question.
    #[track_caller]
    pub fn exits(mut self, wanted: i32) -> String {
        let rest = self.0.exp_eof().unwrap();
        let status = self.0.process_mut().wait().unwrap();
        assert!(matches!(status, WaitStatus::Exited(_, code) if code == wanted), "{status:?}: {rest}");
        rest
    }
}

#[test]
fn the_defaults_are_this_folder_this_zone_and_the_backends_found_here() {
    let seen = transcript!();
    let sandbox = Sandbox::new();
    sandbox.host_zone("Asia/Seoul");
    sandbox.write("render.yaml", "services: []\n");
    sandbox.write("package.json", "{}\n");
    sandbox.write(".github/workflows/ci.yml", "on: push\n");
    sandbox.run("init --yes").ok().shown(&seen);

    let spec = yaml(&sandbox.read("schedules.yaml"));
    assert_eq!((&spec["project"], &spec["timezone"]), (&json!("project"), &json!("Asia/Seoul")));
    assert_eq!(spec["backends"].as_object().unwrap().len(), 3);
    assert_eq!(spec["backends"]["render"]["service"]["runtime"], "node");
    assert_eq!(spec["defaults"]["backends"], json!(["render"]));
    sandbox.run("validate --strict").ok();
}

#[test]
fn the_example_in_the_comment_is_a_valid_job() {
    for backend in ["render", "github", "crontab", "systemd", "launchd"] {
        let sandbox = Sandbox::new();
        sandbox.run(&format!("init --yes --backend {backend}")).ok();
        let text = sandbox.read("schedules.yaml");
        let (head, example) = text.split_once("like this:\n").unwrap();
        sandbox.spec(&format!("{head}\n{}", example.replace("jobs: {}\n", "").replace("# ", "")));
        sandbox.run("validate").ok().says("1 job on 1 backend");
    }
}

#[test]
fn flags_answer_the_questions() {
    let sandbox = Sandbox::new();
    let words = "init -y --project shop --timezone kst -b GitHub -b github -f deploy/jobs.yaml --format json";
    assert_eq!(
        sandbox.run(words).ok().json(),
        json!({"version": 1, "file": "deploy/jobs.yaml", "project": "shop", "timezone": "Asia/Seoul", "backends": ["github"]})
    );
    sandbox.run("validate -f deploy/jobs.yaml").ok();
}

#[test]
fn a_spec_is_never_overwritten() {
    for name in ["schedules.yaml", "schedules.yml"] {
        let sandbox = Sandbox::new();
        sandbox.write(name, "mine");
        sandbox.run("init --yes").exits(2).says("never overwrites");
        assert_eq!(sandbox.files("."), [(name.to_owned(), "mine".to_owned())].into());
    }
}

#[test]
fn a_bad_answer_or_no_terminal_writes_nothing() {
    let seen = transcript!();
    let sandbox = Sandbox::new();
    sandbox.run("init").exits(2).shown(&seen);
    sandbox.run("init --yes --timezone Seoul").exits(2).shown(&seen);
    sandbox.run("init --yes --project 'my shop'").exits(2).shown(&seen);
    sandbox.run("init --yes --backend cron").exits(2).shown(&seen);
    assert!(sandbox.files(".").is_empty());
}

#[test]
fn on_a_terminal_it_asks_and_asks_again_after_a_bad_answer() {
    let sandbox = Sandbox::new();
    sandbox.write(".github/workflows/ci.yml", "on: push\n");
    let rest = Terminal::open(&sandbox, "init")
        .answer("Project name [project]", "my shop\r")
        .answer("is not a valid name", "")
        .answer("Project name", "shop\r")
        .answer("Time zone", "seoul\r")
        .answer("github (found here)", "\r")
        .answer("first job's command", "./report.sh --all\r")
        .answer("When", "mon 25:00\r")
        .answer("not a time of day", "")
        .answer("When", "mon 08:00\r")
        .answer("Its name", "report\r")
        .exits(0);
    assert!(rest.contains("Wrote schedules.yaml"), "{rest}");

    let spec = yaml(&sandbox.read("schedules.yaml"));
    assert_eq!((&spec["project"], &spec["timezone"]), (&json!("shop"), &json!("Asia/Seoul")));
    assert_eq!(spec["jobs"], json!({"report": {"schedule": "mon 08:00", "command": "./report.sh --all"}}));
    sandbox.run("validate --strict").ok().says("1 job on 2 backends");
}

#[test]
fn enter_alone_gives_what_yes_gives() {
    let sandbox = Sandbox::new();
    sandbox.host_zone("Europe/Berlin");
    Terminal::open(&sandbox, "init -f asked.yaml")
        .answer("Project name", "\r")
        .answer("Europe/Berlin", "\r")
        .answer("(found here)", "\r")
        .answer("first job's command", "\r")
        .exits(0);
    sandbox.run("init --yes").ok();
    assert_eq!(sandbox.read("asked.yaml"), sandbox.read("schedules.yaml"));
}

#[test]
fn apply_asks_and_writes_only_after_a_yes() {
    let sandbox = Sandbox::with_spec(
        "project: p\ntimezone: UTC\nbackends: {github: }\njobs:\n  a: {schedule: mon 09:00, command: run}\n",
    );
    for no in ["n\r", "\r"] {
        let rest = Terminal::open(&sandbox, "apply").answer("Apply these changes?", no).exits(1);
        assert!(rest.contains("nothing was written"), "{rest}");
        assert!(sandbox.files(".github").is_empty());
    }
    let rest = Terminal::open(&sandbox, "apply").answer("Apply these changes?", "y\r").exits(0);
    assert!(rest.contains("Applied: 1 added"), "{rest}");
    sandbox.run("check").ok();
}

#[test]
fn a_city_is_found_by_its_name_and_ctrl_c_gives_the_cursor_back() {
    let sandbox = Sandbox::new();
    let mut terminal = Terminal::open(&sandbox, "init --project p")
        .answer("Time zone", "new york\r")
        .answer(": America/New_York", "")
        .answer("cloud-scheduler", "");
    // Until the prompt reads a key, the terminal itself turns Ctrl-C into a signal, and a key must follow.
    terminal.0.send_control('c').unwrap();
    let _ = terminal.0.send_line("");
    assert!(terminal.0.exp_eof().unwrap().contains("\u{1b}[?25h"));
    assert!(matches!(terminal.0.process_mut().wait().unwrap(), WaitStatus::Signaled(..)));
    assert!(!sandbox.path("schedules.yaml").exists());
}
