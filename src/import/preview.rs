//! Trying an adoption before the spec is written.

use super::{Draft, Remark};
use crate::backends::Instance;
use crate::model::{Claim, Diagnostics};

impl Draft<'_> {
    /// Compiles the new jobs on the new spec's backends, and notes any crontab line that `--adopt` would
    /// remove though it isn't imported.
    pub fn preview(&mut self, backends: &[Instance]) -> Result<(), Diagnostics> {
        let (host, mut found) = (self.setting.host, Diagnostics::default());
        for Instance { setup, backend, .. } in backends {
            let jobs: Vec<_> = self.jobs.iter().filter(|job| job.backend == setup.name).collect();
            let lines: Vec<_> =
                jobs.iter().flat_map(|job| &job.candidate.lines).map(|it| it.trim()).collect();
            let desired = if jobs.is_empty() { Vec::new() } else { backend.desired(host, &mut found) };
            // A table that can't be read here is for `apply` to report.
            let observed = (!lines.is_empty()).then(|| backend.observe(host, &desired).ok()).flatten();
            for twin in observed.iter().flat_map(|it| &it.foreign).filter(|it| it.claim == Claim::Twin) {
                let job = jobs.iter().find(|job| twin.resource.job.as_ref() == Some(&job.name));
                if let Some(job) = job.filter(|_| !lines.contains(&twin.resource.text.trim())) {
                    let text =
                        format!("--adopt would also remove {}, which isn't imported", twin.resource.id);
                    self.notes.push(Remark::new(&job.name, text));
                }
            }
        }
        found.check()
    }
}
