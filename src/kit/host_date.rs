//! A command that asks its host for the date, where the host's date isn't the job's.

use jiff::{SignedDuration, Timestamp};

use crate::model::{Code, Diagnostic, Diagnostics};
use crate::schedule::Zone;
use crate::scheduler::BackendConfig;
use crate::spec::Job;
use crate::sys::Host;

/// Warns of each such job of a backend whose hosts keep `clock`.
pub fn warn(config: &BackendConfig, host: &Host, clock: &Zone, diagnostics: &mut Diagnostics) {
    for job in config.jobs.iter().filter(|job| job.timing.zone != *clock) {
        let command = job.command().filter(|_| !job.is_attached());
        let scripts = [("command", command), ("precheck", job.precheck.as_deref())];
        let Some((key, _)) = scripts.iter().find(|(_, script)| script.is_some_and(asks_for_date)) else {
            continue;
        };
        let Some(run) = run_on_another_date(job, clock, host.now()).filter(|_| !sets_zone(config, job))
        else {
            continue;
        };
        let (name, zone) = (&job.name, &job.timing.zone);
        let (own, hosts) = (zone.tz().to_datetime(run), clock.tz().to_datetime(run).date());
        let message = format!(
            "job `{name}` calls `date` on a host in {clock}, which says {hosts} at the run of {} in {zone}",
            own.strftime("%F %R")
        );
        let help = format!(
            "set `env: {{TZ: {zone}}}`, or use $SCHEDPLAN_SCHEDULED_AT or $SCHEDPLAN_DATA_DATE; write `date -u` if you mean UTC"
        );
        diagnostics.push(Diagnostic::warning(Code::HostDate, message, help).at(job.span_of(key)).unquoted());
    }
}

/// Whether the job has a `TZ`, if only through an option that is passed to the platform.
fn sets_zone(config: &BackendConfig, job: &Job) -> bool {
    job.env.contains_key("TZ")
        || job.secrets.iter().chain(&job.pass_env).any(|name| name == "TZ")
        || crate::yaml::Node::from(config.options_for(job)).to_json().to_string().contains("\"TZ\"")
}

/// It looks in both halves of the year, for enough runs to fill a day at any pace.
fn run_on_another_date(job: &Job, clock: &Zone, now: Timestamp) -> Option<Timestamp> {
    let later = now.checked_add(SignedDuration::from_hours(182 * 24)).ok()?;
    let mut runs = [now, later].into_iter().flat_map(|from| job.runs_after(from).take(1440));
    runs.find(|run| job.timing.zone.tz().to_datetime(*run).date() != clock.tz().to_datetime(*run).date())
}

/// Whether a script runs `date` for today's date in the host's zone.
fn asks_for_date(script: &str) -> bool {
    let is_call = |(at, name): (usize, &str)| {
        let (before, after) = (script.split_at(at).0, script.split_at(at + name.len()).1);
        let before = ["/usr/bin/", "/bin/"].iter().find_map(|it| before.strip_suffix(it)).unwrap_or(before);
        let before = before.trim_end_matches([' ', '\t']);
        let leads = ["$(", "`", "\n", ";", "&&", "||", "{", " then", " do", " else"];
        let arguments = after.split([')', '`', '\n', ';', '&', '|', '>']).next().unwrap_or("");
        (before.is_empty() || leads.iter().any(|it| before.ends_with(it)))
            && (arguments.is_empty() || arguments.starts_with([' ', '\t']))
            && gives_todays_date(arguments)
    };
    !script.contains("export TZ=") && script.match_indices("date").any(is_call)
}

fn gives_todays_date(arguments: &str) -> bool {
    let is_elsewhere = ["-u", "--u", "-r"].iter().any(|flag| arguments.contains(&format!(" {flag}")))
        || arguments.contains('@')
        || arguments.contains("$SCHEDPLAN_");
    let mut fields = arguments.split('%').skip(1).peekable();
    let is_time =
        |field: &str| field.trim_start_matches(char::is_numeric).starts_with(|it| "sNHMSTR".contains(it));
    !is_elsewhere && (fields.peek().is_none() || !fields.all(is_time))
}

#[cfg(test)]
mod tests {
    use super::asks_for_date;

    #[test]
    fn only_a_call_for_the_hosts_own_date_counts() {
        for script in
            ["date", "x > a-$(date +%F).gz", "a `/bin/date -d yesterday +%Y%m%d`", "a && date -I >> b"]
        {
            assert!(asks_for_date(script), "{script}");
        }
        for script in [
            "update --date x",
            "psql -c 'select max(date) from t'",
            "a $(date -u +%F) $(date +%s%3N)",
            "a $(TZ=Asia/Seoul date +%F)",
            "date -d \"$SCHEDPLAN_DATA_DATE\" +%Y",
            "date=1; dates",
        ] {
            assert!(!asks_for_date(script), "{script}");
        }
    }
}
