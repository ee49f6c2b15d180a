//! A scheduled workflow as a job.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;

use super::wakes::DIALECT;
use super::{FOLDER, KIND, alert, read};
use crate::kit::inline::WAKE_VARIABLE;
use crate::kit::{clock, recover};
use crate::model::is_identifier;
use crate::schedule::{DstPolicy, Missing, Repeated};
use crate::scheduler::{Adoption, Candidate, File, is_resource_name};
use crate::secrets::Marked;
use crate::spec::has_pipe;
use crate::sys::fs;
use crate::yaml::{Map, Node};

/// The worst that GitHub may do with a clock change, however the entries are written.
const DST_POLICY: DstPolicy = DstPolicy {
    missing: Missing::AtTheJumpBesides,
    repeated: Repeated::Unknown,
    hourly_follows_elapsed_time: false,
};

pub(super) fn workflow(file: &File, adoption: &mut Adoption) -> Result<()> {
    let document = file.yaml()?;
    let (top, entries) = (document.root().to_map(), read::entries(&document));
    let text = document.root().span.source().map_or("", |source| &source.text);
    let timings: Vec<_> = entries.iter().filter_map(|entry| adoption.timing(entry)).collect();
    let Some(first) = entries.first().filter(|_| timings.len() == entries.len()) else { return Ok(()) };
    let (from, owner) = (first.origin(), first.marker.clone());
    let Some(timing) = adoption.united(&timings, &from) else { return Ok(()) };
    let target = adoption.in_repository(&KIND, file.folder());
    let mut job = Candidate::new(from, &file.stem(), timing, target);
    job.set("description", top.text("name").unwrap_or_default());
    job.own(owner);
    if job.owner.is_some() {
        generated(adoption, job, &top, file, text);
    } else if job.timing.shortest_gap() < Duration::from_mins(DIALECT.shortest_gap.into()) {
        adoption.leave(&job.from, "it asks for runs under 5 minutes apart, which GitHub doesn't make");
    } else if text.contains("github.event.schedule") {
        let why = "it reads `github.event.schedule`, and so depends on how its cron lines are spelt";
        adoption.leave(&job.from, why);
    } else {
        job.fill_or_attach(&adoption.written(&KIND, &file.path), |job| {
            job.describe(&document.comments());
            // A job's command starts in the spec's folder, and a workflow's at the repository's top.
            let at_top = file.folder() == adoption.dir.join(FOLDER);
            require(at_top, "the spec isn't at the top of its repository")?;
            as_command(job, &top, file, adoption.marked)
        });
        clock::accept_as_found(&mut job, DST_POLICY);
        adoption.take(job);
    }
    Ok(())
}

fn generated(adoption: &mut Adoption, mut job: Candidate, top: &Map, file: &File, text: &str) {
    if let Some(owner) = job.owner.clone().filter(|_| text.contains(alert::NOTE_TOLD)) {
        // Its `notify` is spread over two steps of shell.
        return recover::take(adoption, None, owner, &job.from);
    }
    let inner =
        top.map("jobs").iter().next().and_then(|entry| entry.value.as_map().cloned()).unwrap_or_default();
    let steps = inner.items("steps");
    let name = format!("Run {}", job.name);
    let own = steps.iter().position(|step| step.get("name").and_then(Node::text) == Some(&name));
    let own = own.filter(|_| job.owner.as_ref().is_some_and(|owner| !owner.attached));
    let mut script = String::new();
    match own.map(|at| steps.split_at(at)) {
        Some((before, [step, after @ ..])) => {
            let step = step.to_map();
            let checks_out = before.first().is_some_and(is_checkout);
            let variables = step.map("env").filter(|it| it.name() != WAKE_VARIABLE);
            job.keys = Map::new();
            fill(&mut job, file, &inner, &step, &variables, checks_out);
            job.option("setup", Node::list(before.iter().skip(checks_out.into()).cloned()));
            job.option("after", Node::list(after.iter().cloned()));
            job.option("permissions", inner.get("permissions").cloned().unwrap_or_default());
            script = step.text("run").unwrap_or_default().replace("${{ '${{' }}", "${{");
        }
        _ => job.attach(&adoption.written(&KIND, &file.path), ""),
    }
    clock::accept_as_found(&mut job, DST_POLICY);
    recover::script(adoption, job, text, &script);
}

fn require(holds: bool, otherwise: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(otherwise.to_owned()) }
}

/// Names the first key of a map that isn't among these.
fn only(map: &Map, known: &[&str]) -> Result<(), String> {
    let other = map.iter().map(|entry| entry.name()).find(|key| !known.contains(key));
    other.map_or(Ok(()), |key| Err(format!("it has `{key}`")))
}

fn is_checkout(step: &Node) -> bool {
    step.get("uses").and_then(Node::text).is_some_and(|name| name.starts_with("actions/checkout@"))
}

/// Whether a `workflow_run` beside it may hold its name, which a generated workflow wouldn't keep.
fn is_awaited(folder: &Path, name: &str) -> bool {
    let files = fs::list(folder).unwrap_or_default();
    let mut texts = files.iter().filter_map(|file| fs::read_text(file).ok().flatten());
    texts.any(|text| text.contains("workflow_run") && text.contains(name))
}

/// Sets what a job takes from the step that runs its command, and from the keys around it.
fn fill(job: &mut Candidate, file: &File, inner: &Map, step: &Map, variables: &Map, checks_out: bool) {
    let (mut env, mut secrets, mut sources) = (Map::new(), Vec::new(), Map::new());
    for entry in variables.iter() {
        let value = entry.value.text().unwrap_or_default().replace(' ', "");
        let secret = value.strip_prefix("${{secrets.").and_then(|rest| rest.strip_suffix("}}"));
        match secret.filter(|name| is_identifier(name)) {
            Some(secret) => {
                secrets.push(entry.name());
                sources = sources.with_some(entry.name(), (secret != entry.name()).then_some(secret));
            }
            None => env.set(entry.name(), entry.value.text().unwrap_or_default()),
        }
    }
    job.set("workdir", step.text("working-directory").unwrap_or_default());
    job.set("env", env);
    job.set("secrets", Node::list(secrets).flow());
    let minutes = step.text("timeout-minutes").or(inner.text("timeout-minutes"));
    job.set("timeout", minutes.map(|minutes| format!("{minutes}m")).unwrap_or_default());
    job.option("name", file.stem());
    let runner = inner.get("runs-on").filter(|it| it.text() != Some("ubuntu-latest"));
    job.option("runs_on", runner.cloned().unwrap_or_default());
    job.option("secrets", sources);
    if !checks_out {
        job.option("checkout", false);
    }
}

/// Fills the job in if the workflow only runs a command, or says what more it does.
fn as_command(job: &mut Candidate, top: &Map, file: &File, marked: &Marked) -> Result<(), String> {
    let jobs = top.map("jobs");
    let ([only_job], on) = (jobs.iter().as_slice(), top.map("on")) else {
        return Err("it has several jobs".to_owned());
    };
    let inner = jobs.map(only_job.name());
    let is_bare = |step: &Node| step.as_map().is_some_and(|step| only(step, &["name", "uses"]).is_ok());
    let (checks_out, step) = match inner.items("steps") {
        [step] => (false, step),
        [first, step] if is_checkout(first) && is_bare(first) => (true, step),
        _ => return Err("it has other steps than a checkout and one command".to_owned()),
    };
    let step = step.to_map();
    only(top, &["name", "on", "permissions", "env", "jobs"])?;
    only(&on, &["schedule", "workflow_dispatch"])?;
    only(&on.map("workflow_dispatch"), &[])?;
    only(&inner, &["name", "runs-on", "permissions", "env", "steps", "timeout-minutes"])?;
    only(&step, &["name", "run", "env", "working-directory"])?;
    let (command, runner) = (step.text("run").unwrap_or_default(), inner.text("runs-on").unwrap_or_default());
    require(runner.starts_with("ubuntu-"), "it doesn't run on GitHub's Ubuntu")?;
    require(!command.trim().is_empty(), "it runs no command")?;
    let permissions = inner.get("permissions").or(top.get("permissions"));
    let reads_only =
        |node: &Node| node.as_map().is_some_and(|map| map.iter().all(|it| it.value.text() == Some("read")));
    let uses_git = command.split_whitespace().any(|word| matches!(word, "git" | "gh"));
    let uses_token = Node::from(top.clone()).to_json().to_string().contains("secrets.GITHUB_TOKEN");
    require(permissions.map_or(!uses_token, reads_only) && !uses_git, "it may write to the repository")?;
    let keeps_file = is_resource_name(&file.stem()) && file.path.extension().is_some_and(|it| it == "yml");
    require(keeps_file, "schedplan would name its file otherwise")?;
    let name = top.text("name").unwrap_or_default();
    require(!is_awaited(file.folder(), name), "another workflow may follow it by name")?;

    job.set("command", command.trim_end());
    // GitHub's default shell has no `pipefail`.
    job.set("shell", if has_pipe(command) { "bash -ec" } else { "bash" });
    job.set("overlap", "allow");
    let variables = top.map("env").overlaid(&inner.map("env")).overlaid(&step.map("env"));
    fill(job, file, &inner, &step, &variables, checks_out);
    require(!Node::from(job.keys.clone()).to_json().to_string().contains("${{"), "it uses `${{ }}`")?;
    job.needs_no_saving(marked)?;
    let note = "its token will only read the repository; set `permissions` if it needs more";
    match permissions {
        Some(given) => job.options.set("permissions", given.clone()),
        None => job.notes.push(note.to_owned()),
    }
    Ok(())
}
