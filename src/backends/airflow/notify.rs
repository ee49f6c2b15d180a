//! `notify`, as tasks' callbacks. Airflow calls the one for failure after the last attempt only.

use super::python::{self, Module};
use crate::spec::{Job, Notify};
use crate::yaml::indent;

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
def started(context: Context) -> None:
    if context["ti"].try_number <= 1:
        send({url}, "/start")


def succeeded(_: Context) -> None:
    send({url})
"#;

const WEBHOOK: &str = r#"text = f"schedplan: {project}/{JOB} failed in {context['dag_run'].run_id}"
body = json.dumps({"text": text, "content": text}).encode()
send({url}, body=body)
"#;

const COMMAND: &str = r#"shell = context["task"]
process = shell.subprocess_hook.sub_process if isinstance(shell, Shell) else None
status = (process.returncode or 124) if process else 1
env = {**os.environ, **variables(context), "SCHEDPLAN_EXIT_CODE": str(status)}
folder = WORKDIR.expanduser()
subprocess.run(["sh", "-ec", ON_FAILURE], cwd=folder, env=env, timeout=60, check=False)
"#;

/// The keyword arguments that tie the callbacks to each task.
#[derive(Default)]
pub struct Callbacks {
    pub precheck: Vec<(&'static str, String)>,
    pub run: Vec<(&'static str, String)>,
}

/// Defines the callbacks that the job needs.
pub fn callbacks(project: &str, job: &Job, module: &mut Module) -> Callbacks {
    let Notify { command, webhook_env, heartbeat_env } = &job.notify;
    let (mut callbacks, mut on_failure) = (Callbacks::default(), String::new());
    let url = |name: &String| {
        if job.env.contains_key(name) { format!("ENV[\"{name}\"]") } else { format!("secret(\"{name}\")") }
    };
    if webhook_env.is_some() || heartbeat_env.is_some() {
        module.import(&["http.client:HTTPException", "urllib.request:Request", "urllib.request:urlopen"]);
        module.define(SEND);
    }
    if let Some(url) = heartbeat_env.as_ref().map(url) {
        module.define(&HEARTBEAT.replace("{url}", &url));
        on_failure.push_str(&format!("send({url}, \"/fail\")\n"));
        callbacks.precheck.push(("on_skipped_callback", "succeeded".to_owned()));
        callbacks.run.push(("on_execute_callback", "started".to_owned()));
        callbacks.run.push(("on_success_callback", "succeeded".to_owned()));
    }
    if let Some(url) = webhook_env.as_ref().map(url) {
        module.import(&["json"]);
        on_failure.push_str(&WEBHOOK.replace("{url}", &url).replace("{project}", project));
    }
    if let Some(command) = command {
        module.import(&["os", "subprocess"]);
        module.constant("ON_FAILURE", &python::long_string(command));
        on_failure.push_str(COMMAND);
    }
    if !on_failure.is_empty() {
        module.define(&format!("def failed(context: Context) -> None:\n{}", indent(&on_failure, 4)));
        callbacks.precheck.push(("on_failure_callback", "failed".to_owned()));
        callbacks.run.push(("on_failure_callback", "failed".to_owned()));
    }
    callbacks
}
