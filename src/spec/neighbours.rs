//! Other specs, of which only the project's name is read.

use std::path::{Path, PathBuf};

use crate::model::{Diagnostics, Name, Source};
use crate::sys::fs;
use crate::yaml;

const DEEPEST: usize = 8;
const NOT_SEARCHED: [&str; 5] = [".git", ".venv", "node_modules", "target", "vendor"];

/// The project that a file is the spec of, if it is one.
pub fn project_of(path: &Path) -> Option<Name> {
    let text = fs::read_text(path).ok()?.filter(|text| text.contains("project"))?;
    let top = yaml::parse(&Source::new("", text), &mut Diagnostics::default()).ok()?;
    top.get("backends").and(Name::parse(top.get("project")?.text()?).ok())
}

/// The first spec of the project that is `wanted`, in a folder or below it. Links to folders aren't followed.
pub fn find_spec_of(project: &Name, folder: &Path, wanted: &dyn Fn(&Path) -> bool) -> Option<PathBuf> {
    let mut level = vec![folder.to_owned()];
    for _ in 0..=DEEPEST {
        let entries = level.iter().flat_map(|folder| fs::list(folder).unwrap_or_default());
        let (folders, files): (Vec<_>, Vec<_>) = entries.partition(|path| path.is_dir());
        let is_spec = |path: &PathBuf| {
            fs::has_extension(path, &["yaml", "yml", "json"])
                && path.is_file()
                && project_of(path).as_ref() == Some(project)
        };
        if let Some(spec) = files.into_iter().filter(is_spec).find(|path| wanted(path)) {
            return Some(spec);
        }
        level = folders;
        level.retain(|path| !path.is_symlink() && !NOT_SEARCHED.iter().any(|name| path.ends_with(name)));
    }
    None
}
