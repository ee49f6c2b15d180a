//! Hiding the secrets in a file's text, line for line.

use super::arguments::{Arguments, Verdict};
use super::likely::{self, LONGEST_WORD, is_secret_url, looks_secret};
use super::words::{HIDDEN, among, hidden};
use super::{Marked, command, cron_line, hide_cron_line, is_quotable, is_secret};
use crate::model::is_identifier;

/// Keys of a request's body, which may hold a secret under any name.
const PAYLOADS: [&str; 3] = ["body", "bodyInBase64", "data"];
/// Which values [`mask`] hides.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hide {
    /// For what people wrote: every variable's value, and all in a command or a comment that is in doubt.
    EveryValue,
    LikelySecrets,
}

/// A text with the values of variables hidden, line for line. It knows the forms of shell, units,
/// YAML, JSON and plists.
pub fn mask(text: &str, hide: Hide) -> String {
    let hides = |name: &str, value: &str| hide == Hide::EveryValue || looks_secret(name, value);
    // The name that a `key` line gave, and the indentation under which a hidden value goes on.
    let (mut named, mut inside) = (None::<&str>, None::<usize>);
    // The indentation under which a script goes on.
    let mut script = None::<usize>;
    let mut lines = Vec::new();
    let text = mask_continued(&mask_plist(text, &hides), hide);
    for line in text.split('\n') {
        let body = line.trim_start().trim_start_matches("- ");
        let lead = line.strip_suffix(body).unwrap_or("");
        inside = inside.filter(|depth| lead.len() > *depth || body.is_empty());
        script = script.filter(|depth| lead.len() > *depth || body.is_empty());
        let pair = body.split_once(": ").map(|(key, value)| (key, key.trim_matches(['"', '\'']), value));
        let is_prologue = ["<?xml", "<!DOCTYPE", "<plist"].iter().any(|tag| body.starts_with(tag))
            && body.find('>') == Some(body.trim_end().len() - 1);
        let previous = named.take();
        lines.push(match pair {
            _ if body.is_empty() || is_prologue => line.to_owned(),
            _ if inside.is_some() => format!("{lead}{HIDDEN}"),
            _ if script.is_some() => mask_words(&command::hide(line), &hides),
            _ if cron_line::times(line).is_some() => mask_words(
                &hide_cron_line(line, cron_line::names_system_user(line), &Marked::default()),
                &hides,
            ),
            Some((key, name, value))
                if (name == "value" && hides(previous.unwrap_or("key"), value))
                    || ((is_variable(name) || PAYLOADS.contains(&name)) && hides(name, value))
                    || (name != "key" && !name.contains(' ') && looks_secret(name, "")) =>
            {
                inside = Some(lead.len());
                format!("{lead}{key}: {HIDDEN}")
            }
            _ => {
                named = pair.filter(|(_, key, _)| ["key", "name"].contains(key)).map(|(.., name)| name);
                let is_strict = hide == Hide::EveryValue;
                script =
                    pair.filter(|(_, name, _)| is_strict && command::is_its_key(name)).map(|_| lead.len());
                let line = if is_strict { hide_doubtful(line) } else { line.to_owned() };
                mask_words(&likely::hide(&line), &hides)
            }
        });
    }
    lines.join("\n")
}

fn is_variable(name: &str) -> bool {
    is_identifier(name) && !name.contains(|c: char| c.is_ascii_lowercase())
}

/// Hides the secrets of commands that go on after a backslash.
fn mask_continued(text: &str, hide: Hide) -> String {
    let lines: Vec<_> = text.split_inclusive('\n').collect();
    let commands = lines.split_inclusive(|line| !line.trim_end().ends_with('\\'));
    let masked = |lines: &[&str]| match lines.concat() {
        text if lines.len() == 1 => text,
        text if hide == Hide::EveryValue && text.starts_with("Exec") => hide_doubtful(&text),
        text => likely::hide(&text),
    };
    commands.map(masked).collect()
}

/// Hides each `<string>` that is a variable's value, or a secret among a program's arguments.
fn mask_plist(text: &str, hides: &impl Fn(&str, &str) -> bool) -> String {
    let (mut out, mut rest, mut arguments) = (String::new(), text, Arguments::new(true));
    let mut key = "ProgramArguments";
    while let Some((gap, after)) = rest.split_once("<string>")
        && let Some((value, after)) = after.split_once("</string>")
    {
        key = gap.rsplit_once("<key>").and_then(|(_, key)| key.split_once("</key>")).map_or(key, |it| it.0);
        let is_hidden = match key {
            "ProgramArguments" => match arguments.judge(&value.replace("&amp;", "&")) {
                Verdict::Harmless => false,
                Verdict::Script(_) => !command::find(value).is_empty(),
                Verdict::Secret(..) | Verdict::Unmovable => true,
            },
            "Label" => false,
            _ if is_variable(key) && hides(key, value) => true,
            _ if gap.contains("EnvironmentVariables") || !is_directive(key) => is_secret(key, value),
            _ => is_secret(key, value) && (looks_secret(key, "") || !is_quotable(value)),
        };
        out.extend([gap, "<string>", &if is_hidden { hidden(value) } else { value.to_owned() }, "</string>"]);
        rest = after;
    }
    out + rest
}

/// The keys of launchd and systemd are in `CamelCase`. Any other names a variable.
fn is_directive(key: &str) -> bool {
    key.starts_with(char::is_uppercase) && key.contains(char::is_lowercase) && !key.contains('_')
}

/// A hand-written line with all hidden that isn't plainly harmless, if it is a comment or holds a command.
fn hide_doubtful(line: &str) -> String {
    let body = line.trim_start().trim_start_matches("- ");
    let lead = line.strip_suffix(body).unwrap_or("");
    let (key, value) = body.split_at(body.find([':', '=']).map_or(0, |at| at + 1));
    let name = key.trim_end_matches([':', '=']);
    let is_comment = body.starts_with(['#', ';']) || body.starts_with("<!--");
    let comment = body.split_once(" #").or(body.split_once("<!--"));
    let comment = comment.filter(|(_, it)| !is_quotable(it.trim_end_matches("-->")));
    match (comment, value.trim().strip_prefix(['"', '\''])) {
        _ if is_comment && !is_quotable(body.trim_start_matches("<!--").trim_end_matches("-->")) => {
            format!("{lead}# {HIDDEN}")
        }
        _ if name == "Environment" => format!("{lead}{key}{HIDDEN}"),
        _ if among("Description Documentation name", name) && !is_quotable(value) => {
            format!("{lead}{key}{HIDDEN}")
        }
        (_, Some(quoted))
            if command::is_its_key(name)
                && !command::find(quoted.trim_end_matches(['"', '\''])).is_empty() =>
        {
            format!("{lead}{key} {HIDDEN}")
        }
        (_, None) if command::is_its_key(name) => format!("{lead}{key}{}", command::hide(value)),
        (Some((before, _)), _) if !is_comment => format!("{lead}{before} # {HIDDEN}"),
        _ => line.to_owned(),
    }
}

/// Hides `NAME=value`, `--token value`, `Bearer value`, `{key: NAME, value: …}` and secret URLs.
fn mask_words(line: &str, hides: &impl Fn(&str, &str) -> bool) -> String {
    let (mut out, mut open, mut next_is_secret) = (Vec::new(), None::<char>, false);
    let (is_curl, hides_line) = (line.contains("curl"), hides(line, line));
    for word in line.split(' ') {
        let word = if word.len() > LONGEST_WORD { HIDDEN } else { word };
        if let Some(quote) = open {
            open = open.filter(|_| !word.contains(quote));
            continue;
        }
        let bare = word.trim_start_matches(['"', '\'', '(', '{']);
        let assigned = word.match_indices('=').find_map(|(at, _)| {
            let (before, value) = word.split_at(at + 1);
            let is_apart = |c: char| !c.is_ascii_alphanumeric() && !"_-".contains(c);
            let name = before.trim_end_matches('=').rsplit(is_apart).next()?;
            let variable =
                is_identifier(name) && (before.len() == name.len() + 1 || !name.contains(char::is_lowercase));
            let is_secret = looks_secret(name, "") || (variable && !is_directive(name) && hides(name, value));
            is_secret.then_some((before, value))
        });
        // JSON with no space after the colon.
        let in_json = || {
            let is_secret = |(before, _): &(&str, &str)| {
                before.rsplit('"').nth(1).is_some_and(|name| looks_secret(name, ""))
            };
            let pairs = word.match_indices("\":").map(|(at, _)| word.split_at(at + 2));
            pairs.filter(|(_, value)| !value.is_empty()).find(is_secret)
        };
        let hidden = match assigned.or_else(in_json) {
            _ if word.is_empty() => None,
            _ if bare.eq_ignore_ascii_case("bearer") || bare.eq_ignore_ascii_case("basic") => None,
            _ if next_is_secret => Some(("", word)),
            _ if is_secret_url(word) && assigned.is_none_or(|(before, _)| before.contains("://")) => {
                word.find("://").map(|at| word.split_at(at + 3))
            }
            None if word.contains("://") && hides("", word) => word.find('?').map(|at| word.split_at(at + 1)),
            other => other,
        };
        if !word.is_empty() {
            let introduces =
                (bare.starts_with("--") || bare.ends_with(':')) && !bare.contains('=') && bare != "key:";
            next_is_secret = bare.eq_ignore_ascii_case("bearer")
                || (next_is_secret && hidden.is_none())
                || (introduces && looks_secret(bare.trim_end_matches([':', '"']), ""))
                || (bare == "value:" && hides_line)
                || matches!(bare, "-u" | "--user") && is_curl;
        }
        let is_open = |quote: &char| word.matches(*quote).count() % 2 == 1 && !word.ends_with(*quote);
        open = hidden.and_then(|_| ['"', '\''].into_iter().find(is_open));
        out.push(hidden.map_or_else(|| word.to_owned(), |(before, _)| format!("{before}{HIDDEN}")));
    }
    out.join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_hidden_in_every_format_and_lines_keep_their_numbers() {
        for text in [
            "0 9 * * 1 API=s3cr3t run",
            "0 9 * * 1 API='one s3cr3t' run",
            "0 9 * * 1 export api=s3cr3t; run",
            "Environment=\"NAME=one s3cr3t\" B=s3cr3t",
            "envVars:\n  - key: NAME\n    value: s3cr3t\n",
            "  - key: NAME\n    value: |\n      s3cr3t\n\n      s3cr3t\n  - key: B\n",
            "  - {key: NAME, value: s3cr3t}",
            "env:\n  NAME: s3cr3t\n",
            "<key>NAME</key>\n<string>s3cr3t</string>",
            "<key>NAME</key><string>s3cr3t</string>",
            "curl -H 'Authorization: Bearer s3cr3t' https://example.com",
            "curl -u me:s3cr3t https://example.com",
            "curl https://hooks.example.com/s3cr3t",
            "curl 'https://example.com/run?token=s3cr3t'",
            "dump postgres://me:s3cr3t@db/app",
            "mysqldump -ps3cr3t app; sshpass -p s3cr3t scp a b",
            "run --password=s3cr3t --api-key s3cr3t",
            "<dict><key>A</key><string>b</string><key>NAME</key><string>s3cr3t</string></dict>",
            "<key>NAME</key>\n<!-- ours -->\n<string>one\ns3cr3t</string>",
            "<string>run</string>\n<string>--token</string>\n<string>s3cr3t</string>",
            "<string>mysql</string>\n<string>-ps3cr3t</string>\n<string>mysql -ps3cr3t</string>",
            "ExecStart=mysqldump \\\n  -ps3cr3t \\\n  --token \\\n  s3cr3t\\\ns3cr3t app\n",
            r#"body: '{"day":1,"token":"one s3cr3t"}'"#,
            r#"body: '{"day": 1, "token": "s3cr3t"}'"#,
            "  \"Authorization\": \"s3cr3t\",",
            "uri: https://example.com/run?code=s3cr3t",
            "body: |\n  pin=1\n  s3cr3t\n",
            "curl -H 'Cookie: sid=s3cr3t' 'https://example.com/f?code=s3cr3t&sig=s3cr3t'",
        ] {
            let masked = mask(text, Hide::EveryValue);
            assert!(!masked.contains("s3cr3t"), "{masked}");
            assert_eq!(masked.lines().count(), text.lines().count());
        }
    }

    #[test]
    fn commands_and_schedules_stay_readable() {
        let unit = "OnCalendar=Mon 09:00\nExecStart=/bin/run --days=7 https://example.com/feed\n";
        assert_eq!(mask(unit, Hide::EveryValue), unit);
        let plist = "<?xml version=\"1.0\"?>\n<key>Label</key><string>a</string>\n<string>--days</string>\n";
        assert_eq!(mask(plist, Hide::EveryValue), plist);
        let service = "schedule: 0 0 * * 1\n- key: MODE\n  value: fast\n- key: API_TOKEN\n  value: x1\n";
        assert_eq!(mask(service, Hide::LikelySecrets), service.replace("x1", "***"));
    }
}
