//! `--help`, completions and the manual page.

use crate::harness::Sandbox;
use crate::harness::pages::page;

pub fn commands(sandbox: &Sandbox) -> Vec<String> {
    let help = sandbox.run("--help").ok().stdout;
    let listed =
        help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let names = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let names: Vec<_> = names.filter(|name| !["", "help"].contains(name)).map(str::to_owned).collect();
    assert!(names.len() >= 19, "{help}");
    names
}

#[test]
fn every_command_has_examples_that_parse_and_a_line_in_the_manual() {
    let (sandbox, manual) = (Sandbox::new(), page("docs/commands.md"));
    for command in commands(&sandbox) {
        assert!(manual.contains(&format!("`{command}")), "docs/commands.md lacks {command}");
        let help = sandbox.run(&format!("{command} --help")).ok().says("Examples:").stdout;
        let examples: Vec<_> = help.lines().filter_map(|line| line.strip_prefix("  schedplan ")).collect();
        assert!(!examples.is_empty(), "{help}");
        for example in examples {
            // After the words come a remark, a redirection or a pipe. Arguments are read up to `--help`.
            let words =
                ["  ", " >", " |"].iter().fold(example, |words, end| words.split(end).next().unwrap());
            sandbox.run(&format!("{words} --help")).ok();
        }
    }
}

#[test]
fn completions_and_the_manual_page_name_every_command() {
    let sandbox = Sandbox::new();
    for what in ["bash", "zsh", "fish", "man"] {
        let text = sandbox.run(&format!("completions {what}")).ok().stdout;
        for command in commands(&sandbox) {
            assert!(text.contains(&command), "{what} lacks {command}");
        }
    }
}
