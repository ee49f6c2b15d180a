//! What the command of a crontab's line really does.

use crate::model::script::Script;
use crate::schedule::Zone;
use crate::scheduler::{Candidate, is_hidden};
use crate::schedulers::crontab::Entry;
use crate::schedulers::crontab::read::split_remark;
use crate::secrets::{self, Marked};
use crate::yaml::Node;

/// Ends the here-document that holds a command's input.
const END_OF_INPUT: &str = "END_OF_INPUT";

/// The command as a script.
pub fn script(entry: &Entry) -> Result<String, &'static str> {
    let (script, (command, _)) = (Script::read(&entry.command), split_remark(&entry.command));
    match entry.input.as_deref().filter(|_| script.comment.is_none()) {
        _ if command.is_empty() => Err("it has no command"),
        Some(_) if !script.whole => {
            Err("cron cuts its command at a bare `%`, so it can't be working; write `\\%`, and import again")
        }
        Some(input) => {
            let input = input.strip_suffix('\n').unwrap_or(input);
            Ok(format!("exec <<'{END_OF_INPUT}'\n{input}\n{END_OF_INPUT}\n{command}"))
        }
        None => Ok(command.to_owned()),
    }
}

/// Whether adoption can know the line by its script, which must then end where a word does.
pub fn is_plain(entry: &Entry) -> bool {
    let before_comment = Script::read(&entry.command).comment.and_then(|at| entry.command.get(..at));
    entry.input.is_none() && before_comment.is_none_or(|it| it.ends_with([' ', '\t']))
}

/// The line as `replaces` takes it.
pub fn as_replaced(line: &str, has_user: bool, marked: &Marked) -> String {
    let line = line.get(..Script::read(line).comment.unwrap_or(line.len())).unwrap_or_default();
    let line = secrets::hide_cron_line(line, has_user, marked);
    line.split([' ', '\t']).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

/// Whether a plain line can run a job on a machine with this clock.
pub fn needs_no_runner(job: &Candidate, clock: &Zone, marked: &Marked) -> bool {
    /// With its variables and quotes, a command must fit in cron's 998 bytes.
    const LONGEST: usize = 500;
    let (env, command) = (job.keys.map("env"), job.command());
    let written = Node::from(job.keys.filter(|entry| entry.name() != "description")).to_json().to_string();
    written.len() < LONGEST
        && ["jitter", "precheck", "mail_on"].iter().all(|key| job.keys.get(key).is_none())
        && !command.contains(['\n', '#'])
        && marked.find(command).is_empty()
        && !env.iter().any(|it| is_hidden(it, marked))
        && job.is_exact_on(clock)
}
