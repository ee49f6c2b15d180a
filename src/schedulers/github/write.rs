//! From a job to its workflow.

use std::path::Path;

use super::alert;
use super::options::{is_on_macos, long_run, secret_name, step_minutes};
use super::wakes::Wakes;
use crate::kit::caption::DISABLED;
use crate::kit::inline::{self, BEGAN_VARIABLE, Native, Platform, RunSite, WAKE_VARIABLE, Wake};
use crate::model::Fault;
use crate::scheduler::BackendConfig;
use crate::spec::{Job, Notify, Overlap};
use crate::sys::fs;
use crate::yaml::{self, Map, Node};

/// Version 7.0.1, by commit, because a tag can be moved.
const CHECKOUT: &str = "actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1";
/// True unless the command's step ended well without running the command.
const RAN: &str = "steps.schedplan.outcome != 'success' || steps.schedplan.outputs.ran == 'true'";

pub(super) fn text(config: &BackendConfig, job: &Job, options: &Map, wakes: &Wakes) -> Result<String, Fault> {
    let (name, caption) = (config.resource_name(job), wakes.summary(job).to_string());
    let dispatch = |events: Map| events.with("workflow_dispatch", Node::default());
    let events = match wakes.entries(job) {
        Some(entries) => dispatch(Map::new().with("schedule", entries).commented(&caption)),
        None => dispatch(Map::new()).commented(&format!("{DISABLED}\n{caption}")),
    };
    let head = format!("{}\n{}", config.banner(Some(&job.name)), job.description.as_deref().unwrap_or(""));
    let mut sections = vec![
        Map::new().with("name", &name).commented(&head),
        Map::new().with(Node::plain("on"), events),
        Map::new().with("permissions", Map::new()),
    ];
    if job.overlap == Overlap::Forbid {
        sections.push(
            Map::new().with("concurrency", Map::new().with("group", &name).with("cancel-in-progress", false)),
        );
    }
    let id = if job.name.starts_with(|c: char| c.is_ascii_digit()) { "job-" } else { "" };
    let jobs = Map::new().with(format!("{id}{}", job.name), job_keys(config, job, options, wakes)?);
    sections.push(Map::new().with("jobs", jobs));
    Ok(sections.into_iter().map(|section| yaml::emit(&section.into())).collect::<Vec<_>>().join("\n"))
}

fn job_keys(config: &BackendConfig, job: &Job, options: &Map, wakes: &Wakes) -> Result<Map, Fault> {
    const MINUTES_TO_SET_UP: u64 = 30;
    let checkout = (options.flag("checkout") != Some(false)).then(|| options.map("checkout"));
    let least = Map::new().with_some("contents", checkout.as_ref().map(|_| "read"));
    let permissions = match options.get("permissions") {
        Some(word) if word.text().is_some() => word.clone(),
        _ => least.overlaid(&options.map("permissions")).into(),
    };
    // The command starts in the spec's folder, as on every backend.
    let folder = checkout.as_ref().map(|inputs| {
        Path::new(inputs.text("path").unwrap_or("")).join(fs::relative(&config.repository, &config.dir))
    });
    let OwnSteps { command, may_skip, alert } =
        own_steps(config, job, options, wakes, &folder.unwrap_or_default())?;

    let mut steps: Vec<Node> = checkout.iter().map(checkout_step).collect();
    steps.extend(options.items("setup").iter().cloned());
    steps.push(command.into());
    steps.extend(
        options.items("after").iter().map(|step| if may_skip { if_it_ran(step) } else { step.clone() }),
    );
    steps.extend(alert.map(Node::from));
    let keys = Map::new()
        .with("name", &*job.name)
        .with("runs-on", options.get("runs_on").cloned().unwrap_or_else(|| "ubuntu-latest".into()))
        .with("permissions", permissions)
        .with_some("timeout-minutes", long_run(job).map(|minutes| Node::plain(minutes + MINUTES_TO_SET_UP)));
    Ok(keys.overlaid(&options.map("job")).with("steps", Node::list(steps)))
}

fn checkout_step(inputs: &Map) -> Node {
    let step = Map::new().with("uses", inputs.text("uses").unwrap_or(CHECKOUT));
    let inputs = inputs.filter(|entry| entry.name() != "uses");
    step.with("with", Map::new().with("persist-credentials", false).overlaid(&inputs)).into()
}

struct OwnSteps {
    command: Map,
    /// Whether later steps must ask if the command ran.
    may_skip: bool,
    alert: Option<Map>,
}

fn own_steps(
    config: &BackendConfig,
    job: &Job,
    options: &Map,
    wakes: &Wakes,
    folder: &Path,
) -> Result<OwnSteps, Fault> {
    let workdir = Some(job.workdir.as_deref().unwrap_or("")).filter(|workdir| !workdir.starts_with('~'));
    let (is_macos, alerts) = (is_on_macos(options), alert::is_needed(job));
    let minutes = step_minutes(job, is_macos);
    let mut native = vec![Native::Enabled, Native::Errexit];
    native.extend(workdir.map(|_| Native::Workdir).into_iter().chain(minutes.map(|_| Native::Timeout)));
    let (project, Wakes { translation, clock }) = (&*config.project, wakes);
    let run = RunSite { link: alert::LINK, once_told: alerts.then_some(alert::NOTE_TOLD), is_bsd: is_macos };
    let platform = Platform { project, translation, clock, wake: Wake::Named, native: &native, run };
    let mut script = inline::script(job, &platform)?;
    let may_skip = (script.guarded || job.precheck.is_some()) && !options.items("after").is_empty();
    if may_skip {
        // In a shell of its own, the command's `exit 0` can't pass for a skip.
        let shell = Some(job.shell_words().into_iter().map(str::to_owned).collect());
        script = inline::script(&Job { shell, ..job.clone() }, &platform)?;
        script.text.push_str("\necho ran=true >> \"$GITHUB_OUTPUT\"");
    }

    if is_macos && job.notify != Notify::default() {
        // bash, which is `sh` there, would take the signal that ends a step for a success.
        script.text.insert_str(0, "trap 'exit 124' INT TERM\n");
    }
    if alerts {
        script.text.insert_str(0, &format!("{}\n", alert::NOTE_START));
    }

    let mut env: Map = job.fixed_env().map(|(name, value)| (name, literal(value))).collect();
    for variable in job.supplied() {
        env.set(variable, expression(&format!("secrets.{}", secret_name(variable, options))));
    }
    env = env.with_some(WAKE_VARIABLE, script.reads_wake.then(|| expression("github.event.schedule")));
    let folder = workdir.map(|workdir| fs::join(Path::new(""), folder.join(workdir)).display().to_string());
    let alert = || {
        let place = folder.as_deref().filter(|it| !it.is_empty()).or(job.workdir.as_deref());
        let script = inline::alert(job, &platform, alert::HOW, place)?;
        let began = expression(&format!("steps.{}.outputs.began", alert::COMMAND));
        Ok::<_, Fault>(alert::step(env.clone().with(BEGAN_VARIABLE, began), literal(&script.text)))
    };
    let alert = alerts.then(alert).transpose()?;
    let step = Map::new()
        .with("name", format!("Run {}", job.name))
        .with_some("id", (may_skip || alerts).then_some(alert::COMMAND))
        .with("shell", "sh")
        .with_some(
            "working-directory",
            folder.filter(|folder| !folder.is_empty()).map(|folder| literal(&folder)),
        )
        .with_some("timeout-minutes", minutes.map(Node::plain))
        .with_some("env", (!env.is_empty()).then_some(env));
    Ok(OwnSteps { command: step.with("run", literal(&script.text)), may_skip, alert })
}

fn if_it_ran(step: &Node) -> Node {
    let keys = step.to_map();
    let condition = keys.text("if").map(str::trim).map_or(RAN.to_owned(), |theirs| {
        let bare = theirs.strip_prefix("${{").and_then(|rest| rest.strip_suffix("}}")).unwrap_or(theirs);
        format!("({RAN}) && ({})", bare.trim())
    });
    keys.with("if", condition).into()
}

fn expression(text: &str) -> String {
    format!("${{{{ {text} }}}}")
}

/// A user's text, in which GitHub evaluates nothing.
fn literal(text: &str) -> String {
    text.replace("${{", &expression("'${{'"))
}
