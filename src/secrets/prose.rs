//! Comments, descriptions and messages: text that is read by people.

use super::value::{is_file, is_harmless, is_rooted};
use super::words::{among, chunks, is_everyday, is_prose, names_password, names_secret};

/// Words that only hold a sentence together.
const GRAMMAR: &str = "the a an for of in on at to is was are be from and or not no it its this that every each here there \
    below above over stored kept set now still same our my with by as if";
/// After `password`, these make it the job's topic.
const TOPICS: &str = "reset resets rotation expiry expiration file files policy hash hashes attempts reminder reminders \
    change changes manager";

/// Whether a text may be quoted in a spec or a plan.
pub fn is_quotable(text: &str) -> bool {
    // After a mention of a secret or an option, a word may be its value.
    let (mut wary, mut announced) = (false, false);
    let is_plain = text.split_whitespace().all(|written| {
        let word = bare(written);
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
    });
    let words = words(text);
    is_plain && !(0..words.len()).any(|at| tells_password(&words, at)) && called_secrets(text).is_empty()
}

/// The words of a sentence that it may be calling a secret: `the password is sunshine`, `"admin" is the token`.
pub fn called_secrets(text: &str) -> Vec<&str> {
    let words = words(text);
    let telling = (0..words.len()).find(|at| tells_password(&words, *at));
    let Some(mention) = telling.or_else(|| words.iter().position(|word| is_mention(word))) else {
        return Vec::new();
    };
    let is_called = |at: usize| {
        let before = at.checked_sub(1).map_or("", |at| words[at]);
        let after = words.get(at + 1).copied().unwrap_or_default();
        let is_given =
            at > mention && (among("is was now to = - -> =>", before) || before.ends_with([':', '=']));
        let is_quoted = words[at].starts_with(['"', '\'', '`']);
        if telling.is_some() {
            let is_explained =
                at < mention && (among("is was as for = - <-", after) || after.starts_with('('));
            is_given || is_quoted || is_explained || at == mention + 1 || !is_everyday(bare(words[at]))
        } else {
            // `Send the keys to backup` calls nothing a secret, but `password reset to backup` does.
            let reach = match before {
                _ if names_password(words[mention]) => 3,
                "is" | "was" | "=" | ":" => 2,
                _ => 1,
            };
            (is_given && at <= mention + reach) || is_quoted || (at < mention && among("is was", after))
        }
    };
    let called = (0..words.len()).filter(|at| is_called(*at)).map(|at| bare(words[at]));
    called.filter(|word| word.is_ascii() && may_be_password(word)).collect()
}

/// Whether a word that stands near the mention of a password could be that password.
pub fn may_be_password(word: &str) -> bool {
    !(word.starts_with('-') || is_rooted(word) || is_file(word) || is_mention(word))
        && chunks(word).any(|chunk| chunk.len() >= 3 && !among(GRAMMAR, &chunk.to_lowercase()))
}

/// The words of a text. One in Korean, Japanese or Chinese ends where Latin letters begin.
fn words(text: &str) -> Vec<&str> {
    let is_eastern = |c: char| c >= '\u{2e80}';
    let mut words = Vec::new();
    for mut rest in text.split_whitespace() {
        while !rest.is_empty() {
            let length = rest.find(|c| is_eastern(c) != rest.starts_with(is_eastern)).unwrap_or(rest.len());
            words.push(&rest[..length]);
            rest = &rest[length..];
        }
    }
    words
}

fn bare(word: &str) -> &str {
    word.trim_matches(|c| ".,;:!?()[]<>\"'`".contains(c))
}

fn is_mention(word: &str) -> bool {
    let word = bare(word);
    names_secret(word) && !word.starts_with('-') && !word.contains(['/', '.', '=', ':'])
}

/// Whether the word at this place speaks of a password that the text may give away.
fn tells_password(words: &[&str], at: usize) -> bool {
    let [word, next] = [at, at + 1].map(|at| bare(words.get(at).copied().unwrap_or_default()).to_lowercase());
    let is_verb = among("pass pin", &word) && among(GRAMMAR, &next) && !among("is was for", &next);
    is_mention(&word) && names_password(&word) && !among(TOPICS, &next) && !is_verb
}
