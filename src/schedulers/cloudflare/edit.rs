//! Putting the wanted triggers into a configuration.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use anyhow::{Context, Result};

use super::observe::id_of;
use super::tree::Format;
use super::wrangler::Trigger;
use super::{Cloudflare, record};
use crate::model::{Change, Resource, Span};
use crate::sys::fs::{self, Access};

impl Cloudflare {
    /// Every generated trigger of a list that changes is written again, at the list's end.
    pub(super) fn edit(&self, changes: &[&Change], desired: &[Resource]) -> Result<()> {
        let (config, path) = (&self.config, self.path());
        let mut file = self.open()?.with_context(|| format!("{} is gone", config.show(path)))?;
        let (before, old_text) = (record::triggers(&file, path)?, file.text());
        let adopted: HashSet<_> = changes.iter().filter(|it| it.adopts).map(|it| it.id.as_str()).collect();
        let is_adopted = |it: &Trigger| it.owners.is_empty() && adopted.contains(id_of(it).as_str());

        let mut ours = Vec::new();
        for wanted in self.among(desired) {
            ours.extend(wanted.wakes.expressions.iter().map(|expression| Trigger {
                environment: wanted.environment.clone(),
                expression: expression.clone(),
                owners: vec![wanted.owner.clone()],
                index: None,
                span: Span::default(),
            }));
        }
        let mut touched: BTreeSet<_> = ours.iter().map(|it| it.environment.clone()).collect();
        touched.extend(self.own_list().filter(|it| desired.contains(it)).map(|_| self.environment().clone()));
        let mut theirs = before.clone();
        for trigger in &mut theirs {
            let count = trigger.owners.len();
            trigger.owners.retain(|owner| config.owns(&owner.marker) != Ok(true));
            touched.extend((trigger.owners.len() < count).then(|| trigger.environment.clone()));
        }

        let after = merged(theirs.iter().filter(|it| it.index.is_some()).chain(&ours));
        for environment in &touched {
            let here = |it: &&Trigger| it.environment == *environment;
            let removed: Vec<_> =
                before.iter().filter(here).filter(|it| !it.owners.is_empty() || is_adopted(it)).collect();
            file = file.edited(environment, &removed, &after.iter().filter(here).collect::<Vec<_>>())?;
        }

        // The record takes in the new triggers before it lets go of the old, so that an apply that is cut short
        // leaves none that seems hand-written.
        let has_record = file.format == Format::Json;
        if has_record {
            record::write(path, &merged(before.iter().chain(&ours)))?;
        }
        if file.text() != old_text {
            fs::write(path, file.text().as_bytes(), Access::Shared)?;
        }
        if has_record {
            record::write(path, &merged(theirs.iter().chain(&ours)))?;
        }
        Ok(())
    }
}

/// The generated ones, each once with all its owners, in an order that doesn't depend on who wrote last.
fn merged<'a>(triggers: impl Iterator<Item = &'a Trigger>) -> Vec<Trigger> {
    let mut all = BTreeMap::<_, (&Trigger, BTreeSet<_>)>::new();
    for trigger in triggers.filter(|it| !it.owners.is_empty()) {
        let entry = all.entry((&trigger.environment, &trigger.expression));
        entry.or_insert((trigger, BTreeSet::new())).1.extend(trigger.owners.iter().cloned());
    }
    let whole = |(first, owners): (&Trigger, _)| Trigger { owners: Vec::from_iter(owners), ..first.clone() };
    let mut all: Vec<_> = all.into_values().map(whole).collect();
    all.sort_by(|a, b| (&a.environment, a.owners.first()).cmp(&(&b.environment, b.owners.first())));
    all
}
