//! From a job of the spec to the API's jobs.

use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use reqwest::Url;
use serde_json::{Value, json};

use super::{CLOCK_CHANGES, read};
use crate::model::{Code, Diagnostic, Diagnostics};
use crate::schedule::{Dialect, Rule, Schedule, Timing, Zone, ungated};
use crate::scheduler::BackendConfig;
use crate::secrets::looks_secret;
use crate::spec::{Action, Backoff, Http, Job, Period};

const DIALECT: Dialect = Dialect { name: "Cloud Scheduler", ..Dialect::VIXIE };

const SHORTEST_DEADLINE: Duration = Duration::from_secs(15);
const LONGEST_DEADLINE: Duration = Duration::from_secs(30 * 60);
const MOST_ATTEMPTS: u32 = 6;
const LONGEST_DESCRIPTION: usize = 500;
const LONGEST_URL: usize = 2083;
const MOST_HEADER_BYTES: usize = 80_000;
/// Of the 1 MB that a whole job may take.
const MOST_BODY_BYTES: usize = 900_000;

/// One Cloud Scheduler job.
pub struct Wanted {
    pub id: String,
    /// As the API takes it.
    pub body: Value,
    pub paused: bool,
}

/// The job's timing in UTC, where that avoids a doubtful clock change and says the same. Else its own.
pub fn timing(job: &Job) -> Timing {
    let (own, utc) = (&job.timing, Zone::utc());
    let restated =
        (!own.picks_days() && own.departs_under(CLOCK_CHANGES)).then(|| own.restate(&utc)).flatten();
    let in_utc = restated.and_then(|texts| Schedule::parse(&texts).ok()).map(|it| Timing::new(it, utc));
    in_utc.filter(|it| ungated(it, &DIALECT).is_ok()).unwrap_or_else(|| own.clone())
}

/// The cron lines of a job's schedule. Each takes a Cloud Scheduler job.
pub fn lines(config: &BackendConfig, job: &Job) -> Result<Vec<Rule>, Diagnostic> {
    ungated(&timing(job), &DIALECT).map_err(|fault| config.unschedulable(job, fault))
}

/// The id for a job's first line. Later lines add `--2` and so on.
pub fn first_id(config: &BackendConfig, job: &Job) -> String {
    config.resource_name(job).replace('.', "-")
}

/// Nothing for a job with another action, which the capabilities refuse.
pub fn compile(config: &BackendConfig, job: &Job, diagnostics: &mut Diagnostics) -> Vec<Wanted> {
    let Some(Action::Http(http)) = &job.action else { return Vec::new() };
    let Ok(lines) = lines(config, job).map_err(|error| diagnostics.push(error)) else { return Vec::new() };
    check_limits(config, job, lines.len(), diagnostics);
    check_request(config, job, http, diagnostics);
    let (name, zone) = (first_id(config, job), timing(job).zone);
    let wanted = |(index, line): (usize, &Rule)| {
        let id = if index == 0 { name.clone() } else { format!("{name}--{}", index + 1) };
        let body = json!({
            "description": description(config, job, &id),
            "schedule": line.to_string(),
            "timeZone": zone,
            // The longest is the nearest to the spec's default, which is no limit.
            "attemptDeadline": seconds(job.timeout.map_or(LONGEST_DEADLINE, Period::duration)),
            "retryConfig": retry(job),
            "httpTarget": target(config, job, http),
        });
        Wanted { id, body, paused: !job.enabled }
    };
    lines.iter().enumerate().map(wanted).collect()
}

fn retry(job: &Job) -> Value {
    let retries = job.retry.attempts - 1;
    if retries == 0 {
        return json!({});
    }
    // The server might take a wait of zero for none given, and put in its own.
    let first = if job.retry.delay.is_zero() { Duration::from_secs(1) } else { job.retry.delay.duration() };
    let last =
        if job.retry.backoff == Backoff::Fixed { first } else { job.retry.delay_after(retries).max(first) };
    json!({"retryCount": retries, "minBackoffDuration": seconds(first), "maxBackoffDuration": seconds(last)})
}

fn target(config: &BackendConfig, job: &Job, http: &Http) -> Value {
    let mut target = json!({"uri": read::uri(&http.url), "httpMethod": http.method, "headers": http.headers});
    if let Some(body) = &http.body {
        target["body"] = json!(BASE64_STANDARD.encode(body));
    }
    let options = config.options_for(job);
    let Some(account) = options.text("service_account").map(str::trim) else { return target };
    let audience = options.text("audience").map(str::trim);
    let is_googles = |url: Url| url.domain().is_some_and(|domain| domain.ends_with(".googleapis.com"));
    if audience.is_none() && Url::parse(&http.url).is_ok_and(is_googles) {
        target["oauthToken"] = json!({"serviceAccountEmail": account});
    } else {
        // Cloud Run refuses a token whose audience has a query.
        let audience = audience.or(http.url.split(['?', '#']).next());
        target["oidcToken"] = json!({"serviceAccountEmail": account, "audience": audience});
    }
    target
}

fn check_limits(config: &BackendConfig, job: &Job, lines: usize, diagnostics: &mut Diagnostics) {
    let options = config.options_for(job);
    let mut refuse = |key: &str, what: String, help: &str| {
        let message = format!("job `{}` {what}, which backend `{}` can't honour", job.name, config.name);
        let span = options.get(key).map_or(job.span_of(key), |node| &node.span);
        diagnostics.error(span, message, help);
    };
    if let Some(timeout) =
        job.timeout.filter(|it| !(SHORTEST_DEADLINE..=LONGEST_DEADLINE).contains(&it.duration()))
    {
        refuse("timeout", format!("sets `timeout: {timeout}`"), "choose from 15s to 30m");
    }
    if job.retry.attempts > MOST_ATTEMPTS {
        let help = format!("Cloud Scheduler makes {MOST_ATTEMPTS} attempts at most");
        refuse("retry", format!("sets `attempts: {}`", job.retry.attempts), &help);
    }
    if lines > 1 && job.origin.keys.is("overlap", "forbid") {
        let what = format!("sets `overlap: forbid` on a schedule that takes {lines} separate jobs");
        refuse("overlap", what, "choose times that one cron line can say, or remove `overlap`");
    }
    match options.text("service_account") {
        Some(account) if !account.contains('@') || account.trim().contains(char::is_whitespace) => {
            let help =
                "give the account's address, like NAME@PROJECT.iam.gserviceaccount.com, and never its key";
            let span = options.get("service_account").map_or(&config.span, |node| &node.span);
            diagnostics.push(Diagnostic::error("`service_account` is no address", help).at(span).unquoted());
        }
        None if options.get("audience").is_some() => {
            refuse("audience", "has an `audience` and no token".to_owned(), "add `service_account`");
        }
        _ => {}
    }
}

fn check_request(config: &BackendConfig, job: &Job, http: &Http, diagnostics: &mut Diagnostics) {
    let mut report = |diagnostic: Diagnostic| diagnostics.push(diagnostic.at(job.span_of("http")).unquoted());
    let (name, backend) = (&job.name, &config.name);
    let stored = |what: &str| {
        format!("job `{name}` sends {what}, which Google would store and show to the project's viewers")
    };
    let use_token =
        "set `service_account` instead, and have the endpoint check the OIDC token that Google sends";

    let has_password = Url::parse(&http.url).is_ok_and(|url| url.password().is_some());
    let secrets = http.secrets().map(|secret| format!("the secret ${{{secret}}}"));
    for what in secrets.chain(has_password.then(|| "a password in its URL".to_owned())) {
        report(Diagnostic::error(stored(&what), use_token));
    }
    if http.secrets().next().is_some() || has_password {
        return;
    }
    if looks_secret("", &http.url) {
        report(Diagnostic::warning(Code::StoredSecret, stored("a URL that may hold a secret"), use_token));
    }
    let mut seen = std::collections::HashSet::new();
    for header in http.headers.keys() {
        let lower = header.to_ascii_lowercase();
        if ["authorization", "proxy-authorization", "cookie"].contains(&lower.as_str()) {
            report(Diagnostic::error(stored(&format!("credentials in `{header}`")), use_token));
        } else if read::is_servers_header(&lower) {
            let message =
                format!("job `{name}` sets the header `{header}`, which backend `{backend}` replaces");
            report(Diagnostic::error(message, "remove it, or use a header of your own"));
        } else if looks_secret(header, "") {
            let message = stored(&format!("the header `{header}`"));
            report(Diagnostic::warning(Code::StoredSecret, message, use_token));
        }
        if !seen.insert(lower) {
            let message = format!("job `{name}` sets the header `{header}` twice");
            report(Diagnostic::error(message, "join the values with a comma"));
        }
    }

    if http.body.is_some() && !["POST", "PUT", "PATCH"].contains(&http.method.as_str()) {
        let message =
            format!("job `{name}` has a body, which backend `{backend}` can't send with {}", http.method);
        report(Diagnostic::error(message, "use POST, PUT or PATCH, or remove `body`"));
    }
    let header_bytes = http.headers.iter().map(|(name, value)| name.len() + value.len()).sum();
    for (part, size, most) in [
        ("URL", read::uri(&http.url).len(), LONGEST_URL),
        ("headers", header_bytes, MOST_HEADER_BYTES),
        ("body", http.body.as_ref().map_or(0, String::len), MOST_BODY_BYTES),
    ] {
        if size > most {
            let message =
                format!("job `{name}` has {size} bytes in its {part}, and backend `{backend}` takes {most}");
            report(Diagnostic::error(message, "send less, and let the endpoint fetch the rest"));
        }
    }
}

/// The marker, the caption and as much of the job's own description as fits, on one line.
fn description(config: &BackendConfig, job: &Job, id: &str) -> String {
    let banner = format!("{} id={id}", config.banner(Some(&job.name)));
    let own = job.description.as_ref().map(|text| text.split_whitespace().collect::<Vec<_>>().join(" "));
    let mut text =
        [banner, job.timing.caption()].into_iter().chain(own).collect::<Vec<_>>().join(read::SEPARATOR);
    if text.len() > LONGEST_DESCRIPTION {
        text.truncate(text.floor_char_boundary(LONGEST_DESCRIPTION - '…'.len_utf8()));
        text.push('…');
    }
    text
}

/// A duration as the API writes it.
fn seconds(duration: Duration) -> String {
    format!("{}s", duration.as_secs_f64())
}
