//! The lines of a crontab as jobs.

mod command;
mod generated;
mod guards;
mod job;

use anyhow::{Result, ensure};

use super::read::{self, Tab, too_many};
use super::store::read_installed;
use super::write::is_simple;
use super::{Entry, KIND, Line, Row, Table, limits};
use crate::kit::words;
use crate::model::{Diagnostic, Span, is_login_name};
use crate::schedule::{Timing, Zone};
use crate::scheduler::{Adoption, Candidate, File, NOT_A_SPECS_USER, Target, one_or_list, united};
use crate::sys::git;
use crate::yaml::Node;

const MAX_VARIABLES: usize = 200;

/// One table, as it is read from the top down.
struct Reading<'a> {
    tab: &'a Tab<'a>,
    target: Target,
    /// The clock of the machine.
    zone: Zone,
    /// Whether this cron reads cronie's variables.
    is_cronie: bool,
    /// Each job, with the lines that run it.
    jobs: Vec<(Candidate, Vec<(String, Entry)>)>,
    /// Whether a job would gain a variable from below its line, if it went to the table's end.
    exposed: bool,
}

pub(super) fn table(file: &File, adoption: &mut Adoption) -> Result<()> {
    let (host, name) = (adoption.host, file.name.as_str());
    if file.is_installed() && file.bytes.trim_ascii().is_empty() {
        adoption.leave(name, "this user has none");
        return Ok(());
    }
    let by_folder = file.given_type.is_none() && file.folder().ends_with("cron.d");
    let has_users = by_folder || read::has_users(file, host)?;
    let tab = Tab::read(file, has_users)?;
    let Some(mut target) = target_of(file, &tab, adoption) else { return Ok(()) };
    let entries = || tab.source.text.lines().filter_map(|line| Line::parse(line, has_users).entry());
    adoption.within_limit(entries().count())?;
    if has_users {
        target.options.set("user", entries().find_map(|it| it.user).unwrap_or_else(|| "root".to_owned()));
    }
    let zone = adoption.clock(&mut target, name)?;
    generated::jobs(adoption, &tab, &target, &zone)?;
    let is_cronie = target.is_export()
        || (job::OF_CRONIE.iter().any(|name| tab.source.text.contains(name)) && limits::is_cronie(host));
    let mut reading = Reading { tab: &tab, target, zone, is_cronie, jobs: Vec::new(), exposed: false };
    for row in tab.table.read(has_users) {
        ensure!(row.variables.iter().len() <= MAX_VARIABLES, too_many(name, "variables", MAX_VARIABLES));
        match &row.line {
            Line::Comment if row.commented_out => {
                adoption.leave(&format!("{name}:{}", row.number), "it is commented out")
            }
            Line::Blank | Line::Comment => {}
            Line::Variable { name, value } => variable(adoption, &mut reading, &row, name, value),
            Line::Entry(_) | Line::Unknown => entry(adoption, &mut reading, row),
        }
    }
    if !reading.target.is_export() && has_users {
        // The project's own file in cron.d has nobody's variables.
        reading.exposed = false;
    } else if !reading.target.is_export() && !file.is_installed() {
        let installed = read_installed(host).unwrap_or_default();
        let table = Table::parse(&installed, KIND.name);
        reading.exposed = table.is_ok_and(|it| it.read(false).any(|row| row.line.variable().is_some()));
    }
    finish(adoption, reading);
    Ok(())
}

/// Where a table's jobs are adopted, or nowhere if that has been done.
fn target_of(file: &File, tab: &Tab, adoption: &mut Adoption) -> Option<Target> {
    if file.is_installed() || read::is_of_system(file, adoption.host) {
        return Some(Target::usual(&KIND));
    }
    let own = timed_lines(&tab.table);
    let installed =
        || Some(timed_lines(&Table::parse(&read_installed(adoption.host).ok()?, KIND.name).ok()?));
    if !tab.has_users
        && !own.is_empty()
        && installed().is_some_and(|all| own.iter().all(|it| all.contains(it)))
    {
        let text = "it is this user's installed crontab, so the jobs are adopted there, and the file is left";
        adoption.note(&file.name, text);
        adoption.seen.insert(KIND.name.into()).then(|| Target::usual(&KIND))
    } else if tab.has_users || file.path.starts_with(git::root(adoption.dir)) {
        Some(adoption.exported(&KIND, &file.path))
    } else {
        let text = "it lies outside the project, so its jobs will be installed in this user's crontab";
        adoption.note(&file.name, text);
        Some(Target::usual(&KIND))
    }
}

/// Settles what depends on the whole table.
fn finish(adoption: &mut Adoption, reading: Reading) {
    let names: Vec<_> = reading.jobs.iter().map(|(job, _)| job.name.clone()).collect();
    // The machine that the file is for may have no schedplan.
    let is_new_export = reading.target.is_export() && adoption.backend_for(&reading.target).is_none();
    let marked = adoption.marked;
    let is_plain = |job: &Candidate| is_new_export && command::needs_no_runner(job, &reading.zone, marked);
    // A plain line has cron's variables and shell anyway. Jobs drop a key together, so that `defaults` can hold it.
    let all_plain = reading.jobs.iter().all(|(job, _)| is_plain(job));
    let is_bare = |job: &Candidate| job.keys.is("shell", job::USUAL_SHELL) && is_simple(job.command());
    let all_simple = all_plain && reading.jobs.iter().all(|(job, _)| is_bare(job));
    for (mut job, lines) in reading.jobs {
        let written = job.command().to_owned();
        if names.iter().filter(|name| **name == job.name).count() > 1 {
            let detail = words::detail(&marked.hide(&written), &job.name);
            job.name.extend(detail.map(|detail| format!("-{detail}")));
        }
        if is_plain(&job) {
            job.option("runner", false);
        } else {
            job.set("command", guards::without_false_failures(&written));
        }
        let is_spare = |key: &str| (all_plain && key == "pass_env") || (all_simple && key == "shell");
        job.keys = job.keys.filter(|it| !is_spare(it.name()));
        if reading.exposed {
            job.option("position", "first");
        }
        let replaced: Vec<_> =
            lines.iter().map(|(line, _)| command::as_replaced(line, reading.tab.has_users, marked)).collect();
        job.option("replaces", one_or_list(&replaced));
        job.lines.known_by = lines.iter().all(|(_, entry)| command::is_plain(entry)).then_some(written);
        job.lines.texts = lines.into_iter().map(|(line, _)| line).collect();
        adoption.take(job);
    }
}

fn variable(adoption: &mut Adoption, reading: &mut Reading, row: &Row, name: &str, value: &str) {
    let (from, span) = (format!("{}:{}", reading.tab.source.name, row.number), reading.tab.span(row.number));
    // A job with an address of its own sets `MAILTO` for itself.
    reading.exposed |=
        reading.jobs.first().is_some_and(|(job, _)| name != "MAILTO" || job.keys.flag("mail") == Some(true));
    match name {
        "CRON_TZ" if !reading.is_cronie => {
            let why =
                format!("`CRON_TZ`: this machine's cron ignores it, and runs the lines in {}", reading.zone);
            adoption.leave(&from, why);
        }
        "RANDOM_DELAY" if !reading.is_cronie => {
            adoption.leave(&from, "`RANDOM_DELAY`: this machine's cron ignores it")
        }
        _ if value.contains(char::REPLACEMENT_CHARACTER) => adoption.faults.push(not_utf8(&span)),
        "CRON_TZ" if !value.is_empty() => {
            adoption.faults.take(Zone::parse(value), &span);
            if reading.target.is_export() {
                let text = "`CRON_TZ` is taken at its word, as cronie takes it; Debian's cron ignores it";
                adoption.note(&from, text);
            }
        }
        _ => {}
    }
}

fn entry(adoption: &mut Adoption, reading: &mut Reading, row: Row) {
    let Some(read) = reading.tab.entry(&row) else { return };
    let Row { number, text, line, variables, manager, .. } = row;
    let (from, span) = (read.origin(), read.span.clone());
    if let Some(tool) = manager.filter(|_| line != Line::Unknown) {
        let why = format!(
            "{tool} manages it, and would put it back; to move it, take it out there, and delete that tool's comments"
        );
        return adoption.leave(&from, why);
    }
    let Some((schedule, entry)) = adoption.schedule(&read, &from).zip(line.entry()) else { return };
    match entry.user.as_deref().filter(|user| !is_login_name(user)) {
        // A path or an assignment begins a command. Other names, such as a domain account's, may be real.
        Some(word) if word.contains(['/', '=']) => {
            let help =
                "write a user between the time and the command; if this file has none, add `--type crontab`";
            return adoption.faults.error(&span, "this line's user is no login name", help);
        }
        Some(_) => return adoption.leave(&from, NOT_A_SPECS_USER),
        None => {}
    }
    let command = match command::script(&entry) {
        Ok(command) if command.contains(char::REPLACEMENT_CHARACTER) => {
            return adoption.faults.push(not_utf8(&span));
        }
        Ok(command) => command,
        Err(why) => return adoption.leave(&from, why),
    };
    let zone = variables.text("CRON_TZ").filter(|_| reading.is_cronie).and_then(|it| Zone::parse(it).ok());
    let zone = zone.unwrap_or_else(|| reading.zone.clone());
    let name = words::subject(&adoption.marked.hide(&entry.command));
    let mut job = Candidate::new(from, &name, Timing::new(schedule, zone), reading.target.clone());
    job.set("command", command);
    if let Err(why) = job::surround(&mut job, &entry, &variables, reading.is_cronie) {
        return adoption.leave(&job.from, why);
    }
    if entry.input.is_some() {
        let note = "cron gives what follows a bare `%` to the command as its input, and so does the job";
        job.notes.push(note.to_owned());
    }

    for (known, entries) in reading.jobs.iter_mut().filter(|(it, _)| it.command() == job.command()) {
        let keys = known.keys.filter(|it| it.name() != "description");
        let same = Node::from(keys) == job.keys.clone().into()
            && entries.iter().all(|(_, it)| it.user == entry.user);
        if let Some(timing) = same.then(|| united(&[known.timing.clone(), job.timing.clone()])).flatten() {
            (known.timing, known.from) = (timing, format!("{},{number}", known.from));
            known.describe(&read.comment);
            return entries.push((text.into_owned(), entry));
        }
    }
    job.describe(&read.comment);
    reading.jobs.push((job, vec![(text.into_owned(), entry)]));
}

fn not_utf8(span: &Span) -> Diagnostic {
    Diagnostic::error("this line is not UTF-8", "save the file as UTF-8").at(span).unquoted()
}

/// The hand-written lines that run something.
fn timed_lines(table: &Table) -> Vec<String> {
    let rows = table.read(false).filter(|row| matches!(row.line, Line::Entry(_)));
    rows.map(|row| row.text.trim().to_owned()).collect()
}
