//! The shell that runs a job's scripts, and how a failure inside a pipe comes to fail the job.

use super::Job;
use crate::model::Fault;
use crate::sys::shell::quote;

/// What a failure says of a command with a pipe. It goes into scripts, so it holds nothing to quote.
pub const PIPE_HELP: &str =
    "a failure anywhere in a pipe fails the job; to allow one, write (cmd || true) or set shell: sh -ec";

/// Stands in for an `sh` with no `pipefail`, and expands braces, `echo` and `$(…)` as dash does.
const BASH_AS_SH: [&str; 6] = ["bash", "+B", "-O", "xpg_echo", "-O", "inherit_errexit"];
const HAVE_PIPEFAIL: [&str; 4] = ["bash", "zsh", "ksh", "mksh"];
const MAY_LACK_PIPEFAIL: [&str; 3] = ["sh", "dash", "ash"];

/// A shell that is to run with `pipefail`. Neither list of words has the flags.
pub struct PipeShell<'a> {
    pub words: Vec<&'a str>,
    /// What takes its place if it turns out to have no `pipefail`.
    pub stand_in: Option<Vec<&'a str>>,
}

impl PipeShell<'_> {
    /// What follows the words, and comes before the script.
    pub const FLAGS: [&'static str; 3] = ["-o", "pipefail", "-ec"];

    /// A line of shell that runs the script in `$0`, and says how to allow a failure.
    fn launcher(&self, is_precheck: bool) -> String {
        let line = |words: &[&str]| words.iter().map(|word| quote(word)).collect::<Vec<_>>().join(" ");
        let (own, flags) = (line(&self.words), line(&Self::FLAGS));
        let choice = self.stand_in.as_ref().map_or(own.clone(), |other| {
            format!("set -- {own}; \"$@\" {flags} : 2>/dev/null || set -- {}; \"$@\"", line(other))
        });
        // A precheck that skips must stay silent.
        let unless_skip = if is_precheck { "[ $sp_status = 1 ] || " } else { "" };
        format!(
            "{choice} {flags} \"$0\" || {{ sp_status=$?; {unless_skip}echo \"schedplan: {PIPE_HELP}\" >&2; exit $sp_status; }}"
        )
    }
}

impl Job {
    /// The words of `shell`, which take a script as one more argument.
    pub fn shell_words(&self) -> Vec<&str> {
        self.shell
            .as_ref()
            .map_or_else(|| vec!["sh", "-ec"], |words| words.iter().map(String::as_str).collect())
    }

    /// The shell for one of the job's scripts, if that has a pipe whose failures count.
    pub fn pipe_shell(&self, script: &str) -> Option<PipeShell<'_>> {
        (self.pipefail && has_pipe(script)).then(|| {
            let mut words = self.shell_words();
            words.pop();
            let doubtful = words.split_last().filter(|(shell, _)| is_among(&MAY_LACK_PIPEFAIL, shell));
            let stays = |word: &&str| !is_among(&["busybox"], word);
            let stand_in =
                doubtful.map(|(_, before)| before.iter().copied().filter(stays).chain(BASH_AS_SH).collect());
            PipeShell { words, stand_in }
        })
    }

    /// The words before `command` in a generated file.
    pub fn command_words(&self) -> Vec<String> {
        if !self.program.is_empty() {
            return vec!["sh".to_owned(), "-ec".to_owned()];
        }
        self.words_before(self.command().unwrap_or_default(), false)
    }

    /// The words before `precheck` in a generated file.
    pub fn precheck_words(&self) -> Vec<String> {
        self.words_before(self.precheck.as_deref().unwrap_or_default(), true)
    }

    /// Whether `command` means the same in the `sh -e` that a scheduler has started already.
    pub fn needs_no_shell_of_its_own(&self) -> bool {
        self.shell.is_none() && self.command().is_none_or(|command| self.pipe_shell(command).is_none())
    }

    fn words_before(&self, script: &str, is_precheck: bool) -> Vec<String> {
        match self.pipe_shell(script) {
            Some(shell) => vec!["sh".to_owned(), "-c".to_owned(), shell.launcher(is_precheck)],
            None => self.shell_words().into_iter().map(str::to_owned).collect(),
        }
    }
}

/// The command that a generated line runs with `pipefail`, and its `shell` unless that is `sh`.
pub fn piped_command(line: &str) -> Option<(String, Option<&'static str>)> {
    let [_, _, launcher, command] = shlex::split(line)?.try_into().ok()?;
    let sh = PipeShell { words: vec!["sh"], stand_in: Some(BASH_AS_SH.to_vec()) };
    let others = HAVE_PIPEFAIL.map(|name| (PipeShell { words: vec![name], stand_in: None }, Some(name)));
    let mut shells = [(sh, None)].into_iter().chain(others);
    let (_, name) = shells.find(|(shell, _)| shell.launcher(false) == launcher)?;
    line.starts_with("sh -c ").then_some((command, name))
}

/// `bash` is `bash -ec`; `bash -l` is `bash -l -ec`; words that end in a `-c` option are whole.
pub(super) fn words(text: &str) -> Result<Vec<String>, Fault> {
    let words = shlex::split(text).filter(|words| !words.is_empty());
    let mut words = words.ok_or_else(|| {
        Fault::new(format!("`{text}` names no shell"), "write it like `bash` or `bash -lc`")
    })?;
    let takes_script =
        |flag: &String| flag.starts_with('-') && !flag.starts_with("--") && flag.ends_with('c');
    if !words.last().is_some_and(takes_script) {
        words.push("-ec".to_owned());
    }
    Ok(words)
}

/// Whether a job's pipes run with `pipefail`, given `shell` as it is written.
pub(super) fn takes_pipefail(job: &Job, shell: Option<&str>) -> Result<bool, Fault> {
    let (written, mut scripts) =
        (shell.unwrap_or("sh"), job.command().into_iter().chain(job.precheck.as_deref()));
    let words = shlex::split(written).unwrap_or_default();
    let Some(last) = words.last().filter(|_| scripts.any(has_pipe)) else { return Ok(false) };
    if is_among(&HAVE_PIPEFAIL, last) || is_among(&MAY_LACK_PIPEFAIL, last) {
        return Ok(true);
    }
    if words.iter().any(|word| word.starts_with(['-', '+'])) {
        return Ok(false);
    }
    Err(Fault::new(
        format!("job `{}` has a pipe, and schedplan can't make `{written}` fail inside one", job.name),
        format!("use `shell: bash`, or give the flags yourself: `shell: {written} -ec`"),
    ))
}

fn is_among(names: &[&str], program: &str) -> bool {
    program.rsplit('/').next().is_some_and(|name| names.contains(&name))
}

/// Whether a script may have a pipe. Where its quotes can't be followed, any lone `|` counts.
pub fn has_pipe(script: &str) -> bool {
    // A generated script that was read back as a command has seen to its own pipes.
    if script.contains("sp_status=$?") || script.contains("sp_code=$(") {
        return false;
    }
    let has_lone_bar = |text: &str| text.replace("||", "").contains('|');
    let (mut letters, mut quote, mut before) = (script.char_indices().peekable(), None, ' ');
    while let Some((at, letter)) = letters.next() {
        let rest = script.split_at(at).1;
        let begins = |texts: &[&str]| texts.iter().any(|text| rest.starts_with(text));
        let begins_word = before.is_whitespace() || ";&|(".contains(before);
        match (letter, quote) {
            _ if quote == Some(letter) => quote = None,
            ('\\', None | Some('"')) => _ = letters.next(),
            (_, Some('"')) if begins(&["$(", "`"]) => return has_lone_bar(rest),
            (_, Some(_)) => {}
            _ if begins(&["<<", "$'"]) => return has_lone_bar(rest),
            _ if begins_word && begins(&["eval ", "trap "]) => return has_lone_bar(script),
            ('#', _) if begins_word => return has_lone_bar(rest),
            ('\'' | '"', _) => quote = Some(letter),
            ('|', _) if letters.next_if(|(_, next)| *next == '|').is_none() && before != '>' => return true,
            _ => {}
        }
        before = letter;
    }
    false
}

#[cfg(test)]
mod tests {
    use super::has_pipe;

    #[test]
    fn a_pipe_is_found_wherever_the_shell_may_run_one() {
        for script in [
            "a|b",
            "a || b |& c",
            "echo \"$(a \"it's\" | b)\"",
            "x=`a | b`",
            "# it's\na | b",
            "cat <<END\nit's\nEND\na | b",
            "eval 'a | b'",
            r"echo \' | b",
        ] {
            assert!(has_pipe(script), "{script}");
        }
        for script in ["a || b", "grep -E 'a|b' \"c|d\"", r"grep a\|b", "a >| b", "echo \"$(a)\" || b"] {
            assert!(!has_pipe(script), "{script}");
        }
    }
}
