//! From a job to its cron services.

use std::time::Duration;

use anyhow::Result;

use super::command::Start;
use super::options::{self, typed};
use super::variables::{self, Removed};
use super::{CronService, Render};
use crate::kit::attached;
use crate::kit::inline::{self, Platform, RunSite, Script, Wake};
use crate::model::{Code, Diagnostics, Fault, Marker, Resource};
use crate::schedule::{Zone, split};
use crate::spec::Job;
use crate::yaml::{self, Map, Node};

/// A run has no page of its own, so alerts link to its service.
const LINK: &str = "${RENDER_SERVICE_ID:+https://dashboard.render.com/cron/$RENDER_SERVICE_ID}";
/// Render stops a run after this long.
const LONGEST_RUN: Duration = Duration::from_secs(12 * 3600);

impl Render {
    /// The first has the job's own name, however many there are.
    pub(super) fn job_services(&self, job: &Job) -> Result<Vec<CronService>, Fault> {
        let (first, all) = (self.service_name(job), split(&job.timing)?);
        let service = |(wakes, part)| {
            let name = if part == 1 { first.clone() } else { format!("{first}-part-{part}") };
            CronService { name, part, wakes }
        };
        Ok(all.into_iter().zip(1..).map(service).collect())
    }

    /// Its services, and their scripts.
    pub(super) fn resources(
        &self,
        job: &Job,
        removed: &Removed,
        diagnostics: &mut Diagnostics,
    ) -> Option<Vec<Resource>> {
        let services = diagnostics.take(self.job_services(job), job.span_of("schedule"))?;
        let summary = job.timing.summary_on(&Zone::utc());
        let caption = summary.to_string();
        let resource = |service: &CronService, text| {
            Resource::new(&service.name, Some(&job.name), Some(self.file.clone()), text)
                .summarised(summary.clone())
        };
        if job.is_attached() {
            self.check_attached(job, &services, diagnostics);
            let (note, only) = (attached::note(&self.config, job, &caption), services.first()?);
            return Some(vec![resource(only, attached::text(&note, Some(&only.expression().into())))]);
        }
        let options = self.config.options_for(job);
        self.check_options(job, &options, diagnostics);
        // A job with nothing to run is already reported.
        job.action.as_ref()?;
        let mut resources = Vec::new();
        for service in &services {
            let script = diagnostics.take(self.script(job, service), job.span_of("schedule"))?;
            let start = self.start(job, service, &script, removed);
            let Start { command, script } = diagnostics.take(start, job.span_of("command"))?;
            let mut item = self.settings(job, service, &options, &caption);
            item = item.with(options::command_key(&options.map("service")), command);
            if let Some(names) = removed.get(&service.name) {
                item = item.commented(&variables::note(names));
            }
            resources.push(resource(service, yaml::emit(&Node::list([item]))));
            resources.extend(script);
        }
        Some(resources)
    }

    /// All but the command. That comes last and has no line break, so the item can end a file that has none.
    fn settings(&self, job: &Job, service: &CronService, options: &Map, caption: &str) -> Map {
        let passed = options.map("service");
        let head = format!("{}\n{}", self.banner(job, service), job.description.as_deref().unwrap_or(""));
        let mut item = Map::new().with("type", "cron").commented(&head).with("name", &service.name);
        item = item.with("schedule", service.expression()).commented(caption);
        for entry in typed(&passed).iter().filter(|entry| entry.name() != "envVars") {
            item.set(entry.name(), entry.value.clone());
        }
        if !options::is_docker(&passed) && passed.get("buildCommand").is_none() {
            item.set("buildCommand", "true");
        }
        let mut all = variables::of(job, options);
        if service.part > 1 {
            all = all.into_iter().map(|it| variables::shared_with(&self.service_name(job), it)).collect();
        }
        all.extend(self.is_kept_from_previews(job).then(variables::preview));
        item.with_some("envVars", (!all.is_empty()).then(|| Node::list(all)))
    }

    pub(super) fn banner(&self, job: &Job, service: &CronService) -> String {
        Marker::banner(&self.config.marker(Some(&job.name)).for_part(service.part))
    }

    pub(super) fn script(&self, job: &Job, service: &CronService) -> Result<Script, Fault> {
        let run = RunSite { link: LINK, ..RunSite::default() };
        let (project, clock) = (&*self.config.project, &Zone::utc());
        inline::script(
            job,
            &Platform { project, translation: &service.wakes, clock, wake: Wake::ByClock, native: &[], run },
        )
    }

    fn check_options(&self, job: &Job, options: &Map, diagnostics: &mut Diagnostics) {
        let span = self.config.options.entry("service").map_or(&self.config.span, |entry| &entry.key.span);
        options::check_service(&options.map("service"), span, diagnostics);
        options::check_secrets(&options.map("secrets"), diagnostics);
        if job.longest_run().is_some_and(|longest| longest > LONGEST_RUN) {
            let message =
                format!("job `{}` may take longer than the 12 hours after which Render stops it", job.name);
            let help = "shorten `timeout`, or make fewer attempts";
            diagnostics.warn(job.span_of("timeout"), Code::RunLimit, message, help);
        }
    }

    fn check_attached(&self, job: &Job, services: &[CronService], diagnostics: &mut Diagnostics) {
        if !matches!(services, [only] if only.wakes.exact) {
            diagnostics.push(attached::needs_gate(&self.config, job, "one expression in UTC"));
        }
        if !job.enabled {
            let message =
                format!("job `{}` can't be disabled: a service on Render always has a schedule", job.name);
            let help = "suspend the service in Render's dashboard, and remove `enabled`";
            diagnostics.error(job.span_of("enabled"), message, help);
        }
        attached::warn_of_options(&self.config, job, &["attach"], diagnostics);
    }
}

pub(super) fn why_several(job: &Job, services: &[CronService]) -> Option<String> {
    (services.len() > 1).then(|| {
        format!(
            "Job `{}` takes {} services, since with one a late start could lose or double a run. Render bills \
             for each, and a run of one doesn't wait for a run of another.",
            job.name,
            services.len()
        )
    })
}
