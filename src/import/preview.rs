//! Trying an adoption before the spec is written.

use super::{Draft, Imported};
use crate::model::Diagnostics;
use crate::scheduler::Remark;
use crate::schedulers::Instance;
use crate::secrets::hide_as_replaced;

impl Imported {
    fn lines_in_a_plan(&self) -> impl Iterator<Item = String> {
        let replaces = || self.candidate.options.items("replaces").iter().filter_map(|it| it.text());
        self.candidate
            .lines
            .texts
            .iter()
            .flat_map(move |line| [line.clone(), hide_as_replaced(line, replaces())])
    }
}

impl Draft<'_> {
    /// Compiles the new jobs on the new spec's backends, and notes what an export will need, and any
    /// crontab line that `--adopt` would remove though it isn't imported.
    ///
    /// Gives whether the spec stands. If not, some jobs now name their lines to spare others.
    pub fn preview(&mut self, backends: &[Instance]) -> Result<bool, Diagnostics> {
        let (mut notes, mut too_wide) = (Vec::new(), Vec::new());
        let (host, mut diagnostics) = (self.context.host, Diagnostics::default());
        for instance @ Instance { config, backend, .. } in backends {
            let jobs: Vec<_> = self.jobs.iter().filter(|job| job.backend == config.name).collect();
            let lines: Vec<_> = jobs.iter().flat_map(|job| job.lines_in_a_plan()).collect();
            let exports = config.options.get("path").is_some() && config.options.get("binary").is_none();
            let has_runner = |job: &Imported| {
                let own = config.jobs.iter().find(|it| it.name == job.name);
                own.and_then(|own| instance.machine()?.job_file(host, own).ok()?).is_some()
            };
            if exports && jobs.iter().any(|job| has_runner(job)) {
                let text =
                    "the machine that runs it will need /usr/local/bin/schedplan, and this folder at `root`";
                notes.push(Remark::new(&backend.location(), text));
            }
            let desired = if jobs.is_empty() { Vec::new() } else { backend.desired(host, &mut diagnostics) };
            // A table that can't be read here is for `apply` to report.
            let observed = (!lines.is_empty()).then(|| backend.observe(host, &desired).ok()).flatten();
            for duplicate in observed.iter().flat_map(|it| it.duplicates()) {
                let job = jobs.iter().find(|job| duplicate.job.as_ref() == Some(&job.name));
                let line = duplicate.text.lines().last().unwrap_or_default().trim();
                if let Some(job) = job.filter(|_| !lines.iter().any(|it| it.trim() == line)) {
                    let text = format!("--adopt would also remove {}, which isn't imported", duplicate.id);
                    notes.push(Remark::new(&job.name, text));
                    too_wide.extend(job.by_command.then(|| job.candidate.lines.known_by.clone()));
                }
            }
        }
        diagnostics.check()?;
        for job in &mut self.jobs {
            job.by_command &= !too_wide.contains(&job.candidate.lines.known_by);
        }
        if too_wide.is_empty() {
            self.notes.append(&mut notes);
        }
        Ok(too_wide.is_empty())
    }
}
