//! `--owner` and `--tag`, for the commands that only look.

use std::collections::BTreeSet;

use super::Context;
use crate::model::{Fault, did_you_mean};
use crate::plan::Project;
use crate::report::timed::Timed;
use crate::spec::Job;

#[derive(clap::Args)]
pub struct Selection {
    /// Only the jobs of this owner; repeat it for several
    #[arg(long = "owner", value_name = "OWNER")]
    owners: Vec<String>,
    /// Only the jobs with this tag; repeat it for those with any of several
    #[arg(long = "tag", visible_alias = "tags", value_name = "TAG", value_delimiter = ',')]
    tags: Vec<String>,
}

fn is_same(one: &str, other: &str) -> bool {
    one.trim().to_lowercase() == other.to_lowercase()
}

impl Selection {
    pub fn is_everything(&self) -> bool {
        self.owners.is_empty() && self.tags.is_empty()
    }

    pub fn takes(&self, job: &Job) -> bool {
        let meets = |wanted: &[String], own: &[String]| {
            wanted.is_empty() || wanted.iter().any(|word| own.iter().any(|it| is_same(word, it)))
        };
        meets(&self.owners, job.owner.as_slice()) && meets(&self.tags, &job.tags)
    }

    /// Refuses an owner or a tag that no job has, or a misspelt one would look healthy for ever.
    pub fn check(&self, jobs: &[&Job]) -> Result<(), Fault> {
        let owners: BTreeSet<_> = jobs.iter().filter_map(|job| job.owner.as_deref()).collect();
        let tags = jobs.iter().flat_map(|job| &job.tags).map(String::as_str).collect();
        for (what, wanted, known) in [("owner", &self.owners, owners), ("tag", &self.tags, tags)] {
            if let Some(word) = wanted.iter().find(|word| !known.iter().any(|it| is_same(word, it))) {
                let help = if known.is_empty() {
                    "set `owner` and `tags` on jobs, or in `defaults`".to_owned()
                } else {
                    did_you_mean(word, known)
                };
                return Err(Fault::new(format!("no job has the {what} `{word}`"), help));
            }
        }
        Ok(())
    }

    /// The selected jobs, on the backends that `--backend` names or else on all.
    pub fn jobs<'a>(&self, cx: &Context, project: &'a Project) -> anyhow::Result<Vec<Timed<'a>>> {
        let mut jobs = Timed::all(&project.spec, &cx.named_or_all(project)?);
        self.check(&jobs.iter().map(|timed| timed.job).collect::<Vec<_>>())?;
        jobs.retain(|timed| self.takes(timed.job));
        Ok(jobs)
    }
}
