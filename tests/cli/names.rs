//! Identity and ownership: `was`, `stage`, past slots, second checkouts and copies.

mod copies;
mod hosted;
mod machine;
mod ownership;
mod recovery;

use crate::harness::Sandbox;

/// Adds the day of its slot to `ran`, and prints it.
const COMMAND: &str = "command: 'echo $SCHEDPLAN_SCHEDULED_AT | cut -c 9-10 | tee -a ran'";
const RENDER: &str = "service: {runtime: python, buildCommand: make}";

/// A spec in UTC whose jobs run daily at 02:00. `project` may be followed by more top-level keys.
fn spec(project: &str, backends: &str, jobs: &str) -> String {
    format!(
        "project: {project}\ntimezone: UTC\nbackends: {{{backends}}}\n\
         defaults: {{schedule: daily 02:00, {COMMAND}}}\njobs: {{{jobs}}}\n"
    )
}

/// Applies a spec on the first of January 2027, before its first slot.
fn applied(project: &str, backends: &str, jobs: &str) -> Sandbox {
    let mut sandbox = Sandbox::with_spec(&spec(project, backends, jobs));
    sandbox.at("2027-01-01T00:00Z").run("apply --yes").ok();
    sandbox
}

/// The commands of a crontab's lines, each once.
fn commands(table: &str) -> Vec<String> {
    let lines = table.lines().filter(|line| line.contains(" exec "));
    let mut commands: Vec<_> = lines.map(|line| line.splitn(6, ' ').last().unwrap().to_owned()).collect();
    commands.dedup();
    commands
}

/// Does what cron would at a time in January 2027, such as `02T02:00`.
fn wake(sandbox: &mut Sandbox, time: &str) {
    sandbox.at(&format!("2027-01-{time}:01Z"));
    let exported = std::fs::read_to_string(sandbox.path("out/crontab"));
    for command in commands(&exported.unwrap_or_else(|_| sandbox.sh("crontab -l").stdout)) {
        sandbox.sh(&command).ok();
    }
}

fn ran(sandbox: &Sandbox) -> String {
    std::fs::read_to_string(sandbox.path("ran")).unwrap_or_default().trim_end().replace('\n', " ")
}

fn outcomes(sandbox: &Sandbox, words: &str) -> String {
    let json = sandbox.run(&format!("history {words} --format json")).ok().json();
    let runs = json["runs"].as_array().unwrap().iter();
    runs.map(|run| run["outcome"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
}
