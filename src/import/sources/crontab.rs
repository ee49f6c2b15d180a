//! Crontabs: the installed one, files in its format, and those of cron.d.

use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};

use super::cron_line::{self, Entry};
use super::generated::in_own_zone;
use super::{FileType, INSTALLED_CRONTAB, NOT_A_SPECS_USER, Reader, united};
use crate::backends::crontab::{self, KIND, Line, Table};
use crate::backends::inline;
use crate::import::found::{Candidate, Remark, Target, one_or_list};
use crate::import::words;
use crate::model::{Diagnostic, Fault, Marker, Place, Source, is_login_name};
use crate::schedule::{Schedule, Timing, Zone};
use crate::secrets;
use crate::sys::{Host, git, shell};
use crate::yaml::{Map, Node};

/// Variables that speak to cron about mail.
const MAIL: [&str; 4] = ["MAILTO", "MAILFROM", "CONTENT_TYPE", "CONTENT_TRANSFER_ENCODING"];
/// Variables that become job keys.
const SETTINGS: [&str; 3] = ["SHELL", "CRON_TZ", "RANDOM_DELAY"];
const MAX_LINES: usize = 20_000;
const MAX_VARIABLES: usize = 200;
/// Names that tell a table with users from one without.
const ACCOUNTS: [&str; 8] =
    ["root", "www-data", "nobody", "apache", "postgres", "ubuntu", "ec2-user", "deploy"];

/// One table, as it is read from the top down.
struct Reading {
    source: Arc<Source>,
    /// Where each line begins.
    starts: Vec<usize>,
    target: Target,
    has_users: bool,
    /// The clock of the machine.
    zone: Zone,
    /// Whether this cron reads `CRON_TZ`.
    takes_zones: bool,
    variables: Map,
    /// Each job, with the entries that run it.
    jobs: Vec<(Candidate, Vec<Entry>)>,
}

impl Reader<'_> {
    pub(super) fn installed_crontab(&mut self) -> Result<()> {
        if !self.seen.insert(INSTALLED_CRONTAB.into()) {
            return Ok(());
        }
        let bytes = crontab::read_installed(self.setting.host)?;
        if bytes.trim_ascii().is_empty() {
            self.leave(INSTALLED_CRONTAB, "this user has none");
            return Ok(());
        }
        self.crontab(INSTALLED_CRONTAB, &bytes, Target { kind: &KIND, options: Map::new() }, false)
    }

    pub(super) fn crontab_file(&mut self, path: &Path, bytes: &[u8]) -> Result<()> {
        let (host, name) = (self.setting.host, self.setting.host.show(path));
        let own = timed_lines(bytes, &name)?;
        let of_system =
            path == host.system_path("etc/crontab") || path.parent() == Some(&host.system_path("etc/cron.d"));
        let has_users = match self.hints.file_type {
            Some(file_type) => file_type == FileType::CronD,
            None => {
                of_system
                    || path.parent().is_some_and(|it| it.ends_with("cron.d"))
                    || self.has_users(&name, bytes, &own)?
            }
        };
        let installed = || timed_lines(&crontab::read_installed(host).ok()?, INSTALLED_CRONTAB).ok();
        let is_installed = !has_users
            && !own.is_empty()
            && installed().is_some_and(|all| own.iter().all(|it| all.contains(it)));
        let mut target = Target { kind: &KIND, options: Map::new() };
        if is_installed {
            let text =
                "it is this user's installed crontab, so the jobs are adopted there, and the file is left";
            self.found.notes.push(Remark::new(&name, text));
            if !self.seen.insert(INSTALLED_CRONTAB.into()) {
                return Ok(());
            }
        } else if !of_system && (has_users || path.starts_with(git::root(self.setting.dir()))) {
            target = self.exported(&KIND, path);
        } else if !of_system {
            let text = "it lies outside the project, so its jobs will be installed in this user's crontab";
            self.found.notes.push(Remark::new(&name, text));
        }
        self.crontab(&name, bytes, target, has_users)
    }

    /// Whether a user's name stands before each command.
    fn has_users(&self, name: &str, bytes: &[u8], lines: &[String]) -> Result<bool> {
        let commands: Vec<_> =
            lines.iter().filter_map(|line| Entry::read(line, false)).map(|it| it.command).collect();
        let starts = || commands.iter().map(|it| it.split_once([' ', '\t']).unwrap_or((it, "")));
        let is_name = |word: &str| word.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
        if commands.is_empty() {
            return Ok(name.ends_with("cron.d"));
        } else if !starts().all(|(word, rest)| is_name(word) && !rest.is_empty()) {
            return Ok(false);
        }
        let text = String::from_utf8_lossy(bytes).to_lowercase();
        let is_header = |line: &str| {
            line.starts_with('#')
                && line.split_whitespace().skip_while(|it| *it != "dow").nth(1) == Some("user")
        };
        if starts().any(|(word, _)| ACCOUNTS.contains(&word)) || text.lines().any(is_header) {
            return Ok(true);
        }
        let is_program = |word: &str| words::is_well_known(word) || self.setting.host.which(word).is_some();
        let begins_command =
            |rest: &str| rest.starts_with(['/', '[', '~']) || rest.split(' ').next().is_some_and(is_program);
        if let Some((word, _)) = starts()
            .next()
            .filter(|_| starts().all(|(word, rest)| !is_program(word) && begins_command(rest.trim_start())))
        {
            let message = format!("can't tell whether `{word}` in {name} is a user or a program");
            bail!(Fault::new(message, "add `--type cron.d` if it is a user, else `--type crontab`"));
        }
        Ok(false)
    }

    fn crontab(&mut self, name: &str, bytes: &[u8], mut target: Target, has_users: bool) -> Result<()> {
        let source = Source::new(name, String::from_utf8_lossy(bytes));
        let starts: Vec<_> =
            [0].into_iter().chain(source.text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        let too_many = |what: &str, most: usize| {
            Fault::new(
                format!("{name} has more than the limit of {most} {what}"),
                "check that this is the right file, or split it",
            )
        };
        ensure!(starts.len() <= MAX_LINES + 1, too_many("lines", MAX_LINES));
        let table = Table::parse(bytes, name)?;
        let lines: Vec<_> = table.hand_written().collect();
        let entries = || source.text.lines().filter_map(|line| Entry::read(line, has_users));
        self.within_limit(entries().count())?;
        if has_users {
            target.options.set("user", entries().find_map(|it| it.user).unwrap_or_else(|| "root".to_owned()));
        }
        let zone = self.clock(&mut target, name)?;
        self.generated_lines(&source, &target, &zone, has_users)?;
        let takes_zones = target.options.get("path").is_some()
            || (source.text.contains("CRON_TZ") && is_cronie(self.setting.host));
        let (variables, jobs) = Default::default();
        let mut reading = Reading { source, starts, target, has_users, zone, takes_zones, variables, jobs };
        let mut comments = Vec::new();
        for (number, line) in &lines {
            ensure!(reading.variables.iter().len() <= MAX_VARIABLES, too_many("variables", MAX_VARIABLES));
            let above = std::mem::take(&mut comments);
            match Line::parse(line, has_users) {
                Line::Blank => {}
                Line::Comment if Marker::parse(line).is_some() => {}
                Line::Comment => {
                    let text = line.trim().trim_start_matches('#').trim();
                    if Entry::read(text, has_users).is_some_and(|it| cron_line::timed(&it.times).is_ok()) {
                        self.leave(&format!("{name}:{number}"), "it is commented out");
                    } else {
                        comments = above;
                        comments.push(text);
                    }
                }
                Line::Variable { name, value } => self.variable(&mut reading, *number, &name, &value),
                Line::Entry { .. } | Line::Unknown => self.entry(&mut reading, *number, line, &above),
            }
        }
        let names: Vec<_> = reading.jobs.iter().map(|(job, _)| job.name.clone()).collect();
        let is_new_export = reading.target.options.get("path").is_some()
            && self.setting.backend_for(&reading.target).is_none();
        for (mut job, entries) in reading.jobs {
            if names.iter().filter(|name| **name == job.name).count() > 1 {
                let command = secrets::hide(job.keys.text("command").unwrap_or_default());
                job.name.extend(words::detail(&command, &job.name).map(|detail| format!("-{detail}")));
            }
            // The machine that the file is for may have no schedplan.
            if is_new_export && cron_line::needs_no_runner(&job, &reading.zone) {
                job.option("runner", false);
            }
            job.option("replaces", one_or_list(&entries.iter().map(Entry::as_replaced).collect::<Vec<_>>()));
            let is_plain = entries.iter().all(Entry::is_plain);
            job.known_by = job.keys.text("command").filter(|_| is_plain).map(str::to_owned);
            job.lines = entries.into_iter().map(|entry| entry.line).collect();
            self.found.jobs.push(job);
        }
        Ok(())
    }

    /// The jobs in schedplan's own blocks.
    fn generated_lines(
        &mut self,
        source: &Source,
        target: &Target,
        zone: &Zone,
        has_users: bool,
    ) -> Result<()> {
        let mut lines = source.text.lines().zip(1..).peekable();
        while let Some((line, number)) = lines.next() {
            let Some(owner) = Marker::parse(line) else { continue };
            let is_its =
                |(line, _): &(&str, usize)| Marker::parse(line).is_none() && !line.starts_with("# END");
            let own: Vec<_> = std::iter::from_fn(|| lines.next_if(is_its)).map(|(line, _)| line).collect();
            let entries: Vec<_> = own.iter().filter_map(|line| Entry::read(line, has_users)).collect();
            let from = format!("{}:{number}", source.name);
            // With `runner: false` there is no job file, and the lines say it all.
            let plain = || {
                let times: Vec<_> = entries.iter().map(|entry| &entry.times).collect();
                let timing = Timing::new(Schedule::parse(&times).ok()?, zone.clone());
                let (folder, command) = entries.first()?.command.strip_prefix("cd ")?.split_once(" && ")?;
                let folder = shlex::split(folder)?.pop()?;
                let mut job =
                    Candidate::new(from.clone(), "", in_own_zone(timing, &own.join("\n")), target.clone());
                job.own(Some(owner.clone()));
                job.elsewhere =
                    target.options.get("path").is_none() && Path::new(&folder) != self.setting.dir();
                job.set("command", command);
                job.set("workdir", folder);
                job.option("runner", false);
                Some(job)
            };
            let mut job = self.job_file(&owner, &from, target)?.or_else(plain);
            if let Some((job, user)) = job.as_mut().zip(entries.first().and_then(|entry| entry.user.as_ref()))
            {
                job.option("user", user);
            }
            self.recover(job, owner, &from);
        }
        Ok(())
    }

    fn variable(&mut self, reading: &mut Reading, number: usize, name: &str, value: &str) {
        let from = format!("{}:{number}", reading.source.name);
        match name {
            "MAILTO" => self
                .leave(&from, "`MAILTO`: schedplan logs a job's output, and `notify` tells of its failures"),
            _ if MAIL.contains(&name) => self.leave(&from, format!("`{name}` is about cron's mail")),
            "CRON_TZ" if !reading.takes_zones => {
                self.leave(
                    &from,
                    format!(
                        "`CRON_TZ`: this machine's cron ignores it, and runs the lines in {}",
                        reading.zone
                    ),
                );
            }
            _ if value.contains(char::REPLACEMENT_CHARACTER) => {
                self.faults.push(not_utf8(&reading.place(number)))
            }
            "CRON_TZ" if !value.is_empty() => {
                if self.faults.take(Zone::parse(value), &reading.place(number)).is_some() {
                    reading.variables.set(name, value);
                }
                if reading.target.options.get("path").is_some() {
                    let text = "`CRON_TZ` is taken at its word, as cronie takes it; Debian's cron ignores it";
                    self.found.notes.push(Remark::new(&from, text));
                }
            }
            _ => reading.variables.set(name, value),
        }
    }

    fn entry(&mut self, reading: &mut Reading, number: usize, line: &str, above: &[&str]) {
        let (from, place) = (format!("{}:{number}", reading.source.name), reading.place(number));
        let Some(entry) = Entry::read(line, reading.has_users) else {
            let user = if reading.has_users { ", a user" } else { "" };
            let help =
                format!("write five time fields{user} and a command, or NAME=value, or begin it with `#`");
            return self.faults.push(Diagnostic::error("cron can't read this line", help).at(&place));
        };
        let schedule = match cron_line::timed(&entry.times) {
            Ok(schedule) => schedule,
            Err(cron_line::Untimed::Left(why)) => return self.leave(&from, why),
            Err(cron_line::Untimed::Faulty(fault)) => return self.faults.push(fault.at(&place)),
        };
        match entry.user.as_deref().filter(|user| !is_login_name(user)) {
            // A path or an assignment begins a command. Other names, such as a domain account's, may be real.
            Some(word) if word.contains(['/', '=']) => {
                let help = "write a user between the time and the command; if this file has none, add `--type crontab`";
                return self
                    .faults
                    .push(Diagnostic::error("this line's user is no login name", help).at(&place));
            }
            Some(_) => return self.leave(&from, NOT_A_SPECS_USER),
            None => {}
        }
        let (command, remark) = match entry.script() {
            Ok((command, _)) if command.contains(char::REPLACEMENT_CHARACTER) => {
                return self.faults.push(not_utf8(&place));
            }
            Ok(both) => both,
            Err(why) => return self.leave(&from, why),
        };
        let variables = &reading.variables;
        let zone = variables
            .text("CRON_TZ")
            .and_then(|it| Zone::parse(it).ok())
            .unwrap_or_else(|| reading.zone.clone());
        let name = words::subject(&secrets::hide(&entry.command));
        let mut job = Candidate::new(from, &name, Timing::new(schedule, zone), reading.target.clone());
        let shell = variables.text("SHELL").filter(|it| !["", "/bin/sh", "/usr/bin/sh", "sh"].contains(it));
        // cron's shell goes on after a command that fails.
        let shell = shell.or(inline::has_several_commands(&command).then_some("sh"));
        job.set("command", command);
        job.set("shell", shell.map(|it| format!("{} -c", shell::quote(it))).unwrap_or_default());
        job.set("workdir", variables.text("HOME").filter(|it| it.starts_with('/')).unwrap_or("~"));
        job.set("overlap", "allow");
        let delay = variables.text("RANDOM_DELAY").and_then(|it| it.parse::<u8>().ok()).filter(|it| *it > 0);
        job.set("jitter", delay.map(|minutes| format!("{minutes}m")).unwrap_or_default());
        job.set("env", variables.filter(|it| !SETTINGS.contains(&it.name())));
        job.option("user", entry.user.clone().unwrap_or_default());
        if entry.input.is_some() {
            job.notes.push(
                "cron gives what follows a bare `%` to the command as its input, and so does the job"
                    .to_owned(),
            );
        }

        for (known, entries) in
            reading.jobs.iter_mut().filter(|(it, _)| it.keys.get("command") == job.keys.get("command"))
        {
            let keys = known.keys.filter(|it| it.name() != "description");
            let same =
                Node::from(keys) == job.keys.clone().into() && entries.iter().all(|it| it.user == entry.user);
            if let Some(timing) = same.then(|| united(&[known.timing.clone(), job.timing.clone()])).flatten()
            {
                (known.timing, known.from) = (timing, format!("{},{number}", known.from));
                return entries.push(entry);
            }
        }
        job.set("description", remark.or_else(|| cron_line::description(above)).unwrap_or_default());
        reading.jobs.push((job, vec![entry]));
    }
}

impl Reading {
    fn place(&self, number: usize) -> Place {
        let start = self.starts.get(number - 1).copied().unwrap_or(0);
        Place::new(&self.source, self.source.line_at(start).1)
    }
}

/// Of the common crons, only cronie reads `CRON_TZ`, and only its `crontab` tells its version.
fn is_cronie(host: &Host) -> bool {
    host.run(Command::new("crontab").arg("-V"), b"").is_ok_and(|output| output.stdout.starts_with(b"cronie"))
}

fn not_utf8(place: &Place) -> Diagnostic {
    Diagnostic::error("this line is not UTF-8", "save the file as UTF-8").at(place).unquoted()
}

/// The hand-written lines that run something.
fn timed_lines(bytes: &[u8], name: &str) -> Result<Vec<String>> {
    let table = Table::parse(bytes, name)?;
    let lines = table.hand_written().map(|(_, line)| line.trim().to_owned());
    Ok(lines.filter(|line| Entry::read(line, false).is_some()).collect())
}
