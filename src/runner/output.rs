//! Where a run's output goes once its secrets are out: the log, whoever is watching, and a tail to report.

use super::environment::Environment;
use super::rotate::Rotating;
use crate::secrets::Redactor;

const TAIL_BYTES: usize = 1500;
const TAIL_LINES: usize = 20;

pub(super) struct Output<'a> {
    log: Rotating,
    echo: &'a dyn Fn(&[u8]),
    redactor: Redactor,
    /// For what may leave the machine, which holds no value of `env_file` at all.
    outbound: Redactor,
    tail: Vec<u8>,
    log_failed: bool,
    /// What went wrong around the run, and didn't stop it.
    pub warnings: Vec<String>,
}

impl<'a> Output<'a> {
    pub fn new(log: Rotating, echo: &'a dyn Fn(&[u8]), environment: &Environment) -> Self {
        let redactor = Redactor::new(environment.secrets());
        let outbound = Redactor::new(environment.secrets().chain(environment.private()));
        Self { log, echo, redactor, outbound, tail: Vec::new(), log_failed: false, warnings: Vec::new() }
    }

    pub fn write(&mut self, piece: &[u8]) {
        let (clean, tail) = (self.redactor.feed(piece), self.outbound.feed(piece));
        self.pass_on(&clean, &tail);
    }

    /// Ends one command's output.
    pub fn flush(&mut self) {
        let (clean, tail) = (self.redactor.finish(), self.outbound.finish());
        self.pass_on(&clean, &tail);
    }

    /// Adds a line of the runner's own to the log.
    pub fn note(&mut self, line: &str) {
        let written = self.log.add_line(&self.redactor.clean(line));
        self.check(written);
    }

    /// A message on one line, with no secret in it.
    pub fn clean(&self, text: &str) -> String {
        let text = self.outbound.clean(text).replace(char::is_control, " ");
        text.split_at(text.floor_char_boundary(TAIL_BYTES)).0.to_owned()
    }

    pub fn log(&self) -> &std::path::Path {
        self.log.path()
    }

    /// The last lines, without colours.
    pub fn tail(&self) -> String {
        let text = anstream::adapter::strip_str(&String::from_utf8_lossy(&self.tail)).to_string();
        // A colour in the middle of a value kept it from being found.
        let text = self.outbound.clean(&text);
        let lines: Vec<_> = text.trim_start_matches('\u{fffd}').trim_end().lines().collect();
        lines.split_at(lines.len().saturating_sub(TAIL_LINES)).1.join("\n")
    }

    pub fn last_line(&self) -> Option<String> {
        const LONGEST: usize = 200;
        let tail = self.tail();
        let line = tail.rsplit(['\n', '\r']).next().map(str::trim).filter(|line| !line.is_empty())?;
        Some(line.chars().take(LONGEST).collect())
    }

    fn pass_on(&mut self, clean: &[u8], tail: &[u8]) {
        let written = self.log.add(clean);
        self.check(written);
        (self.echo)(clean);
        self.tail.extend_from_slice(tail.split_at(tail.len().saturating_sub(TAIL_BYTES)).1);
        self.tail.drain(..self.tail.len().saturating_sub(TAIL_BYTES));
    }

    fn check(&mut self, written: std::io::Result<()>) {
        if let (Err(error), false) = (written, self.log_failed) {
            self.log_failed = true;
            self.warnings.push(format!("output was lost: can't write {}: {error}", self.log().display()));
        }
    }
}
