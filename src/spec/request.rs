//! The `http` action.

use std::collections::BTreeMap;

use reqwest::header::{HeaderName, HeaderValue};
use serde::{Deserialize, Serialize};

use crate::model::{Diagnostics, is_identifier};
use crate::yaml::Node;

const METHODS: [&str; 7] = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"];

/// In the URL, the headers' values and the body, `${NAME}` stands for a declared secret.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Http {
    pub url: String,
    /// In capitals.
    pub method: String,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub headers: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub body: Option<String>,
}

/// A piece of a URL, header or body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part<'a> {
    Text(&'a str),
    Secret(&'a str),
}

impl Part<'_> {
    /// Cuts a text at each `${NAME}`.
    pub fn split(text: &str) -> Vec<Part<'_>> {
        let (mut parts, mut done) = (Vec::new(), 0);
        for (at, _) in text.match_indices("${") {
            let rest = text.get(at + 2..).unwrap_or("");
            let end = rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(rest.len());
            let (name, after) = rest.split_at(end);
            if is_identifier(name) && after.starts_with('}') {
                parts.extend([Part::Text(text.get(done..at).unwrap_or("")), Part::Secret(name)]);
                done = at + name.len() + 3;
            }
        }
        parts.push(Part::Text(text.get(done..).unwrap_or("")));
        parts.retain(|part| *part != Part::Text(""));
        parts
    }
}

impl Http {
    /// The secrets that the request uses, in order, with repeats.
    pub fn secrets(&self) -> impl Iterator<Item = &str> {
        let texts = std::iter::once(&self.url).chain(self.headers.values()).chain(&self.body);
        let parts = texts.flat_map(|text| Part::split(text));
        parts.filter_map(|part| if let Part::Secret(name) = part { Some(name) } else { None })
    }

    pub(super) fn read(node: &Node, declared: &[String], diagnostics: &mut Diagnostics) -> Self {
        let keys = node.to_map();
        let span = |key| &keys.get(key).unwrap_or(node).span;
        let url = keys.text("url").unwrap_or("").trim().to_owned();
        if node.as_map().is_some() && !is_url(&url) {
            let message = "`http` needs a `url` that begins with https:// or http://";
            diagnostics.error_unquoted(span("url"), message, "write the whole URL, with no spaces");
        }
        let mut headers = BTreeMap::new();
        for entry in keys.map("headers").iter().filter(|entry| !entry.value.is_null()) {
            let value = entry.value.text().unwrap_or("").trim();
            if HeaderName::try_from(entry.name()).is_err()
                || HeaderValue::from_bytes(value.as_bytes()).is_err()
            {
                let message = format!("`{}` is not a valid HTTP header", entry.name());
                let help = "use letters, digits and `-` in its name, and one line as its value";
                diagnostics.error_unquoted(span("headers"), message, help);
            }
            headers.insert(entry.name().to_owned(), value.to_owned());
        }
        let body = keys.get("body").map(|body| {
            if body.text().is_none() && !headers.keys().any(|name| name.eq_ignore_ascii_case("content-type"))
            {
                headers.insert("Content-Type".to_owned(), "application/json".to_owned());
            }
            body.text().map_or_else(|| body.to_json().to_string(), str::to_owned)
        });
        let usual = if body.is_some() { "POST" } else { "GET" };
        let method = keys.text("method").unwrap_or(usual).trim().to_ascii_uppercase();
        if !METHODS.contains(&method.as_str()) {
            let help = format!("choose from: {}", METHODS.join(", "));
            diagnostics.error_unquoted(span("method"), format!("`{method}` is not an HTTP method"), help);
        }
        let http = Self { url, method, headers, body };
        for name in http.secrets().filter(|name| !declared.iter().any(|known| known == name)) {
            let message = format!("`http` uses ${{{name}}}, which is not a declared secret");
            diagnostics.error_unquoted(&node.span, message, format!("add `secrets: [{name}]` to the job"));
        }
        http
    }
}

/// A secret may be any part of a URL, or all of it.
fn is_url(text: &str) -> bool {
    let web = |url: reqwest::Url| matches!(url.scheme(), "http" | "https") && text.contains("://");
    let fits = match Part::split(text).as_slice() {
        [Part::Secret(_), ..] => true,
        [Part::Text(start), Part::Secret(_), ..] => {
            start.starts_with("https://") || start.starts_with("http://")
        }
        _ => reqwest::Url::parse(text).is_ok_and(web),
    };
    fits && !text.contains(|c: char| c.is_whitespace() || c.is_control())
}
