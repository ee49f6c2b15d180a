//! A CronJob as a job. It is always attached, since a pod has much that a spec can't say.

use anyhow::Result;

use super::clock_changes::DST_POLICY;
use super::folder::KUSTOMIZATIONS;
use super::{EXTENSIONS, KIND, read};
use crate::kit::{clock, recover};
use crate::scheduler::{Adoption, Candidate, File, Starts};

pub(super) fn manifests(file: &File, adoption: &mut Adoption) -> Result<()> {
    let (document, target) = (file.yaml_documents()?, adoption.in_repository(&KIND, file.folder()));
    let is_kustomized = KUSTOMIZATIONS.iter().any(|it| file.folder().join(it).exists());
    let known = adoption.backend_for(&target).and_then(|it| it.options.text("namespace")).map(str::to_owned);
    for cron_job in read::cron_jobs(&document) {
        let Some(entry) = cron_job.entry() else { continue };
        let (from, has_zone) = (entry.origin(), cron_job.spec.get("timeZone").is_some());
        if let Some(owner) = entry.marker.clone().filter(|marker| !marker.attached) {
            recover::take(adoption, None, owner, &from);
            continue;
        }
        let obstacle = match &entry.starts {
            _ if !file.path.extension().is_some_and(|it| EXTENSIONS.iter().any(|known| it == *known)) => {
                "schedplan attaches only in .yaml and .yml files"
            }
            _ if cron_job.name.is_empty() => "it has no name",
            _ if is_kustomized && cron_job.spec.get("jobTemplate").is_none() => {
                "it is a patch to a CronJob that stands in another file"
            }
            Starts::Refused(_) if entry.expression.contains("TZ=") => {
                "move its zone from `schedule` to `timeZone`"
            }
            _ => "",
        };
        if !obstacle.is_empty() {
            adoption.leave(&from, obstacle);
            continue;
        }
        let Some(timing) = adoption.timing(&entry) else { continue };
        let mut job = Candidate::new(from, cron_job.name, timing, target.clone());
        job.own(entry.marker.clone());
        if job.owner.is_none() {
            job.describe(&entry.comment);
        }
        if !has_zone {
            job.notes.push("it has no `timeZone`, so the cluster's clock is taken to be UTC".to_owned());
        }
        if !entry.enabled {
            job.set("enabled", false);
        }
        job.attach(cron_job.name, "a spec can't say all of a pod");
        let namespace = cron_job.namespace.filter(|it| Some(*it) != known.as_deref());
        job.option("namespace", namespace.unwrap_or_default());
        clock::accept_as_found(&mut job, DST_POLICY);
        adoption.take(job);
    }
    Ok(())
}
