//! The backend's options, and their checks.

use super::api::{self, TOKEN};
use crate::model::{Code, Diagnostic, Diagnostics, is_identifier};
use crate::spec::{Job, Key, Notify, Shape};
use crate::yaml::{Map, Node};

/// The default limit of a job, and the most that GitHub's own runners or a step allow.
const LONGEST_MINUTES: u64 = 360;

pub(super) const BACKEND: &[Key] = &[
    Key::new(
        "path",
        Shape::Text,
        "The folder of the workflows. Default: the repository's `.github/workflows`.",
    ),
    Key::new(
        "repository",
        Shape::Text,
        "`OWNER/NAME`, for `status` and `trigger`. Default: `GITHUB_REPOSITORY`, else git's remote `origin`.",
    ),
];

pub(super) const JOB: &[Key] = &[
    Key::new(
        "clock",
        Shape::OneOf(&["auto", "utc", "native"]),
        "`utc` converts the schedule, `native` uses GitHub's `timezone:`. Default: `auto`, which is UTC where that is exact.",
    ),
    Key::new("runs_on", Shape::Any, "The job's `runs-on`. Default: `ubuntu-latest`."),
    Key::new(
        "permissions",
        Shape::Any,
        "The token's permissions. Default: `contents: read` for the checkout, and no others.",
    ),
    Key::new(
        "checkout",
        Shape::Any,
        "`false`, or inputs for `actions/checkout`, among which `uses` may name another version. Default: `true`.",
    ),
    Key::new("setup", Shape::AnyList, "Steps before the command, passed through."),
    Key::new(
        "after",
        Shape::AnyList,
        "Steps after the command, passed through. They are skipped when it is.",
    ),
    Key::new(
        "job",
        Shape::AnyMap,
        "Passed through to the workflow's job: `environment`, `container`, `if` and so on.",
    ),
    Key::new(
        "secrets",
        Shape::TextMap,
        "For a variable, the name of the Actions secret that holds it. Default: its own name.",
    ),
];

pub(super) const OVERRIDE: &[Key] =
    &[Key::new("attach", Shape::Text, "A hand-written workflow, whose `on.schedule` alone is owned.")];

/// The Actions secret that holds a variable.
pub(super) fn secret_name(variable: &str, options: &Map) -> String {
    options.map("secrets").text(variable).unwrap_or(variable).trim().to_owned()
}

pub(super) fn check_repository(options: &Map, diagnostics: &mut Diagnostics) {
    let is_wrong = |node: &&Node| node.text().is_some_and(|text| api::owner_and_name(text).is_none());
    if let Some(node) = options.get("repository").filter(is_wrong) {
        let error =
            Diagnostic::error("`repository` must be OWNER/NAME", "write it like `repository: acme/shop`");
        diagnostics.push(error.at(&node.span).unquoted());
    }
}

pub(super) fn check(job: &Job, options: &Map, exact: bool, diagnostics: &mut Diagnostics) {
    if let Some(node) = options.get("checkout").filter(|it| it.flag().is_none() && it.as_map().is_none()) {
        diagnostics.error(
            &node.span,
            "`checkout` must be true, false or a map",
            "write its inputs like `{fetch-depth: 0}`",
        );
    }
    let is_sound =
        |node: &Node| node.as_map().is_some() || matches!(node.text(), Some("read-all" | "write-all"));
    if let Some(node) = options.get("permissions").filter(|node| !is_sound(node)) {
        diagnostics.error(&node.span, "`permissions` must be a map", "write it like `{contents: write}`");
    }
    let steps = options.items("setup").iter().chain(options.items("after"));
    for step in steps.filter(|step| step.get("run").is_some() == step.get("uses").is_some()) {
        diagnostics.error(&step.span, "a step needs either `run` or `uses`", "write it like `- run: npm ci`");
    }
    for entry in options.map("job").iter().filter(|entry| matches!(entry.name(), "steps" | "uses")) {
        let help = "put steps under `setup` and `after`, or `attach` to a workflow of your own";
        diagnostics.error(&entry.key.span, "schedplan writes the job's steps itself", help);
    }

    if is_on_macos(options) {
        check_macos(job, options, exact, diagnostics);
    }
    if long_run(job).is_some() && options.get("runs_on").is_none() {
        let message =
            format!("job `{}` may take longer than the 6 hours after which GitHub stops it", job.name);
        let help = "shorten `timeout`, make fewer attempts, or name a runner of your own in `runs_on`";
        diagnostics.warn(job.span_of("timeout"), Code::RunLimit, message, help);
    }

    // A value written here by mistake would be committed, so anything unlike a name is refused unseen.
    let is_name = |text: &str| is_identifier(text) && !text.contains(char::is_lowercase);
    for entry in
        options.map("secrets").iter().filter(|it| it.value.text().is_some_and(|text| !is_name(text.trim())))
    {
        let message = format!("secret `{}` takes the name of an Actions secret, not its value", entry.name());
        let error = Diagnostic::error(message, "write the name in capitals, digits and `_`");
        diagnostics.push(error.at(&entry.key.span).unquoted());
    }
    for variable in job.supplied() {
        let secret = secret_name(variable, options).to_ascii_uppercase();
        if secret.starts_with("GITHUB_") && secret != TOKEN {
            let message = format!("GitHub allows no secret named `{secret}`");
            let help = format!(
                "store it under another name, and give that in `secrets: {{{variable}: NAME}}` on the backend"
            );
            diagnostics.error(job.span_of("secrets"), message, help);
        }
    }
}

/// The minutes that the job's attempts may take, if that is more than GitHub allows by default.
pub(super) fn long_run(job: &Job) -> Option<u64> {
    let jitter = job.jitter.map(|jitter| jitter.duration()).unwrap_or_default();
    Some(job.longest_run()?.saturating_add(jitter).as_secs().div_ceil(60)).filter(|it| *it > LONGEST_MINUTES)
}

/// Whether a label of the job's runner names macOS, which has BSD's `date` and no `timeout`.
pub(super) fn is_on_macos(options: &Map) -> bool {
    let job = options.map("job");
    let labels = job.get("runs-on").or(options.get("runs_on")).map(|it| it.to_json().to_string());
    let is_matrix = labels.as_ref().is_some_and(|it| it.contains("matrix."));
    let matrix = job.get("strategy").filter(|_| is_matrix).map(|it| it.to_json().to_string());
    labels.into_iter().chain(matrix).any(|text| text.to_lowercase().contains("macos"))
}

/// The timeout as GitHub's own, where the step is one attempt at a command and nothing else. Elsewhere than on
/// macOS, a job that notifies times itself, to say that it was the timeout.
pub(super) fn step_minutes(job: &Job, is_macos: bool) -> Option<u64> {
    let is_bare = job.command().is_some()
        && job.retry.attempts == 1
        && job.precheck.is_none()
        && job.jitter.is_none()
        && (is_macos || job.notify == Notify::default());
    let seconds = job.timeout.filter(|_| is_bare)?.duration().as_secs();
    Some(seconds / 60).filter(|minutes| minutes * 60 == seconds && *minutes <= LONGEST_MINUTES)
}

/// `exact` says that the job needs no gate.
fn check_macos(job: &Job, options: &Map, exact: bool, diagnostics: &mut Diagnostics) {
    if job.timeout.is_some() && job.command().is_some() && step_minutes(job, true).is_none() {
        let message = format!("job `{}` needs the `timeout` program, which macOS runners lack", job.name);
        let help = "GitHub times a step itself if `timeout` is whole minutes, up to 6 hours, with no `retry`, \
            `precheck` or `jitter`; or remove `timeout`, and set `job: {timeout-minutes: N}` on the backend";
        diagnostics.error(job.span_of("timeout"), message, help);
    }
    let is_chosen_later = |node: &&Node| node.to_json().to_string().contains("${{");
    if let Some(node) = options.get("runs_on").filter(is_chosen_later) {
        let message = format!("job `{}` may run on macOS or elsewhere, and their `date` differs", job.name);
        let help = "name one kind of runner in `runs_on`, with a job for each kind";
        if !job.timing.filter.is_empty() || job.wants_slot() || !exact {
            diagnostics.error(&node.span, message, help);
        }
    }
}
