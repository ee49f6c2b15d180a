//! How much a piece of text looks like language, and which names announce a secret.

use std::collections::HashSet;
use std::sync::LazyLock;

/// Stands in a text for something that the shell fills in.
pub const FILLED_IN: char = '\u{fffc}';

pub(super) const HIDDEN: &str = "***";
/// How the tokens of GitHub, GitLab, Slack, Stripe, OpenAI and AWS begin.
const TOKEN_PREFIXES: [&str; 8] =
    ["ghp_", "github_pat_", "glpat-", "xoxb-", "xoxp-", "sk_live_", "sk-", "AKIA"];

/// The everyday words of scheduled jobs. No shape tells a word from a password of letters, so a list must.
static VOCABULARY: LazyLock<HashSet<&str>> =
    LazyLock::new(|| include_str!("vocabulary.txt").split_whitespace().collect());
const ENDINGS: &str = "s es d ed r er rs ers ing ings ly";
const UNITS: &str =
    "s m h d w y k g t b kb mb gb tb kib mib gib ms sec min am pm st nd rd th x p day days hours";
/// Announce a password anywhere in a name.
const PASSWORD_STEMS: &str = "passw passphrase passcode pwd kennwort wachtwoord lösenord hasło contraseña senha пароль \
    비밀번호 비번 패스워드 パスワード 密码 密碼 口令";
/// Announce one at the end of a word of a name, as in `SMTPPASS`.
const PASSWORD_ENDINGS: &str = "pass pw";
const PASSWORD_WORDS: &str = "pin passe 암호 암호는";
/// The same for secrets that people don't choose.
const SECRET_STEMS: &str = "secret token apikey cred bearer";
const SECRET_ENDINGS: &str = "key keys auth salt";
const SECRET_WORDS: &str =
    "pat otp psk authorization webhook dsn cookie jwt sig signature pepper licence license";

/// Whether a list, written with spaces, holds a word.
pub fn among(list: &str, word: &str) -> bool {
    list.split(' ').any(|known| known == word)
}

/// The runs of letters and digits.
pub fn chunks(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|chunk| !chunk.is_empty())
}

/// Whether a variable, option or field of this name holds a secret.
pub fn names_secret(name: &str) -> bool {
    names_password(name) || has_word(name, SECRET_STEMS, SECRET_ENDINGS, SECRET_WORDS)
}

/// Whether it holds one that a person chose, and that may well be an everyday word.
pub fn names_password(name: &str) -> bool {
    has_word(name, PASSWORD_STEMS, PASSWORD_ENDINGS, PASSWORD_WORDS)
}

fn has_word(name: &str, stems: &str, endings: &str, words: &str) -> bool {
    let name = name.to_lowercase();
    chunks(&name).map(|word| word.trim_end_matches(|c: char| c.is_ascii_digit())).any(|word| {
        !among("bypass credit credits", word)
            && (stems.split(' ').any(|stem| word.contains(stem))
                || endings.split(' ').any(|ending| word.ends_with(ending))
                || among(words, word))
    })
}

pub fn is_number(text: &str, most_digits: usize) -> bool {
    (1..=most_digits).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// `7`, `3600` or `512M`.
fn is_quantity(chunk: &str) -> bool {
    let (number, unit) = chunk.split_at(chunk.find(|c: char| !c.is_ascii_digit()).unwrap_or(chunk.len()));
    is_number(number, 5) && (unit.is_empty() || among(UNITS, &unit.to_lowercase()))
}

fn is_listed(word: &str) -> bool {
    let word = word.to_lowercase();
    let is_stem = |stem: &str| VOCABULARY.contains(stem) || VOCABULARY.contains(format!("{stem}e").as_str());
    VOCABULARY.contains(word.as_str())
        || ENDINGS
            .split(' ')
            .filter_map(|ending| word.strip_suffix(ending))
            .any(|stem| stem.len() <= 3 && word.len() == 4 && word.ends_with('s') || is_stem(stem))
        || word.strip_suffix("ies").is_some_and(|stem| is_stem(&format!("{stem}y")))
        || word
            .strip_prefix("clear")
            .or(word.strip_prefix("re"))
            .is_some_and(|rest| VOCABULARY.contains(rest))
}

fn has_one_case(letters: &str) -> bool {
    !letters.contains(char::is_lowercase) || !letters.contains(char::is_uppercase)
}

/// A chunk less the count that may end it, as in `web01`.
fn without_count(chunk: &str) -> &str {
    let letters = chunk.trim_end_matches(|c: char| c.is_ascii_digit());
    if chunk.len() - letters.len() <= 2 { letters } else { chunk }
}

/// Whether a text is made of everyday words and small numbers: `production`, `cache:clear`, `eu-west-1`.
pub fn is_everyday(text: &str) -> bool {
    let (mut abbreviations, mut digits) = (0, 0);
    let is_known = |chunk: &str| {
        let letters = without_count(chunk);
        let is_short =
            letters.len() <= 3 && has_one_case(letters) && letters.chars().all(|c| c.is_ascii_alphabetic());
        abbreviations += usize::from(is_short);
        digits += chunk.matches(|c: char| c.is_ascii_digit()).count();
        is_quantity(chunk) || is_short || is_listed(letters)
    };
    let is_joint = |c: char| "-_.,:/+*%=()[]{};\"'".contains(c) || c == FILLED_IN || c.is_control();
    (text.len() <= 2 || text.chars().all(|c| c.is_alphanumeric() || is_joint(c)))
        && chunks(text).all(is_known)
        && abbreviations <= 3
        && digits <= 8
}

/// Whether letters could be a word of some language, or several in `camelCase`.
fn is_pronounceable(letters: &str) -> bool {
    let mut consonants = letters.split(|c: char| "aeiouyAEIOUY".contains(c) || !c.is_ascii());
    let mut humps = letters.split(char::is_uppercase).skip(1);
    letters.chars().all(char::is_alphabetic)
        && (letters.len() <= 20 || !letters.is_ascii())
        && (letters.len() <= 6 || consonants.all(|run| run.len() <= 5))
        && (has_one_case(letters) || humps.all(|hump| hump.len() >= 2))
}

fn is_word(chunk: &str) -> bool {
    let letters = without_count(chunk);
    is_quantity(chunk)
        || is_listed(letters)
        || is_pronounceable(letters)
        || among("k8s i18n e2e b2b w3c s3cmd", chunk)
}

/// Whether a text could be what someone called a thing: `acme`, `crawl_news`, `App.Jobs`, `db2`.
pub fn is_name(text: &str) -> bool {
    text.chars().all(|c| c.is_alphanumeric() || "-_.,:/+*".contains(c) || c == FILLED_IN)
        && chunks(text).all(is_word)
}

/// Whether a text has a part that no one would have chosen as a word or a date.
pub fn has_random_part(text: &str) -> bool {
    let is_mixed = |chunk: &str| {
        let letters = chunk.trim_matches(|c: char| c.is_ascii_digit());
        let is_varied = !has_one_case(letters) && letters.contains(|c: char| c.is_ascii_digit());
        chunk.is_ascii() && !is_word(letters) && (chunk.len() >= 8 || is_varied)
    };
    chunks(text).any(is_mixed)
}

/// Whether a word reads as part of a sentence. `hunter2` doesn't, though `Acme's` and `EC2` do.
pub fn is_prose(word: &str) -> bool {
    let word = word.trim_matches(|c: char| !c.is_alphanumeric());
    let is_written = |chunk: &str| {
        !chunk.is_ascii() || is_everyday(chunk) || is_pronounceable(chunk) || among("k8s i18n e2e", chunk)
    };
    is_everyday(word) || (!word.contains(|c| "!@#$%^&*=:".contains(c)) && chunks(word).all(is_written))
}

/// What stands for a value, with as many line breaks.
pub(super) fn hidden(value: &str) -> String {
    HIDDEN.to_owned() + &"\n".repeat(value.matches('\n').count())
}

/// Whether a word is a token, whatever it is called.
pub(super) fn is_token(word: &str) -> bool {
    TOKEN_PREFIXES.iter().any(|prefix| word.starts_with(prefix))
        && word.len() >= 20
        && word.contains(|c: char| c.is_ascii_digit())
        && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
}
