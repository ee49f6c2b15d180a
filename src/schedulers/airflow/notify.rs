//! `notify`, as tasks' callbacks. Airflow calls the one for failure after the last attempt only.

use super::python::{self, Module};
use crate::spec::{Job, Notify, Pings};

const SEND: &str = r#"
def send(url: str, suffix: str = "", body: bytes | None = None) -> None:
    """Calls a URL, which is a secret: a failure is logged without it."""
    path, mark, query = url.partition("?")
    url = path.rstrip("/") + suffix + mark + query if suffix else url
    headers = {"Content-Type": "application/json", "User-Agent": "schedplan"}
    # The job doesn't wait for a monitor that is down.
    for pause in [0] if suffix.endswith("/start") else [1, 2, 4, 8, 0]:
        try:
            urlopen(Request(url, body, headers), timeout=10).close()
            return
        except HTTPError as error:
            problem, again = f"HTTP {error.code}", error.code == 429 or error.code > 499
            asked = error.headers.get("Retry-After", "")
        except (OSError, ValueError, HTTPException) as error:
            problem, again = type(error).__name__, isinstance(error, URLError)
            asked = ""
        wait = float(asked) if asked.replace(".", "", 1).isdecimal() else pause
        if not (again and pause and wait <= 120):
            break
        time.sleep(wait)
    print(f"schedplan: a notification was not delivered: {problem}")
"#;

const PING_SUCCESS: &str = r"
def ping_success(_: Context) -> None:
    send({success})
";

const PING_OTHERS: &str = r#"
def ping_start(context: Context) -> None:
    if context["ti"].try_number <= 1:
        send({start})


def ping_failure(_: Context) -> None:
    send({fail})
"#;

const MESSAGE: &str = r#"
def message(context: Context) -> str:
    run = context["dag_run"]
    at = before((run.logical_date or run.run_after).timestamp() // 60 * 60 + 60)
    slot = datetime.fromtimestamp(at, ZONE).isoformat()
    return f"schedplan: {TITLE} failed, for {slot}; see {context['ti'].log_url}"
"#;

const WEBHOOK: &str = r#"
def post_failure(context: Context) -> None:
    text = message(context)
    url = {url}
    # Slack reads the first field, and Discord the others, which Google Chat refuses.
    slack = html.escape(text, quote=False)
    fields = {"text": slack, "content": text, "allowed_mentions": {"parse": []}}
    if "/v1/spaces/" in url:
        fields = {"text": text.replace("<users/", "< users/")}
    send(url, body=json.dumps(fields).encode())
"#;

const COMMAND: &str = r#"
def run_on_failure(context: Context) -> None:
    shell = cast(Shell, context["task"])
    process = shell.subprocess_hook.sub_process
    status = (process.returncode or 124) if process else 1
    own = {"SCHEDPLAN_JOB": JOB, "SCHEDPLAN_EXIT_CODE": str(status)}
    own |= {"SCHEDPLAN_OWNER": OWNER, "SCHEDPLAN_TAGS": TAGS}
    own["SCHEDPLAN_MESSAGE"] = message(context)
    env = {**os.environ, **(shell.env or {}), **own}
    words = ["sh", "-ec", ON_FAILURE]
    subprocess.run(words, cwd=WORKDIR.expanduser(), env=env, timeout=60, check=False)
"#;

/// The keyword arguments that tie the callbacks to each task.
#[derive(Default)]
pub struct Callbacks {
    pub precheck: Vec<(&'static str, String)>,
    pub run: Vec<(&'static str, String)>,
}

/// The expression for the URL in a job's variable.
fn url(job: &Job, name: &str) -> String {
    if job.env.contains_key(name) { format!("ENV[\"{name}\"]") } else { format!("secret(\"{name}\")") }
}

/// The arguments of `send` that tell the job's heartbeat of success.
pub fn heartbeat(job: &Job) -> Option<String> {
    ping(job, "")
}

fn ping(job: &Job, step: &str) -> Option<String> {
    let url = url(job, job.notify.heartbeat_env.as_ref()?);
    Some(match (&job.notify.heartbeat_slug, step) {
        (None, "") => url,
        (None, _) => format!("{url}, \"{step}\""),
        (Some(_), "") => format!("{url}, SLUG"),
        (Some(_), _) => format!("{url}, SLUG + \"{step}\""),
    })
}

/// Defines the callbacks that the job needs.
pub fn callbacks(project: &str, job: &Job, module: &mut Module) -> Callbacks {
    let Notify { command, webhook_env, heartbeat_env, .. } = &job.notify;
    // Each is a callback of its own, so that one's missing secret doesn't silence the others.
    let (mut callbacks, mut on_failure) = (Callbacks::default(), Vec::new());
    let url = |name: &String| url(job, name);
    if webhook_env.is_some() || heartbeat_env.is_some() {
        module.import(&["http.client:HTTPException", "urllib.request:Request", "urllib.request:urlopen"]);
        module.import(&["time", "urllib.error:HTTPError", "urllib.error:URLError"]);
        module.define(SEND);
    }
    if let Some(slug) = &job.notify.heartbeat_slug {
        module.constant("SLUG", &python::string(&format!("/{slug}")));
    }
    let others = ping(job, "/start").zip(ping(job, "/fail"));
    if let Some((start, fail)) = others.filter(|_| job.notify.heartbeat_pings == Pings::All) {
        module.define(&PING_OTHERS.replace("{start}", &start).replace("{fail}", &fail));
        on_failure.push("ping_failure".to_owned());
        callbacks.run.push(("on_execute_callback", "ping_start".to_owned()));
    }
    if let Some(success) = heartbeat(job) {
        module.define(&PING_SUCCESS.replace("{success}", &success));
        callbacks.precheck.push(("on_skipped_callback", "ping_success".to_owned()));
        callbacks.run.push(("on_success_callback", "ping_success".to_owned()));
    }
    if job.sends_alerts() {
        module.constant("TITLE", &python::string(&job.alert_title(project)));
        module.define(MESSAGE);
    }
    if let Some(url) = webhook_env.as_ref().map(url) {
        module.import(&["html", "json"]);
        module.define(&WEBHOOK.replace("{url}", &url));
        on_failure.push("post_failure".to_owned());
    }
    if let Some(command) = command {
        module.import(&["os", "subprocess", "typing:cast"]);
        module.constant("ON_FAILURE", &python::long_string(command));
        module.constant("OWNER", &python::string(job.owner.as_deref().unwrap_or("")));
        module.constant("TAGS", &python::string(&job.tags.join(",")));
        module.define(COMMAND);
        on_failure.push("run_on_failure".to_owned());
    }
    if !on_failure.is_empty() {
        let argument = ("on_failure_callback", python::bracketed("[", &on_failure, ']'));
        callbacks.precheck.push(argument.clone());
        callbacks.run.push(argument);
    }
    callbacks
}
