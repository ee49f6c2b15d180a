//! What one line of a crontab really does.

use crate::import::candidates::Candidate;
use crate::import::variables;
use crate::model::Fault;
use crate::model::script::Script;
use crate::schedule::{Schedule, Target, Zone, translate};
use crate::schedulers::crontab::Entry;
use crate::secrets;
use crate::yaml::Node;

/// Ends the here-document that holds a command's input.
const END_OF_INPUT: &str = "END_OF_INPUT";

/// Why a line has no schedule.
pub enum Untimed {
    /// cron takes it, and it can't be a job.
    Left(String),
    Faulty(Fault),
}

/// The command as a script, and the comment at its end.
pub fn script(entry: &Entry) -> Result<(String, Option<String>), &'static str> {
    let script = Script::read(&entry.command);
    let (command, comment) =
        entry.command.split_at_checked(script.comment.unwrap_or(usize::MAX)).unwrap_or((&entry.command, ""));
    let command = if command.trim_end().ends_with('\\') { command.trim_start() } else { command.trim() };
    let remark = Some(comment.trim_start_matches('#').trim().to_owned()).filter(|it| !it.is_empty());
    let is_field = |(word, _): (&str, &str)| {
        word.parse::<u16>().is_ok() || Schedule::parse(&[format!("0 0 * * {word}")]).is_ok()
    };
    match &entry.input {
        _ if command.split_once([' ', '\t']).is_some_and(is_field) => {
            Err("it has more than cron's five time fields; take out any seconds or year, and import again")
        }
        _ if command.is_empty() => Err("it has no command"),
        Some(_) if script.comment.is_some() => Ok((command.to_owned(), None)),
        Some(_) if !script.whole => {
            Err("cron cuts its command at a bare `%`, so it can't be working; write `\\%`, and import again")
        }
        Some(input) => Ok((
            format!(
                "exec <<'{END_OF_INPUT}'\n{}\n{END_OF_INPUT}\n{command}",
                input.strip_suffix('\n').unwrap_or(input)
            ),
            None,
        )),
        None => Ok((command.to_owned(), remark)),
    }
}

/// Whether adoption can know the line by its script, which must then end where a word does.
pub fn is_plain(entry: &Entry) -> bool {
    let before_comment = Script::read(&entry.command).comment.and_then(|at| entry.command.get(..at));
    entry.input.is_none() && before_comment.is_none_or(|it| it.ends_with([' ', '\t']))
}

/// The line as `replaces` takes it.
pub fn as_replaced(line: &str, has_user: bool) -> String {
    let line = line.get(..Script::read(line).comment.unwrap_or(line.len())).unwrap_or_default();
    secrets::hide_cron_line(line, has_user)
        .split([' ', '\t'])
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
}

/// The schedule that a scheduler makes of these fields.
pub fn timed(times: &str) -> Result<Schedule, Untimed> {
    let left = |why: &str| Err(Untimed::Left(format!("`{times}` {why}")));
    if times.eq_ignore_ascii_case("@reboot") {
        return left("is an event, not a schedule");
    }
    if times.contains('~') {
        return left("picks its time at random");
    }
    let schedule = match Schedule::parse(&[times]).map_err(|faults| faults.into_iter().next()) {
        Ok(schedule) => schedule,
        Err(Some((_, fault))) if !fault.message.contains("never runs") => {
            return Err(Untimed::Faulty(fault));
        }
        Err(_) => return left("never runs: there is no such day"),
    };
    if times
        .split_whitespace()
        .enumerate()
        .any(|(index, field)| field.split(',').any(|item| runs_backwards(index, item)))
    {
        return left(
            "has a range that runs backwards, which cron passes over; write it upwards, and import again",
        );
    }
    Ok(schedule)
}

/// Whether a plain line can run a job on a machine with this clock.
pub fn needs_no_runner(job: &Candidate, clock: &Zone) -> bool {
    /// With its variables and quotes, a command must fit in cron's 998 bytes.
    const LONGEST: usize = 500;
    let (env, command) = (job.keys.map("env"), job.keys.text("command").unwrap_or_default());
    let written = Node::from(job.keys.filter(|entry| entry.name() != "description")).to_json().to_string();
    written.len() < LONGEST
        && ["jitter", "precheck", "mail_on"].iter().all(|key| job.keys.get(key).is_none())
        && !command.contains(['\n', '#'])
        && secrets::find(command).is_empty()
        && !env.iter().any(variables::is_hidden)
        && translate(&job.timing, &Target::several(clock.clone())).is_ok_and(|it| it.exact)
}

/// Whether an item of a field is a range such as `22-2` or `fri-sun`.
fn runs_backwards(index: usize, item: &str) -> bool {
    let value = |text: &str| {
        let mut fields = ["0", "0", "*", "*", "*"];
        *fields.get_mut(index)? = text;
        let rule = *Schedule::parse(&[fields.join(" ")]).ok()?.rules().first()?;
        text.parse().ok().or(if index == 3 { rule.days.months.first() } else { rule.days.weekdays.first() })
    };
    let range = item.split('/').next().and_then(|range| range.split_once('-'));
    range.is_some_and(|(first, last)| value(first) > value(last))
}

/// The comments just above a line, from below any legend of the fields.
pub fn description(above: &[String]) -> Option<String> {
    let is_legend = |line: &str| {
        let line = line.to_lowercase();
        line.starts_with(['*', '|', '│'])
            || line.contains("day of week")
            || line.split_whitespace().any(|it| it == "dow")
    };
    let lines =
        above.iter().map(|line| line.trim_matches(['-', '=', '#', ' '])).filter(|line| !line.is_empty());
    let lines: Vec<_> = lines.rev().take_while(|line| !is_legend(line)).collect();
    let text = lines.iter().rev().copied().collect::<Vec<_>>().join("\n");
    (!text.contains(char::REPLACEMENT_CHARACTER)).then_some(text)
}
