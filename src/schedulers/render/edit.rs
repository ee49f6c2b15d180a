//! Putting the changes into the user's `render.yaml`.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;

use super::blueprint::Blueprint;
use super::read::{Group, SERVICES, Service};
use crate::kit::attached;
use crate::model::{Change, Diagnostic, Resource};
use crate::yaml::edit::{Edit, ListEdit, Step};

impl Blueprint<'_> {
    /// The text after the changes; None if the file should go.
    pub fn edited(&self, changes: &[&Change]) -> Result<Option<String>> {
        let services = self.services();
        let named: HashMap<&str, &Service> = services.iter().map(|it| (it.name.as_str(), it)).collect();
        let (mut edits, mut lists) = (Vec::new(), Lists::default());
        for change in changes {
            let service = named.get(change.id.as_str());
            let Some((after, job)) = change.after.as_ref().and_then(|after| Some((after, self.job(after)?)))
            else {
                match service.and_then(|service| Some((service, service.note.as_ref()?))) {
                    Some((_, note)) if note.marker.attached => {
                        edits.push(Edit::Uncomment(note.range.clone()))
                    }
                    Some((service, _)) => {
                        lists.change(service, change.after.as_ref().map(|it| it.text.clone()))
                    }
                    None => {}
                }
                continue;
            };
            match (service, job.attachment()) {
                (Some(service), Some(_)) => edits.extend(attach(service, after)?),
                (Some(service), None) if self.home(job)?.route == service.group.route => {
                    lists.change(service, Some(after.text.clone()));
                }
                (elsewhere, _) => {
                    elsewhere.into_iter().for_each(|service| lists.change(service, None));
                    lists.of(self.home(job)?).additions.push(after.text.clone());
                }
            }
        }
        edits.extend(lists.0.into_values().map(Edit::List));
        let text = self.document.edited(&edits)?;
        Ok(Some(text).filter(|text| !text.is_empty() || !self.document.was_made_by_an_edit()))
    }
}

/// The edit of each group's list.
#[derive(Default)]
struct Lists(BTreeMap<Vec<Step>, ListEdit>);

impl Lists {
    fn of(&mut self, group: &Group) -> &mut ListEdit {
        let new =
            || ListEdit { map: group.route.clone(), key: SERVICES, spaced: true, ..ListEdit::default() };
        self.0.entry(group.route.clone()).or_insert_with(new)
    }

    fn change(&mut self, service: &Service, text: Option<String>) {
        self.of(&service.group).changes.insert(service.index, text);
    }
}

/// Replaces a service's note and schedule.
fn attach(service: &Service, after: &Resource) -> Result<Vec<Edit>, Diagnostic> {
    let (comment, value) = attached::parts(&after.text)?;
    let mut stale: Vec<_> = service.note.iter().map(|note| note.range.clone()).collect();
    if service.marker().is_some_and(|marker| !marker.attached) {
        // A service that schedplan wrote becomes the user's, and loses its old caption too.
        stale.extend(service.item.comments_above("schedule").pop().filter(|it| !stale.contains(it)));
    }
    let set = Edit::Set { map: service.route(), key: "schedule", value, comment };
    Ok(stale.into_iter().map(Edit::Uncomment).chain([set]).collect())
}
