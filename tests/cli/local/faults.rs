//! Nothing is lost, whatever goes wrong during an apply. A backend's tests call `faults!(TheirSubject)`.

use std::collections::BTreeMap;
use std::os::unix::process::CommandExt;
use std::process::Stdio;

use super::{BINARY, at_call};
use crate::conformance::{Rig, Subject};
use crate::harness::{Outcome, Sandbox, quote, repository};

/// A backend that installs through a stand-in.
pub trait Installed: Subject {
    /// Shell that edits job `report` by hand, and the first call at which the plan has already read it.
    const MEDDLING: (&str, usize);
    /// The folders that an apply writes to, from the sandbox's top.
    const FOLDERS: &[&str];

    /// Lets the scheduler finish what it was doing in the background.
    fn settle(_: &Sandbox) {}
}

#[macro_export]
macro_rules! faults {
    ($subject:ty) => {
        $crate::faults!($subject:
            a_helper_fails_at_each_call
            a_helper_hangs
            the_apply_is_killed_at_each_call
            the_disk_fills
            the_apply_dies_within_a_write
            a_folder_is_read_only
            an_edit_between_plan_and_write_is_kept
            twenty_projects_apply_at_once
        );
    };
    ($subject:ty: $($case:ident)+) => {
        mod faults {
            use super::*;
            $(#[test]
            fn $case() {
                $crate::local::faults::$case::<$subject>();
            })+
        }
    };
}

type Holdings = BTreeMap<String, String>;

const APPLY: &str = "apply --yes --file alpha.yaml";

/// An apply that changes one job, adds one and removes one, beside other people's things.
struct Trial<S> {
    rig: Rig<S>,
    before: Holdings,
    after: Holdings,
    /// The stand-ins' calls when nothing goes wrong.
    calls: Vec<String>,
}

impl<S: Installed> Trial<S> {
    fn new() -> Self {
        Self::on(Rig::new(), |rig| rig.sandbox.run(APPLY))
    }

    fn on(rig: Rig<S>, apply: impl Fn(&Rig<S>) -> Outcome) -> Self {
        rig.subject.add_others(&rig.sandbox);
        rig.spec("alpha", &[("report", "mon 09:00", "weekly"), ("sweep", "daily 03:30", "nightly")]);
        apply(&rig).ok();
        let before = rig.holdings();
        rig.spec("alpha", &[("report", "tue 08:00", &"long ".repeat(150)), ("fresh", "daily 12:00", "new")]);
        rig.sandbox
            .sh("cd .. && : >stand-ins/calls && mkdir saved && cp -Rp home system stand-ins saved")
            .ok();
        apply(&rig).ok();
        let calls = rig.sandbox.read(rig.sandbox.state.join("calls")).lines().map(str::to_owned).collect();
        let trial = Self { after: rig.holdings(), rig, before, calls };
        trial.rewind();
        trial
    }

    fn rewind(&self) {
        self.rig.sandbox.sh("cd .. && rm -r home system stand-ins && cp -Rp saved/. .").ok();
    }

    /// Checks what a fault has left, and that the next apply ends where an untroubled one does.
    #[track_caller]
    fn recovers(&self, outcome: &Outcome, again: impl FnOnce() -> Outcome) {
        S::settle(&self.rig.sandbox);
        let now = self.rig.holdings();
        for (name, text) in &now {
            let whole = [&self.before, &self.after].iter().any(|known| known.get(name) == Some(text));
            assert!(whole, "{name} is neither old nor new:\n{text}\nafter {outcome}");
        }
        for (name, text) in self.before.iter().filter(|(name, text)| self.after.get(*name) == Some(text)) {
            assert!(name.contains("alpha") || now.get(name) == Some(text), "{name} is lost after {outcome}");
        }
        if outcome.code == Some(0) {
            assert_eq!(now, self.after, "{outcome}");
        } else if outcome.code.is_some() && !outcome.stderr.contains("Not done:") {
            assert!(outcome.code == Some(2) && outcome.stderr.contains("error"), "{outcome}");
            assert_eq!(now, self.before, "it wrote without saying so: {outcome}");
        }
        again().ok();
        assert_eq!(self.rig.holdings(), self.after, "after {outcome}");
        self.rewind();
    }

    fn with_fault(&self, nth: usize, script: &str) -> Outcome {
        let sandbox = &self.rig.sandbox;
        at_call(sandbox, nth, script);
        let outcome = sandbox.run(APPLY);
        self.recovers(&outcome, || sandbox.run(APPLY));
        outcome
    }

    /// The numbers of the calls that an apply depends on.
    fn steps(&self) -> impl Iterator<Item = (usize, &String)> {
        (1..).zip(&self.calls).filter(|(_, call)| !call.contains("is-system-running"))
    }

    /// Applies with files limited to each size in turn, until they fit. Gives the failures.
    fn with_size_limits(&self, prelude: &str) -> Vec<Outcome> {
        let sandbox = &self.rig.sandbox;
        let attempt = |blocks| {
            let outcome = sandbox
                .sh(&format!("{prelude} ulimit -c 0; ulimit -S -f {blocks}; exec {} {APPLY}", quote(BINARY)));
            self.recovers(&outcome, || sandbox.run(APPLY));
            outcome
        };
        let failures: Vec<_> = (0..20).map(attempt).take_while(|outcome| outcome.code != Some(0)).collect();
        assert!((2..20).contains(&failures.len()));
        failures
    }
}

pub fn a_helper_fails_at_each_call<S: Installed>() {
    let trial = Trial::<S>::new();
    for (nth, _) in trial.steps() {
        trial.with_fault(nth, "echo 'out of order' >&2; exit 70").exits(2).says("out of order").says("help:");
    }
}

pub fn a_helper_hangs<S: Installed>() {
    let trial = Trial::<S>::new();
    let (sandbox, mut seen) = (&trial.rig.sandbox, std::collections::HashSet::new());
    let verb = |call: &str| call.split(' ').skip(1).find(|word| *word != "--user").map(str::to_owned);
    for (nth, _) in trial.steps().filter(|(_, call)| seen.insert(verb(call))) {
        at_call(sandbox, nth, "exec sleep 600");
        let outcome = Outcome::from(sandbox.command(APPLY).env("SCHEDPLAN_TIMEOUT", "1s").output().unwrap());
        // On a busy machine, an earlier call may have been the slow one.
        sandbox.sh("rm -f ../stand-ins/faulty").ok();
        trial.recovers(&outcome, || sandbox.run(APPLY));
        outcome.exits(2).says("SCHEDPLAN_TIMEOUT");
    }
}

pub fn the_apply_is_killed_at_each_call<S: Installed>() {
    let trial = Trial::<S>::new();
    for (nth, _) in trial.steps() {
        assert_eq!(trial.with_fault(nth, "kill -9 $PPID; exit 1").code, None);
    }
}

pub fn the_disk_fills<S: Installed>() {
    for failure in Trial::<S>::new().with_size_limits("trap '' XFSZ;") {
        failure.exits(2).says("File too large");
    }
}

pub fn the_apply_dies_within_a_write<S: Installed>() {
    assert!(Trial::<S>::new().with_size_limits("").iter().all(|failure| failure.code.is_none()));
}

pub fn a_folder_is_read_only<S: Installed>() {
    const NOBODY: u32 = 65534;
    let rig = Rig::<S>::new();
    // No folder is read-only to root, who therefore hands the sandbox, with copies of the programs, to nobody.
    let is_root = rig.sandbox.sh("id -u").stdout.trim() == "0";
    let programs = format!("{}/* {}", quote(repository("tests/stand-ins").to_str().unwrap()), quote(BINARY));
    rig.sandbox.sh(&format!("cd .. && rm bin/* && cp {programs} bin")).ok();
    let apply = |rig: &Rig<S>| {
        let mut command = rig.sandbox.tool(rig.sandbox.bin.join("schedplan"));
        if is_root {
            rig.sandbox.sh(&format!("chown -R {NOBODY} ..")).ok();
            command.uid(NOBODY).gid(NOBODY);
        }
        Outcome::from(command.args(APPLY.split(' ')).output().unwrap())
    };
    let trial = Trial::on(rig, apply);
    let state =
        ["", "/jobs/main", "/runs/main"].map(|folder| format!("home/.local/state/schedplan/alpha{folder}"));
    for folder in state.iter().map(String::as_str).chain(S::FOLDERS.iter().copied()) {
        trial.rig.sandbox.sh(&format!("cd ../{folder} && rm -rf backups && chmod a-w .")).ok();
        let outcome = apply(&trial.rig);
        trial.rig.sandbox.sh(&format!("chmod u+w ../{folder}")).ok();
        trial.recovers(&outcome, || apply(&trial.rig));
        outcome.exits(2).says("Permission denied");
    }
}

pub fn an_edit_between_plan_and_write_is_kept<S: Installed>() {
    let Trial { rig, before, after, .. } = Trial::<S>::new();
    let (script, nth) = S::MEDDLING;
    at_call(&rig.sandbox, nth, script);
    rig.sandbox.run(APPLY).exits(2).says("changed after the plan was made").says("Nothing was written.");
    let unedited = |(name, text): (String, String)| (name, text.replace("meddled\n", ""));
    assert_ne!(rig.holdings(), before);
    assert_eq!(rig.holdings().into_iter().map(unedited).collect::<Holdings>(), before);
    rig.sandbox.run(APPLY).ok();
    assert_eq!(rig.holdings().into_iter().map(unedited).collect::<Holdings>(), after);
}

pub fn twenty_projects_apply_at_once<S: Installed>() {
    let rig = Rig::<S>::new();
    rig.subject.add_others(&rig.sandbox);
    let theirs = rig.holdings();
    let projects: Vec<_> = (0..20).map(|number| format!("p{number}")).collect();
    projects.iter().for_each(|project| rig.spec(project, &[("report", "mon 09:00", project)]));
    let together = |words: &str| {
        let start = |project| {
            let mut command = rig.sandbox.command(&format!("{words} --file {project}.yaml"));
            command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
        };
        for child in projects.iter().map(start).collect::<Vec<_>>() {
            Outcome::from(child.wait_with_output().unwrap()).ok();
        }
    };
    together("apply --yes");
    for project in &projects {
        assert_eq!(rig.delivered(project, "report").as_ref(), Some(project));
    }
    together("destroy --yes");
    assert_eq!(rig.holdings(), theirs);
}
