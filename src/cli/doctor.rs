//! `schedplan doctor`.

use anyhow::Result;
use serde_json::json;

use super::project::Project;
use super::{AMISS, Context, FINE, Format};
use crate::model::{Code, Diagnostic, Diagnostics, Fault, Severity};
use crate::plan::{self, Goal, JobPlan, Plan, Section, Verb};
use crate::report::diagnostics;
use crate::report::style::{BOLD, GREEN, RED, YELLOW, counted, lines, paint, printable};
use crate::report::table::{Table, prose};
use crate::scheduler::{Answer, Finding, Reach, Status};
use crate::schedulers::Instance;
use crate::spec::Spec;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  schedplan doctor
  schedplan doctor --backend systemd --format json

It writes nothing. The exit code is 1 if there is a problem; a doubt leaves it 0.")]
pub struct Args {}

/// The findings about one backend, or with none, about the project.
struct Part<'a> {
    instance: Option<&'a Instance>,
    findings: Vec<Finding>,
}

pub fn run(cx: &Context, _: Args) -> Result<u8> {
    let project = cx.load()?;
    let mut plan = Plan { project: project.spec.project.clone(), sections: Vec::new() };
    let backends = cx.named_or_all(&project)?;
    let absences: Vec<_> = backends.iter().map(|instance| instance.absent(&cx.host)).collect();
    let has_scheduler =
        backends.iter().zip(&absences).any(|(it, why)| it.reach == Reach::Machine && why.is_none());
    let mut parts = Vec::new();
    for (instance, absence) in backends.into_iter().zip(absences) {
        let name = &instance.config.name;
        let findings = match absence {
            // A spec may list one scheduler for each kind of machine.
            Some(why) if !cx.names(name) && (has_scheduler || !instance.is_default()) => {
                cx.note(&format!("backend `{name}` is passed over: {why}"));
                continue;
            }
            Some(why) => {
                vec![Finding::Problem(Fault::new(why, "install that scheduler, or use another backend"))]
            }
            None if instance.reach == Reach::Machine => examine(cx, &project.spec, instance, &mut plan),
            None => own_checks(cx, instance).chain(deployment(cx, instance)).collect(),
        };
        parts.extend((!findings.is_empty()).then_some(Part { instance: Some(instance), findings }));
    }
    if parts.is_empty() {
        cx.note("no backend installs jobs on this machine; `schedplan check` and `schedplan status` cover the others");
    }
    parts.push(Part { instance: None, findings: orphans(cx, &project, &plan) });

    let rows = || {
        parts.iter().flat_map(|part| {
            part.findings.iter().map(|it| (part.instance.map(|it| &*it.config.name), columns(it)))
        })
    };
    let [problems, doubts] = ["problem", "doubt"].map(|level| rows().filter(|(_, it)| it.0 == level).count());
    match cx.flags.format {
        Format::Json => {
            let row = |(backend, (level, message, help))| json!({"backend": backend, "level": level, "message": message, "help": help});
            let findings: Vec<_> = rows().map(row).collect();
            cx.print_json(&json!({"version": 1, "healthy": problems == 0, "findings": findings}))?;
        }
        Format::Markdown => {
            let rows = rows().map(|(backend, (level, message, help))| {
                [backend.unwrap_or(""), level, message, help.unwrap_or("")].map(str::to_owned)
            });
            cx.print(&Table::new(&["Backend", "Result", "Finding", "Remedy"], rows).markdown_by(prose))?;
        }
        _ => cx.print(&text(&parts, problems, doubts))?,
    }
    Ok(if problems == 0 { FINE } else { AMISS })
}

/// A backend's own checks, and whether what is installed is what the spec says. Its section goes to `whole`.
fn examine(cx: &Context, spec: &Spec, instance: &Instance, whole: &mut Plan) -> Vec<Finding> {
    let (name, mut diagnostics) = (&instance.config.name, Diagnostics::default());
    let plan = match plan::make_for(&cx.host, spec, &[instance], Goal::Spec, &mut diagnostics) {
        Ok(plan) => plan,
        Err(error) => {
            return own_checks(cx, instance)
                .chain(diagnostics::of_error(&error).into_iter().map(problem))
                .collect();
        }
    };
    let (jobs, wanted) =
        (Vec::from_iter(plan.sections.iter().flat_map(Section::jobs)), instance.config.jobs.len());
    if !cx.chooses(instance) && jobs.iter().filter(|job| job.verb == Verb::Add).count() == wanted {
        cx.note(&format!(
            "backend `{name}` is passed over: it has `default: false`, and nothing is installed"
        ));
        return Vec::new();
    }
    let help = format!("run `{}`", cx.command_line(&format!("apply --backend {name}")));
    let mut findings: Vec<_> = own_checks(cx, instance).collect();
    findings.extend(jobs.iter().map(|job| Finding::Problem(Fault::new(drift(job), &help))));
    if jobs.is_empty() {
        findings.push(Finding::Fine(format!("{} installed as in the spec", counted(wanted, "job"))));
    }
    // The backend's own checks repeat the plan's other warnings.
    let conflicts = [Code::Twin, Code::InTheWay, Code::InstalledTwice].map(Severity::Warning);
    findings.extend(diagnostics.into_iter().filter(|it| conflicts.contains(&it.severity)).map(problem));
    whole.sections.extend(plan.sections);
    findings
}

fn drift(job: &JobPlan) -> String {
    let defect = job.changes.iter().find_map(|it| Some((&it.id, it.before.as_ref()?.defect.as_ref()?)));
    let subject = job.job.map_or_else(|| "what the jobs share".to_owned(), |job| format!("job `{job}`"));
    match (job.verb, defect) {
        (Verb::Add, _) => format!("{subject} isn't installed"),
        (Verb::Remove, _) => format!("{subject} is still installed, and the spec doesn't have it"),
        (Verb::Change, Some((id, defect))) => format!("{subject}: {id} {defect}"),
        (Verb::Change, None) => format!("{subject} isn't installed as the spec has it now"),
    }
}

/// What a scheduler on this machine checks for itself.
pub fn own_checks(cx: &Context, instance: &Instance) -> impl Iterator<Item = Finding> {
    instance.machine().into_iter().flat_map(|machine| machine.doctor(&cx.host))
}

/// Whether an export that is deployed on this machine is what the spec says.
fn deployment(cx: &Context, instance: &Instance) -> Vec<Finding> {
    if instance.deployed(&cx.host).is_empty() {
        return Vec::new();
    }
    let statuses = match instance.backend.status(&cx.host) {
        Ok(Answer::Known(statuses)) => statuses,
        Ok(Answer::Unknown(_)) => return Vec::new(),
        Err(error) => return diagnostics::of_error(&error).into_iter().map(problem).collect(),
    };
    let mut findings = Vec::new();
    for Status { job, problems, .. } in &statuses {
        let named = |fault: &Fault| Fault::new(format!("job `{job}`: {}", fault.message), &fault.help);
        findings.extend(problems.iter().map(named).map(Finding::Problem));
    }
    if findings.is_empty() {
        findings.push(Finding::Fine(format!("{} deployed as in the spec", counted(statuses.len(), "job"))));
    }
    findings
}

fn orphans(cx: &Context, project: &Project, plan: &Plan) -> Vec<Finding> {
    let (mut diagnostics, reach) = (Diagnostics::default(), [Reach::Repository, Reach::Machine]);
    let unread = plan::warn_of_orphans(&cx.host, plan, project, &reach, &mut diagnostics);
    let doubts =
        unread.into_iter().map(|note| Finding::Doubt(Fault::new(note, "mend that, and run this again")));
    let mut findings: Vec<_> = diagnostics.into_iter().map(problem).chain(doubts).collect();
    if findings.is_empty() {
        findings.push(Finding::Fine("no removed backend has left jobs in the usual places".to_owned()));
    }
    findings
}

fn problem(diagnostic: Diagnostic) -> Finding {
    Finding::Problem(Fault::new(diagnostic.message, diagnostic.help))
}

/// A finding's level, message and remedy.
fn columns(finding: &Finding) -> (&'static str, &str, Option<&str>) {
    match finding {
        Finding::Fine(message) => ("ok", message, None),
        Finding::Doubt(fault) => ("doubt", &fault.message, Some(&fault.help)),
        Finding::Problem(fault) => ("problem", &fault.message, Some(&fault.help)),
    }
}

fn text(parts: &[Part], problems: usize, doubts: usize) -> String {
    const INDENT: &str = "\n           ";
    let mut out = Vec::new();
    for part in parts {
        out.push(match part.instance {
            Some(it) => format!("{} ({})", paint(BOLD, &it.config.name), printable(&it.backend.location())),
            None => paint(BOLD, "orphans"),
        });
        for finding in &part.findings {
            let (level, message, help) = columns(finding);
            let colour = match finding {
                Finding::Fine(_) => GREEN,
                Finding::Doubt(_) => YELLOW,
                Finding::Problem(_) => RED.bold(),
            };
            let help = help.filter(|help| !help.is_empty()).map(|help| format!("\nhelp: {help}"));
            let said = printable(&format!("{message}{}", help.unwrap_or_default())).replace('\n', INDENT);
            out.push(format!("  {}  {said}", paint(colour, format!("{level:7}"))));
        }
        out.push(String::new());
    }
    let verdict = match (problems, doubts) {
        (0, 0) => "No problems.".to_owned(),
        _ => format!("{}, {}.", counted(problems, "problem"), counted(doubts, "doubt")),
    };
    lines(out) + &paint(BOLD, verdict) + "\n"
}
