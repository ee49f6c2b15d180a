//! The backend's options, and Kubernetes' rules for names.

use super::identity::Identity;
use crate::model::{Diagnostic, Diagnostics};
use crate::scheduler::BackendConfig;
use crate::spec::Shape::{AnyMap, Text, TextMap};
use crate::spec::{Job, Key};
use crate::yaml::{Map, Node};

pub const BACKEND: &[Key] = &[Key::new("path", Text, "The folder for the manifests. Default: `k8s`.")];

pub const JOB: &[Key] = &[
    Key::new("image", Text, "The container's image. It needs `sh`, unless `command` is a list. Required."),
    Key::new("namespace", Text, "Default: none, so that kubectl or Kustomize chooses."),
    Key::new(
        "secrets",
        AnyMap,
        "For each secret, its `{name, key}` in the cluster. Default: the key of its own name, in the Secret named after the project.",
    ),
    Key::new("labels", TextMap, "Labels for the CronJob, its Jobs and their pods."),
    Key::new("annotations", TextMap, "Annotations for the CronJob, its Jobs and their pods."),
    Key::new("cron_job", AnyMap, "Passed through to the CronJob's spec, such as `failedJobsHistoryLimit`."),
    Key::new("job", AnyMap, "Passed through to the Job's spec, such as `ttlSecondsAfterFinished`."),
    Key::new("pod", AnyMap, "Passed through to the pod's spec, such as `serviceAccountName` or `volumes`."),
    Key::new("container", AnyMap, "Passed through to the container, such as `resources` or `envFrom`."),
];

pub const OVERRIDE: &[Key] = &[Key::new(
    "attach",
    Text,
    "The name of a hand-written CronJob in the folder. Only its schedule is owned.",
)];

/// Fields that can't be passed through, each with what sets it.
const OWNED: [(&str, &str, &str); 14] = [
    ("cron_job", "schedule", "the job's `schedule`"),
    ("cron_job", "timeZone", "the job's `timezone`"),
    ("cron_job", "suspend", "the job's `enabled`"),
    ("cron_job", "concurrencyPolicy", "the job's `overlap`"),
    ("cron_job", "startingDeadlineSeconds", "the job's `catch_up`"),
    ("cron_job", "jobTemplate", "the option `job`"),
    ("job", "activeDeadlineSeconds", "the job's `timeout`"),
    ("job", "backoffLimit", "the job's `retry`"),
    ("job", "template", "the option `pod`"),
    ("pod", "containers", "the option `container`, or `initContainers` for a sidecar"),
    ("pod", "restartPolicy", "the job's `retry`"),
    ("container", "image", "the option `image`"),
    ("container", "command", "the job's `command`"),
    ("container", "args", "the job's `command`"),
];

/// The controller adds 11 characters to name a Job, which may have 63.
const LONGEST_NAME: usize = 52;
const LONGEST_LABEL: usize = 63;
const LONGEST_SECRET_NAME: usize = 253;

/// The options as they hold for one job.
pub struct Options {
    pub identity: Identity,
    /// The project's first name, in Kubernetes' spelling.
    pub project: String,
    pub given: Map,
}

impl Options {
    pub fn of(config: &BackendConfig, job: &Job) -> Self {
        let given = config.options_for(job);
        let namespace = given.text("namespace").map(|text| text.trim().to_owned());
        let project = spelt(
            &config.lineage.first_project(&config.project).chars().take(LONGEST_LABEL).collect::<String>(),
        );
        let name = job.attachment().map_or_else(|| spelt(&config.resource_name(job)), str::to_owned);
        Self { identity: Identity { name, namespace }, project, given }
    }

    /// The Secret and the key that supply a variable. None where that is left to the `container` option.
    pub fn source_of(&self, variable: &str) -> Option<(String, String)> {
        let (secrets, container) = (self.given.map("secrets"), self.given.map("container"));
        let listed = |item: &Node| item.get("name").and_then(Node::text) == Some(variable);
        let passed = container.get("envFrom").is_some() || container.items("env").iter().any(listed);
        if passed && secrets.get(variable).is_none() {
            return None;
        }
        let source = reference(&secrets.map(variable));
        let field = |key, default: &str| source.text(key).map_or(default, str::trim).to_owned();
        Some((field("name", &self.project), field("key", variable)))
    }

    /// Where a secret's value must live, in words.
    pub fn home_of(&self, variable: &str) -> String {
        let Some((name, key)) = self.source_of(variable) else {
            return "what the `container` option names in `env` or `envFrom`".to_owned();
        };
        let namespace = self.identity.namespace.as_ref().map(|name| format!(" in namespace `{name}`"));
        format!("key `{key}` of the Secret `{name}`{}", namespace.unwrap_or_default())
    }
}

/// `{name, key}`, which may stand under `secretKeyRef` as it does in a manifest.
fn reference(source: &Map) -> Map {
    let wrapped = source.get("secretKeyRef").and_then(Node::as_map).filter(|_| source.iter().len() == 1);
    wrapped.unwrap_or(source).clone()
}

fn spelt(name: &str) -> String {
    name.to_ascii_lowercase().replace(['_', '.'], "-").trim_end_matches('-').to_owned()
}

fn is_dns_label(text: &str) -> bool {
    !text.is_empty() && is_label_value(text) && spelt(text) == text
}

fn is_label_value(text: &str) -> bool {
    text.len() <= LONGEST_LABEL && is_key(text) && text.trim_matches(['-', '_', '.']) == text
}

fn is_key(text: &str) -> bool {
    text.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}

/// Reports what the API server would refuse, and what would undo a job key.
pub fn check(config: &BackendConfig, diagnostics: &mut Diagnostics) {
    config.given_options().for_each(|options| check_given(options, diagnostics));
    for job in &config.jobs {
        let Options { identity: Identity { name, .. }, given, .. } = Options::of(config, job);
        if given.get("image").is_none() && !job.is_attached() {
            let message = format!("backend `{}` has no `image` to run its jobs in", config.name);
            let help = "add one, such as `image: example/app:1.4`, to the backend or to each job's override";
            diagnostics.error(&config.span, message, help);
        }
        if name.len() > LONGEST_NAME {
            let message =
                format!("`{name}` is longer than the {LONGEST_NAME} characters of a CronJob's name");
            let help =
                format!("shorten it with `name_prefix`, or `overrides: {{{}: {{name: …}}}}`", config.name);
            diagnostics.error(job.span_of("name"), message, help);
        }
    }
}

fn check_given(options: &Map, diagnostics: &mut Diagnostics) {
    let refused = |key, is_valid: fn(&str) -> bool| {
        options.get(key).filter(|node| node.text().is_some_and(|text| !is_valid(text.trim())))
    };
    if let Some(node) = refused("namespace", is_dns_label) {
        let help = "use up to 63 lower-case letters, digits and `-`, with no `-` at either end";
        diagnostics.error(&node.span, "Kubernetes refuses this `namespace`", help);
    }
    if let Some(node) = refused("image", |text| text.split_whitespace().count() == 1) {
        let help = "write one word, such as `example/app:1.4`";
        diagnostics.error(&node.span, "Kubernetes refuses this `image`", help);
    }
    for entry in options.map("labels").iter().chain(options.map("annotations").iter()) {
        let (prefix, name) = entry.name().split_once('/').unwrap_or(("a", entry.name()));
        if name.is_empty() || !is_label_value(name) || !prefix.split('.').all(is_dns_label) {
            let help = "use up to 63 letters, digits, `-`, `_` and `.`, after an optional `example.com/`";
            let message = format!("Kubernetes refuses the key `{}`", entry.name());
            diagnostics.error(&entry.key.span, message, help);
        }
    }
    for entry in options.map("labels").iter() {
        if entry.value.text().is_some_and(|text| !is_label_value(text)) {
            let message = format!("Kubernetes refuses the label `{}`", entry.name());
            let help = "use up to 63 letters, digits, `-`, `_` and `.`, or put the text under `annotations`";
            diagnostics.error(&entry.value.span, message, help);
        }
    }
    for (option, field, source) in OWNED {
        if let Some(entry) = options.map(option).entry(field) {
            let message = format!("schedplan writes `{field}`, so `{option}` can't set it");
            diagnostics.error(&entry.key.span, message, format!("use {source}"));
        }
    }
    for entry in options.map("secrets").iter().filter(|entry| !entry.value.is_null()) {
        if !entry.value.as_map().is_some_and(|source| is_reference(&reference(source))) {
            let message = format!("`{}` must name a key of a Secret, and never hold its value", entry.name());
            let help =
                "write `{name: SECRET, key: KEY}`: the name in lower-case letters, digits, `-` and `.`";
            diagnostics.push(Diagnostic::error(message, help).at(&entry.key.span).unquoted());
        }
    }
}

fn is_reference(source: &Map) -> bool {
    source.iter().all(|entry| {
        let text = entry.value.text().map_or("", str::trim);
        (1..=LONGEST_SECRET_NAME).contains(&text.len())
            && match entry.name() {
                "name" => text.split('.').all(is_dns_label),
                "key" => is_key(text),
                _ => false,
            }
    })
}
