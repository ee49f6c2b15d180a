//! A crontab's line, whose command comes after the time and ends at a bare `%`.

use super::Marked;
use super::command::may_read_password;
use super::value::is_harmless_text;
use super::words::{HIDDEN, among, chunks};

const NAMES: &str = "mon tue wed thu fri sat sun jan feb mar apr may jun jul aug sep oct nov dec l w";

/// The time fields at the start of a line, of which a faulty one may have too few or too many.
pub(super) fn times(line: &str) -> Option<&str> {
    let is_field = |word: &str| {
        let is_part = |chunk: &str| {
            chunk.len() <= 4 && chunk.bytes().all(|it| it.is_ascii_digit())
                || among(NAMES, &chunk.to_lowercase())
        };
        word.chars().all(|c| c.is_ascii_alphanumeric() || "*,-/~?".contains(c)) && chunks(word).all(is_part)
    };
    let first = line.split_whitespace().next()?.trim_start_matches('-');
    let is_keyword = first.strip_prefix('@').is_some_and(|it| it.chars().all(|c| c.is_ascii_alphabetic()));
    let count =
        if is_keyword { 1 } else { line.split_whitespace().take(5).take_while(|it| is_field(it)).count() };
    (is_keyword || count >= 3).then(|| first_words(line, count))
}

/// Whether a line is plainly one of cron.d, with an account before its command.
pub(super) fn names_system_user(line: &str) -> bool {
    let rest = times(line).and_then(|times| line.strip_prefix(times)).unwrap_or_default();
    rest.split_whitespace().next().is_some_and(|word| among("root www-data", word))
}

fn first_words(line: &str, count: usize) -> &str {
    let rest =
        (0..count).fold(line, |rest, _| rest.trim_start().trim_start_matches(|c: char| !c.is_whitespace()));
    line.strip_suffix(rest).unwrap_or_default()
}

/// A crontab's line with `***` for each secret.
pub fn hide_cron_line(line: &str, has_user: bool, marked: &Marked) -> String {
    let fields = times(line).unwrap_or_default().split_whitespace().count() + usize::from(has_user);
    let is_flag = |word: &&str| among("-n -q -s @AppleNotOnBattery", word);
    let head = first_words(line, fields + line.split_whitespace().skip(fields).take_while(is_flag).count());
    let rest = line.strip_prefix(head).unwrap_or_default();
    let bare = rest.match_indices('%').map(|(at, _)| at).find(|at| !rest.split_at(*at).0.ends_with('\\'));
    let (command, input) = rest.split_at(bare.unwrap_or(rest.len()));
    let words = input.replace('%', " ");
    let is_plain = is_harmless_text(&words) && !marked.is_in(&words) && !may_read_password(command);
    let input = if is_plain || input.is_empty() { input.to_owned() } else { format!("%{HIDDEN}") };
    format!("{head}{}{input}", marked.hide(command))
}
