//! One run of one slot: secrets, precheck, attempts and notifications.

use std::time::Instant;

use anyhow::{Context, Result, bail};
use jiff::Timestamp;
use rustix::process::Signal;

use super::history::{Outcome, Record, Skip};
use super::lock::Holder;
use super::output::Output;
use super::process::Complaints;
use super::rotate::Rotating;
use super::signals::{self, Signals};
use super::{Environment, JobFile, State, request};
use crate::model::Fault;
use crate::spec::{Action, Http, Period};
use crate::sys::Host;

/// The exit code of a run that couldn't begin.
const CANT_BEGIN: u8 = 2;
/// As `timeout(1)` gives.
const TIMED_OUT: u8 = 124;

/// Runs jobs in this process, whose signals it takes over.
pub struct Runner<'a> {
    pub(super) host: &'a Host,
    pub(super) signals: Signals,
    pub(super) holder: Holder,
    pub(super) echo: &'a dyn Fn(&[u8]),
}

impl<'a> Runner<'a> {
    /// `echo` gets the jobs' output as it comes.
    pub fn new(host: &'a Host, echo: &'a dyn Fn(&[u8])) -> Result<Self> {
        let signals = Signals::catch().context("can't catch signals")?;
        Ok(Self { host, signals, holder: Holder::new(host), echo })
    }

    /// Whether a signal has asked this process to end.
    pub fn is_stopped(&self) -> bool {
        self.signals.stopped().is_some()
    }
}

#[derive(Clone, Copy)]
pub(super) enum Beat {
    Start,
    Success,
    Fail,
}

pub(super) struct Run<'a> {
    pub host: &'a Host,
    pub signals: &'a Signals,
    pub file: &'a JobFile,
    pub state: &'a State,
    pub environment: Environment,
    pub output: Output<'a>,
    pub holder: &'a Holder,
    pub slot: Timestamp,
    /// What is wrong with `env_file`, if anything.
    unread: Option<anyhow::Error>,
}

impl<'a> Run<'a> {
    pub fn new(runner: &'a Runner, file: &'a JobFile, state: &'a State, slot: Timestamp) -> Self {
        let (host, job) = (runner.host, &file.job);
        let (mut environment, read) = Environment::for_run(host, file);
        let zone = &job.timing.zone;
        let from = job.timing.interval_start(slot);
        environment.set("SCHEDPLAN_JOB", &*job.name);
        environment.set("SCHEDPLAN_SCHEDULED_AT", zone.rfc3339(slot));
        environment.set("SCHEDPLAN_INTERVAL_START", zone.rfc3339(from));
        environment.set("SCHEDPLAN_INTERVAL_END", zone.rfc3339(slot));
        environment.set("SCHEDPLAN_DATA_DATE", zone.tz().to_datetime(from).date().to_string());
        let log = Rotating::new(file.log(host, state), job.log.max_size, job.log.keep);
        let log = if job.log.path.is_some() { log.among_others() } else { log };
        let output = Output::new(log, runner.echo, &environment);
        let (signals, holder) = (&runner.signals, &runner.holder);
        Self { host, signals, file, state, environment, output, holder, slot, unread: read.err() }
    }

    /// Does the job's `work`, and says what came of it.
    pub fn perform(mut self, manual: bool, work: impl FnOnce(&mut Self) -> Result<Record>) -> Record {
        let job = &self.file.job;
        let (began, by) = (Instant::now(), if manual { ", by hand" } else { "" });
        self.note(&format!("starting for {}{by}", job.timing.zone.rfc3339(self.slot)));
        let record = work(&mut self).unwrap_or_else(|error| self.unable(&error));
        let moved = job.timing.remark(self.slot).filter(|_| record.outcome == Outcome::Ok);
        let record = Record { detail: record.detail.or(moved), ..record };
        let took = Period::from(began.elapsed());
        self.note(&format!("{}, in {took}", record.summary()));
        let last_line = self.output.last_line().filter(|_| record.outcome.is_failure());
        self.announce(Record { last_line, duration_ms: Some(took.duration().as_millis() as u64), ..record })
    }

    /// The record of a run that an error kept from beginning.
    pub fn unable(&self, error: &anyhow::Error) -> Record {
        if let Some(signal) = self.signals.stopped() {
            return self.stopped(signal);
        }
        let (detail, help) = self.words(error);
        Record { help, ..self.ended(Outcome::Failed, CANT_BEGIN).because(detail) }
    }

    /// Tells those who should hear of a record, and adds whatever went wrong on the way.
    pub fn announce(mut self, record: Record) -> Record {
        match (record.outcome, record.reason) {
            (outcome, _) if outcome.is_failure() => self.report(&record),
            // A monitor shouldn't wait for a run that isn't wanted. The holder of a lock pings for itself.
            (Outcome::Ok, _) | (_, Some(Skip::Precheck | Skip::Except | Skip::DayOff)) => {
                self.beat(Beat::Success)
            }
            _ => {}
        }
        Record { warnings: self.output.warnings, ..record }
    }

    /// Fails if `env_file` can't be read.
    pub fn check_env_file(&mut self) -> Result<()> {
        self.unread.take().map_or(Ok(()), Err)
    }

    /// The precheck, then the attempts.
    pub fn checked(&mut self) -> Result<Record> {
        let job = &self.file.job;
        if let Some(precheck) = &job.precheck {
            // Python and Node exit with 1 when they crash, and say so. Version 1 took that for a skip.
            let complaints = Complaints::default();
            let record = self.script(precheck, (self.file.version > 1).then(|| complaints.clone()))?;
            match (record.outcome, record.exit_code) {
                (Outcome::Ok, _) => {}
                (Outcome::Failed, Some(1)) if complaints.any() => {
                    let help = "to skip the run, exit with 1 and write nothing to standard error";
                    let detail = "precheck: exit code 1, with output on standard error";
                    return Ok(record.because(detail).with_help(help));
                }
                (Outcome::Failed, Some(1)) => return Ok(Record::skipped(self.slot, Skip::Precheck)),
                _ => {
                    let detail = format!("precheck: {}", record.why().unwrap_or_default());
                    return Ok(record.because(detail));
                }
            }
        }
        if self.signals.stopped().is_none() {
            self.beat(Beat::Start);
        }
        let mut attempts = 1;
        loop {
            let record = self.attempt()?;
            if attempts >= job.retry.attempts || matches!(record.outcome, Outcome::Ok | Outcome::Interrupted)
            {
                return Ok(Record { attempts: Some(attempts), ..record });
            }
            let delay = job.retry.delay_after(attempts);
            let (of, again) = (job.retry.attempts, Period::from(delay));
            self.note(&format!("attempt {attempts} of {of} {}; again in {again}", record.summary()));
            self.signals.sleep(delay);
            if let Some(signal) = self.signals.stopped() {
                return Ok(Record { attempts: Some(attempts), ..self.stopped(signal) });
            }
            attempts += 1;
        }
    }

    fn attempt(&mut self) -> Result<Record> {
        let job = &self.file.job;
        match (self.signals.stopped(), &job.action, job.program.split_first()) {
            (Some(signal), ..) => Ok(self.stopped(signal)),
            (_, Some(Action::Command(_)), Some((name, arguments))) => self.program(name, arguments),
            (_, Some(Action::Command(command)), None) => self.script(command, None),
            (_, Some(Action::Http(http)), _) => Ok(self.request(http)),
            _ => bail!(Fault::new("the job has nothing that can run here", "give it a `command` or `http`")),
        }
    }

    fn request(&mut self, http: &Http) -> Record {
        let (began, limit) = (Instant::now(), self.file.job.timeout.map(Period::duration));
        let (http, environment) = (http.clone(), self.environment.clone());
        match self.signals.within(limit, move || request::send(&http, &environment)) {
            Ok((status, body)) => {
                let end: &[u8] = if body.is_empty() || body.ends_with(b"\n") { b"" } else { b"\n" };
                self.output.write(&[format!("HTTP {status}\n").as_bytes(), &body, end].concat());
                self.output.flush();
                let failed = self.ended(Outcome::Failed, 1).because(format!("HTTP {status}"));
                if status.is_success() { self.ended(Outcome::Ok, 0) } else { failed }
            }
            Err(_) if limit.is_some_and(|limit| began.elapsed() >= limit) => self.timed_out(),
            Err(error) if self.signals.stopped().is_some() => self.unable(&error),
            Err(error) => Record { exit_code: Some(1), ..self.unable(&error) },
        }
    }

    /// Keeps a failure that mustn't stop the job as a warning.
    pub fn tolerate(&mut self, result: Result<()>) {
        let Err(error) = result else { return };
        let (message, help) = self.words(&error);
        let warning = help.map_or_else(|| message.clone(), |help| format!("{message}; {help}"));
        self.note(&warning);
        if !self.output.warnings.contains(&warning) {
            self.output.warnings.push(warning);
        }
    }

    /// The time, in the job's zone.
    pub fn clock(&self) -> String {
        self.file.job.timing.zone.rfc3339(self.host.now())
    }

    pub fn note(&mut self, text: &str) {
        self.output.note(&format!("[schedplan {} {}] {text}", self.clock(), self.file.job.name));
    }

    /// An error's message and its help, with no secret in them.
    fn words(&self, error: &anyhow::Error) -> (String, Option<String>) {
        let message = |cause: &(dyn std::error::Error + 'static)| {
            cause.downcast_ref::<Fault>().map_or_else(|| cause.to_string(), |fault| fault.message.clone())
        };
        let mut causes: Vec<_> = error.chain().map(message).collect();
        causes.dedup_by(|cause, above| above.contains(cause.as_str()));
        (self.output.clean(&causes.join(": ")), error.downcast_ref::<Fault>().map(|fault| fault.help.clone()))
    }

    pub fn ended(&self, outcome: Outcome, code: u8) -> Record {
        Record { exit_code: Some(code), ..Record::new(self.slot, outcome) }
    }

    pub fn timed_out(&self) -> Record {
        let limit = self.file.job.timeout.unwrap_or_default();
        self.ended(Outcome::TimedOut, TIMED_OUT).because(format!("the timeout is {limit}"))
    }

    pub fn stopped(&self, signal: Signal) -> Record {
        let signal = signal.as_raw();
        self.ended(Outcome::Interrupted, code_of(signal))
            .because(format!("stopped by {}", signals::name(signal)))
    }
}

/// What a shell gives for a command that a signal ended.
pub(super) fn code_of(signal: i32) -> u8 {
    (128 + signal) as u8
}
