//! The rules of docs/architecture.md.

use std::collections::BTreeSet;

use crate::harness::pages::sources;

const LAYERS: &[&str] = &[
    "cli",
    "report",
    "plan",
    "import",
    "lint",
    "scan",
    "schedulers",
    "kit",
    "scheduler",
    "runner",
    "spec",
    "schedule",
    "yaml",
    "sys",
    "secrets",
    "model",
];
/// The product's code, without its tests.
fn product() -> impl Iterator<Item = (String, String)> {
    let files = sources("src", "rs").into_iter().filter(|(name, _)| !name.contains("/tests"));
    files.map(|(name, text)| (name, text.split("#[cfg(test)]\nmod tests {").next().unwrap().to_owned()))
}

#[test]
fn imports_point_down() {
    for (name, text) in product() {
        let above = LAYERS.iter().position(|layer| name.starts_with(&format!("src/{layer}/"))).unwrap_or(0);
        for layer in &LAYERS[..above] {
            let used = text
                .split("crate::")
                .skip(1)
                .any(|path| path.split(|c: char| !c.is_alphabetic()).next() == Some(layer));
            assert!(!used, "{name} uses {layer}");
        }
    }
}

#[test]
fn outside_its_folder_a_scheduler_is_named_only_in_the_registry() {
    let folder = |(name, _): (String, String)| {
        Some(name.strip_prefix("src/schedulers/")?.split_once('/')?.0.to_owned())
    };
    let schedulers: BTreeSet<_> = product().filter_map(folder).collect();
    assert!(schedulers.len() >= 9);
    // The fuzzers drive the product from outside, as tests do.
    let is_exempt = |name: &str| ["src/schedulers/registry.rs", "src/cli/fuzz.rs"].contains(&name);
    for (name, text) in product().filter(|(name, _)| !is_exempt(name)) {
        // The runner asks a program that has a scheduler's name which clock woke it.
        let text = text.replace("Command::new(\"", "");
        for scheduler in schedulers.iter().filter(|it| !name.starts_with(&format!("src/schedulers/{it}/"))) {
            let names = [
                format!("{scheduler}::"),
                format!("schedulers::{scheduler}"),
                format!("\"{}\"", scheduler.replace('_', "-")),
            ];
            assert!(!names.iter().any(|it| text.contains(it)), "{name} names {scheduler}");
        }
    }
}
