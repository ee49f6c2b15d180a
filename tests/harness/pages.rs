//! The manual's pages, and the code blocks in them.

use std::fs;
use std::path::Path;

use super::repository;

/// Every file under a folder of this repository that has the extension, with its path from the top.
pub fn sources(folder: &str, extension: &str) -> Vec<(String, String)> {
    let mut found = Vec::new();
    for entry in fs::read_dir(repository(folder)).unwrap().map(Result::unwrap) {
        let name = format!("{folder}/{}", entry.file_name().to_str().unwrap());
        if entry.path().is_dir() {
            found.extend(sources(&name, extension));
        } else if Path::new(&name).extension().is_some_and(|it| it == extension) {
            found.push((name, fs::read_to_string(entry.path()).unwrap()));
        }
    }
    found.sort();
    found
}

pub fn page(path: &str) -> String {
    fs::read_to_string(repository(path)).unwrap()
}

/// The fenced blocks of one language.
pub fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    let fenced = page.split("```").skip(1).step_by(2);
    fenced.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}
