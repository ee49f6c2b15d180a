//! The rules of docs/architecture.md.

use crate::harness::pages::sources;

const LAYERS: &[&str] = &[
    "cli",
    "report",
    "plan",
    "import",
    "lint",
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
const BACKENDS: [&str; 9] = [
    "render",
    "github",
    "crontab",
    "systemd",
    "launchd",
    "kubernetes",
    "airflow",
    "bullmq",
    "cloud_scheduler",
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
fn a_backend_is_used_only_by_itself_its_importer_and_the_registry() {
    for (name, text) in product().filter(|(name, _)| name != "src/schedulers/registry.rs") {
        for backend in BACKENDS {
            let own =
                name.starts_with(&format!("src/schedulers/{backend}/")) || name.starts_with("src/import/");
            let used = [format!("schedulers::{backend}"), format!("super::{backend}::")]
                .iter()
                .any(|path| text.contains(path));
            assert!(own || !used, "{name} uses {backend}");
        }
    }
}
