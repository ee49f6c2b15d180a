//! Which values are plainly harmless. Any other is taken for a secret.

use std::net::IpAddr;

use super::words::{
    FILLED_IN, among, chunks, has_random_part, is_everyday, is_name, is_number, is_token, names_secret,
};

const TOP_FOLDERS: &str = "bin sbin usr etc var tmp opt srv home root mnt media dev run proc sys lib snap nix private Users Volumes Library Applications";
const EXTENSIONS: &str = "sh bash py rb pl php js mjs cjs ts jar exe phar sql db sqlite txt log out err csv tsv json xml \
    yml yaml toml ini conf cnf cfg env html htm aspx cgi md pdf xlsx tar gz tgz bz2 xz zst zip 7z bak dump lock pid sock pem \
    crt gpg rss ics png jpg service timer target r";
const DOMAINS: &str = "com org net edu gov io dev app co info biz cloud local localdomain internal lan home test example \
    invalid svc eu us uk de fr nl be ch at it es pt se no dk fi pl cz ru ua kr jp cn tw in au nz ca br mx za";
/// The last word of a variable or option whose value is what something is called.
const NAMING: &str = "user username logname host hostname server database dbname name region zone bucket profile env \
    environment queue namespace project app site domain module settings tag group tz lang language mailto mailfrom \
    pguser pghost pgdatabase term editor";

/// Whether a value must stay out of the spec. `name` is that of its variable or option, or is empty.
pub fn is_secret(name: &str, value: &str) -> bool {
    let lower = name.to_lowercase();
    let last = chunks(&lower).next_back().unwrap_or_default();
    let is_switch = among("0 1 true false yes no on off", &value.to_lowercase());
    if is_switch || value.chars().all(|c| c == FILLED_IN) {
        return false;
    }
    if names_secret(name) && name != "PWD" {
        // `TOKEN_TTL=3600` is about a secret, and `DB_PASSWORD=3600` is one.
        let is_count =
            is_number(value, if lower == "key" { 2 } else { 8 }) && (lower == "key" || !names_secret(last));
        let is_about = among("file path dir url host", last) && (is_file(value) || is_address(value));
        return !(is_count || is_about || is_rooted(value));
    }
    // `scott/tiger` and `me:swordfish` are logins.
    if value.contains([':', '/']) && (last.contains("user") || among("logname login", last)) {
        return !(is_rooted(value) || is_address(value) || chunks(value).all(|it| is_number(it, 5)));
    }
    let is_called = (among(NAMING, last) || lower.starts_with("lc_")) && is_name(value);
    let is_amount = is_number(value, 12)
        && among("size bytes limit max min timeout ms seconds rows count memory ttl", last);
    !(is_called || is_amount || is_harmless_text(value))
}

/// Whether to hide a variable that no job declares as a secret. A log stays on the machine, so a mere name may stay.
pub fn is_unfit_for_logs(name: &str, value: &str) -> bool {
    is_secret(name, value)
        && (names_secret(name)
            || !is_name(value)
            || value.contains([':', '/'])
            || value.ends_with(|c: char| c.is_ascii_digit()))
}

/// Whether each word is harmless, and none follows a name for a secret.
pub fn is_harmless_text(text: &str) -> bool {
    let mut announced = false;
    text.split_whitespace().all(|word| {
        let harmless = match announced {
            true => {
                is_rooted(word)
                    || among("bearer basic token", &word.to_lowercase())
                    || chunks(word).next().is_none()
            }
            false => {
                is_harmless(word) || (word.ends_with(':') && is_name(word)) || among("Bearer Basic", word)
            }
        };
        announced = (names_secret(word) && !is_path(word) && !word.contains('='))
            || among("-p -P Basic", word)
            || (announced && !word.contains(FILLED_IN) && chunks(word).next().is_none());
        harmless
    })
}

/// Whether a word is harmless whatever it is given to.
pub fn is_harmless(word: &str) -> bool {
    if word.contains("://") && !word.split("://").next().is_some_and(|before| before.contains('=')) {
        return is_plain_url(word);
    }
    if let Some((name, value)) = word.split_once('=').filter(|(name, _)| !name.is_empty()) {
        let is_field = !value.is_empty() && is_name(name) && !value.contains('=');
        return if is_field {
            !is_secret(name.trim_start_matches('-'), value)
        } else {
            is_everyday(word) && !names_secret(word)
        };
    }
    let is_option = word.starts_with("--") && is_name(word);
    let is_one = |part: &str| is_path(part) || is_file(part) || is_address(part);
    (is_everyday(word) && !(word.contains(':') && names_secret(word)))
        || is_option
        || word.split(',').all(is_one)
        || (word.contains('/')
            && word.split(':').all(|part| {
                is_path(part)
                    || among(". ro rw z $PATH ${PATH} ", part)
                    || part.chars().all(|c| c == FILLED_IN)
            }))
}

fn has_path_letters(word: &str) -> bool {
    word.chars().all(|c| c.is_alphanumeric() || "/-_.+*?{},%~@[]".contains(c) || c == FILLED_IN)
}

/// A path that begins where paths do, so that its other parts needn't be judged.
pub fn is_rooted(word: &str) -> bool {
    let Some((first, rest)) = word.split_once('/') else { return false };
    let is_top = first.is_empty() && among(TOP_FOLDERS, rest.split('/').next().unwrap_or(rest));
    let is_below = first.strip_prefix(FILLED_IN) == Some("") && !has_random_part(rest);
    let is_file = first.is_empty() && rest.contains('/') && is_file(rest);
    has_path_letters(rest) && (is_top || is_below || is_file || among("~ . .. $HOME ${HOME}", first))
}

pub fn is_path(word: &str) -> bool {
    // One step, as in `/word`, has too little of a path's shape to go by.
    let is_shaped = (word.starts_with('/') || word.ends_with('/'))
        && (word.matches('/').count() > 1 || is_everyday(word));
    is_rooted(word) || (is_shaped && has_path_letters(word) && is_name(&word.replace(['{', '}', '%'], "")))
}

/// `manage.py`, `jobs/*.sql` or `@nightly.sql`.
pub fn is_file(word: &str) -> bool {
    let word = word.strip_prefix('@').unwrap_or(word);
    word.rsplit_once('.').is_some_and(|(stem, extension)| {
        among(EXTENSIONS, &extension.to_lowercase())
            && has_path_letters(stem)
            && !stem.contains('@')
            && !has_random_part(stem)
    })
}

fn is_host(host: &str) -> bool {
    let is_domain = host.rsplit_once('.').is_some_and(|(_, last)| among(DOMAINS, last));
    host.parse::<IpAddr>().is_ok()
        || host == "localhost"
        || (is_domain && is_name(host) && !host.contains([':', '/', ',']))
}

/// A host, a mailbox, `host:port`, `user@host:path` or a URL with nothing private in it.
fn is_address(word: &str) -> bool {
    if word.contains("://") {
        return is_plain_url(word);
    }
    let (place, after) = word.split_once(':').unwrap_or((word, ""));
    let (user, host) = place.split_once('@').unwrap_or(("", place));
    let is_user = is_name(user) && !user.contains(['/', ',']);
    let is_remote = is_path(after) && is_name(host);
    is_host(word) || (is_user && (is_remote || (is_host(host) && (after.is_empty() || is_number(after, 5)))))
}

/// Whoever knows the URL of a webhook or a heartbeat can use it, so each part of a path must be an everyday word.
fn is_plain_url(url: &str) -> bool {
    let Some((scheme, rest)) = url.split_once("://") else { return false };
    let (authority, rest) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
    let (path, query) = rest.split_once(['?', '#']).unwrap_or((rest, ""));
    let (login, host) = authority.rsplit_once('@').unwrap_or(("", authority));
    let (user, password) = login.split_once(':').unwrap_or((login, ""));
    let is_web = scheme.to_lowercase().contains("http");
    let mut announced = false;
    let is_step = |step: &str| {
        let is_given = std::mem::replace(&mut announced, names_secret(step)) && chunks(step).next().is_some();
        !is_given && (is_everyday(step) || (is_name(step) && (!is_web || is_file(step))))
    };
    let is_field = |field: &str| match field.split_once('=') {
        Some((name, value)) => {
            is_name(name)
                && !value.contains('=')
                && (is_everyday(value) || !value.contains('/'))
                && !is_secret(name, value)
        }
        None => is_everyday(field),
    };
    let (name, port) = host.rsplit_once(':').unwrap_or((host, "0"));
    is_name(scheme)
        && (is_everyday(user) || (is_name(user) && !is_web))
        && password.chars().all(|c| c == FILLED_IN)
        && (is_number(port, 5) || port.chars().all(|c| c == FILLED_IN))
        && !has_random_part(name)
        && !(among("hooks ntfy hc-ping", name.split('.').next().unwrap_or(name))
            && chunks(path).next().is_some())
        && !is_token(user)
        && path.split('/').all(is_step)
        && query.split('&').all(is_field)
}
