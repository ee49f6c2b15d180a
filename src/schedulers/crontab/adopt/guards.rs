//! Tests that only decide whether the rest of a line runs. To cron, a false one is no failure.

/// The command, ending with 0 where one of its guards is false. It runs what it ran before.
pub(super) fn without_false_failures(command: &str) -> String {
    let Some((head, steps)) = last_chain(command) else { return command.to_owned() };
    let Some((last, before)) = steps.split_last() else { return command.to_owned() };
    let (mut text, mut leading) = (head.to_owned(), true);
    for step in before {
        leading &= is_guard(step);
        let (space, guard) = (step.strip_suffix(step.trim_start()).unwrap_or(""), step.trim());
        text += &match is_guard(step) {
            true if leading => format!("{space}{guard} || exit 0;"),
            true => format!("{space}{{ {guard} || exit 0; }} &&"),
            false => format!("{step}&&"),
        };
    }
    text + last
}

/// The command up to its last list, which gives the exit code, and that list's steps if `&&` alone joins them.
fn last_chain(command: &str) -> Option<(&str, Vec<&str>)> {
    let (mut head, mut from, mut steps, mut only_and) = (0, 0, Vec::new(), true);
    let (mut quote, mut depth) = (None, 0_i32);
    let mut letters = command.char_indices().peekable();
    while let Some((at, letter)) = letters.next() {
        match (letter, quote) {
            ('\\', None | Some('"' | '`')) => _ = letters.next(),
            // Quotes begin anew inside a substitution, so only a shell can tell where one that has any ends.
            ('$', Some('"')) if has_nested_quotes(&command[at..]) => return None,
            ('\'' | '"' | '`', None) => quote = Some(letter),
            (_, Some(open)) => quote = (open != letter).then_some(open),
            ('(' | '{' | '[', _) => depth += 1,
            (')' | '}' | ']', _) => depth -= 1,
            _ if depth != 0 => {}
            ('&', _) if letters.next_if(|(_, next)| *next == '&').is_some() => {
                steps.push(&command[from..at]);
                from = at + 2;
            }
            ('&', _) if command[..at].ends_with(['>', '<']) => {}
            ('|', _) if letters.next_if(|(_, next)| *next == '|').is_some() => only_and = false,
            (';' | '&' | '\n', _) => (head, from, steps, only_and) = (at + 1, at + 1, Vec::new(), true),
            _ => {}
        }
    }
    steps.push(&command[from..]);
    (only_and && depth == 0 && quote.is_none()).then_some((&command[..head], steps))
}

fn has_nested_quotes(text: &str) -> bool {
    let inside =
        text.strip_prefix("$(").and_then(|rest| rest.split([')', '"']).next().map(|it| &rest[it.len()..]));
    inside.is_some_and(|rest| !rest.starts_with(')'))
}

/// Whether a step only asks a question.
fn is_guard(step: &str) -> bool {
    const PROGRAMS: [&str; 11] = [
        "test",
        "[",
        "[[",
        "!",
        "which",
        "type",
        "pgrep",
        "pidof",
        "mountpoint",
        "on_ac_power",
        "pg_isready",
    ];
    let words: Vec<_> = step.rsplit(" | ").next().unwrap_or(step).split_whitespace().collect();
    let Some((program, arguments)) = words.split_first() else { return false };
    match program.rsplit('/').next().unwrap_or(program) {
        "command" => arguments.first() == Some(&"-v"),
        "grep" => arguments.iter().any(|it| it.starts_with('-') && it.contains('q')),
        "systemctl" => arguments.contains(&"is-active"),
        program => PROGRAMS.contains(&program),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_real_shell_prints_the_same_and_fails_only_for_a_step_that_is_no_guard() {
        for (command, code) in [
            ("test -e /none && echo a", 0),
            ("[ -d / ] && [ -e /none ] && echo a", 0),
            ("[ -d / ] && false && echo a", 1),
            ("cd / && echo a 2>&1 && command -v none >/dev/null && echo b", 0),
            ("false && test -d / && echo a", 1),
            ("echo a; echo b | grep -q c && { echo d; echo e; }", 0),
            ("test -e /none && echo a; echo b; false", 1),
            ("test -e /none && echo a || echo b", 0),
            ("[ \"$(echo 1)\" = 2 ] && echo 'a && b'", 0),
            ("if test -e /none && true; then echo a; else echo b; fi", 0),
            ("echo \"$(echo \"; test && a\")\"", 0),
            ("test -e /none", 1),
        ] {
            let run = |script: &str| std::process::Command::new("sh").args(["-c", script]).output().unwrap();
            let new = without_false_failures(command);
            let (before, after) = (run(command), run(&new));
            assert_eq!(
                (after.stdout, after.stderr, after.status.code()),
                (before.stdout, before.stderr, Some(code)),
                "{new}"
            );
        }
    }
}
