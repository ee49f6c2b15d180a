//! The Worker's own code, which tells its triggers apart by their exact text.

use std::path::{Path, PathBuf};

use super::module;

use super::wrangler::{Environment, Wrangler};
use crate::kit::files;
use crate::sys::fs;

const EXTENSIONS: [&str; 10] = ["js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx", "py", "rs"];

/// The folder of the file that `main` names.
pub(super) fn folder(file: &Wrangler, path: &Path, environment: &Environment) -> Option<PathBuf> {
    let main =
        file.entry(environment, &["main"]).or(file.entry(&Environment(None), &["main"]))?.value.text()?;
    Some(fs::join(path.parent()?, main).parent()?.to_owned())
}

/// The hand-written files under a folder that speak of `cron`, in order, with their text.
pub(super) fn about_cron(folder: &Path) -> Vec<(PathBuf, String)> {
    let mut walk = ignore::WalkBuilder::new(folder);
    walk.sort_by_file_name(Ord::cmp).filter_entry(|entry| entry.file_name() != "node_modules");
    let is_code = |path: &PathBuf| fs::has_extension(path, &EXTENSIONS) && path.is_file();
    let paths = walk.build().flatten().map(ignore::DirEntry::into_path).filter(is_code);
    let texts = paths.filter_map(|path| Some((files::normalised(&fs::read(&path).ok()??), path)));
    let texts =
        texts.filter(|(text, _)| text.to_lowercase().contains("cron") && !text.contains(module::SIGN));
    texts.map(|(text, path)| (path, text)).collect()
}

/// Whether some code has an expression in quotes, other than in a line that is a comment.
pub(super) fn mentions(code: &str, expression: &str) -> bool {
    let quoted = ['"', '\'', '`'].map(|quote| format!("{quote}{expression}{quote}"));
    let is_comment = |line: &str| ["//", "/*", "*", "#"].iter().any(|it| line.trim_start().starts_with(it));
    code.lines().any(|line| !is_comment(line) && quoted.iter().any(|it| line.contains(it)))
}
