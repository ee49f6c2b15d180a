//! Comments, descriptions and messages: text that is read by people.

use super::value::is_harmless;
use super::words::{among, chunks, is_everyday, is_prose, names_secret};

/// Whether a text may be quoted in a spec or a plan.
pub fn is_quotable(text: &str) -> bool {
    // After a mention of a secret or an option, a word may be its value.
    let (mut wary, mut announced) = (false, false);
    text.split_whitespace().all(|written| {
        let word = written.trim_matches(|c| ".,;:!?()[]<>\"'`".contains(c));
        let is_option = word.starts_with('-') && chunks(word).next().is_some();
        let mentions =
            names_secret(word) || among("login logins user username account code", &word.to_lowercase());
        let is_fine = match () {
            _ if announced => chunks(word).next().is_none(),
            _ if word.contains("://") || is_option => is_harmless(word),
            _ if wary => {
                is_harmless(word) || is_everyday(&word.to_lowercase()) || (mentions && is_prose(word))
            }
            _ => is_prose(word) && !word.trim_matches('/').contains('/') || is_harmless(word),
        };
        announced = (names_secret(word) && written.ends_with([':', '='])) || among("-p -P", word);
        wary |= mentions || is_option;
        is_fine
    })
}
