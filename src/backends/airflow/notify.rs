//! `notify`, as tasks' callbacks. Airflow calls the one for failure after the last attempt only.

use super::python::{self, Module};
use crate::spec::{Job, Notify};

const SEND: &str = r#"
def send(url: str, suffix: str = "", body: bytes | None = None) -> None:
    """Calls a URL, which is a secret: a failure is logged without it."""
    path, mark, query = url.partition("?")
    url = path.rstrip("/") + suffix + mark + query if suffix else url
    headers = {"Content-Type": "application/json", "User-Agent": "schedplan"}
    try:
        urlopen(Request(url, body, headers), timeout=10).close()
    except (OSError, ValueError, HTTPException) as error:
        print(f"schedplan: a notification was not delivered: {type(error).__name__}")
"#;

const HEARTBEAT: &str = r#"
def ping_start(context: Context) -> None:
    if context["ti"].try_number <= 1:
        send({url}, "/start")


def ping_success(_: Context) -> None:
    send({url})


def ping_failure(_: Context) -> None:
    send({url}, "/fail")
"#;

const WEBHOOK: &str = r#"
def post_failure(context: Context) -> None:
    run = context["dag_run"]
    text = f"schedplan: {run.dag_id} failed in the run {run.run_id}"
    body = json.dumps({"text": text, "content": text}).encode()
    send({url}, body=body)
"#;

const COMMAND: &str = r#"
def run_on_failure(context: Context) -> None:
    shell = cast(Shell, context["task"])
    process = shell.subprocess_hook.sub_process
    status = (process.returncode or 124) if process else 1
    own = {"SCHEDPLAN_JOB": JOB, "SCHEDPLAN_EXIT_CODE": str(status)}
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
pub fn url(job: &Job, name: &str) -> String {
    if job.env.contains_key(name) { format!("ENV[\"{name}\"]") } else { format!("secret(\"{name}\")") }
}

/// Defines the callbacks that the job needs.
pub fn callbacks(job: &Job, module: &mut Module) -> Callbacks {
    let Notify { command, webhook_env, heartbeat_env, .. } = &job.notify;
    // Each is a callback of its own, so that one's missing secret doesn't silence the others.
    let (mut callbacks, mut on_failure) = (Callbacks::default(), Vec::new());
    let url = |name: &String| url(job, name);
    if webhook_env.is_some() || heartbeat_env.is_some() {
        module.import(&["http.client:HTTPException", "urllib.request:Request", "urllib.request:urlopen"]);
        module.define(SEND);
    }
    if let Some(url) = heartbeat_env.as_ref().map(url) {
        module.define(&HEARTBEAT.replace("{url}", &url));
        on_failure.push("ping_failure".to_owned());
        callbacks.precheck.push(("on_skipped_callback", "ping_success".to_owned()));
        callbacks.run.push(("on_execute_callback", "ping_start".to_owned()));
        callbacks.run.push(("on_success_callback", "ping_success".to_owned()));
    }
    if let Some(url) = webhook_env.as_ref().map(url) {
        module.import(&["json"]);
        module.define(&WEBHOOK.replace("{url}", &url));
        on_failure.push("post_failure".to_owned());
    }
    if let Some(command) = command {
        module.import(&["os", "subprocess", "typing:cast"]);
        module.constant("ON_FAILURE", &python::long_string(command));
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
