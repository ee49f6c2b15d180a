//! Crontabs: the installed one, files in its format, and those of cron.d.

mod guards;
mod job;

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};

use super::cron_line;
use super::generated::in_own_zone;
use super::{FileType, INSTALLED_CRONTAB, NOT_A_SPECS_USER, Reader, united};
use crate::import::candidates::{Candidate, Remark, Target, one_or_list};
use crate::import::words;
use crate::model::{Diagnostic, Fault, Marker, Source, Span, is_login_name};
use crate::schedule::{Schedule, Timing, Zone};
use crate::schedulers::crontab::{self, Entry, KIND, Line, Row, Table};
use crate::secrets;
use crate::sys::git;
use crate::yaml::{Map, Node};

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
    /// Whether this cron reads cronie's variables.
    is_cronie: bool,
    /// Each job, with the lines that run it.
    jobs: Vec<(Candidate, Vec<(String, Entry)>)>,
    /// Whether a job would gain a variable from below its line, if it went to the table's end.
    exposed: bool,
}

impl Reader<'_> {
    pub(super) fn installed_crontab(&mut self) -> Result<()> {
        if !self.seen.insert(INSTALLED_CRONTAB.into()) {
            return Ok(());
        }
        let bytes = crontab::read_installed(self.context.host)?;
        if bytes.trim_ascii().is_empty() {
            self.leave(INSTALLED_CRONTAB, "this user has none");
            return Ok(());
        }
        self.crontab(INSTALLED_CRONTAB, &bytes, Target { kind: &KIND, options: Map::new() }, false)
    }

    pub(super) fn crontab_file(&mut self, path: &Path, bytes: &[u8]) -> Result<()> {
        let (host, name) = (self.context.host, self.context.host.show(path));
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
        } else if !of_system && (has_users || path.starts_with(git::root(self.context.dir()))) {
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
            lines.iter().filter_map(|line| entry(line, false)).map(|it| it.command).collect();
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
        let is_program = |word: &str| words::is_well_known(word) || self.context.host.which(word).is_some();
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
        let entries = || source.text.lines().filter_map(|line| entry(line, has_users));
        self.within_limit(entries().count())?;
        if has_users {
            target.options.set("user", entries().find_map(|it| it.user).unwrap_or_else(|| "root".to_owned()));
        }
        let zone = self.clock(&mut target, name)?;
        self.generated_lines(&source, &target, &zone, has_users)?;
        let host = self.context.host;
        let is_cronie = target.options.get("path").is_some()
            || (job::OF_CRONIE.iter().any(|name| source.text.contains(name)) && crontab::is_cronie(host));
        let mut reading =
            Reading { source, starts, target, has_users, zone, is_cronie, jobs: Vec::new(), exposed: false };
        for row in table.read(has_users) {
            ensure!(row.variables.iter().len() <= MAX_VARIABLES, too_many("variables", MAX_VARIABLES));
            match &row.line {
                Line::Comment if row.commented_out => {
                    self.leave(&format!("{name}:{}", row.number), "it is commented out")
                }
                Line::Blank | Line::Comment => {}
                Line::Variable { name, value } => self.variable(&mut reading, &row, name, value),
                Line::Entry(_) | Line::Unknown => self.entry(&mut reading, row),
            }
        }
        let options = &reading.target.options;
        if options.get("path").is_none() && has_users {
            // The project's own file in cron.d has nobody's variables.
            reading.exposed = false;
        } else if options.get("path").is_none() && name != INSTALLED_CRONTAB {
            let installed = crontab::read_installed(host).unwrap_or_default();
            let table = Table::parse(&installed, INSTALLED_CRONTAB);
            reading.exposed = table.is_ok_and(|it| it.read(false).any(|row| row.line.variable().is_some()));
        }
        self.finish(reading);
        Ok(())
    }

    /// Settles what depends on the whole table.
    fn finish(&mut self, reading: Reading) {
        let names: Vec<_> = reading.jobs.iter().map(|(job, _)| job.name.clone()).collect();
        // The machine that the file is for may have no schedplan.
        let is_new_export = reading.target.options.get("path").is_some()
            && self.context.backend_for(&reading.target).is_none();
        let is_plain = |job: &Candidate| is_new_export && cron_line::needs_no_runner(job, &reading.zone);
        let command = |job: &Candidate| job.keys.text("command").unwrap_or_default().to_owned();
        // A plain line has cron's variables and shell anyway. Jobs drop a key together, so that `defaults` can hold it.
        let all_plain = reading.jobs.iter().all(|(job, _)| is_plain(job));
        let all_simple = all_plain
            && reading
                .jobs
                .iter()
                .all(|(job, _)| job.keys.is("shell", job::USUAL_SHELL) && crontab::is_simple(&command(job)));
        for (mut job, lines) in reading.jobs {
            let written = command(&job);
            if names.iter().filter(|name| **name == job.name).count() > 1 {
                let detail = words::detail(&secrets::hide(&written), &job.name);
                job.name.extend(detail.map(|detail| format!("-{detail}")));
            }
            if is_plain(&job) {
                job.option("runner", false);
            } else {
                job.set("command", guards::without_false_failures(&written));
            }
            job.keys = job.keys.filter(|it| {
                !((all_plain && it.name() == "pass_env") || (all_simple && it.name() == "shell"))
            });
            if reading.exposed {
                job.option("position", "first");
            }
            let replaced: Vec<_> =
                lines.iter().map(|(line, _)| cron_line::as_replaced(line, reading.has_users)).collect();
            job.option("replaces", one_or_list(&replaced));
            job.known_by = lines.iter().all(|(_, entry)| cron_line::is_plain(entry)).then_some(written);
            job.lines = lines.into_iter().map(|(line, _)| line).collect();
            self.found.jobs.push(job);
        }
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
            let is_its = |(line, _): &(&str, usize)| {
                Marker::parse(line).is_none() && !line.starts_with("# END") && *line != crontab::BETWEEN_JOBS
            };
            let own: Vec<_> = std::iter::from_fn(|| lines.next_if(is_its)).map(|(line, _)| line).collect();
            let entries: Vec<_> = own.iter().filter_map(|line| entry(line, has_users)).collect();
            let from = format!("{}:{number}", source.name);
            // With `runner: false` there is no job file, and the lines say it all.
            let plain = || {
                let times: Vec<_> = entries.iter().map(|entry| &entry.schedule).collect();
                let timing = Timing::new(Schedule::parse(&times).ok()?, zone.clone());
                let (folder, command) = entries.first()?.command.strip_prefix("cd ")?.split_once(" && ")?;
                let folder = shlex::split(folder)?.pop()?;
                let mut job =
                    Candidate::new(from.clone(), "", in_own_zone(timing, &own.join("\n")), target.clone());
                job.own(Some(owner.clone()));
                job.elsewhere =
                    target.options.get("path").is_none() && Path::new(&folder) != self.context.dir();
                job.set("command", command);
                job.set("workdir", folder);
                job.option("runner", false);
                let variables = own.iter().map(|line| Line::parse(line, has_users));
                if let Some(Line::Variable { value, .. }) =
                    variables.into_iter().find(|it| matches!(it.variable(), Some(("MAILTO", _))))
                {
                    job.set("mail", job::mail(Some(&value)).ok()?);
                }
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

    fn variable(&mut self, reading: &mut Reading, row: &Row, name: &str, value: &str) {
        let (from, span) = (format!("{}:{}", reading.source.name, row.number), reading.span(row.number));
        // A job with an address of its own sets `MAILTO` for itself.
        reading.exposed |= reading
            .jobs
            .first()
            .is_some_and(|(job, _)| name != "MAILTO" || job.keys.flag("mail") == Some(true));
        match name {
            "CRON_TZ" if !reading.is_cronie => {
                let why = format!(
                    "`CRON_TZ`: this machine's cron ignores it, and runs the lines in {}",
                    reading.zone
                );
                self.leave(&from, why);
            }
            "RANDOM_DELAY" if !reading.is_cronie => {
                self.leave(&from, "`RANDOM_DELAY`: this machine's cron ignores it")
            }
            _ if value.contains(char::REPLACEMENT_CHARACTER) => self.faults.push(not_utf8(&span)),
            "CRON_TZ" if !value.is_empty() => {
                self.faults.take(Zone::parse(value), &span);
                if reading.target.options.get("path").is_some() {
                    let text = "`CRON_TZ` is taken at its word, as cronie takes it; Debian's cron ignores it";
                    self.found.notes.push(Remark::new(&from, text));
                }
            }
            _ => {}
        }
    }

    fn entry(&mut self, reading: &mut Reading, row: Row) {
        let Row { number, text, line, variables, comments, manager, .. } = row;
        let (from, span) = (format!("{}:{number}", reading.source.name), reading.span(number));
        let Some(entry) = line.entry() else {
            let user = if reading.has_users { ", a user" } else { "" };
            let help =
                format!("write five time fields{user} and a command, or NAME=value, or begin it with `#`");
            return self.faults.push(Diagnostic::error("cron can't read this line", help).at(&span));
        };
        if let Some(tool) = manager {
            let why = format!(
                "{tool} manages it, and would put it back; to move it, take it out there, and delete that tool's comments"
            );
            return self.leave(&from, why);
        }
        let schedule = match cron_line::timed(&entry.schedule) {
            Ok(schedule) => schedule,
            Err(cron_line::Untimed::Left(why)) => return self.leave(&from, why),
            Err(cron_line::Untimed::Faulty(fault)) => return self.faults.push(fault.at(&span)),
        };
        match entry.user.as_deref().filter(|user| !is_login_name(user)) {
            // A path or an assignment begins a command. Other names, such as a domain account's, may be real.
            Some(word) if word.contains(['/', '=']) => {
                let help = "write a user between the time and the command; if this file has none, add `--type crontab`";
                return self
                    .faults
                    .push(Diagnostic::error("this line's user is no login name", help).at(&span));
            }
            Some(_) => return self.leave(&from, NOT_A_SPECS_USER),
            None => {}
        }
        let (command, remark) = match cron_line::script(&entry) {
            Ok((command, _)) if command.contains(char::REPLACEMENT_CHARACTER) => {
                return self.faults.push(not_utf8(&span));
            }
            Ok(both) => both,
            Err(why) => return self.leave(&from, why),
        };
        let zone = variables
            .text("CRON_TZ")
            .filter(|_| reading.is_cronie)
            .and_then(|it| Zone::parse(it).ok())
            .unwrap_or_else(|| reading.zone.clone());
        let name = words::subject(&secrets::hide(&entry.command));
        let mut job = Candidate::new(from, &name, Timing::new(schedule, zone), reading.target.clone());
        job.set("command", command);
        if let Err(why) = job::surround(&mut job, &entry, &variables, reading.is_cronie) {
            return self.leave(&job.from, why);
        }
        let said = cron_line::description(&comments).into_iter().chain(remark).collect::<Vec<_>>().join("\n");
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
            let same = Node::from(keys) == job.keys.clone().into()
                && entries.iter().all(|(_, it)| it.user == entry.user);
            if let Some(timing) = same.then(|| united(&[known.timing.clone(), job.timing.clone()])).flatten()
            {
                (known.timing, known.from) = (timing, format!("{},{number}", known.from));
                known.describe(&said);
                return entries.push((text.into_owned(), entry));
            }
        }
        job.describe(&said);
        reading.jobs.push((job, vec![(text.into_owned(), entry)]));
    }
}

impl Reading {
    fn span(&self, number: usize) -> Span {
        let start = self.starts.get(number - 1).copied().unwrap_or(0);
        Span::new(&self.source, self.source.line_at(start).1)
    }
}

fn not_utf8(span: &Span) -> Diagnostic {
    Diagnostic::error("this line is not UTF-8", "save the file as UTF-8").at(span).unquoted()
}

/// The hand-written lines that run something.
fn timed_lines(bytes: &[u8], name: &str) -> Result<Vec<String>> {
    let table = Table::parse(bytes, name)?;
    let rows = table.read(false).filter(|row| matches!(row.line, Line::Entry(_)));
    Ok(rows.map(|row| row.text.trim().to_owned()).collect())
}

fn entry(line: &str, has_user: bool) -> Option<Entry> {
    Line::parse(line, has_user).entry()
}
