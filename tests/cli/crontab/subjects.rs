//! The shared suites, for each place that a table can be in.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::conformance::Subject;
use crate::harness::Sandbox;
use crate::local::{self, faults::Installed};

const USER: u8 = 0;
const PLAIN: u8 = 1;
const SYSTEM: u8 = 2;
const EXPORTED: u8 = 3;

struct Cron<const MODE: u8>;

impl<const MODE: u8> Cron<MODE> {
    fn table(sandbox: &Sandbox, project: &str) -> PathBuf {
        match MODE {
            SYSTEM => sandbox.system.join(format!("etc/cron.d/schedplan-{project}")),
            EXPORTED => sandbox.path("out/crontab"),
            _ => sandbox.state.join("crontab"),
        }
    }

    /// The line under a job's comments.
    fn line(sandbox: &Sandbox, project: &str, job: &str) -> Option<String> {
        let table = std::fs::read_to_string(Self::table(sandbox, project)).ok()?;
        let marker = format!("# schedplan:v1 {project}/main/{job} ");
        table
            .lines()
            .skip_while(|line| !line.starts_with(&marker))
            .find(|line| !line.starts_with('#'))
            .map(str::to_owned)
    }
}

impl<const MODE: u8> Subject for Cron<MODE> {
    fn start(sandbox: &mut Sandbox) -> Self {
        std::fs::create_dir_all(sandbox.system.join("etc/cron.d")).unwrap();
        Self
    }

    fn options(&self, sandbox: &Sandbox, _: &str) -> Value {
        match MODE {
            SYSTEM => local::for_the_system("crontab", sandbox),
            EXPORTED => local::exporting("crontab", sandbox, "out/crontab"),
            _ => json!({"type": "crontab", "runner": MODE == USER}),
        }
    }

    fn action(&self, text: &str) -> Value {
        local::action(text)
    }

    fn delivered(&self, sandbox: &Sandbox, project: &str, job: &str) -> Option<String> {
        let line = Self::line(sandbox, project, job)?;
        let command = line.splitn(if MODE == SYSTEM { 7 } else { 6 }, ' ').last()?;
        assert!(!command.replace("\\%", "").contains('%'), "cron would cut {command}");
        let force = if MODE == PLAIN { "" } else { " --force" };
        local::delivery(sandbox, &(command.replace("\\\\", "\\").replace("\\%", "%") + force))
    }

    fn holdings(&self, sandbox: &Sandbox) -> BTreeMap<String, String> {
        let mut all = local::holdings(sandbox, &[&sandbox.system.join("etc/cron.d"), &sandbox.path("out")]);
        all.extend(
            std::fs::read_to_string(sandbox.state.join("crontab")).map(|text| ("crontab".to_owned(), text)),
        );
        all
    }

    fn add_others(&self, sandbox: &Sandbox) {
        let theirs = "# 내 것\nMAILTO=\"\"\n\n\n@reboot me  ~/bin/tunnel \n00 03\t* * 7\tme tar czf \"$(date +\\%F).tgz\"\n\n";
        sandbox.write(Self::table(sandbox, "theirs"), theirs);
    }

    fn edit_by_hand(&self, sandbox: &Sandbox, project: &str, job: &str) {
        let path = Self::table(sandbox, project);
        let (table, line) = (sandbox.read(&path), Self::line(sandbox, project, job).unwrap());
        let (before, after) = table.split_at(table.find(&format!(" {project}/main/{job} ")).unwrap());
        sandbox.write(
            path,
            before.to_owned() + &after.replacen(&format!("\n{line}"), &format!("\n59,{line}"), 1),
        );
    }
}

impl Installed for Cron<USER> {
    const MEDDLING: (&str, usize) = ("echo meddled >>\"$STAND_IN_STATE/crontab\"", 2);
    const FOLDERS: &[&str] = &[];
}

crate::conformance!(installed, Cron<USER>);
crate::conformance!(plain, Cron<PLAIN>);
crate::conformance!(system, Cron<SYSTEM>);
crate::conformance!(exported, Cron<EXPORTED>);
crate::faults!(Cron<USER>);
