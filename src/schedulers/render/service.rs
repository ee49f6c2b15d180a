//! From a job to its cron service.

use std::time::Duration;

use anyhow::Result;

use super::Render;
use super::options::{self, typed};
use crate::kit::inline::{self, FORCE_VARIABLE, Platform, Script, Wake};
use crate::kit::{attached, clock};
use crate::model::{Diagnostic, Diagnostics, Fault, Resource};
use crate::schedule::{Target, Translation, Zone, translate};
use crate::scheduler::{BackendConfig, Explanation};
use crate::spec::Job;
use crate::sys::fs;
use crate::yaml::{self, Map, Node};

/// Render stops a run after this long.
const LONGEST_RUN: Duration = Duration::from_secs(12 * 3600);

/// A job's one expression, in UTC.
pub(super) struct Wakes(Translation);

impl Wakes {
    pub fn of(job: &Job) -> Result<Self, Fault> {
        translate(&job.timing, &Target::single(Zone::utc())).map(Self)
    }

    pub fn expression(&self) -> String {
        self.0.expressions.first().map(ToString::to_string).unwrap_or_default()
    }

    pub fn are_exact(&self) -> bool {
        self.0.exact
    }
}

impl Render {
    /// The service, and the script that a Docker service may need.
    pub(super) fn resources(&self, job: &Job, diagnostics: &mut Diagnostics) -> Option<Vec<Resource>> {
        let wakes = diagnostics.take(Wakes::of(job), job.span_of("schedule"))?;
        let (name, caption) = (self.service_name(job), job.timing.caption_on(&Zone::utc()));
        let resource = |text| Resource::new(&name, Some(&job.name), Some(self.file.clone()), text);
        if BackendConfig::attachment(job).is_some() {
            self.check_attached(job, &wakes, diagnostics);
            let note = attached::note(&self.config, job, &caption);
            return Some(vec![resource(attached::text(&note, Some(&wakes.expression().into())))]);
        }
        let options = self.config.options_for(job);
        let passed = options.map("service");
        let span = self.config.options.entry("service").map_or(&self.config.span, |entry| &entry.key.span);
        options::check_service(&passed, span, diagnostics);
        options::check_secrets(&options.map("secrets"), diagnostics);
        if job.longest_run().is_some_and(|longest| longest > LONGEST_RUN) {
            let message =
                format!("job `{}` may take longer than the 12 hours after which Render stops it", job.name);
            let help = "shorten `timeout`, or make fewer attempts";
            diagnostics.push(Diagnostic::warning("run-limit", message, help).at(job.span_of("timeout")));
        }
        clock::warn_of_slow_starts(&self.config, job, &wakes.0, diagnostics);
        // A job with nothing to run is already reported.
        job.action.as_ref()?;
        let script = diagnostics.take(self.script(job, &wakes), job.span_of("schedule"))?;

        let banner = self.config.banner(Some(&job.name));
        let head = format!("{banner}\n{}", job.description.as_deref().unwrap_or(""));
        let mut service = Map::new().with("type", "cron").commented(&head).with("name", &name);
        service = service.with("schedule", wakes.expression()).commented(&caption);
        for entry in typed(&passed).iter().filter(|entry| entry.name() != "envVars") {
            service.set(entry.name(), entry.value.clone());
        }
        if !options::is_docker(&passed) && passed.get("buildCommand").is_none() {
            service.set("buildCommand", "true");
        }
        let variables = variables(job, &options);
        service = service.with_some("envVars", (!variables.is_empty()).then(|| Node::list(variables)));

        // The command comes last and ends with no line break, so the item can end a file that has none.
        let (command, mut resources) = (script.text.trim_end_matches('\n'), Vec::new());
        if !options::is_docker(&passed) {
            service.set("startCommand", command);
        } else if is_plain_words(command) {
            service.set("dockerCommand", command);
        } else {
            let words = diagnostics.take(self.script_words(&name, &options), job.span_of("command"))?;
            service.set("dockerCommand", words);
            let text = format!("#!/bin/sh\n{}{command}\n", yaml::comment(&format!("{banner}\n{caption}")));
            resources.push(self.config.file(Some(&job.name), self.scripts.join(format!("{name}.sh")), text));
        }
        resources.insert(0, resource(yaml::emit(&Node::list([service]))));
        Some(resources)
    }

    pub(super) fn script(&self, job: &Job, wakes: &Wakes) -> Result<Script, Fault> {
        let (project, clock) = (&*self.config.project, &Zone::utc());
        inline::script(
            job,
            &Platform { project, translation: &wakes.0, clock, wake: Wake::ByClock, native: &[] },
        )
    }

    fn check_attached(&self, job: &Job, wakes: &Wakes, diagnostics: &mut Diagnostics) {
        if !wakes.are_exact() {
            diagnostics.push(attached::needs_gate(&self.config, job, "one expression in UTC"));
        }
        if !job.enabled {
            let message =
                format!("job `{}` can't be disabled: a service on Render always has a schedule", job.name);
            let help = "suspend the service in Render's dashboard, and remove `enabled`";
            diagnostics.push(Diagnostic::error(message, help).at(job.span_of("enabled")));
        }
        attached::warn_of_options(&self.config, job, &["attach"], diagnostics);
    }

    /// The `dockerCommand` that runs a service's script.
    fn script_words(&self, name: &str, options: &Map) -> Result<String, Fault> {
        // An image holds nothing above the folder that it is built from.
        let beside = self.file.parent().filter(|folder| self.scripts.starts_with(folder));
        let in_repository = fs::relative(beside.unwrap_or(&self.config.repository), &self.scripts);
        let default = fs::join(".".as_ref(), in_repository).to_string_lossy().into_owned();
        let folder = options.text("scripts_in_image").map_or(default.as_str(), str::trim);
        let path = std::path::Path::new(folder).join(format!("{name}.sh")).display().to_string();
        if path.contains(' ') || path.starts_with('-') || !is_plain_words(&format!("sh {path}")) {
            let help = "set `scripts_in_image` to a path with no spaces or quotes";
            return Err(Fault::new(format!("`dockerCommand` can't name the script `{path}`"), help));
        }
        Ok(format!("sh {path}"))
    }

    pub(super) fn explanation(&self, job: &Job) -> Result<Explanation> {
        let (wakes, name) = (Wakes::of(job)?, self.service_name(job));
        let mut reasons = vec!["Render takes one expression for a service, in UTC.".to_owned()];
        if !wakes.are_exact() {
            reasons.push(format!(
                "No one expression is exact, so a gate before the command turns the spare wake-ups away; \
                 {FORCE_VARIABLE}=1 opens it."
            ));
        }
        let mut secrets = Vec::new();
        if BackendConfig::attachment(job).is_some() {
            reasons.push(format!("Only the schedule of the service `{name}` is owned."));
        } else {
            let options = self.config.options_for(job);
            let home = |secret: &str| (secret.to_owned(), home_of(&source(secret, &options), &name));
            secrets = job.supplied().into_iter().map(home).collect();
        }
        Ok(Explanation { expressions: vec![wakes.expression()], clock: "UTC".to_owned(), reasons, secrets })
    }
}

/// `envVars`: those passed through, then the job's own, which replace any of the same name.
fn variables(job: &Job, options: &Map) -> Vec<Map> {
    let values = job.fixed_env().map(|(name, value)| Map::new().with("key", name).with("value", value));
    let own = values.chain(job.supplied().into_iter().map(|secret| source(secret, options)));
    let service = options.map("service");
    let mut all: Vec<Map> = service.items("envVars").iter().filter_map(Node::as_map).map(typed).collect();
    for variable in own {
        let is_same =
            |other: &&mut Map| ["key", "fromGroup"].iter().all(|key| other.text(key) == variable.text(key));
        match all.iter_mut().find(is_same) {
            Some(other) => *other = variable,
            None => all.push(variable),
        }
    }
    all
}

/// The item of `envVars` that supplies a secret.
fn source(secret: &str, options: &Map) -> Map {
    let (keyed, given) = (Map::new().with("key", secret), typed(&options.map("secrets").map(secret)));
    if given.get("fromGroup").is_some() {
        return given;
    } else if !given.is_empty() {
        return keyed.overlaid(&given);
    }
    let service = options.map("service");
    let mut passed = service.items("envVars").iter().filter_map(Node::as_map);
    passed
        .find(|variable| variable.text("key") == Some(secret))
        .map_or_else(|| keyed.with("sync", false), typed)
}

fn home_of(source: &Map, service: &str) -> String {
    let named = |key: &str| source.map(key).text("name").map(str::to_owned);
    match (source.text("fromGroup"), named("fromDatabase"), named("fromService")) {
        (Some(group), ..) => format!("the environment group `{group}` on Render"),
        (_, Some(database), _) => format!("Render takes it from the database `{database}`"),
        (.., Some(other)) => format!("Render takes it from the service `{other}`"),
        _ if source.get("generateValue").is_some() => "Render generates it".to_owned(),
        _ if source.get("value").is_some() => "the spec's `envVars`".to_owned(),
        _ => format!("Render's dashboard, in the environment of `{service}`"),
    }
}

/// Whether a command means the same whether or not a shell reads it.
fn is_plain_words(command: &str) -> bool {
    const BUILT_IN: [&str; 14] = [
        ".", ":", "cd", "command", "eval", "exec", "exit", "export", "set", "source", "time", "trap",
        "ulimit", "umask",
    ];
    let program = command.split(' ').next().unwrap_or("");
    command.chars().all(|c| c.is_alphanumeric() || " -_./:@+,=%".contains(c))
        && !program.is_empty()
        && !program.contains('=')
        && !BUILT_IN.contains(&program)
}
