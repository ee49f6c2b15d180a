//! What other tools call our keys.

/// Each key, with its names elsewhere. Case, `_` and `-` don't count.
const SYNONYMS: &[(&str, &str)] = &[
    (
        "schedule",
        "cron crontab cronexpression expression scheduleexpression scheduleinterval oncalendar when every interval frequency rate time at pattern repeat",
    ),
    ("timezone", "tz zone crontz timezone"),
    ("command", "cmd run script exec execstart startcommand bashcommand program entrypoint"),
    ("workdir", "cwd dir directory chdir workingdir workingdirectory"),
    ("env", "environment envvars vars variables"),
    ("timeout", "timeoutminutes timeoutsec activedeadlineseconds executiontimeout runtimemaxsec deadline"),
    ("retry", "retries maxretries attempts backofflimit retryconfig"),
    ("overlap", "concurrency concurrencypolicy allowoverlap withoutoverlapping maxactiveruns"),
    ("catch_up", "catchup persistent misfire backfill"),
    ("jitter", "randomdelay randomizeddelaysec splay"),
    ("enabled", "disabled suspend suspended paused active"),
    ("description", "desc comment title"),
    ("owner", "team maintainer owners"),
    ("tags", "tag labels"),
    ("start", "startdate starttime startat from"),
    ("end", "enddate endtime endat until"),
    ("except", "exclude skip blackout"),
    ("calendar", "holidays country"),
    ("mail", "mailto email"),
    ("http", "url httptarget request"),
    ("jobs", "tasks crons cronjobs schedules"),
    ("backends", "backend targets providers"),
];

/// Our key for what another tool calls `name`.
pub fn ours(name: &str) -> Option<&'static str> {
    let name = name.replace(['_', '-'], "").to_lowercase();
    SYNONYMS.iter().find(|(_, others)| others.split(' ').any(|other| other == name)).map(|(key, _)| *key)
}
