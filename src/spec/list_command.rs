//! A `command` that is a list: a program and its arguments, which no shell interprets.

use crate::model::Fault;
use crate::sys::shell::{double_quote, quote};

/// Names that a shell would take for its own words.
const BUILT_IN: &str = ". : alias bg break case cd command continue declare do done elif else esac eval exec exit \
    export fg fi for function getopts hash if in jobs kill let local printf pwd read readonly return select set shift \
    source test then time times trap type ulimit umask unalias unset until wait while";

/// Shell text that starts the program with exactly these words, for a scheduler that has only a shell.
pub(super) fn as_shell(words: &[String]) -> Result<String, Fault> {
    let Some(program) = words.first().filter(|it| !it.trim().is_empty() && !it.starts_with('-')) else {
        let help = "write it like `[python, manage.py, sync]`; put shell text that begins with `[` in quotes";
        return Err(Fault::new("a `command` that is a list must begin with a program", help));
    };
    // Some shells' own `echo` reads backslashes, and takes other options.
    let is_built_in = BUILT_IN.split(' ').any(|name| name == program)
        || program == "echo" && words.iter().any(|word| word.starts_with('-') || word.contains('\\'));
    let mut line = if is_built_in { "exec ".to_owned() } else { String::new() } + &quote(program);
    for word in words.iter().skip(1) {
        // Past the first word, `=` is plain text.
        let bare = word.replace('=', "-");
        line.push(' ');
        line.push_str(&match word {
            _ if quote(&bare) == bare => word.into(),
            _ if word.contains(['$', '`']) => double_quote(word).into(),
            _ => quote(word),
        });
    }
    Ok(line)
}
