//! `schedplan run`.

use std::io;

use anyhow::{Result, bail, ensure};
use jiff::Timestamp;
use jiff::civil::Date;
use serde_json::json;

use super::context::tell;
use super::exec::show;
use super::next::instant;
use super::run_records::not_on_these_backends;
use super::{Context, FINE, Format};
use crate::model::Fault;
use crate::report::runs;
use crate::runner::{Environment, JobFile, Runner};
use crate::schedule::{Zone, just_before};
use crate::scheduler::Reach;
use crate::spec::Action;

const MOST_SLOTS: usize = 10_000;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  schedplan run crawler                                    for its latest slot
  schedplan run crawler --at 2027-01-04                    for that day's
  schedplan run crawler --from 2027-01-01 --to 2027-01-31  for each of January's, until one fails

The exit code is the job's own.")]
pub struct Args {
    /// The job's name
    job: String,
    /// Run for the slot at or before this local time, or for the first slot of this date
    #[arg(long, value_name = "WHEN", conflicts_with = "from")]
    at: Option<String>,
    /// Run for each slot from this local date or time on, oldest first; 10000 at most
    #[arg(long, value_name = "WHEN")]
    from: Option<String>,
    /// Stop after this local date or time [default: now]
    #[arg(long, value_name = "WHEN", requires = "from")]
    to: Option<String>,
}

pub fn run(cx: &Context, args: Args) -> Result<u8> {
    let file = choose(cx, &args.job)?;
    let (slots, zone) = (slots(&file, &args, cx.host.now())?, &file.job.timing.zone);
    let json = cx.flags.format == Format::Json;
    let echo =
        |bytes: &[u8]| if json { show(bytes, &mut io::stderr()) } else { show(bytes, &mut io::stdout()) };
    let (runner, mut records, mut code) = (Runner::new(&cx.host, &echo)?, Vec::new(), FINE);
    for slot in &slots {
        let record = runner.run(&file, *slot)?;
        tell(&runs::ending(&file, &record));
        records.push(runs::json(&file.backend, &record, zone));
        code = record.exit_code.unwrap_or(FINE);
        if code != FINE {
            if records.len() < slots.len() {
                let again = zone.rfc3339(*slot);
                cx.note(&format!("the later slots weren't run; to go on, use --from {again}"));
            }
            break;
        }
    }
    if json {
        cx.print_json(
            &json!({"version": 1, "project": file.project, "job": file.job.name, "runs": records}),
        )?;
    }
    Ok(code)
}

/// The job under the backend that is most at home on this machine.
fn choose(cx: &Context, name: &str) -> Result<JobFile> {
    let project = cx.load()?;
    let name = &project.spec.job(name)?.name;
    let mut choices = Vec::new();
    for instance in cx.named_or_all(&project)? {
        let Some(job) = instance.job(name) else { continue };
        let (mut file, has_runner) = cx.job_file(instance, job)?;
        if !has_runner {
            file.root = instance.hosted().and_then(|hosted| hosted.folder_of(job)).unwrap_or(file.root);
            let path = instance.machine().and_then(|machine| machine.plain_path(&cx.host));
            path.iter().for_each(|path| file.start_from_path(path));
        }
        let here = instance.reach == Reach::Machine && instance.absent(&cx.host).is_none();
        let idle = !matches!(job.action, Some(Action::Command(_) | Action::Http(_)));
        choices.push(((idle, !has_runner, !here, !instance.is_default()), file, &instance.config));
    }
    let several = choices.len() > 1;
    let best = choices.into_iter().min_by_key(|(rank, ..)| *rank);
    let ((idle, hosted, ..), mut file, config) = best.ok_or_else(|| not_on_these_backends(name))?;
    let help = format!("`{}` has its backend start it", cx.command_line(&format!("trigger {name}")));
    ensure!(!idle, Fault::new(format!("job `{name}` has no `command` or `http` to run here"), help));
    if several {
        cx.note(&format!("this is the job as `{}` has it; --backend chooses another", file.backend));
    }
    if !file.resolve(&cx.host, ".")?.is_dir() {
        let root = file.root.display();
        cx.note(&format!("{root} isn't on this machine, so the spec's folder stands for it"));
        file.root = config.dir.clone();
    }
    if hosted {
        stand_in_for_platform(cx, &mut file)?;
    } else {
        let missing = Environment::of(&cx.host, &file).0.missing(&file);
        for name in missing.into_iter().filter(|name| cx.host.var(name).is_some()) {
            cx.note(&format!("{name} comes from this shell; the scheduler needs it too, or in `env_file`"));
        }
    }
    leave_the_systems_state(cx, &mut file)?;
    Ok(file)
}

/// The system's state folder is for the job's own user alone, and `apply` makes it.
fn leave_the_systems_state(cx: &Context, file: &mut JobFile) -> Result<()> {
    let (host, name) = (&cx.host, &file.job.name);
    let Some(user) = file.user(host) else { return Ok(()) };
    let is_mine = user == host.user() || user == host.uid().to_string();
    if !is_mine {
        let message =
            format!("job `{name}` runs as {user}, who couldn't write the files that root would leave");
        let (run, trigger) =
            (cx.command_line(&format!("run {name}")), cx.command_line(&format!("trigger {name}")));
        ensure!(host.uid() != 0, Fault::new(message, format!("use `sudo -u {user} {run}`, or `{trigger}`")));
        cx.note(&format!("the scheduler runs it as {user}; this run is yours, with its own lock and log"));
    }
    file.state.take_if(|folder| !is_mine || !folder.is_dir());
    Ok(())
}

/// A platform's secrets can't be read from here, so they come from the shell. One message names all that is missing.
fn stand_in_for_platform(cx: &Context, file: &mut JobFile) -> Result<()> {
    let (mut needs, mut steps, mut unset) = (Vec::new(), Vec::new(), Vec::new());
    for name in file.job.supplied().into_iter().map(str::to_owned).collect::<Vec<_>>() {
        match cx.host.var(&name) {
            Some(value) => drop(file.job.env.insert(name, value)),
            None => unset.push(name),
        }
    }
    if !unset.is_empty() {
        let plural = if unset.len() == 1 { "" } else { "s" };
        needs.push(format!("the variable{plural} {}", unset.join(", ")));
        steps.push(format!("export {} in this shell", unset.join(" ")));
    }
    let folder = file.resolve(&cx.host, file.job.workdir.as_deref().unwrap_or("."))?;
    if !folder.is_dir() {
        needs.push(format!("the folder {}", folder.display()));
        steps.push("make that folder, or a link to where its files are".to_owned());
    }
    let (job, backend) = (&file.job.name, &file.backend);
    let message =
        format!("to run here, job `{job}` needs what `{backend}` would supply: {}", needs.join(", and "));
    ensure!(needs.is_empty(), Fault::new(message, steps.join("; ")));
    Ok(())
}

fn slots(file: &JobFile, args: &Args, now: Timestamp) -> Result<Vec<Timestamp>> {
    let (timing, zone) = (&file.job.timing, &file.job.timing.zone);
    let help = format!("`schedplan next {} --from WHEN` lists its slots", file.job.name);
    if let Some(text) = &args.at {
        let (from, to) = (instant(text, zone)?, end_of(text, zone)?);
        let first = timing.next_scheduled(just_before(from)).filter(|slot| *slot <= to);
        ensure!(first.is_some() || from == to, Fault::new(format!("the job has no slot on {text}"), help));
        return Ok(vec![first.unwrap_or_else(|| file.latest_slot(from))]);
    }
    let Some(from) = &args.from else { return Ok(vec![file.latest_slot(now)]) };
    let to = args.to.as_deref().map_or(Ok(now), |text| end_of(text, zone))?;
    let slots = timing.backfill_after(just_before(instant(from, zone)?)).take_while(|slot| *slot <= to);
    let slots: Vec<_> = slots.take(MOST_SLOTS + 1).collect();
    match slots.len() {
        0 => bail!(Fault::new(format!("the job has no slot from {from} to {}", zone.rfc3339(to)), help)),
        1..=MOST_SLOTS => Ok(slots),
        _ => bail!(Fault::new(
            format!("that is over the limit of {MOST_SLOTS} slots"),
            "run a shorter stretch at a time"
        )),
    }
}

/// A time itself, or the last instant of a date.
fn end_of(text: &str, zone: &Zone) -> Result<Timestamp, Fault> {
    match Date::strptime("%Y-%m-%d", text.trim()).and_then(Date::tomorrow) {
        Ok(next) => instant(&next.to_string(), zone).map(just_before),
        Err(_) => instant(text, zone),
    }
}
