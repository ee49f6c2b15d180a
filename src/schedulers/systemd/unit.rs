//! The syntax of unit files, read and written.

/// A unit file's assignments, in order.
pub struct Unit(Vec<[String; 3]>);

impl Unit {
    /// Lines that systemd would ignore are ignored.
    pub fn parse(text: &str) -> Self {
        let (mut entries, mut section, mut whole) = (Vec::new(), String::new(), String::new());
        let lines = text.lines().map(str::trim);
        for line in lines.filter(|line| !line.starts_with(['#', ';'])).chain([""]) {
            whole.push_str(line);
            if (line.len() - line.trim_end_matches('\\').len()) % 2 == 1 {
                whole.pop();
                whole.push(' ');
                continue;
            }
            let line = std::mem::take(&mut whole);
            if let Some(name) = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
                name.clone_into(&mut section);
            } else if let Some((key, value)) = line.split_once('=') {
                entries.push([&section, key.trim(), value.trim()].map(str::to_owned));
            }
        }
        Self(entries)
    }

    /// Each assignment's section, key and value.
    pub fn entries(&self) -> impl Iterator<Item = (&str, &str, &str)> {
        self.0.iter().map(|[section, key, value]| (section.as_str(), key.as_str(), value.as_str()))
    }

    /// The values of a key that makes a list. An empty assignment clears those before it.
    pub fn all(&self, section: &str, key: &str) -> Vec<&str> {
        let mut values = Vec::new();
        for (.., value) in self.entries().filter(|entry| (entry.0, entry.1) == (section, key)) {
            if value.is_empty() { values.clear() } else { values.push(value) }
        }
        values
    }

    pub fn last(&self, section: &str, key: &str) -> Option<&str> {
        self.all(section, key).pop()
    }

    /// The units that start this one, unless one of them is up whenever the manager is.
    pub(super) fn awaited(&self) -> Vec<&str> {
        const ALWAYS_UP: [&str; 4] = ["timers.target", "basic.target", "default.target", "multi-user.target"];
        let lists = ["WantedBy", "RequiredBy"].into_iter().flat_map(|key| self.all("Install", key));
        let units: Vec<_> = lists.flat_map(str::split_whitespace).collect();
        if units.iter().any(|unit| ALWAYS_UP.contains(unit)) { Vec::new() } else { units }
    }

    /// Whether it may rightly be stopped, for want of what starts it or because a condition fails.
    pub(super) fn may_rest(&self) -> bool {
        let is_condition = |key: &str| key.starts_with("Condition") || ["PartOf", "BindsTo"].contains(&key);
        !self.awaited().is_empty() || self.entries().any(|(_, key, _)| is_condition(key))
    }
}

/// Whether text can follow a directive's `=` as it is, and leave the next line alone.
pub fn is_value(text: &str) -> bool {
    !text.contains(char::is_control) && !text.trim_end().ends_with('\\')
}

/// The words of a value such as `ExecStart`'s, with quotes and escapes undone. `%` and `$` stay as they are.
pub fn words(value: &str) -> Vec<String> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<Vec<u8>>, None);
    let mut letters = value.chars();
    while let Some(letter) = letters.next() {
        if quote.is_none() && letter.is_ascii_whitespace() {
            words.extend(word.take());
            continue;
        }
        let word = word.get_or_insert_default();
        match letter {
            '\\' => word.extend(escape(&mut letters).unwrap_or_else(|| vec![b'\\'])),
            '"' | '\'' if quote.is_none() => quote = Some(letter),
            _ if quote == Some(letter) => quote = None,
            _ => word.extend(letter.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
    words.iter().chain(&word).map(|word| String::from_utf8_lossy(word).into_owned()).collect()
}

/// Takes what follows a backslash, if it is an escape that systemd knows.
fn escape(letters: &mut std::str::Chars) -> Option<Vec<u8>> {
    let rest = letters.as_str();
    let number =
        |from: usize, to: usize, radix| Some((u32::from_str_radix(rest.get(from..to)?, radix).ok()?, to));
    let byte = |(number, length): (u32, usize)| Some((vec![u8::try_from(number).ok()?], length));
    let letter =
        |(number, length): (u32, usize)| Some((char::from_u32(number)?.to_string().into_bytes(), length));
    let (bytes, length) = match rest.chars().next()? {
        'x' => byte(number(1, 3, 16)?)?,
        '0'..='7' => byte(number(0, 3, 8)?)?,
        'u' => letter(number(1, 5, 16)?)?,
        'U' => letter(number(1, 9, 16)?)?,
        other => (vec![b"\x07\x08\x0c\n\r\t\x0b \\\"'"["abfnrtvs\\\"'".find(other)?]], 1),
    };
    *letters = rest[length..].chars();
    Some(bytes)
}

/// A path or other text with no control characters as one word of a directive. A leading `~` becomes the
/// home folder.
pub(super) fn word(text: &str) -> String {
    let escaped = text.replace('\\', r"\\").replace('"', "\\\"").replace('%', "%%");
    let escaped = escaped.strip_prefix("~/").map_or_else(|| escaped.clone(), |rest| format!("%h/{rest}"));
    let plain = escaped.chars().all(|c| c.is_ascii_alphanumeric() || "-_./%+,@".contains(c));
    if plain { escaped } else { format!("\"{escaped}\"") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_unit_is_read_as_systemd_reads_it() {
        let text = "[Timer]\r\nOnCalendar=daily\nOnCalendar=\n OnCalendar = Mon \\\n# why\n 09:00\n[Unit]\nA=b\\\\\nC=d\\";
        let unit = Unit::parse(text);
        assert_eq!(unit.all("Timer", "OnCalendar"), ["Mon  09:00"]);
        assert_eq!((unit.last("Unit", "A"), unit.last("Unit", "C")), (Some("b\\\\"), Some("d")));
        assert_eq!(
            words(r#"/bin/sh  -c 'a "b"' "" x"\x41\s\101\u00e9\n" \; \"#),
            ["/bin/sh", "-c", "a \"b\"", "", "xA Aé\n", "\\;", "\\"]
        );
    }
}
