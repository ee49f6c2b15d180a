//! The lines that run one job.

use std::fmt::Write;
use std::path::Path;

use super::layout::MAIL_HEADERS;
use super::line::assignment;
use crate::kit::clock::ANOTHER_TIME;
use crate::kit::local::{HostPaths, Local};
use crate::model::{Fault, Summary};
use crate::schedule::{Zone, native, translate};
use crate::spec::{Job, Mail};
use crate::sys::{fs, shell};

/// Debian refuses a longer command, and macOS cuts it without a word.
const LONGEST_COMMAND: usize = 998;

const CATCH_UP: &str = "*/10 * * * *";

/// The time fields of each line, and whether they fire at the job's slots alone, leaving catch-up aside.
pub(super) fn wake_ups(local: &Local, job: &Job, clock: &Zone) -> Result<(Vec<String>, bool), Fault> {
    let mut translation = translate(&job.timing, clock)?;
    if !translation.exact
        && !local.uses_runner(job)
        && job.accepts_clock_changes()
        && *clock == job.timing.zone
    {
        translation = native(&job.timing);
    }
    let mut fields: Vec<_> = translation.expressions.iter().map(ToString::to_string).collect();
    if job.needs_extra_wake_ups() && !fields.iter().any(|known| known == CATCH_UP) {
        fields.push(CATCH_UP.to_owned());
    }
    Ok((fields, translation.exact))
}

pub(super) fn text(
    local: &Local,
    paths: &HostPaths,
    job: &Job,
    clock: &Zone,
    summary: &Summary,
) -> Result<String, Fault> {
    let (wake_ups, exact) = wake_ups(local, job, clock)?;
    let name = &job.name;
    let (command, shorten) = if local.uses_runner(job) {
        (
            paths.wake_up(job).map(|word| path(&word)).join(" "),
            "use shorter paths for `binary` and the job files",
        )
    } else if exact {
        (plain_command(paths, job)?, "put the command in a script, or remove `runner: false`")
    } else if *clock == job.timing.zone && native(&job.timing).exact {
        return Err(Fault::new(
            format!("cron may lose or double a run when the clocks change in {clock}"),
            format!("remove `runner: false`, or {ANOTHER_TIME}, or add `clock_changes: accept`"),
        ));
    } else {
        return Err(Fault::new(
            format!(
                "cron can't say exactly these times on a clock in {clock}, and `runner: false` leaves nothing to turn spare starts away"
            ),
            format!(
                "remove `runner: false`, or choose times that cron can say; see `schedplan explain {name}`"
            ),
        ));
    };
    if command.len() > LONGEST_COMMAND {
        let size = command.len();
        let message = format!("its line has a command of {size} bytes, and cron takes {LONGEST_COMMAND}");
        return Err(Fault::new(message, shorten));
    }
    let mut text = local.comments(job, summary, Some(clock));
    text += &mail_settings(job)?;
    let user = local.user(job).map(|user| format!(" {user}")).unwrap_or_default();
    for fields in wake_ups.iter().filter(|_| job.enabled) {
        let _ = writeln!(text, "{fields}{user} {command}");
    }
    Ok(text)
}

/// The variables by which cron mails a job's output. Cron reads them from the table, and not from the job.
fn mail_settings(job: &Job) -> Result<String, Fault> {
    let address = match job.mail.as_ref().filter(|_| job.enabled) {
        None => return Ok(String::new()),
        Some(Mail::Switch(false)) => return Ok(assignment("MAILTO", "") + "\n"),
        Some(Mail::Switch(true)) => None,
        Some(Mail::To(address)) => Some(("MAILTO", address)),
    };
    let headers = MAIL_HEADERS.iter().filter_map(|(name, _)| Some((*name, job.env.get(*name)?)));
    let line = |(name, value): (&str, &String)| match value.contains(char::is_control)
        || value.starts_with(['"', '\''])
    {
        true => Err(Fault::new(
            format!("a crontab can't hold this `{name}`"),
            "write one line, with no quotes in front",
        )),
        false => Ok(assignment(name, value) + "\n"),
    };
    address.into_iter().chain(headers).map(line).collect()
}

/// Whether a command means the same after `&&`, in whichever shell cron uses.
pub fn is_simple(command: &str) -> bool {
    command.replace("2>&1", "").chars().all(|c| c.is_alphanumeric() || " -_./:@+,=<>~".contains(c))
}

/// The job with no runner: change folder, set variables, run.
fn plain_command(paths: &HostPaths, job: &Job) -> Result<String, Fault> {
    let workdir = job.workdir.as_deref().unwrap_or(".");
    let folder =
        if Path::new(workdir).starts_with("~") { workdir.into() } else { fs::join(&paths.root, workdir) };
    let mut steps = vec![format!("cd {}", path(&folder.to_string_lossy()))];
    for (name, value) in job.fixed_env() {
        if value.ends_with('\n') {
            let message = format!("`{name}` ends in a newline, which a crontab line can't say");
            return Err(Fault::new(message, "write its block with `|-`, or remove `runner: false`"));
        }
        steps.push(format!("export {name}={}", word(value)));
    }
    steps.extend(job.path_export(word));
    let command = job.command().unwrap_or_default();
    steps.push(if job.shell.is_none() && is_simple(command) {
        command.trim().to_owned()
    } else {
        job.command_words()
            .iter()
            .map(String::as_str)
            .chain([command])
            .map(word)
            .collect::<Vec<_>>()
            .join(" ")
    });
    Ok(steps.join(" && "))
}

/// As [`word`], but a leading `~` stays the home folder.
fn path(text: &str) -> String {
    match text.strip_prefix("~/") {
        Some(rest) => format!("~/{}", word(rest)),
        None if text == "~" => text.to_owned(),
        None => word(text),
    }
}

/// One shell word for exactly this text, which Debian's cron, cronie and BusyBox all pass on unharmed.
///
/// A `%` is safe only as `\%` outside quotes, Debian halves `\\`, and BusyBox cuts a line at any `#`.
fn word(text: &str) -> String {
    if shell::quote(text) == text {
        return text.to_owned();
    }
    if !text.contains(|c: char| c == '#' || c.is_control()) {
        // One pass leaves a pair in a run of three.
        let parted = |text: String| text.replace(r"\\", r"\''\");
        return parted(parted(shell::quote(text).into())).replace('%', r"'\%'");
    }
    let mut format = String::new();
    for (at, letter) in text.char_indices() {
        if letter.is_ascii_control() || "#%\\'".contains(letter) || (at, letter) == (0, '-') {
            let _ = write!(format, "\\{:03o}", u32::from(letter));
        } else {
            format.push(letter);
        }
    }
    format!("\"$(printf '{format}')\"")
}

#[cfg(test)]
mod tests {
    use super::word;

    #[test]
    fn a_word_survives_every_daemon_and_a_real_shell() {
        let mut random = fastrand::Rng::with_seed(1);
        let letters = ['%', '\\', '\\', '\'', '"', '#', '\n', '$', '`', ' ', '-', '7', 'n', '한'];
        let texts: Vec<String> = (0..400)
            .map(|_| (0..random.usize(0..7)).map(|_| random.choice(letters).unwrap()).chain(['.']).collect())
            .collect();
        let line: String = texts.iter().map(|text| format!(" {}", word(text))).collect();
        assert!(
            !line.contains(['#', '\n']) && !line.contains(r"\\") && !line.replace(r"\%", "").contains('%')
        );
        // BusyBox leaves `\%` to the shell, and the others undo it.
        for line in [line.replace(r"\%", "%"), line] {
            let script = format!("printf '%s|' {line}");
            let output = std::process::Command::new("sh").args(["-c", &script]).output().unwrap();
            assert_eq!(String::from_utf8(output.stdout).unwrap(), texts.join("|") + "|");
        }
    }
}
