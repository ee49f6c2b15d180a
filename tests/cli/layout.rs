//! The rules of docs/architecture.md.

use std::collections::{BTreeMap, BTreeSet};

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

#[test]
fn each_part_of_a_scheduler_is_in_the_file_of_its_name() {
    let files: BTreeMap<_, _> = product().filter(|(name, _)| name.starts_with("src/schedulers/")).collect();
    let mut backends = 0;
    for (name, text) in &files {
        let homes = [
            ("const KIND:", "mod"),
            ("impl Backend for", "mod"),
            ("const READER:", "read"),
            ("impl Live for", "live"),
        ];
        for (_, home) in homes.iter().filter(|(sign, _)| text.contains(sign)) {
            assert!(name.ends_with(&format!("/{home}.rs")), "{name} holds what belongs in {home}.rs");
        }
        for (sign, part) in
            [("impl Backend for", "read"), ("impl Backend for", "write"), ("adopt: Some(", "adopt")]
        {
            let path = name.replace("/mod.rs", &format!("/{part}.rs"));
            assert!(!text.contains(sign) || files.contains_key(&path), "there is no {path}");
        }
        backends += usize::from(text.contains("impl Backend for"));
    }
    assert!(backends >= 10);
}

#[test]
fn one_file_takes_the_byte_order_mark_off() {
    for (name, text) in product().filter(|(name, _)| name != "src/sys/fs.rs") {
        // Writers name it among the characters that they escape.
        let mut lines = text.lines().filter(|line| line.to_lowercase().contains("feff"));
        assert!(lines.all(|line| line.contains("matches!")), "{name} handles the mark itself");
    }
}

/// The names that follow each `super::` in a file's code.
fn imports(text: &str) -> Vec<&str> {
    let paths = text.lines().filter(|line| !line.trim_start().starts_with("//")).flat_map(|line| {
        // A list goes on past its line.
        let from = line.as_ptr() as usize - text.as_ptr() as usize;
        line.match_indices("super::").map(move |(at, found)| &text[from + at + found.len()..])
    });
    paths
        .flat_map(|path| match path.strip_prefix('{') {
            Some(list) => words(list.split(';').next().unwrap()).collect::<Vec<_>>(),
            None => words(path).take(1).collect(),
        })
        .collect()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// A folder's `mod.rs` is its front: it may use every file, and every file what it defines.
#[test]
fn the_files_of_a_folder_import_each_other_in_no_circle() {
    let files: BTreeMap<_, _> =
        product().map(|(name, text)| (name.replace("/mod.rs", "").replace(".rs", ""), text)).collect();
    let used_by = |(module, text): (&String, &String)| {
        let folder = module.rsplit_once('/').unwrap().0;
        let exports = files.get(folder).map_or("", String::as_str).split(';');
        let exports: Vec<_> = exports
            .filter_map(|it| it.split_once("use ")?.1.trim_start_matches("self::").split_once("::"))
            .collect();
        let homes = imports(text).into_iter().flat_map(|name| {
            let home = exports.iter().find(|(_, names)| words(names).any(|it| it == name));
            [name].into_iter().chain(home.map(|(home, _)| *home)).map(|it| format!("{folder}/{it}"))
        });
        (module.clone(), homes.filter(|home| home != module).collect::<Vec<_>>())
    };
    let mut left: BTreeMap<_, _> = files.iter().map(used_by).collect();
    assert!(left["src/plan/apply"].contains(&"src/plan/diff".to_owned()));
    // A file that uses none of the rest, or that none of them uses, is in no circle.
    while let Some(free) = left.iter().find_map(|(module, used)| {
        let is_used = || left.values().any(|used| used.contains(module));
        (!used.iter().any(|it| left.contains_key(it)) || !is_used()).then(|| module.clone())
    }) {
        left.remove(&free);
    }
    assert!(left.is_empty(), "there is a circle among {:?}", left.keys());
}
