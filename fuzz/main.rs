//! One binary for every target, so that the library is built once. `fuzz/run` names the target.
#![no_main]

use std::sync::LazyLock;

use schedplan::cli::fuzz;

static TARGET: LazyLock<String> = LazyLock::new(|| std::env::var("FUZZ_TARGET").expect("use fuzz/run"));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| match (TARGET.as_str(), str::from_utf8(bytes)) {
    ("audit", _) => fuzz::audit(bytes),
    ("ics", _) => fuzz::ics(bytes),
    ("edit", _) => fuzz::edit(bytes),
    ("import", _) => fuzz::import(bytes),
    ("schedule", Ok(text)) => fuzz::schedule(text),
    ("spec", Ok(text)) => fuzz::spec(text),
    ("text", Ok(text)) => fuzz::text(text),
    _ => {}
});
