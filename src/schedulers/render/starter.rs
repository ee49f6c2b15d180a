//! The options of a first spec.

use std::path::Path;

use crate::sys::fs;
use crate::yaml::Map;

/// Render needs to know how a service is built, which the repository's files tell.
pub(super) fn options(dir: &Path, repository: &Path) -> Map {
    const PYTHON: (&str, &str, &str) = ("requirements.txt", "python", "pip install -r requirements.txt");
    const BUILDS: [(&str, &str, &str); 6] = [
        PYTHON,
        ("pyproject.toml", "python", "pip install ."),
        ("Gemfile", "ruby", "bundle install"),
        ("go.mod", "go", "go build"),
        ("Cargo.toml", "rust", "cargo build --release"),
        ("package.json", "node", "npm install"),
    ];
    let (_, runtime, build) =
        BUILDS.into_iter().find(|(file, ..)| repository.join(file).exists()).unwrap_or(PYTHON);
    let service = Map::new().with("runtime", runtime).with("buildCommand", build);
    // Render looks for its file at the repository's top.
    let path =
        (dir != repository).then(|| fs::relative(dir, repository).join("render.yaml").display().to_string());
    Map::new()
        .with_some("path", path)
        .with("service", service)
        .commented("How Render builds each job. Check that it fits.")
}
