//! The README and the manual, held against the binary.

use std::path::Path;

use crate::harness::pages::{blocks, page, sources};
use crate::harness::{Outcome, Sandbox, repository};

fn pages() -> Vec<(String, String)> {
    [vec![("README.md".to_owned(), page("README.md"))], sources("docs", "md"), sources("examples", "md")]
        .concat()
}

/// Whether the lines are the ones shown, where `...` stands for any number of them.
fn matches(shown: &[&str], lines: &[&str]) -> bool {
    match shown.split_first() {
        None => lines.is_empty(),
        Some((&"...", rest)) => (0..=lines.len()).any(|skipped| matches(rest, &lines[skipped..])),
        Some((first, rest)) => lines.first() == Some(first) && matches(rest, &lines[1..]),
    }
}

/// Types each `$` line of a page's `console` blocks, and compares what it prints with what follows it.
fn type_in(sandbox: &Sandbox, page: &str) {
    sandbox.program("schedplan", &format!("exec '{}' \"$@\"", env!("CARGO_BIN_EXE_schedplan")));
    let session = format!("\n{}", blocks(page, "console").concat());
    assert!(session.contains("\n$ "));
    for step in session.split("\n$ ").skip(1) {
        let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
        let Outcome { stdout, stderr, .. } = sandbox.sh(command);
        let (shown, lines): (Vec<_>, Vec<_>) = (shown.lines().collect(), stdout.trim_end().lines().collect());
        assert!(matches(&shown, &lines), "`{command}` printed:\n{stdout}{stderr}");
    }
}

#[test]
fn the_readme_shows_what_its_commands_print() {
    let (readme, sandbox) = (page("README.md"), Sandbox::new());
    let first = blocks(&readme, "sh")[0].lines().find_map(|line| line.strip_prefix("cargo run -- ")).unwrap();
    let run = sandbox.command(first).current_dir(repository("")).output().unwrap();
    Outcome::from(run).ok().says("+ crawler").says("0 0 * * 1");

    sandbox.copy("examples/pynews");
    type_in(&sandbox, &readme);
}

#[test]
fn the_five_minute_start_shows_what_its_commands_print() {
    let start = page("docs/start.md");
    type_in(&Sandbox::with_spec(blocks(&start, "yaml")[0]), &start);
}

#[test]
fn the_examples_of_hard_cases_show_what_their_commands_print() {
    for example in ["month-end", "summer-time", "workdays", "attach"] {
        let sandbox = Sandbox::new();
        sandbox.copy(&format!("examples/{example}"));
        type_in(&sandbox, &sandbox.read("README.md"));
    }
}

#[test]
fn every_whole_spec_in_the_manual_is_valid() {
    let mut count = 0;
    for (name, text) in pages() {
        let whole = |block: &&str| block.starts_with("project:") && block.contains("\njobs:");
        for spec in blocks(&text, "yaml").into_iter().filter(whole) {
            let outcome = Sandbox::with_spec(spec).run("validate");
            assert_eq!(outcome.code, Some(0), "{name}: {outcome}");
            count += 1;
        }
    }
    assert!(count >= 3);
}

#[test]
fn committed_output_is_what_its_spec_gives() {
    let examples = sources("examples", "yaml").into_iter().map(|(name, _)| name);
    // These two are left for the reader to apply.
    let applied = |name: &String| !["pynews", "attach"].iter().any(|open| name.contains(open));
    for spec in examples.filter(|name| name.ends_with("/schedules.yaml")).filter(applied) {
        // Render's commands name their scripts from the top of the repository.
        let (mut sandbox, folder) = (Sandbox::new(), spec.trim_end_matches("/schedules.yaml"));
        sandbox.sh(&format!("git init -q && mkdir -p {folder}")).ok();
        sandbox.dir = sandbox.path(folder);
        sandbox.copy(folder);
        sandbox.run("check").ok();
    }
    Sandbox::new().run(&format!("check --file '{}'", repository("schedules.yaml").display())).ok();
}

#[test]
fn the_schema_and_the_reference_are_in_step() {
    for (file, words) in
        [("schedules.schema.json", "schema"), ("docs/reference.md", "schema --format markdown")]
    {
        assert!(Sandbox::new().run(words).ok().stdout == page(file), "run `schedplan {words} > {file}`");
    }
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let anchor = |heading: &str| {
        heading
            .trim()
            .to_lowercase()
            .replace(' ', "-")
            .replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
    };
    for (name, text) in pages() {
        let links = text.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.starts_with("http")) {
            let (file, wanted) = link.split_once('#').unwrap_or((link, ""));
            let target =
                if file.is_empty() { name.clone().into() } else { Path::new(&name).with_file_name(file) };
            let target = target.to_str().unwrap();
            assert!(repository(target).exists(), "{name} links to {link}");
            if !wanted.is_empty() {
                let found = page(target)
                    .lines()
                    .any(|line| line.starts_with('#') && anchor(line.trim_start_matches('#')) == wanted);
                assert!(found, "{name} links to {link}");
            }
        }
    }
}
