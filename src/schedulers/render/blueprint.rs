//! What the user's `render.yaml` holds for one backend.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, bail};

use super::read::{self, Group, SERVICES, Service};
use super::variables::{self, Removed};
use super::{Render, command};
use crate::model::{Diagnostic, Marker, Observed, Resource, did_you_mean};
use crate::spec::Job;
use crate::sys::fs;
use crate::yaml::Map;
use crate::yaml::edit::Document;

pub(super) struct Blueprint<'a> {
    render: &'a Render,
    pub document: Document,
    groups: Vec<Group>,
    jobs: HashMap<&'a str, &'a Job>,
}

impl<'a> Blueprint<'a> {
    pub fn read(render: &'a Render, bytes: Option<Vec<u8>>) -> Result<Self> {
        let name = render.config.show(&render.file);
        let text = bytes.map(|bytes| fs::verbatim(bytes, &name)).transpose()?;
        let document = Document::read(&name, text.as_deref())?;
        let jobs = render.config.jobs.iter().map(|job| (&*job.name, &**job)).collect();
        Ok(Self { render, groups: read::groups(document.root()), document, jobs })
    }

    /// The settings of each service that has this backend's marker.
    pub fn marked(&self) -> Vec<(Marker, Map)> {
        let ours = |service: Service| {
            let marker = service.marker().filter(|it| self.render.config.owns(it).unwrap_or(false))?;
            Some((marker.clone(), service.item.node.as_map()?.clone()))
        };
        self.services().into_iter().filter_map(ours).collect()
    }

    /// The variables that each service's comment names as removed.
    pub fn removed_variables(&self) -> Removed {
        let noted = |service: Service| (service.name, variables::noted_in(&service.item.written()));
        self.services().into_iter().map(noted).filter(|(_, names)| !names.is_empty()).collect()
    }

    pub fn observe(&self, desired: &[Resource], into: &mut Observed) -> Result<()> {
        let (config, file) = (&self.render.config, Some(self.render.file.clone()));
        let in_file = || desired.iter().filter(|resource| resource.file == file);
        let wanted: HashMap<&str, &Resource> = in_file().map(|it| (it.id.as_str(), it)).collect();
        let (services, mut seen) = (self.services(), HashMap::new());
        for service in &services {
            let wanted = wanted.get(service.name.as_str()).copied();
            let job = wanted.and_then(|resource| self.job(resource));
            let ours = service.marker().map_or(Ok(false), |marker| config.owns(marker))?;
            let matters = ours || wanted.is_some();
            if seen.insert(&service.name, matters).is_some_and(|earlier| earlier || matters) {
                let message = format!("a second service is named `{}`", service.name);
                bail!(service.fault(message, "keep one of them"));
            }
            let mut there = Resource::new(&service.name, None, file.clone(), String::new());
            let mut marker = service.marker().cloned();
            if !matters {
                into.others.extend(marker);
                continue;
            }
            let is_cron = service.item.node.as_map().is_some_and(|map| map.is("type", "cron"));
            if !is_cron && marker.as_ref().is_none_or(|marker| marker.attached) && wanted.is_some() {
                let help = "name a service with `type: cron`, or give the job another `name` in its override";
                let message = format!("`{}` is no cron service, and won't be made one", service.name);
                bail!(service.fault(message, help));
            }
            let was_attached = marker.as_ref().is_some_and(|marker| marker.attached);
            if let Some(job) = job.filter(|job| job.is_attached()) {
                let command = service.item.node.as_map().map_or("", command::command_of);
                if ours && !was_attached && command::is_ours(command) {
                    let message =
                        format!("`{}` has a command that schedplan would no longer keep", service.name);
                    let help = "write the service's own command there before you attach to it";
                    bail!(service.fault(message, help));
                }
                // Naming a service in `attach` is consent enough to replace its schedule.
                marker = marker.or_else(|| Some(config.marker(Some(&job.name))));
                there.text = service.schedule();
            } else if was_attached && job.is_none() {
                there.text = service.schedule();
            } else {
                // The rest of an attached service is the user's, and takes `--adopt` to replace.
                marker = marker.filter(|_| !(ours && was_attached));
                there.text = service.item.written();
                if let Some(wanted) =
                    wanted.filter(|it| it.text != there.text && it.text == service.item.tidy())
                {
                    there.text.clone_from(&wanted.text);
                }
                let home = job.map(|job| self.home(job)).transpose()?;
                there.defect = home.filter(|home| home.route != service.group.route).map(|home| {
                    format!("stands in {}, and moves to {}", service.group.title(), home.title())
                });
            }
            config.classify(there, marker, wanted, into)?;
        }
        for resource in in_file().filter(|resource| !seen.contains_key(&resource.id)) {
            self.check_new(resource, &services)?;
        }
        Ok(())
    }

    /// Whether there is a place for a service that the file lacks.
    fn check_new(&self, resource: &Resource, services: &[Service]) -> Result<(), Diagnostic> {
        let Some(job) = self.job(resource) else { return Ok(()) };
        if !job.is_attached() {
            return self.document.check_list(&self.home(job)?.route, SERVICES);
        }
        let message = format!("{} has no service `{}` to attach to", self.name(), resource.id);
        let help = did_you_mean(&resource.id, services.iter().map(|service| service.name.as_str()));
        Err(Diagnostic::error(message, help).at(job.span_of("attach")))
    }

    fn name(&self) -> String {
        self.render.config.show(&self.render.file)
    }

    pub fn job(&self, resource: &Resource) -> Option<&'a Job> {
        self.jobs.get(resource.job.as_deref()?).copied().filter(|_| !resource.is_placeholder())
    }

    /// The group in which a job's service should stand.
    pub fn home(&self, job: &Job) -> Result<&Group, Diagnostic> {
        let options = self.render.config.options_for(job);
        let name = options.text("environment").unwrap_or("").trim();
        self.groups.iter().find(|group| group.name == name).ok_or_else(|| {
            let known = self.groups.iter().skip(1).map(|group| group.name.as_str());
            let help = format!(
                "add it under `projects` there first, or name another: {}",
                did_you_mean(name, known)
            );
            let span = options.get("environment").map_or(&job.origin.span, |node| &node.span);
            Diagnostic::error(format!("{} has no environment `{name}`", self.name()), help).at(span)
        })
    }

    /// Those that have a name, each once: through an alias, two groups may hold one list.
    pub fn services(&self) -> Vec<Service<'_>> {
        let (mut services, mut seen) = (read::services(&self.document), HashSet::new());
        services.retain(|it| !it.name.is_empty() && seen.insert(std::ptr::from_ref(it.item.node)));
        services
    }
}
