//! From a job's merged keys to a [`Job`].
//!
//! The keys' shapes are checked beforehand. A faulty value is reported and left at its default,
//! so that one pass finds every fault.

use std::collections::{BTreeMap, HashSet};

use super::calendars::Calendars;
use super::quantity::parse_size;
use super::read_timing::read_timing;
use super::variables::EVERY_VARIABLE;
use super::{
    Action, Backoff, CatchUp, Enqueue, Http, Job, Lock, Log, Mail, MailOn, Notify, Origin, Overlap, Period,
    Pings, Retry, heartbeat, list_command, shell,
};
use crate::model::{Diagnostics, Fault, Name, is_identifier};
use crate::yaml::{Map, Node};

pub const ACTIONS: [&str; 3] = ["command", "http", "enqueue"];

pub fn read_job(
    project: &Name,
    name: &Name,
    origin: Origin,
    calendars: &Calendars,
    diagnostics: &mut Diagnostics,
) -> Option<Job> {
    let keys = &origin.keys.clone();
    let mut reader = Reader { name, diagnostics };
    let secrets = reader.secrets(keys);
    let mut job = Job {
        name: name.clone(),
        description: keys.text("description").map(str::trim).filter(|it| !it.is_empty()).map(str::to_owned),
        owner: reader.line(keys, "owner"),
        tags: reader.tags(keys),
        timing: read_timing(name, &origin, calendars, reader.diagnostics)?,
        action: reader.action(keys, &secrets),
        program: program(keys).unwrap_or_default(),
        shell: reader.parsed(keys, "shell", shell::words),
        pipefail: false,
        enabled: keys.flag("enabled").unwrap_or(true),
        workdir: reader.line(keys, "workdir"),
        env: reader.env(keys, &secrets),
        secrets,
        pass_env: reader.pass_env(keys),
        timeout: reader.parsed(keys, "timeout", positive),
        retry: reader.retry(keys),
        precheck: reader.script(keys, "precheck"),
        overlap: keys.choice("overlap", &[("allow", Overlap::Allow)]),
        catch_up: keys.choice("catch_up", &[("latest", CatchUp::Latest), ("all", CatchUp::All)]),
        jitter: reader.parsed(keys, "jitter", Period::parse).filter(|jitter| !jitter.is_zero()),
        lock: reader.lock(keys, project),
        notify: reader.notify(&keys.map("notify"), project),
        log: reader.log(&keys.map("log")),
        mail: Mail::read(keys, reader.diagnostics),
        mail_on: keys.choice("mail_on", &[("failure", MailOn::Failure)]),
        lineage: Default::default(),
        origin,
    };
    if !job.program.is_empty() && job.precheck.is_none() {
        job.shell = None;
    }
    job.pipefail =
        diagnostics.take(shell::takes_pipefail(&job, keys.text("shell")), job.span_of("shell")) == Some(true);
    check_jitter(&job, diagnostics);
    check_lock(&job, diagnostics);
    Some(job)
}

struct Reader<'a> {
    name: &'a Name,
    diagnostics: &'a mut Diagnostics,
}

impl Reader<'_> {
    fn parsed<T>(&mut self, keys: &Map, key: &str, parse: impl Fn(&str) -> Result<T, Fault>) -> Option<T> {
        keys.get(key)?.parsed(parse, self.diagnostics)
    }

    /// The map under `key`, once each of its `required` keys is reported if missing.
    fn section(&mut self, keys: &Map, key: &str, required: &[(&str, &str)]) -> Option<Map> {
        let entry = keys.entry(key)?;
        let section = entry.value.as_map()?;
        for (name, example) in required.iter().filter(|(name, _)| section.get(name).is_none()) {
            let help = format!("add `{name}: {example}`");
            self.diagnostics.error(&entry.key.span, format!("`{key}` needs `{name}`"), help);
        }
        Some(section.clone())
    }

    /// A path or a name: one line that isn't blank.
    fn line(&mut self, keys: &Map, key: &str) -> Option<String> {
        self.parsed(keys, key, |text| match text.trim() {
            text if text.is_empty() || text.contains(char::is_control) => Err(Fault::new(
                format!("`{key}` must be one line of text"),
                "write its value, or remove the key",
            )),
            text => Ok(text.to_owned()),
        })
    }

    /// Shell text. The newline that ends a YAML block is no part of it.
    fn script(&mut self, keys: &Map, key: &str) -> Option<String> {
        let node = keys.get(key)?;
        let text = node.text().unwrap_or("?");
        if text.trim().is_empty() {
            let help = "write what to run, or remove the key";
            self.diagnostics.error(&node.span, format!("`{key}` is empty"), help);
        } else if node.ends_at_a_comment() && shlex::split(text).is_none() {
            let message = format!("YAML reads ` #` as a comment, which cuts `{key}` short inside its quotes");
            let help = format!("write `{key}: |`, and the text on the line under it");
            self.diagnostics.error(&node.span, message, help);
        }
        Some(text.trim_start_matches('\n').trim_end_matches('\n').to_owned())
    }

    /// The name of a variable. What is wrongly put there is often the secret itself, so it isn't shown.
    fn variable(&mut self, key: &str, node: Option<&Node>) -> Option<String> {
        let node = node?;
        let name = node.text()?.trim();
        if !is_identifier(name) {
            let help = "give only the variable's name, of letters, digits and `_`, such as API_TOKEN; its value stays out of the spec";
            self.diagnostics.error_unquoted(&node.span, format!("`{key}` takes names of variables"), help);
            return None;
        }
        Some(name.to_owned())
    }

    fn action(&mut self, keys: &Map, secrets: &[String]) -> Option<Action> {
        let given: Vec<_> =
            keys.iter().filter(|entry| ACTIONS.contains(&entry.name()) && !entry.value.is_null()).collect();
        if let [first, second, ..] = given.as_slice() {
            let message = format!("job `{}` has both `{}` and `{}`", self.name, first.name(), second.name());
            let help = "keep one action, or put the other under `overrides`";
            self.diagnostics.error(&second.key.span, message, help);
        }
        match given.first()?.name() {
            "command" => Some(Action::Command(match program(keys) {
                Some(words) => {
                    let text = list_command::as_shell(&words);
                    self.diagnostics.take(text, &keys.entry("command")?.key.span).unwrap_or_default()
                }
                None => self.script(keys, "command")?,
            })),
            "http" => Some(Action::Http(Http::read(keys.get("http")?, secrets, self.diagnostics))),
            _ => {
                let keys = self.section(keys, "enqueue", &[("queue", "emails")]).unwrap_or_default();
                Some(Action::Enqueue(Enqueue {
                    queue: self.line(&keys, "queue").unwrap_or_default(),
                    name: self.line(&keys, "name").unwrap_or_else(|| self.name.to_string()),
                    data: keys.get("data").map_or_else(|| serde_json::json!({}), Node::to_json),
                }))
            }
        }
    }

    fn secrets(&mut self, keys: &Map) -> Vec<String> {
        distinct(keys.items("secrets").iter().filter_map(|node| self.variable("secrets", Some(node))))
    }

    fn tags(&mut self, keys: &Map) -> Vec<String> {
        distinct(keys.items("tags").iter().filter_map(|node| node.parsed(tag, self.diagnostics)))
    }

    fn pass_env(&mut self, keys: &Map) -> Vec<String> {
        let name = |node: &Node| match node.text() {
            Some(EVERY_VARIABLE) => Some(EVERY_VARIABLE.to_owned()),
            _ => self.variable("pass_env", Some(node)),
        };
        keys.items("pass_env").iter().filter_map(name).collect()
    }

    fn env(&mut self, keys: &Map, secrets: &[String]) -> BTreeMap<String, String> {
        let mut env = BTreeMap::new();
        for entry in keys.map("env").iter() {
            let (name, span) = (entry.name(), &entry.key.span);
            if !is_identifier(name) {
                let message =
                    format!("`{}` in `env` can't name a variable", name.split('=').next().unwrap_or(name));
                let help = "write `NAME: value`, with letters, digits and `_` in the name";
                self.diagnostics.error_unquoted(span, message, help);
            } else if secrets.iter().any(|secret| secret == name) && !entry.value.is_null() {
                let message = format!("`{name}` is in both `env` and `secrets`");
                let help = "remove it from `env`: a secret's value stays out of the spec";
                self.diagnostics.error_unquoted(span, message, help);
            } else {
                env.extend(entry.value.text().map(|value| (name.to_owned(), value.to_owned())));
            }
        }
        env
    }

    /// A count that lies in a range.
    fn count(&mut self, keys: &Map, key: &str, range: std::ops::RangeInclusive<u32>) -> Option<u32> {
        let node = keys.get(key)?;
        let count = node.text()?.trim().parse().ok()?;
        if !range.contains(&count) {
            let help = format!("choose from {} to {}", range.start(), range.end());
            self.diagnostics.error(&node.span, format!("`{key}` can't be {count}"), help);
            return None;
        }
        Some(count)
    }

    fn retry(&mut self, keys: &Map) -> Retry {
        let Some(keys) = &self.section(keys, "retry", &[("attempts", "3")]) else { return Retry::default() };
        Retry {
            attempts: self.count(keys, "attempts", 1..=Retry::MAX_ATTEMPTS).unwrap_or(1),
            delay: self.parsed(keys, "delay", Period::parse).unwrap_or_default(),
            backoff: keys.choice("backoff", &[("exponential", Backoff::Exponential)]),
        }
    }

    fn lock(&mut self, keys: &Map, project: &Name) -> Option<Lock> {
        let keys = &self.section(keys, "lock", &[("url_env", "LOCK_URL"), ("at_most_for", "30m")])?;
        let name = self.line(keys, "name").unwrap_or_else(|| format!("{project}-{}", self.name));
        let at_least_for = self.parsed(keys, "at_least_for", Period::parse).unwrap_or_default();
        let at_most_for = self.parsed(keys, "at_most_for", positive);
        let url_env = self.variable("url_env", keys.get("url_env"))?;
        Some(Lock { name, url_env, at_most_for: at_most_for?, at_least_for })
    }

    fn notify(&mut self, keys: &Map, project: &Name) -> Notify {
        let has_heartbeat = keys.get("heartbeat_env").is_some();
        let pings = keys.choice("heartbeat_pings", &[("success", Pings::Success)]);
        let on_failure = &keys.map("on_failure");
        Notify {
            command: self.script(on_failure, "command"),
            webhook_env: self.variable("webhook_env", on_failure.get("webhook_env")),
            heartbeat_env: self.variable("heartbeat_env", keys.get("heartbeat_env")),
            heartbeat_slug: (has_heartbeat && keys.flag("heartbeat_slug") == Some(true))
                .then(|| heartbeat::slug(&format!("{project}-{}", self.name))),
            heartbeat_pings: if has_heartbeat { pings } else { Pings::All },
        }
    }

    fn log(&mut self, keys: &Map) -> Log {
        let usual = Log::default();
        Log {
            path: self.line(keys, "path"),
            max_size: self.parsed(keys, "max_size", parse_size).unwrap_or(usual.max_size),
            keep: self.count(keys, "keep", 0..=100).unwrap_or(usual.keep),
        }
    }
}

/// The words of `command`, if it is a list.
fn program(keys: &Map) -> Option<Vec<String>> {
    Some(keys.get("command")?.as_list()?.iter().filter_map(Node::text).map(str::to_owned).collect())
}

fn distinct(words: impl Iterator<Item = String>) -> Vec<String> {
    let mut seen = HashSet::new();
    words.filter(|word| seen.insert(word.clone())).collect()
}

fn tag(text: &str) -> Result<String, Fault> {
    let tag = text.trim();
    if tag.is_empty() || tag.contains(|c: char| c == ',' || c.is_whitespace() || c.is_control()) {
        return Err(Fault::new("a tag is one word, with no space or comma", "write `tags: [one, two]`"));
    }
    Ok(tag.to_owned())
}

fn positive(text: &str) -> Result<Period, Fault> {
    let period = Some(Period::parse(text)?).filter(|period| !period.is_zero());
    period.ok_or_else(|| Fault::new("this can't be zero", "give a length such as 30m, or remove the key"))
}

/// A run must begin before the next is due.
fn check_jitter(job: &Job, diagnostics: &mut Diagnostics) {
    let Some(jitter) = job.jitter else { return };
    let gap = Period::from(job.timing.shortest_gap());
    if jitter >= gap {
        let message = format!("job `{}` has a `jitter` of {jitter}, and runs {gap} apart", job.name);
        let help = format!("make `jitter` shorter than {gap}, or a delayed run keeps the next one out");
        diagnostics.error(job.span_of("jitter"), message, help);
    }
}

/// A lock must outlast the run, and be free again by the next one.
fn check_lock(job: &Job, diagnostics: &mut Diagnostics) {
    let Some(lock @ Lock { at_most_for: most, at_least_for: least, .. }) = &job.lock else { return };
    let (gap, span) = (Period::from(job.timing.shortest_gap()), job.span_of("lock"));
    diagnostics.take(lock.check_name(), span);
    if least > most {
        let message = format!("`at_least_for` ({least}) is longer than `at_most_for` ({most})");
        diagnostics.error(span, message, "shorten `at_least_for`");
    }
    let held = format!("job `{}` keeps its lock for at least {least}, and runs {gap} apart", job.name);
    if *least > gap {
        diagnostics.error(span, held, "shorten `at_least_for`, or the lock is never free");
    }
    if let Some(run) = job.longest_run().map(Period::from).filter(|run| run > most) {
        let message = format!(
            "job `{}` may run for {run} with its timeout and retries, but its lock expires after {most}",
            job.name
        );
        diagnostics.error(span, message, "raise `at_most_for`, or lower `timeout`");
    }
}
