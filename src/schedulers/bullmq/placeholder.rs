//! Redis keeps its schedulers when the module goes, so the module stays with no jobs: its sync removes them.

use super::{BullMq, read, write};
use crate::kit::js;
use crate::model::{Code, Diagnostic, Diagnostics, Fault, Marker, Resource};
use crate::scheduler::{Declared, Lingering};

impl BullMq {
    /// A sync goes by their owner, so a module that has moved to another `path` has the same ones.
    fn schedulers_thing(&self) -> String {
        format!("the schedulers of {}/{}", self.config.project, self.config.name)
    }
}

fn prefix_thing(prefix: &str) -> String {
    format!("the prefix {prefix}")
}

impl Lingering for BullMq {
    /// A job's section leaves nothing behind, since each sync removes what the module has lost.
    fn thing(&self, resource: &Resource) -> Option<String> {
        let is_ours = resource.file.as_ref() == Some(&self.path)
            || Marker::find(&resource.text).is_some_and(|marker| self.config.owns(&marker).unwrap_or(false));
        (resource.job.is_none() && is_ours).then(|| self.schedulers_thing())
    }

    fn declared_in(&self, text: &str) -> Vec<Declared> {
        let Some(marker) = Marker::find(text) else { return Vec::new() };
        let prefixes = read::prefixes(text);
        let things = prefixes.iter().map(|it| prefix_thing(it)).chain([self.schedulers_thing()]);
        things.map(|thing| Declared { thing, is_stopped: marker.stopped }).collect()
    }

    fn placeholder(&self, old: &Resource, _: bool) -> Result<Resource, Fault> {
        let body = write::emptied(&old.text).ok_or_else(|| {
            let help = format!("run `node {} --remove`, and delete the file", old.id);
            Fault::new(format!("{} has been edited, and its jobs can't be taken out", old.id), help)
        })?;
        let text = js::comment(&self.config.placeholder_banner(None)) + &body;
        Ok(self.config.file(None, self.path.clone(), text))
    }

    fn if_deployed_anyway(&self, Resource { id, .. }: &Resource) -> Option<Diagnostic> {
        Some(Diagnostic::warning(
            Code::BullmqKeepsRunning,
            format!("git never held {id}, but a Redis that it was synced to keeps its schedulers"),
            format!("if there is one, first run `node {id} --remove` against it"),
        ))
    }

    fn deletion(&self, placeholder: &Resource) -> String {
        format!("remove any code that imports {}", placeholder.id)
    }

    /// The schedulers under an earlier `prefix` are out of a sync's sight unless the module names it.
    fn undo_settings(
        &self,
        desired: &mut Vec<Resource>,
        earlier: &[&Resource],
        may_be_deployed: &dyn Fn(&str) -> bool,
        _: &mut Diagnostics,
    ) -> Vec<String> {
        let Some(frame) = desired.iter_mut().find(|it| it.job.is_none()) else { return Vec::new() };
        let old = earlier.iter().filter(|it| it.job.is_none());
        let mut former: Vec<_> = old.flat_map(|it| read::prefixes(&it.text)).collect();
        former.retain(|prefix| *prefix != self.prefix && may_be_deployed(&prefix_thing(prefix)));
        former.sort();
        frame.text = write::with_former_prefixes(&frame.text, &former);
        let note = |prefix| {
            format!(
                "Each sync removes the schedulers under the earlier prefix `{prefix}`. Once every Redis has had \
                 one, you may delete it from `formerPrefixes` in {}.",
                frame.id
            )
        };
        former.iter().map(note).collect()
    }
}
