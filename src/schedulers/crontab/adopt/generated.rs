//! The jobs in schedplan's own blocks, for a spec that was lost.

use std::path::Path;

use anyhow::Result;

use super::{Line, Tab, job};
use crate::kit::recover::{self, in_own_zone};
use crate::schedule::{Schedule, Timing, Zone};
use crate::scheduler::{Adoption, Candidate, Target};
use crate::schedulers::crontab::sections::{Section, sections};

pub(super) fn jobs(adoption: &mut Adoption, tab: &Tab, target: &Target, zone: &Zone) -> Result<()> {
    for Section { marker, number, text } in sections(tab.source.text.lines()) {
        let Some(owner) = marker else { continue };
        let lines: Vec<_> = text.lines().map(|line| Line::parse(line, tab.has_users)).collect();
        let entries: Vec<_> = lines.iter().cloned().filter_map(Line::entry).collect();
        let from = format!("{}:{number}", tab.source.name);
        // With `runner: false` there is no job file, and the lines say it all.
        let plain = || {
            let times: Vec<_> = entries.iter().map(|entry| &entry.schedule).collect();
            let timing = Timing::new(Schedule::parse(&times).ok()?, zone.clone());
            let (folder, command) = entries.first()?.command.strip_prefix("cd ")?.split_once(" && ")?;
            let folder = shlex::split(folder)?.pop()?;
            let timing = in_own_zone(timing, &text);
            let mut job = Candidate::new(from.clone(), "", timing, target.clone());
            job.own(Some(owner.clone()));
            job.elsewhere = !target.is_export() && Path::new(&folder) != adoption.dir;
            job.set("command", command);
            job.set("workdir", folder);
            job.option("runner", false);
            // Only a job that accepts clock changes gets plain lines that they can upset.
            if !job.is_exact_on(zone) {
                job.set("clock_changes", "accept");
            }
            if let Some((_, value)) = lines.iter().filter_map(Line::variable).find(|it| it.0 == "MAILTO") {
                job.set("mail", job::mail(Some(value)).ok()?);
            }
            Some(job)
        };
        let mut job = recover::job_file(adoption, &owner, &from, target)?.or_else(plain);
        if let Some((job, user)) = job.as_mut().zip(entries.first().and_then(|entry| entry.user.as_ref())) {
            job.option("user", user);
        }
        recover::take(adoption, job, owner, &from);
    }
    Ok(())
}
