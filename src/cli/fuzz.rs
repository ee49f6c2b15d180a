//! What the fuzzers in `fuzz/` call. Only `cargo fuzz` builds it.

use std::path::Path;

use jiff::Timestamp;

use super::project::Project;
use crate::import::{self, Draft, Hints, ImportContext};
use crate::lint::Auditor;
use crate::model::{Diagnostics, Marker, Name, Source};
use crate::plan::{self, Aim, Goal, Lock, Progress};
use crate::report::{self, diagnostics, plan::View};
use crate::runner::env_file;
use crate::schedule::{Schedule, Timing, Zone, translate_single};
use crate::secrets::{Hide, mask};
use crate::sys::Host;

fn read(host: &Host, folder: &Path, spec: &str) -> Result<Project, Diagnostics> {
    Project::read(host, &folder.join("schedules.yaml"), &Source::new("schedules.yaml", spec))
}

/// A zone, then a schedule a line. Every run must be among its translation's wake-ups.
pub fn schedule(text: &str) {
    let lines: Vec<_> = text.lines().collect();
    let Some((zone, texts)) = lines.split_first() else { return };
    let (Ok(zone), Ok(schedule)) = (Zone::parse(zone), Schedule::parse(texts)) else { return };
    let timing = Timing::new(schedule, zone);
    drop((timing.pattern.describe(), timing.pattern.warnings(), timing.caption_on(&Zone::utc())));
    let Ok(translation) = translate_single(&timing, &Zone::utc()) else { return };
    let texts: Vec<_> = translation.expressions.iter().map(ToString::to_string).collect();
    let wakes = Timing::new(Schedule::parse(&texts).unwrap(), Zone::utc());
    let start: Timestamp = "2027-03-13T00:00:00Z".parse().unwrap();
    let end: Timestamp = "2054-01-01T00:00:00Z".parse().unwrap();
    for run in timing.after(start).take(30).take_while(|run| *run < end) {
        assert_eq!(wakes.after(crate::schedule::just_before(run)).next(), Some(run));
    }
}

/// A spec is compiled for its backends, or its faults are shown.
pub fn spec(text: &str) {
    let host = Host::from_env().unwrap();
    let mut diagnostics = Diagnostics::default();
    match read(&host, Path::new("/nowhere"), text) {
        Ok(project) => {
            project.backends.iter().for_each(|it| drop(it.backend.desired(&host, &mut diagnostics)))
        }
        Err(faults) => diagnostics = faults,
    }
    diagnostics::text(&diagnostics);
}

/// A job is added to a user's file and removed again, which must give the bytes back.
pub fn edit(bytes: &[u8]) {
    let Some((kind, theirs)) = bytes.split_first() else { return };
    let (backend, job, file) = match kind % 4 {
        0 => ("render: {service: {runtime: node, buildCommand: make}}", "command: a", "render.yaml"),
        1 => ("crontab: {path: table, root: /srv, runner: false}", "command: a", "table"),
        2 => ("render: {}", "overrides: {render: {attach: a}}", "render.yaml"),
        _ => ("github: {path: .}", "overrides: {github: {attach: a.yml}}", "a.yml"),
    };
    let (host, folder) = (Host::from_env().unwrap(), tempfile::tempdir().unwrap());
    let file = folder.path().join(file);
    std::fs::write(&file, theirs).unwrap();
    let spec = format!(
        "{{project: p, timezone: KST, backends: {{{backend}}}, jobs: {{j: {{schedule: mon 8:00, {job}}}}}}}"
    );
    let project = read(&host, folder.path(), &spec).unwrap();
    let (backends, lock) = ([&project.backends[0]], Lock::take(&host, || ()).unwrap());
    let apply = |goal, prune| {
        let mut diagnostics = Diagnostics::default();
        let aim = Aim { goal, prune };
        let plan = plan::make(&host, &project.spec.project, None, &backends, aim, &mut diagnostics)?;
        anyhow::ensure!(!plan.adopts());
        report::plan::text(&View::new(&plan, &[], &diagnostics));
        plan.apply(&host, &lock, &mut Progress::default(), &|| ())
    };
    let now = || std::fs::read(&file).unwrap_or_default();
    if let Err(error) = apply(Goal::Spec, false) {
        assert!(now() == theirs, "a refused apply wrote: {error:#}");
        return;
    }
    apply(Goal::Nothing, false).unwrap();
    apply(Goal::Nothing, true).unwrap();
    // An attached job leaves its schedule behind, and cron needs a final newline.
    let restorable = kind % 4 == 0 || (kind % 4 == 1 && theirs.ends_with(b"\n"));
    if restorable && !String::from_utf8_lossy(theirs).contains("schedplan") {
        assert_eq!(String::from_utf8_lossy(&now()), String::from_utf8_lossy(theirs));
    }
}

/// A scheduler's file, and after a NUL the service beside it. What is imported must be a valid spec.
pub fn import(bytes: &[u8]) {
    let Some((kind, rest)) = bytes.split_first() else { return };
    let (file_type, name) = match kind % 10 {
        0 => ("crontab", "crontab"),
        1 => ("cron.d", "cron.d/a"),
        2 => ("render", "render.yaml"),
        3 => ("github", ".github/workflows/a.yml"),
        4 => ("timer", "a.timer"),
        5 => ("plist", "a.plist"),
        6 => ("kubernetes", "a.yaml"),
        7 => ("cloudflare", "wrangler.toml"),
        8 => ("cloudflare", "wrangler.jsonc"),
        _ => ("cloudflare", "wrangler.json"),
    };
    let (host, folder) = (Host::from_env().unwrap(), tempfile::tempdir().unwrap());
    let [file, service, path] = [name, "a.service", "schedules.yaml"].map(|name| folder.path().join(name));
    std::fs::create_dir_all(file.parent().unwrap()).unwrap();
    for (target, part) in [&file, &service].into_iter().zip(rest.splitn(2, |byte| *byte == 0)) {
        std::fs::write(target, part).unwrap();
    }
    let context = ImportContext { host: &host, path: &path, existing: None };
    let hints = Hints { file_type: Some(file_type), clock: Some(Zone::utc()) };
    let Ok((found, _)) = import::read(&context, &hints, &[file]) else { return };
    let draft = Draft::new(&context, Name::like("p"), Zone::parse("KST").unwrap(), found);
    if let Ok(text) = draft.text()
        && !draft.jobs.is_empty()
        && let Err(faults) = read(&host, folder.path(), &text)
    {
        panic!("{faults}\n{text}");
    }
}

/// A file's name, then its text, in which the schedules and their comments are judged.
pub fn audit(bytes: &[u8]) {
    const NAMES: [&str; 12] = [
        "crontab",
        "cron.d/a",
        "render.yaml",
        ".github/workflows/a.yml",
        "a.timer",
        "a.plist",
        "a.yaml",
        "wrangler.toml",
        "wrangler.jsonc",
        "vercel.json",
        "serverless.yml",
        "template.json",
    ];
    let named = |name: &'static str| Some((name, bytes.strip_prefix(name.as_bytes())?));
    let Some((name, text)) = NAMES.into_iter().find_map(named) else { return };
    let (host, folder) = (Host::from_env().unwrap(), tempfile::tempdir().unwrap());
    let file = folder.path().join(name);
    std::fs::create_dir_all(file.parent().unwrap()).unwrap();
    std::fs::write(&file, text).unwrap();
    if let Ok(audit) = Auditor::new(&host, Some(Zone::utc())).paths(&[file], None) {
        report::audit::drawn(&audit, &Zone::utc(), report::Format::Text);
    }
}

/// A calendar's `.ics` file.
pub fn ics(bytes: &[u8]) {
    let (host, folder) = (Host::from_env().unwrap(), tempfile::tempdir().unwrap());
    std::fs::write(folder.path().join("a.ics"), bytes).unwrap();
    let spec = "{project: p, timezone: KST, backends: {github: {}}, calendars: {c: {holidays: KR, file: a.ics}}, \
        jobs: {j: {schedule: workdays 8:00, calendar: c, command: a}}}";
    if let Err(faults) = read(&host, folder.path(), spec) {
        diagnostics::text(&faults);
    }
}

/// The small readers: `.env`, markers and the masking of secrets, which must keep each line in its place.
pub fn text(text: &str) {
    drop((env_file::parse(text), Marker::find(text)));
    for hide in [Hide::LikelySecrets, Hide::EveryValue] {
        assert_eq!(mask(text, hide).split('\n').count(), text.split('\n').count());
    }
}
