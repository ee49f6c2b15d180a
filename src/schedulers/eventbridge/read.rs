//! Where CloudFormation, SAM and serverless.yml keep schedules.

use anyhow::Result;

use super::expression::{self, Service};
use crate::model::Diagnostic;
use crate::scheduler::{Entry, File, FileName, Match, Reader, Starts};
use crate::sys::Host;
use crate::yaml::{Map, Node};

pub(super) const READER: Reader = Reader {
    files: "a CloudFormation or SAM template, serverless.yml",
    types: &[&["eventbridge", "cloudformation", "sam", "serverless"]],
    by_name,
    has_sign,
    resembles: |name, text| ["json", "yaml", "yml"].contains(&name.extension) && has_sign(text),
    installed: None,
    read: entries,
};

fn by_name(name: &FileName) -> Match {
    // Most JSON is something else, and opening it all would slow a search several times over.
    let suggests =
        |text: &str| ["template", "stack", "cloudformation", "cfn"].iter().any(|it| text.contains(it));
    let by_folder = || name.folder.file_name().and_then(|it| it.to_str()).is_some_and(suggests);
    match (name.stem, name.extension) {
        ("serverless", "yml" | "yaml") => Match::Surely,
        (_, "yml" | "yaml" | "template") => Match::Perhaps,
        (stem, "json") if stem == "serverless" || suggests(stem) || by_folder() => Match::Perhaps,
        _ => Match::No,
    }
}

fn has_sign(text: &str) -> bool {
    let is_template = || text.contains("AWS::") && text.contains("Resources") && text.contains("Schedule");
    text.contains("chedule")
        && (is_template() || (text.contains("functions") && text.contains("handler") && is_timed(text)))
}

fn is_timed(text: &str) -> bool {
    text.contains("rate(") || text.contains("cron(")
}

fn entries(file: &File, _: &Host) -> Result<Vec<Entry>> {
    let is_json = file.text()?.trim_start().starts_with('{');
    let documents = if is_json { file.json()? } else { file.yaml_documents()?.root().clone() };
    let mut all = Vec::new();
    for top in documents.items().iter().filter_map(Node::as_map) {
        // The framework deploys to other clouds too, which have dialects of their own.
        let provider = top.get("provider").and_then(|it| it.get("name").unwrap_or(it).text());
        if provider.is_some_and(|name| name != "aws") {
            continue;
        }
        let template = Template { parameters: top.map("Parameters") };
        let own = top.items("resources").iter().filter_map(Node::as_map).map(|it| it.map("Resources"));
        for resources in own.chain([top.map("Resources")]) {
            all.extend(resources.iter().flat_map(|it| template.resource(it.name(), &it.value)));
        }
        for functions in [top.map("functions"), top.map("stepFunctions").map("stateMachines")] {
            for function in functions.iter() {
                let events = function.value.get("events").map_or(&[][..], Node::items);
                all.extend(events.iter().flat_map(|event| template.event(function.name(), event)));
            }
        }
    }
    Ok(all)
}

struct Template {
    parameters: Map,
}

impl Template {
    /// Of CloudFormation, or of SAM with its events.
    fn resource(&self, name: &str, resource: &Node) -> Vec<Entry> {
        let events = resource.get("Properties").and_then(|it| it.get("Events")).and_then(Node::as_map);
        let events = events.into_iter().flat_map(Map::iter).map(|event| &event.value);
        let one = |node: &Node| {
            let keys = node.get("Properties")?.as_map()?;
            let (key, service) = match node.get("Type")?.text()? {
                "AWS::Events::Rule" => ("ScheduleExpression", Service::Rules),
                "AWS::Scheduler::Schedule" | "ScheduleV2" => ("ScheduleExpression", Service::Scheduler),
                "Schedule" => ("Schedule", Service::Rules),
                _ => return None,
            };
            let entry = self.entry(name, keys.get(key)?, service, keys.get("ScheduleExpressionTimezone"));
            Some(Entry {
                enabled: !keys.is("State", "DISABLED") && keys.flag("Enabled") != Some(false),
                ..entry
            })
        };
        std::iter::once(resource).chain(events).filter_map(one).collect()
    }

    /// Of serverless.yml.
    fn event(&self, name: &str, event: &Node) -> Vec<Entry> {
        let holder = event.get("eventBridge").unwrap_or(event);
        let Some(schedule) = holder.get("schedule") else { return Vec::new() };
        let keys = schedule.as_map().or(holder.as_map()).cloned().unwrap_or_default();
        let service = if keys.is("method", "scheduler") { Service::Scheduler } else { Service::Rules };
        let rates = if schedule.as_map().is_some() { keys.items("rate") } else { schedule.items() };
        let one = |rate: &Node| {
            let mut entry = self.entry(name, rate, service, keys.get("timezone"));
            if let Some(zone) = keys.get("timezone").filter(|_| keys.get("method").is_none()) {
                let fault =
                    Diagnostic::error("a rule of EventBridge takes no `timezone`", "add `method: scheduler`");
                entry.starts = Starts::Refused(fault.at(&zone.span));
            }
            let entry = if rates.len() == 1 { entry.under(&event.span) } else { entry };
            Entry { enabled: keys.flag("enabled") != Some(false), ..entry }
        };
        rates.iter().map(one).collect()
    }

    fn entry(&self, job: &str, written: &Node, service: Service, zone: Option<&Node>) -> Entry {
        let (node, zone) = (self.resolved(written), zone.map(|zone| self.resolved(zone)));
        let entry = expression::entry(job, node.text().unwrap_or_default(), service, &node.span);
        let is_computed = |node: &Node| node.text().is_none() || has_tag(node);
        match entry.in_zone(zone) {
            entry @ Entry { starts: Starts::Refused(_), .. }
                if is_computed(node) || zone.is_some_and(is_computed) =>
            {
                Entry { starts: Starts::Unknown, ..entry }
            }
            entry => entry,
        }
    }

    /// A parameter's default, in place of a reference to it.
    fn resolved<'a>(&'a self, node: &'a Node) -> &'a Node {
        let name = node.get("Ref").unwrap_or(node).text();
        name.and_then(|name| self.parameters.get(name)?.get("Default")).unwrap_or(node)
    }
}

/// Whether a function such as `!Ref` stands before a value. The tree doesn't keep tags.
fn has_tag(node: &Node) -> bool {
    let before = node.span.source().and_then(|source| source.text.get(..node.span.range().start));
    before.and_then(|text| text.split_whitespace().next_back()).is_some_and(|word| word.starts_with('!'))
}
