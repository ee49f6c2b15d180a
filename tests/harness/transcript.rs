//! What a test's commands printed, held word for word in one snapshot.

use std::cell::RefCell;

use regex::Regex;

use super::{Outcome, repository};

const BINARY: &str = env!("CARGO_BIN_EXE_schedplan");

/// Starts the test's [`Transcript`]. It is a macro because insta names a snapshot after its caller.
#[allow(unused_macros, reason = "each suite uses a part")]
macro_rules! transcript {
    () => {
        $crate::harness::Transcript::new(|text| {
            insta::with_settings!({omit_expression => true}, { insta::assert_snapshot!(text) })
        })
    };
}
#[allow(unused_imports, reason = "each suite uses a part")]
pub(crate) use transcript;

/// It is compared with its snapshot when the test ends.
pub struct Transcript {
    text: RefCell<String>,
    compare: fn(&str),
}

impl Transcript {
    pub fn new(compare: fn(&str)) -> Self {
        Self { text: RefCell::default(), compare }
    }

    /// Tells the reader what is different about the next command.
    pub fn note(&self, note: &str) {
        self.add(&format!("# {}\n", note.trim_end().replace('\n', "\n# ")));
    }

    /// Holds the text of a file, or of anything else that has a name.
    pub fn file(&self, name: &str, text: &str) {
        self.add(&format!("==> {name}\n{text}\n"));
    }

    fn command(&self, outcome: &Outcome, redirection: &str, stdout: &str) {
        let code = outcome.code.map_or("by a signal".to_owned(), |code| code.to_string());
        let stderr = without_build_warning(&outcome.stderr);
        let stderr = if stderr.trim().is_empty() { String::new() } else { format!("[stderr]\n{stderr}") };
        self.add(&format!("$ {}{redirection}\n{stdout}{stderr}[exit {code}]\n\n", outcome.command));
    }

    fn add(&self, text: &str) {
        self.text.borrow_mut().push_str(text);
    }
}

impl Drop for Transcript {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            (self.compare)(&portable(&self.text.borrow()));
        }
    }
}

impl Outcome {
    /// Holds the command, all that it printed, and its exit code.
    pub fn shown(self, transcript: &Transcript) -> Self {
        transcript.command(&self, "", &self.stdout);
        self
    }

    /// Holds the warnings and errors, without the plan that is printed beside them.
    pub fn warned(self, transcript: &Transcript) -> Self {
        transcript.command(&self, if self.stdout.is_empty() { "" } else { " >/dev/null" }, "");
        self
    }
}

/// Whether the binary's folder looks temporary depends on where cargo builds.
fn without_build_warning(stderr: &str) -> String {
    let start = format!("warning[binary-short-lived]: the scheduler is to start {BINARY}");
    stderr
        .split_inclusive("\n\n")
        .filter(|part| !part.trim_start().starts_with(&start))
        .collect::<String>()
        .trim_start_matches('\n')
        .to_owned()
}

/// The text without what differs between runs, users and machines.
fn portable(text: &str) -> String {
    let temporary = std::env::temp_dir().canonicalize().unwrap();
    let sandbox = regex::escape(temporary.join(".tmp").to_str().unwrap()) + r"\w{6}";
    let text = text
        .replace(BINARY, "/bin/schedplan")
        .replace(concat!(r#""version": ""#, env!("CARGO_PKG_VERSION")), r#""version": "VERSION"#)
        .replace(repository("").to_str().unwrap(), "/schedplan/");
    let unstable = [
        (sandbox.as_str(), "/sandbox"),
        (r"127\.0\.0\.1:[0-9]{4,5}", "127.0.0.1:PORT"),
        (r"backups/[0-9]{8}T[0-9.]+Z", "backups/TIME"),
        (r"(schedplan_status_timestamp_seconds\S*) [0-9]+", "$1 NOW"),
        (r"(linger is off for|run only while|enable-linger) [\w.-]+(,| is|`)", "$1 USER$2"),
        (r"gui/[0-9]+", "gui/UID"),
    ];
    unstable.iter().fold(text, |text, (pattern, stable)| {
        Regex::new(pattern).unwrap().replace_all(&text, *stable).into_owned()
    })
}
