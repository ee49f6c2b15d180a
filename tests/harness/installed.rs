//! One job, applied to the sandbox's crontab, whose wake-ups the test makes itself.

use std::ops::{Deref, DerefMut};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

use super::{Outcome, Sandbox};

/// Job `job` of project `p`, in Seoul, with `.env` as its `env_file`. Times are Seoul's: `2026-11-01T02:00`.
pub struct Installed(Sandbox);

impl Installed {
    /// A job at 02:00 daily, applied at 01:00 on 1 November 2026, with these keys besides.
    pub fn daily(keys: &str) -> Self {
        Self::new(&format!("schedule: daily 02:00\n{keys}"))
    }

    pub fn new(keys: &str) -> Self {
        let mut job = Self(Sandbox::new());
        job.write(".env", "");
        job.apply("2026-11-01T01:00", keys);
        job
    }

    pub fn apply(&mut self, now: &str, keys: &str) {
        let keys = keys.replace('\n', "\n    ");
        let head = "project: p\ntimezone: Asia/Seoul\nbackends:\n  crontab: {env_file: .env}";
        self.spec(&format!("{head}\njobs:\n  job:\n    {keys}\n"));
        self.clock(now).run("apply --yes").ok();
    }

    pub fn clock(&mut self, now: &str) -> &mut Self {
        self.at(&format!("{now}+09:00"));
        self
    }

    /// A path in the project's state folder.
    pub fn stored(&self, path: &str) -> PathBuf {
        self.home.join(".local/state/schedplan/p").join(path)
    }

    /// What cron would start at this time, which the sandbox's clock then keeps.
    pub fn waker(&mut self, now: &str) -> Command {
        let mut command = self.clock(now).command("exec");
        command.arg(self.stored("jobs/crontab/job.json")).current_dir(&self.home);
        command
    }

    pub fn wake(&mut self, now: &str) -> Outcome {
        self.waker(now).output().unwrap().into()
    }

    pub fn start(&mut self, now: &str) -> Running {
        Running::start(&mut self.waker(now))
    }

    /// The lines of a file that the job writes; none if it hasn't.
    pub fn lines(&self, path: &str) -> Vec<String> {
        std::fs::read_to_string(self.path(path)).unwrap_or_default().lines().map(str::to_owned).collect()
    }

    /// Waits until the job has written so many lines to a file.
    #[track_caller]
    pub fn await_lines(&self, path: &str, count: usize) {
        eventually(&format!("{count} lines in {path}"), || self.lines(path).len() >= count);
    }

    pub fn log(&self) -> String {
        self.read(self.stored("logs/job.log"))
    }

    /// The history, oldest first.
    pub fn records(&self) -> Vec<Value> {
        self.run("history job -n 100000 --format json").ok().json()["runs"].as_array().unwrap().clone()
    }

    /// Each record as its outcome or, if skipped, its reason.
    pub fn outcomes(&self) -> Vec<String> {
        let word =
            |record: &Value| record["reason"].as_str().or(record["outcome"].as_str()).unwrap().to_owned();
        self.records().iter().map(word).collect()
    }
}

impl Deref for Installed {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.0
    }
}

impl DerefMut for Installed {
    fn deref_mut(&mut self) -> &mut Sandbox {
        &mut self.0
    }
}

/// A command that is killed when it is dropped, so that a failed test leaves nothing running.
pub struct Running(Option<Child>);

impl Running {
    pub fn start(command: &mut Command) -> Self {
        Self(Some(command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()))
    }

    pub fn terminate(self) -> Outcome {
        let pid = rustix::process::Pid::from_child(self.0.as_ref().unwrap());
        rustix::process::kill_process(pid, rustix::process::Signal::TERM).unwrap();
        self.finish()
    }

    pub fn has_ended(&mut self) -> bool {
        self.0.as_mut().unwrap().try_wait().unwrap().is_some()
    }

    pub fn finish(mut self) -> Outcome {
        self.0.take().unwrap().wait_with_output().unwrap().into()
    }

    pub fn stdout(&mut self) -> std::process::ChildStdout {
        self.0.as_mut().unwrap().stdout.take().unwrap()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Some(child) = &mut self.0 {
            let _ = child.kill().and_then(|()| child.wait());
        }
    }
}

/// Waits for something that must happen. The limit only keeps a failure from hanging the suite.
#[track_caller]
pub fn eventually(what: &str, mut happened: impl FnMut() -> bool) {
    let began = Instant::now();
    while !happened() {
        assert!(began.elapsed() < Duration::from_secs(120), "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}
