//! Takes the values of secrets out of a stream, wherever its pieces happen to be cut.

use std::borrow::Cow;

use super::command;
use super::value::{is_file, is_harmless};
use super::words::{among, is_everyday, is_name};

/// A shorter value would be found all over ordinary output.
const SHORTEST: usize = 4;
const HIDDEN: &[u8] = b"***";

/// Whether a value is one that any output may hold by chance.
pub fn is_common(value: &str) -> bool {
    ["true", "false", "none", "null"].contains(&value.to_lowercase().as_str())
}

/// The secret parts of a value such as `me:password` or `Server=db;Password=…`.
fn parts(value: &str) -> impl Iterator<Item = &str> {
    const MOST: usize = 64;
    let is_url = value.contains("://");
    let is_joint = |c: char| c.is_whitespace() || ":;=,@/&?%'\"\\".contains(c);
    let is_plain = move |part: &str| {
        is_everyday(part)
            || is_harmless(part)
            || is_file(part)
            || (is_url && is_name(part))
            || among("Bearer Basic Authorization", part)
            || super::words::names_secret(part) && is_name(part) && value.contains(&format!("{part}="))
    };
    value.split(is_joint).take(MOST).filter(move |part| !is_plain(part))
}

pub struct Redactor {
    /// Longest first, so that one that holds another goes whole.
    secrets: Vec<Vec<u8>>,
    begins_one: [bool; 256],
    /// The stream's end, where it may be the start of a secret.
    held: Vec<u8>,
}

impl Redactor {
    pub fn new<'a>(values: impl Iterator<Item = &'a str>) -> Self {
        let mut secrets = Vec::new();
        for value in values {
            // Tools print a password without what stood around it, and a key's lines one by one.
            let password = reqwest::Url::parse(value).ok().and_then(|url| Some(url.password()?.to_owned()));
            let lines = value.lines().map(str::trim).filter(|line| line.len() >= 4 * SHORTEST);
            secrets.extend(lines.chain([value.trim()]).chain(password.as_deref()).map(Vec::from));
            secrets.extend(parts(value).map(Vec::from));
            if value.contains(' ') {
                secrets.extend(command::find(value).into_iter().map(|it| it.value.into_bytes()));
            }
        }
        secrets.retain(|secret| secret.len() >= SHORTEST);
        secrets.sort_by(|a, b| b.len().cmp(&a.len()).then(a.cmp(b)));
        secrets.dedup();
        let begins_one =
            std::array::from_fn(|byte| secrets.iter().any(|it| it.first() == Some(&(byte as u8))));
        Self { secrets, begins_one, held: Vec::new() }
    }

    /// What can be shown of the stream so far.
    pub fn feed<'a>(&mut self, piece: &'a [u8]) -> Cow<'a, [u8]> {
        if self.secrets.is_empty() {
            return piece.into();
        }
        let text = [&self.held, piece].concat();
        let (clean, held) = self.scan(&text, true);
        self.held = held.to_vec();
        clean.into()
    }

    /// What was held back, now that the stream has ended.
    pub fn finish(&mut self) -> Vec<u8> {
        let held = std::mem::take(&mut self.held);
        self.scan(&held, false).0
    }

    /// A whole text, apart from the stream.
    pub fn clean(&self, text: &str) -> String {
        String::from_utf8_lossy(&self.scan(text.as_bytes(), false).0).into_owned()
    }

    fn scan<'a>(&self, mut rest: &'a [u8], more_to_come: bool) -> (Vec<u8>, &'a [u8]) {
        let mut clean = Vec::with_capacity(rest.len());
        loop {
            let plain = rest.iter().position(|byte| self.begins_one[usize::from(*byte)]);
            let (plain, from) = rest.split_at(plain.unwrap_or(rest.len()));
            clean.extend_from_slice(plain);
            let unsure =
                |secret: &Vec<u8>| more_to_come && secret.len() > from.len() && secret.starts_with(from);
            let Some((first, after)) = from.split_first().filter(|_| !self.secrets.iter().any(unsure)) else {
                return (clean, from);
            };
            let past_secret = self.secrets.iter().find_map(|secret| from.strip_prefix(secret.as_slice()));
            clean.extend_from_slice(if past_secret.is_some() { HIDDEN } else { std::slice::from_ref(first) });
            rest = past_secret.unwrap_or(after);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_result_is_the_same_wherever_the_stream_is_cut() {
        let secrets = ["hunter2", "hunter2-more", "비밀번호", "db://me:s3cr3t@host/x", "no"];
        let text = "hhunter2 hunter2-more hunter2-m no 비밀번호 s3cr3t db://me:s3cr3t@host/x hunt";
        for size in 1..=text.len() {
            let mut redactor = Redactor::new(secrets.into_iter());
            let mut clean: Vec<u8> =
                text.as_bytes().chunks(size).flat_map(|it| redactor.feed(it).into_owned()).collect();
            clean.extend(redactor.finish());
            assert_eq!(String::from_utf8(clean).unwrap(), "h*** *** ***-m no *** *** *** hunt");
        }
    }
}
