//! Quoting for POSIX shell.

use std::borrow::Cow;

/// One shell word that stands for exactly this text. Written here rather than by `shlex`, whose
/// output may change between versions and would then show as drift in committed files.
pub fn quote(text: &str) -> Cow<'_, str> {
    let plain = |c: char| c.is_ascii_alphanumeric() || "-_./:@+,".contains(c);
    if !text.is_empty() && text.chars().all(plain) {
        return text.into();
    }
    format!("'{}'", text.replace('\'', r"'\''")).into()
}

/// The same in double quotes. shellcheck, which actionlint runs, takes a `$` in single ones for a mistake.
pub fn double_quote(text: &str) -> String {
    let escaped =
        ['\\', '"', '$', '`'].iter().fold(text.to_owned(), |text, c| text.replace(*c, &format!("\\{c}")));
    format!("\"{escaped}\"")
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_real_shell_reads_back_what_was_quoted() {
        for text in ["", "a b", "it's", "$HOME `id` \\ \"q\"", "100%\n한글", "~", "A=b", "*"] {
            let script = format!("printf %s {} {}", super::quote(text), super::double_quote(text));
            let output = std::process::Command::new("sh").args(["-c", &script]).output().unwrap();
            assert_eq!(String::from_utf8(output.stdout).unwrap(), text.repeat(2));
        }
    }
}
