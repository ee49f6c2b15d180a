//! Stopping what is removed, on platforms that keep what leaves their files.

use std::collections::{HashMap, HashSet};

use super::deployed::Deployed;
use super::{Aim, Goal, Section};
use crate::model::{Diagnostics, Resource};
use crate::sys::Host;

/// Where the resources that a plan begins with come from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Earlier {
    /// The working folder, so they may never have been committed.
    Files,
    Commit,
}

impl Section {
    /// What is desired, with what keeps the platform from running more than that, and the plan's notes about it.
    /// None if it needs nothing.
    pub(super) fn with_placeholders(
        &self,
        host: &Host,
        earlier: Earlier,
        aim: Aim,
        diagnostics: &mut Diagnostics,
    ) -> Option<(Vec<Resource>, Vec<String>)> {
        let Self { instance, desired, observed, .. } = self;
        let platform = instance.hosted()?.lingering()?;
        // Most plans change few resources, and those alone need to be parsed.
        let texts: HashMap<_, _> = desired.iter().map(|it| (&it.id, &it.text)).collect();
        let mut changed: Vec<_> = observed.owned.iter().chain(observed.in_the_way()).collect();
        changed.retain(|it| texts.get(&it.id) != Some(&&it.text));
        let things: Vec<_> = changed.iter().filter_map(|it| Some((platform.thing(it)?, *it))).collect();
        if things.is_empty() {
            return None;
        }
        let in_git: Vec<_> = things.iter().map(|(_, it)| *it).filter(|_| earlier == Earlier::Files).collect();
        let deployed = Deployed::new(host, platform, &in_git);
        let mut desired = desired.to_vec();
        let mut notes =
            platform.undo_settings(&mut desired, &changed, &|thing| deployed.may_have(thing), diagnostics);

        // A placeholder would stop a job that has moved to another backend.
        let elsewhere = instance.wanted_by_siblings(host);
        let mut settled: HashSet<_> =
            desired.iter().chain(&elsewhere).filter_map(|it| platform.thing(it)).collect();
        let (ids, owned) = (ids_of(&desired), ids_of(&observed.owned));
        let prune =
            if aim.goal == Goal::Nothing { "schedplan destroy --prune" } else { "schedplan apply --prune" };
        for (thing, old) in things {
            // What was only attached stays in its file, and is the user's again.
            if !owned.contains(&old.id) || old.is_attached() || !settled.insert(thing.clone()) {
                continue;
            }
            if old.is_placeholder() && aim.prune && !deployed.runs(&thing) {
                notes.push(format!(
                    "The placeholder of {thing} is dropped. Deploy that, then {}.",
                    platform.deletion(old)
                ));
            } else if old.is_placeholder() || deployed.may_have(&thing) {
                let placeholder = platform.placeholder(old, ids.contains(&old.id));
                let Some(placeholder) = diagnostics.take(placeholder, &instance.config.span) else {
                    continue;
                };
                notes.push(format!(
                "A placeholder stops {thing}. Once it is committed and deployed, drop it with `{prune}`, then {}.",
                platform.deletion(&placeholder)
            ));
                desired.push(placeholder);
            } else {
                diagnostics.extend(platform.if_deployed_anyway(old));
            }
        }
        (!notes.is_empty()).then_some((desired, notes))
    }
}

fn ids_of(resources: &[Resource]) -> HashSet<String> {
    resources.iter().map(|it| it.id.clone()).collect()
}
