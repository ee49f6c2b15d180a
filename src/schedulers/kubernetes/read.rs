//! The CronJobs in a file of manifests.

use super::clock_changes::DST_POLICY;
use crate::model::{Diagnostic, Marker};
use crate::schedule::{BothDays, Dialect, Sunday};
use crate::scheduler::{Entry, Match, Reader, Starts};
use crate::yaml::edit::{Document, Note, Step};
use crate::yaml::{Map, Node};

pub const DIALECT: Dialect = Dialect {
    name: "Kubernetes",
    sunday: Sunday::Zero,
    question_mark: true,
    both_days: BothDays::Either,
    ..Dialect::VIXIE
};

pub(super) const READER: Reader = Reader {
    files: "a CronJob's manifest",
    types: &[&["kubernetes", "cronjob"]],
    by_name: |name| if name.is_yaml() { Match::Perhaps } else { Match::No },
    has_sign,
    resembles: |_, text| has_sign(text),
    installed: None,
    read: |file, _| Ok(cron_jobs(&file.yaml_documents()?).iter().filter_map(CronJob::entry).collect()),
};

/// Whether it says `kind: CronJob`, in any quotes.
pub(super) fn has_sign(text: &str) -> bool {
    let follows_key = |before: &str| before.trim_end_matches([' ', '"', '\'', ':']).ends_with("kind");
    text.match_indices("CronJob").any(|(at, _)| text.get(..at).is_some_and(follows_key))
}

pub(super) struct CronJob<'a> {
    pub name: &'a str,
    pub namespace: Option<&'a str>,
    pub spec: Map,
    /// The way to its `spec`.
    pub route: Vec<Step>,
    /// What marks its schedule as attached.
    pub note: Option<Note>,
    /// That note's marker, or else the one with which schedplan began the file.
    pub marker: Option<Marker>,
}

/// Those of a file of several documents, also among the `items` of a `List`.
pub(super) fn cron_jobs(file: &Document) -> Vec<CronJob<'_>> {
    let banner = file.note().map(|note| note.marker).filter(|marker| !marker.attached);
    let mut objects = Vec::new();
    for (index, document) in file.root().items().iter().enumerate() {
        objects.push((vec![Step::Index(index)], document));
        let listed = document.get("items").and_then(Node::as_list).unwrap_or_default().iter().enumerate();
        objects.extend(
            listed.map(|(at, it)| (vec![Step::Index(index), Step::Key("items"), Step::Index(at)], it)),
        );
    }
    let read = |(route, object)| CronJob::read(file, route, object, banner.as_ref());
    objects.into_iter().filter_map(read).collect()
}

impl<'a> CronJob<'a> {
    fn read(
        file: &Document,
        mut route: Vec<Step>,
        object: &'a Node,
        banner: Option<&Marker>,
    ) -> Option<Self> {
        let keys = object.as_map().filter(|it| it.text("kind") == Some("CronJob"))?;
        // Other products have a kind of this name, with a cron of their own.
        keys.text("apiVersion").is_none_or(|version| version.starts_with("batch/")).then_some(())?;
        let field = |key| Some(object.get("metadata")?.get(key)?.text()?.trim());
        let note =
            keys.entry("spec").and_then(|spec| file.note_within(spec)).filter(|note| note.marker.attached);
        let marker = note.as_ref().map(|note| &note.marker).or(banner).cloned();
        route.push(Step::Key("spec"));
        let (name, namespace) = (field("name").unwrap_or_default(), field("namespace"));
        Some(Self { name, namespace, spec: keys.map("spec"), route, note, marker })
    }

    pub fn is_suspended(&self) -> bool {
        self.spec.get("suspend").and_then(Node::flag) == Some(true)
    }

    /// With no `timeZone` it follows the control plane's clock, which is UTC on all but a few clusters.
    pub fn entry(&self) -> Option<Entry> {
        let schedule =
            self.spec.get("schedule").filter(|_| !self.marker.as_ref().is_some_and(|it| it.stopped))?;
        let mut entry = Entry::of_node(&title(self.namespace, self.name), schedule, &DIALECT)
            .in_zone(self.spec.get("timeZone"));
        if let Some(interval) = entry.expression.strip_prefix("@every ") {
            entry.starts =
                Starts::otherwise(format!("Every {interval}"), "`@every` counts from the last run");
        } else if ["TZ=", "CRON_TZ="].iter().any(|prefix| entry.expression.starts_with(prefix)) {
            let message = "Kubernetes refuses a new CronJob with a zone in its `schedule`";
            entry.starts =
                Starts::Refused(Diagnostic::error(message, "move the zone to `timeZone`").at(&entry.span));
        }
        let (marker, enabled) = (self.marker.clone(), !self.is_suspended());
        Some(Entry { marker, enabled, dst_policy: Some(DST_POLICY), ..entry })
    }
}

/// `NAMESPACE/NAME`, or just the name.
pub(super) fn title(namespace: Option<&str>, name: &str) -> String {
    namespace.map_or_else(|| name.to_owned(), |namespace| format!("{namespace}/{name}"))
}

#[cfg(test)]
mod tests {
    use crate::schedule::tests::dialects::assert_reads;

    #[test]
    fn a_step_in_a_day_field_is_one_of_two_alternatives() {
        let rows = [
            ("0 9 */15 * 1", "0 9 1,16,31 * 1"),
            ("0 9 ? * 7", "`7` is not a day of the week"),
            ("@daily", "@daily"),
        ];
        assert_reads(&super::DIALECT, &rows);
    }
}
