//! The `http` action, by curl.

use super::text::{Lines, say, word};
use crate::spec::{Http, Part, Period};

pub(super) const FUNCTION: &str = "sp_request";

/// Defines [`FUNCTION`], which fails unless the answer's status is 2xx.
pub(super) fn function(http: &Http, timeout: Option<Period>) -> Lines {
    let mut body = Lines::default();
    let mut secrets: Vec<_> = http.secrets().collect();
    secrets.sort_unstable();
    secrets.dedup();
    for name in secrets {
        body.add(format!(": \"${{{name}:?is not set}}\""));
    }

    // curl's own messages quote the URL.
    let secret_url = Part::split(&http.url).iter().any(|part| matches!(part, Part::Secret(_)));
    let mut words =
        vec![format!("curl -{}g -o /dev/null -w '%{{http_code}}'", if secret_url { "s" } else { "sS" })];
    words.extend(timeout.map(|limit| format!("--max-time {}", limit.seconds())));
    match (http.method.as_str(), &http.body) {
        ("GET", None) | ("POST", Some(_)) => {}
        ("HEAD", _) => words.push("--head".to_owned()),
        (method, _) => words.push(format!("-X {}", word(method))),
    }
    for (name, value) in &http.headers {
        let header = if value.is_empty() { format!("{name};") } else { format!("{name}: {value}") };
        words.push(format!("-H {}", with_secrets(&header)));
    }
    // Some servers refuse a POST that gives no length, so it has an empty body at least.
    let sends = matches!(http.method.as_str(), "POST" | "PUT" | "PATCH").then_some("");
    if let Some(text) = http.body.as_deref().or(sends).filter(|_| http.method != "HEAD") {
        if !http.headers.keys().any(|name| name.eq_ignore_ascii_case("content-type")) {
            // Or else curl calls it a form.
            words.push("-H Content-Type:".to_owned());
        }
        words.push(format!("--data-raw {}", with_secrets(text)));
    }
    words.push(format!("--url {}", with_secrets(&http.url)));
    body.wrapped("sp_code=$(", &words, " ", ") ||");
    body.add(format!("  {{ {}; return 1; }}", say("the request failed with curl status $?")));
    body.add(format!(
        "case $sp_code in 2??) ;; *) {}; return 1 ;; esac",
        say("the answer was HTTP $sp_code")
    ));

    let mut lines = Lines::default();
    lines.block(format!("{FUNCTION}() {{"), &body, "}");
    lines
}

/// One word, in which only each `${NAME}` expands.
fn with_secrets(text: &str) -> String {
    let parts = Part::split(text);
    let literal = |part: &Part| matches!(part, Part::Text(text) if text.contains(['"', '$', '`', '\\']));
    if parts.iter().all(|part| matches!(part, Part::Text(_))) {
        return word(text).into_owned();
    }
    if !parts.iter().any(literal) {
        return format!("\"{text}\"");
    }
    let quoted = parts.iter().map(|part| match part {
        Part::Text(text) => word(text).into_owned(),
        Part::Secret(name) => format!("\"${{{name}}}\""),
    });
    quoted.collect()
}
