//! The backend's options, and the file and environment that they lead to.

use std::path::PathBuf;

use super::module;
use super::tree::Format;
use super::wrangler::{Environment, Wrangler};
use crate::model::Diagnostics;
use crate::scheduler::BackendConfig;
use crate::spec::{Job, Key, Shape};
use crate::sys::fs;

/// In the order in which Wrangler looks for them.
pub(super) const FILES: [&str; 3] = ["wrangler.json", "wrangler.jsonc", "wrangler.toml"];

pub(super) const BACKEND: &[Key] = &[
    Key::new(
        "path",
        Shape::Text,
        "The Worker's configuration, or its folder. Default: the `wrangler.json`, `.jsonc` or `.toml` beside the spec.",
    ),
    Key::new(
        "module",
        Shape::Text,
        "Where to write the module that tells the Worker which jobs are due, such as `src/schedules.mjs`. Default: none.",
    ),
];

pub(super) const JOB: &[Key] = &[Key::new(
    "environment",
    Shape::Text,
    "The environment, under `env`, that gets the triggers. Default: the one named as the `stage`, or else the top level.",
)];

/// The Worker that gets the triggers: its configuration, and its environment there.
pub(super) struct Worker {
    pub path: PathBuf,
    pub environment: Environment,
}

impl Worker {
    pub fn find(config: &BackendConfig) -> Self {
        let given = config.path().unwrap_or_else(|| config.dir.clone());
        let path = if given.is_dir() || Format::of(&given).is_none() {
            let mut names = FILES.iter().map(|name| given.join(name));
            names.find(|path| path.exists()).unwrap_or_else(|| given.join("wrangler.toml"))
        } else {
            given
        };
        // A stage may have a file of its own in place of an environment.
        let lacks = |stage: &Environment| {
            let file = Wrangler::parse("", &fs::read_text(&path).ok()??, Format::of(&path)?).ok()?;
            Some(config.path().is_some() && file.environments().all(|it| it != *stage))
        };
        let staged = config.lineage.stage.as_ref().map(|stage| Environment(Some(stage.to_string())));
        let named = config.options.text("environment").map(|name| Environment(Some(name.trim().to_owned())));
        let environment = named.or_else(|| staged.filter(|it| lacks(it) != Some(true))).unwrap_or_default();
        Self { path, environment }
    }

    pub fn environment_of(&self, job: &Job) -> Environment {
        match job.origin.options.entry("environment") {
            Some(own) => Environment(own.value.text().map(|name| name.trim().to_owned())),
            None => self.environment.clone(),
        }
    }
}

pub(super) fn module(config: &BackendConfig, diagnostics: &mut Diagnostics) -> Option<PathBuf> {
    let path = config.resolve(config.options.text("module")?.trim());
    if !fs::has_extension(&path, &module::EXTENSIONS) {
        let help = "give a path that ends in `.mjs` or `.js`, such as `src/schedules.mjs`";
        diagnostics.error(config.span_of("module"), "`module` must name an ES module", help);
    }
    for job in config.jobs.iter().filter(|job| job.origin.options.entry("environment").is_some()) {
        let message =
            format!("job `{}` has an environment of its own, which the module can't tell", job.name);
        let help = "add a second backend with `type: cloudflare`, that `environment` and its own `module`";
        diagnostics.error(job.span_of("environment"), message, help);
    }
    Some(path)
}
