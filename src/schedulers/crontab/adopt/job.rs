//! The job keys that say what cron gave a line.

use std::time::Duration;

use crate::model::is_identifier;
use crate::scheduler::Candidate;
use crate::schedulers::crontab::{Entry, Prefix};
use crate::spec::Mail;
use crate::sys::shell;
use crate::yaml::{Map, Node};

/// The shell that cron uses unless `SHELL` names another. With these flags, it fails only as cron's did.
pub(super) const USUAL_SHELL: &str = "/bin/sh -c";
/// Variables that cronie reads for itself. To other crons they are like any other.
pub(super) const OF_CRONIE: [&str; 2] = ["CRON_TZ", "RANDOM_DELAY"];
const LONGEST_DELAY_MINUTES: u16 = 24 * 60;
const ON_MAINS_POWER: &str = "! /usr/bin/pmset -g batt | grep -q 'Battery Power'";

/// Gives a job the surroundings of its line, or says why it can't have them.
pub(super) fn surround(
    job: &mut Candidate,
    entry: &Entry,
    variables: &Map,
    is_cronie: bool,
) -> Result<(), String> {
    if let Some(odd) = variables.iter().find(|it| !is_identifier(it.name())) {
        return Err(format!("it has the variable `{}`, and a spec can't name that", odd.name()));
    }
    let has = |prefix| entry.prefixes.contains(&prefix);
    let shell = variables.text("SHELL").filter(|it| !["", "/bin/sh"].contains(it));
    job.set("shell", shell.map_or_else(|| USUAL_SHELL.to_owned(), |it| format!("{} -c", shell::quote(it))));
    job.set("workdir", variables.text("HOME").filter(|it| it.starts_with('/')).unwrap_or("~"));
    job.set("overlap", "allow");
    job.set("pass_env", "*");
    job.set("mail", mail(variables.text("MAILTO"))?);
    if has(Prefix::MailOnFailure) && job.keys.flag("mail") != Some(false) {
        job.set("mail_on", "failure");
    }
    if has(Prefix::NotOnBattery) {
        job.set("precheck", ON_MAINS_POWER);
    }
    if has(Prefix::Unlogged) {
        job.notes.push("cron didn't log its starts, and will".to_owned());
    }
    let delay = variables.text("RANDOM_DELAY").filter(|_| is_cronie).and_then(|it| it.parse().ok());
    if let Some(minutes @ 1..=LONGEST_DELAY_MINUTES) = delay {
        job.set_jitter(Duration::from_mins(minutes.into()));
    }
    let is_a_key = |name: &str| match name {
        "MAILTO" => true,
        "SHELL" => shell.is_none(),
        _ => is_cronie && OF_CRONIE.contains(&name),
    };
    job.set("env", variables.filter(|it| !is_a_key(it.name())));
    job.option("user", entry.user.clone().unwrap_or_default());
    Ok(())
}

pub(super) fn mail(address: Option<&str>) -> Result<Node, &'static str> {
    match address.map(str::trim) {
        None => Ok(Node::plain(true)),
        Some("") => Ok(Node::plain(false)),
        Some(address) if Mail::to(address).is_ok() && Node::from(address).flag().is_none() => {
            Ok(address.into())
        }
        Some(_) => Err("the `MAILTO` above it is no address that `mail` takes"),
    }
}
