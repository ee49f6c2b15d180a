//! The spec's keys. Each backend lists its own options.

use super::Key;
use super::Shape::{Any, AnyMap, Count, Flag, Keys, OneOf, Text, TextMap, Texts};

pub const SPEC_KEYS: &[Key] = &[
    Key::new("version", Count, "The version of the spec's format. Default: 1, the only one."),
    Key::new("project", Text, "Names what schedplan owns. Required."),
    Key::new("was", Texts, "The project's earlier name, or names, oldest first. `[]` says that it had none."),
    Key::new("timezone", Text, "The zone of every job that names none, such as Asia/Seoul."),
    Key::new(
        "backends",
        AnyMap,
        "Where jobs run, by the name that `--backend` takes. At least one is required.",
    ),
    Key::new("calendars", AnyMap, "Calendars of your own, by the name that a job's `calendar` takes."),
    Key::new(
        "defaults",
        AnyMap,
        "Job keys for every job. A job's own value wins, maps merge by key, and `except`, `secrets` and `tags` add up.",
    ),
    Key::new(
        "include",
        Texts,
        "More files of jobs, as paths or patterns such as `teams/*.yaml`. Each must match a file.",
    ),
    Key::new("jobs", AnyMap, "The jobs, by name. Required without `include`; `{}` removes every job."),
];

/// What an included file takes.
pub const INCLUDED_KEYS: &[Key] = &[
    Key::new("defaults", AnyMap, "Job keys for this file's jobs, over the spec's own `defaults`."),
    Key::new("jobs", AnyMap, "The jobs, by name. Required."),
];

/// What an entry of `calendars` takes.
pub const CALENDAR_KEYS: &[Key] = &[
    Key::new(
        "holidays",
        Text,
        "The country, subdivision or exchange to begin with, such as `KR`, `DE-BY` or `XNYS`.",
    ),
    Key::new(
        "weekend",
        Texts,
        "The days of the week that are off. Default: those of `holidays`, or `[sat, sun]`.",
    ),
    Key::new("file", Text, "An `.ics` file, from the spec's folder, whose all-day events are days off."),
    Key::new("days_off", Texts, "More days off: dates and `FROM..TO` ranges."),
    Key::new(
        "workdays",
        Texts,
        "Dates and ranges that are worked, whatever `holidays`, `weekend` and `file` say.",
    ),
];

/// What every backend takes.
pub const BACKEND_KEYS: &[Key] = &[
    Key::new("type", Text, "Which scheduler this is. Default: the backend's name."),
    Key::new("default", Flag, "With `false`, the backend is used only when `--backend` names it."),
    Key::new("was", Texts, "The backend's earlier name, or names, oldest first."),
    Key::new("stage", Text, "Sets its jobs apart, as `staging`: their resources, locks, logs and history."),
    Key::new(
        "name_prefix",
        Text,
        "Goes before a job's name to name its resource. Default: `PROJECT-`, or `PROJECT-STAGE-`.",
    ),
];

/// What every override takes.
pub const NAME_KEY: Key =
    Key::new("name", Text, "The resource's name on this backend. Default: `PROJECT-JOB`.");

pub const JOB_KEYS: &[Key] = &[
    Key::new("description", Text, "Any text. It is written as a comment beside the job."),
    Key::new(
        "owner",
        Text,
        "Who answers for the job, such as a team. Alerts name it, and `--owner` selects by it.",
    ),
    Key::new("tags", Texts, "Words to group jobs by. Alerts name them, and `--tag` selects by them."),
    Key::new(
        "was",
        Texts,
        "The job's earlier name, or names, oldest first. It keeps its records and resources.",
    ),
    Key::new(
        "schedule",
        Texts,
        "When it runs: words such as `mon 09:00` or `every 15m`, cron such as `0 9 * * 1`, or a list of either. Required.",
    ),
    Key::new(
        "timezone",
        Text,
        "The zone of the schedule: an IANA name, UTC, KST or JST. Default: the spec's.",
    ),
    Key::new(
        "except",
        Texts,
        "Local dates, times and `FROM..TO` ranges with no run. A range includes both ends.",
    ),
    Key::new(
        "start",
        Text,
        "No run, and no catch-up, before this local date or time. `every 2 weeks` is counted from it.",
    ),
    Key::new("end", Text, "The last local date or time with a run."),
    Key::new(
        "calendar",
        Text,
        "Which days are workdays: a country (`KR`), a subdivision (`DE-BY`), an exchange (`XNYS`), or a name under `calendars`.",
    ),
    Key::new(
        "on_day_off",
        OneOf(&["run", "skip", "before", "after"]),
        "What becomes of a run on a day off in `calendar`; `before` and `after` move it to the nearest workday. Default: `run`.",
    ),
    Key::new(
        "clock_changes",
        OneOf(&["exact", "accept"]),
        "With `accept`, a scheduler that can run no gate may lose or double a run when the clocks change. Default: `exact`, which makes that an error.",
    ),
    Key::new(
        "command",
        Texts,
        "What to run: text, as under `sh -ec` with `pipefail`, or a list of a program and its arguments, which no shell reads.",
    ),
    Key::new(
        "shell",
        Text,
        "Runs `command` and `precheck` in place of `sh`: a shell such as `bash`, which is given `-ec` and `pipefail`, or one with its own flags, such as `bash -lc`, which gets no `pipefail`.",
    ),
    Key::new("http", Keys(HTTP), "A request to send, in place of a command. A status outside 2xx fails."),
    Key::new("enqueue", Keys(ENQUEUE), "A job to add to a queue, in place of a command."),
    Key::new("backends", Texts, "The names of the backends that run it. Default: all."),
    Key::new("enabled", Flag, "With `false` the job stops, and keeps its history."),
    Key::new("workdir", Text, "The folder to run in. Default: the spec's."),
    Key::new(
        "env",
        TextMap,
        "Variables for the job. They are written into generated files, so no secrets. In `PATH`, `$PATH` stands for the default.",
    ),
    Key::new(
        "slot_variables",
        Flag,
        "Whether a hosted job gets `SCHEDPLAN_SCHEDULED_AT` and the other variables of its slot. Default: if its command or precheck names one.",
    ),
    Key::new("secrets", Texts, "Names of variables that the backend must supply."),
    Key::new(
        "pass_env",
        Texts,
        "Names of the scheduler's own variables that the job gets. With `'*'` it gets them all, in place of the runner's.",
    ),
    Key::new(
        "timeout",
        Text,
        "The limit for each attempt, such as `30m`, `1h30m` or `PT30S`. Default: none.",
    ),
    Key::new("retry", Keys(RETRY), "Tries again after a failure."),
    Key::new(
        "precheck",
        Text,
        "A command to run first. Exit 1 with nothing on standard error skips the run, and any other failure fails it.",
    ),
    Key::new(
        "overlap",
        OneOf(&["forbid", "allow"]),
        "Whether a run may start during the one before. Default: `forbid`.",
    ),
    Key::new(
        "catch_up",
        OneOf(&["none", "latest", "all"]),
        "Which missed runs to make up after downtime or sleep; `all` goes oldest first, 100 at most. Default: `none`.",
    ),
    Key::new(
        "jitter",
        Text,
        "A random delay of up to this long before each run; shorter than the gap between runs.",
    ),
    Key::new("lock", Keys(LOCK), "One run across hosts, by ShedLock's protocol on PostgreSQL or Redis."),
    Key::new("notify", Keys(NOTIFY), "Who hears of runs and failures."),
    Key::new(
        "mail",
        Text,
        "Has cron mail the output: to an address, with `true` to whoever gets the crontab's mail, or with `false` to nobody. Default: cron mails only a line about each failure.",
    ),
    Key::new(
        "mail_on",
        OneOf(&["output", "failure"]),
        "With `failure`, only the output of a failed run is mailed. Default: `output`.",
    ),
    Key::new("log", Keys(LOG), "Where and how much of the output the runner keeps."),
    Key::new(
        "overrides",
        AnyMap,
        "By backend: job keys, and that backend's options, for this job alone. `null` clears a key.",
    ),
];

const HTTP: &[Key] = &[
    Key::new(
        "url",
        Text,
        "Required. Here, in headers and in the body, `${NAME}` stands for a declared secret.",
    ),
    Key::new("method", Text, "Default: GET, or POST if there is a body."),
    Key::new("headers", TextMap, "Headers, by name."),
    Key::new("body", Any, "Text is sent as it is; a map or list is sent as JSON."),
];

const ENQUEUE: &[Key] = &[
    Key::new("queue", Text, "The queue's name. Required."),
    Key::new("name", Text, "The name that the worker sees. Default: the job's."),
    Key::new("data", Any, "The data that the worker gets. Default: `{}`."),
];

const RETRY: &[Key] = &[
    Key::new("attempts", Count, "How many in all, counting the first: 1 to 100. Required."),
    Key::new("delay", Text, "The wait before the second attempt. Default: none."),
    Key::new(
        "backoff",
        OneOf(&["fixed", "exponential"]),
        "With `exponential`, the wait doubles each time. Default: `fixed`.",
    ),
];

const LOCK: &[Key] = &[
    Key::new("name", Text, "The lock's name, of 64 characters at most. Default: `PROJECT-JOB`."),
    Key::new("url_env", Text, "The variable that holds the store's postgres:// or redis:// URL. Required."),
    Key::new("at_most_for", Text, "When the lock of a holder that crashed expires. Required."),
    Key::new(
        "at_least_for",
        Text,
        "How long the lock is kept after a quick run, to keep out a Java application that starts late. Default: no longer than the run.",
    ),
];

const NOTIFY: &[Key] = &[
    Key::new("on_failure", Keys(ON_FAILURE), "What to do when the last attempt has failed."),
    Key::new(
        "heartbeat_env",
        Text,
        "The variable that holds a Healthchecks-style URL, pinged at each start, success and failure. No two jobs may share one.",
    ),
    Key::new(
        "heartbeat_slug",
        Flag,
        "With `true`, `/PROJECT-JOB` in lower case follows that URL's path, so that one Healthchecks ping key serves every job.",
    ),
    Key::new(
        "heartbeat_pings",
        OneOf(&["all", "success"]),
        "With `success`, the URL is pinged only then, as Uptime Kuma needs. Default: `all`.",
    ),
];

const ON_FAILURE: &[Key] = &[
    Key::new("command", Text, "A command to run."),
    Key::new(
        "webhook_env",
        Text,
        "The variable that holds the URL of a Slack, Discord or Google Chat webhook.",
    ),
];

const LOG: &[Key] = &[
    Key::new("path", Text, "The log file. Default: in the state folder."),
    Key::new("max_size", Text, "The size at which it is rotated, such as `10MB`. Default: 1MB."),
    Key::new("keep", Count, "How many older files to keep, 100 at most. Default: 3."),
];
