//! `.env` files. Nothing is expanded, so `pa$word` stays as it is, and no error quotes a line.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, ensure};

use crate::model::{Fault, is_identifier};
use crate::sys::fs;

pub type Variables = BTreeMap<String, String>;

/// No system passes a larger environment to a command.
pub const MAX_BYTES: usize = 1 << 20;

/// The variables in a file, and its first fault. A missing file is one.
///
/// The sound lines are read in any case, since they may hold the address that is to hear of the fault.
pub fn read(path: &Path) -> (Variables, Result<()>) {
    let shown = path.display().to_string();
    let bytes = match bytes(path, &shown) {
        Ok(bytes) => bytes,
        Err(error) => return (Variables::new(), Err(error)),
    };
    let (variables, fault) = parse(&fs::lossy(&bytes));
    let fault = fault.map(|(line, it)| Fault::new(format!("{shown}:{line}: {}", it.message), it.help));
    (variables, fs::text(bytes, &shown).and(fault.map_or(Ok(()), |fault| Err(fault.into()))))
}

fn bytes(path: &Path, shown: &str) -> Result<Vec<u8>> {
    let help = "create it, with a `NAME=value` line for each secret, or remove `env_file`";
    let bytes =
        fs::read(path)?.ok_or_else(|| Fault::new(format!("the env_file {shown} doesn't exist"), help))?;
    let message = format!("the env_file {shown} is larger than the limit of 1 MiB");
    ensure!(bytes.len() <= MAX_BYTES, Fault::new(message, "check that this is the right file"));
    Ok(bytes)
}

/// The variables in a text, and the first faulty line's number and fault. The last of a name wins.
pub fn parse(text: &str) -> (Variables, Option<(usize, Fault)>) {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let (mut variables, mut first) = (Variables::new(), None);
    let mut rest = text.trim_start();
    while !rest.is_empty() {
        let after = entry(rest, &mut variables).unwrap_or_else(|fault| {
            let line = || text.strip_suffix(rest).unwrap_or_default().matches('\n').count() + 1;
            first.get_or_insert_with(|| (line(), fault));
            first_line(rest).1
        });
        rest = after.trim_start();
    }
    (variables, first)
}

/// Reads the comment or the variable at the start of `text`, and gives what follows it.
fn entry<'a>(text: &'a str, variables: &mut Variables) -> Result<&'a str, Fault> {
    let (line, next_lines) = first_line(text);
    if line.contains('\0') {
        return Err(Fault::new("the line holds a NUL byte", "save the file as UTF-8"));
    }
    if line.starts_with('#') {
        return Ok(next_lines);
    }
    let Some((name, assigned)) = line.contains('=').then(|| text.split_once('=')).flatten() else {
        return Err(Fault::new(
            "the line has no `=`",
            "write `NAME=value`, and put a value of several lines in quotes",
        ));
    };
    let name = match name.split_whitespace().collect::<Vec<_>>().as_slice() {
        [name] | ["export", name] if is_identifier(name) => (*name).to_owned(),
        _ => {
            let help = "use ASCII letters, digits and `_`, and no digit first";
            return Err(Fault::new("what stands before `=` is no variable's name", help));
        }
    };
    let opened = assigned.trim_start_matches(|c: char| c != '\n' && c.is_whitespace());
    let (value, rest) = match opened.split_at_checked(1) {
        Some(("'", inside)) => quoted(inside, '\'')?,
        Some(("\"", inside)) => quoted(inside, '"')?,
        _ => (without_comment(first_line(assigned).0).trim().to_owned(), next_lines),
    };
    variables.insert(name, value);
    Ok(rest)
}

fn first_line(text: &str) -> (&str, &str) {
    text.split_once('\n').unwrap_or((text, ""))
}

/// A `#` begins a comment only after a space, as in the shell.
fn without_comment(text: &str) -> &str {
    let mut before = text.match_indices('#').filter_map(|(at, _)| text.get(..at));
    before.find(|before| before.ends_with(char::is_whitespace)).unwrap_or(text)
}

/// The value up to the closing quote, and the lines after it.
fn quoted(text: &str, quote: char) -> Result<(String, &str), Fault> {
    let (mut value, mut chars) = (String::new(), text.chars());
    let unclosed =
        || Fault::new(format!("the value's {quote} is never closed"), format!("end it with {quote}"));
    loop {
        match chars.next().ok_or_else(unclosed)? {
            c if c == quote => break,
            '\\' if quote == '"' => match chars.next().ok_or_else(unclosed)? {
                'n' => value.push('\n'),
                'r' => value.push('\r'),
                't' => value.push('\t'),
                c @ ('"' | '\\' | '$' | '`') => value.push(c),
                c => value.extend(['\\', c]),
            },
            c => value.push(c),
        }
    }
    let (trailing, rest) = first_line(chars.as_str());
    if !trailing.trim().is_empty() && !trailing.trim_start().starts_with('#') {
        let help = "put the whole value in one pair of quotes; inside double quotes, write \\\" for a quote";
        return Err(Fault::new(format!("text follows the value's closing {quote}"), help));
    }
    Ok((value, rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_read_as_people_write_them_and_never_expanded() {
        for (text, value) in [
            ("A=pa$word", "pa$word"),
            ("A=${HOME}/x", "${HOME}/x"),
            ("\u{feff}# note\r\n\r\n  export\tA = b c  # why\r\n", "b c"),
            ("A=a#b=c", "a#b=c"),
            ("A=#fff", "#fff"),
            ("A= # none", ""),
            ("A=\nB='x'", ""),
            ("A='a \\n \"b\" # c' # why", "a \\n \"b\" # c"),
            ("A=\"a\\n\\\"b\\\" \\$ C:\\dir\"", "a\n\"b\" $ C:\\dir"),
            ("A=\"one\r\ntwo\"\r\nB=1", "one\ntwo"),
            ("A=1\rA=한글", "한글"),
            ("A=it's", "it's"),
        ] {
            let (variables, fault) = parse(&fs::lossy(text.as_bytes()));
            assert!(variables["A"] == value && fault.is_none(), "{text:?}");
        }
    }

    #[test]
    fn a_fault_names_its_line_and_none_of_its_text() {
        for (text, line, words) in [
            ("A=1\n\nhunter2\n", 3, "no `=`"),
            ("A='x\ny'\nhunter2 x=1", 3, "no variable's name"),
            ("A=\"hunter2\nB=2", 1, "never closed"),
            ("A='it's hunter2'", 1, "text follows"),
            ("A\0=\0hunter2", 1, "NUL"),
        ] {
            let (found, fault) = parse(text).1.unwrap();
            assert_eq!(found, line, "{text:?}");
            assert!(fault.message.contains(words) && !fault.to_string().contains("hunter2"), "{fault}");
        }
    }
}
