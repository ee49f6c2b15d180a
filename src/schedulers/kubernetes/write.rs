//! A job's CronJob, as text.

use super::options::Options;
use super::run::Run;
use crate::kit::inline::WAKE_VARIABLE;
use crate::scheduler::BackendConfig;
use crate::spec::{Job, Overlap};
use crate::yaml::{self, Map, Node};

pub fn text(config: &BackendConfig, job: &Job, options: &Options, run: &Run) -> String {
    let passed = |ours: Map, option: &str| ours.overlaid(&options.given.map(option));
    let (labels, annotations) = (texts(options, "labels"), texts(options, "annotations"));
    let tags = |labels: Map| {
        let unless_empty = |map: Map| Some(map).filter(|map| !map.is_empty());
        let tags = Map::new().with_some("labels", unless_empty(labels));
        unless_empty(tags.with_some("annotations", unless_empty(annotations.clone())))
    };
    let template = |spec: Map| Map::new().with_some("metadata", tags(labels.clone())).with("spec", spec);

    let pod = passed(Map::new().with("restartPolicy", "Never"), "pod")
        .with("containers", Node::list([container(job, options, run)]));
    let job_spec = Map::new()
        .with("backoffLimit", Node::plain(0))
        .with_some("activeDeadlineSeconds", run.active_deadline.map(Node::plain));
    let cron_job = Map::new()
        .with("schedule", run.expression())
        .commented(&run.caption(job))
        .with("timeZone", run.clock.name())
        .with("suspend", !job.enabled)
        .with("concurrencyPolicy", if job.overlap == Overlap::Forbid { "Forbid" } else { "Allow" })
        .with_some("startingDeadlineSeconds", run.starting_deadline.map(Node::plain));
    let cron_job = passed(cron_job, "cron_job")
        .with("jobTemplate", template(passed(job_spec, "job").with("template", template(pod))));

    let ours = Map::new()
        .with("app.kubernetes.io/managed-by", "schedplan")
        .with("app.kubernetes.io/part-of", &options.project);
    let metadata = Map::new()
        .with("name", &options.identity.name)
        .with_some("namespace", options.identity.namespace.as_ref())
        .overlaid(&tags(ours.overlaid(&labels)).unwrap_or_default());
    let manifest =
        Map::new().with("apiVersion", "batch/v1").with("kind", "CronJob").with("metadata", metadata);
    let heading = format!("{}\n{}", config.banner(Some(&job.name)), job.description.as_deref().unwrap_or(""));
    yaml::comment(&heading) + &yaml::emit(&manifest.with("spec", cron_job).into())
}

/// An option's map with every value a string, as `version: 2` must be in a label.
fn texts(options: &Options, option: &str) -> Map {
    options.given.map(option).iter().filter_map(|entry| Some((entry.name(), entry.value.text()?))).collect()
}

fn container(job: &Job, options: &Options, run: &Run) -> Map {
    let passed = options.given.map("container");
    let variable = |name: &str| Map::new().with("name", name);
    let plain = job.fixed_env().map(|(name, value)| variable(name).with("value", unexpanded(value)));
    let secret = job.supplied().into_iter().filter_map(|name| {
        let (secret, key) = options.source_of(name)?;
        let source = Map::new().with("secretKeyRef", Map::new().with("name", secret).with("key", key));
        Some(variable(name).with("valueFrom", source))
    });
    let field = Map::new().with("fieldPath", "metadata.labels['batch.kubernetes.io/job-name']");
    let name = variable(WAKE_VARIABLE).with("valueFrom", Map::new().with("fieldRef", field));
    let ours: Vec<Node> = plain.chain(secret).chain(run.reads_name.then_some(name)).map(Node::from).collect();
    // Theirs come last, so that they can refer to ours; and a server-side apply refuses a name given twice.
    let is_new = |theirs: &&Node| ours.iter().all(|ours| ours.get("name") != theirs.get("name"));
    let env: Vec<Node> = ours.iter().chain(passed.items("env").iter().filter(is_new)).cloned().collect();
    let command = Node::list(run.command.iter().map(|word| unexpanded(word)));
    Map::new()
        .with("name", "job")
        .with("image", options.given.text("image").unwrap_or("").trim())
        .with("command", if run.script.is_some() { command.flow() } else { command })
        .with_some("args", run.script.as_ref().map(|script| Node::list([unexpanded(script)])))
        .overlaid(&passed.filter(|entry| entry.name() != "env"))
        .with_some("workingDir", run.working_dir.as_ref())
        .with_some("env", (!env.is_empty()).then(|| Node::list(env)))
}

/// Text that the kubelet hands on as it is. That replaces `$(NAME)`, turns `$$` into `$`, and takes the byte
/// after any other `$` for a whole character.
fn unexpanded(text: &str) -> String {
    let mut escaped = String::new();
    for (at, letter) in text.char_indices() {
        escaped.push(letter);
        if letter == '$'
            && text.as_bytes().get(at + 1).is_some_and(|next| matches!(next, b'$' | b'(' | 0x80..))
        {
            escaped.push('$');
        }
    }
    escaped
}
