//! Findings in SARIF 2.1.0, which code scanning reads.

use serde_json::{Value, json};

use crate::lint::{FINDINGS, Finding};
use crate::model::Code;

/// `path` gives a file's path from the top of the repository.
pub fn sarif(findings: &[Finding], path: impl Fn(&str) -> String) -> Value {
    let rule =
        |(code, summary): &(Code, &str)| json!({"id": code.as_str(), "shortDescription": {"text": summary}});
    let result = |it: &Finding| {
        let (file, line) = it.place();
        let location = json!({"artifactLocation": {"uri": uri(&path(&file))}, "region": {"startLine": line}});
        let text = format!("{}\nhelp: {}", it.diagnostic.message, it.diagnostic.help);
        json!({"ruleId": it.code.as_str(), "level": "error", "message": {"text": text}, "locations": [{"physicalLocation": location}]})
    };
    let rules: Value = FINDINGS.iter().map(rule).collect();
    let driver = json!({"name": "schedplan", "version": env!("CARGO_PKG_VERSION"), "rules": rules});
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "results": findings.iter().map(result).collect::<Value>()}],
    })
}

fn uri(path: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte);
    path.bytes()
        .map(|byte| if is_plain(byte) { char::from(byte).to_string() } else { format!("%{byte:02X}") })
        .collect()
}
