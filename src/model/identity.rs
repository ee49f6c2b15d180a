//! Who a job is: its names, the names that it had before, and its stage.

use serde::{Deserialize, Serialize};

use super::Name;

/// The three names under which a job's records are kept.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Identity {
    pub project: Name,
    pub backend: Name,
    pub job: Name,
}

/// What `was` and `stage` say of a job on one backend. Each list is oldest first. Job files store this.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lineage {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stage: Option<Name>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub project_was: Vec<Name>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub backend_was: Vec<Name>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub job_was: Vec<Name>,
}

impl Lineage {
    /// Every project and backend that a backend may have had, oldest first and ending with its own.
    pub fn owners<'a>(&'a self, project: &'a Name, backend: &'a Name) -> Vec<(&'a Name, &'a Name)> {
        let backends = || self.backend_was.iter().chain([backend]);
        let projects = self.project_was.iter().chain([project]);
        projects.flat_map(|project| backends().map(move |backend| (project, backend))).collect()
    }

    /// Every identity that a job may have had, oldest first and ending with its own.
    pub fn identities(&self, own: &Identity) -> Vec<Identity> {
        let mut all = Vec::new();
        for (project, backend) in self.owners(&own.project, &own.backend) {
            all.extend(self.job_was.iter().chain([&own.job]).map(|job| Identity {
                project: project.clone(),
                backend: backend.clone(),
                job: job.clone(),
            }));
        }
        all
    }

    /// The project's oldest name.
    pub fn first_project<'a>(&'a self, project: &'a str) -> &'a str {
        self.project_was.first().map_or(project, |name| name)
    }

    /// The job's oldest name.
    pub fn first_job<'a>(&'a self, job: &'a str) -> &'a str {
        self.job_was.first().map_or(job, |name| name)
    }

    /// `STAGE-NAME`, or with no stage, the name.
    pub fn staged(&self, name: &str) -> String {
        self.stage.as_ref().map_or_else(|| name.to_owned(), |stage| format!("{stage}-{name}"))
    }

    /// `PROJECT-JOB` or `PROJECT-STAGE-JOB` by the oldest names, so that a rename replaces nothing outside.
    pub fn lasting_name(&self, project: &str, job: &str) -> String {
        format!("{}-{}", self.first_project(project), self.staged(self.first_job(job)))
    }

    /// What alerts call a job: `shop/report`, or `shop/report in staging`.
    pub fn title(&self, project: &str, job: &str) -> String {
        let stage = self.stage.as_ref().map(|stage| format!(" in {stage}"));
        format!("{project}/{job}{}", stage.unwrap_or_default())
    }
}
