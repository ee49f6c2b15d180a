//! Connecting to PostgreSQL, with the meaning that libpq gives to `sslmode` and `sslrootcert`.

mod chain;
mod verifier;

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use postgres::config::SslMode::{Disable, Prefer, Require};
use postgres::{Client, Config};
use reqwest::Url;

use self::verifier::{Check, connector};
use crate::model::Fault;
use crate::sys::fs;

/// Where libpq looks for roots, from the home folder.
const USUAL_ROOTS: &str = ".postgresql/root.crt";

/// Other tools put their own parameters in the same URL, and the client refuses those it doesn't know.
const PARAMETERS: [&str; 10] = [
    "user",
    "password",
    "dbname",
    "host",
    "hostaddr",
    "port",
    "options",
    "sslnegotiation",
    "channel_binding",
    "target_session_attrs",
];

/// `certificates` are the job's own roots, in PEM, for a URL that names none.
pub(super) fn connect(url: &str, certificates: Option<&[u8]>, limit: Duration) -> Result<Client> {
    let (address, query) = url.split_once('?').unwrap_or((url, ""));
    let decoded = Url::parse(&format!("postgres://host?{query}"))?;
    let parameter =
        |name: &str| decoded.query_pairs().filter(|(key, _)| key == name).map(|(_, value)| value).last();
    let known = |pair: &&str| pair.split_once('=').is_some_and(|(name, _)| PARAMETERS.contains(&name));
    let known: Vec<_> = query.split('&').filter(known).collect();
    let url = if known.is_empty() { address.to_owned() } else { format!("{address}?{}", known.join("&")) };
    let help = "write it as postgres://USER:PASSWORD@HOST:5432/DATABASE, and percent-encode the password";
    let mut config: Config = url.parse().map_err(|_| Fault::new("the PostgreSQL URL isn't valid", help))?;
    config.connect_timeout(limit).application_name("schedplan");

    let root = parameter("sslrootcert").filter(|path| !path.is_empty());
    let (by_system, file) =
        (root.as_deref() == Some("system"), root.as_deref().filter(|path| *path != "system"));
    let named = file.map(|path| fs::read(Path::new(path))).transpose()?.flatten();
    let if_named = if by_system || named.is_some() { Check::Issuer } else { Check::Nothing };
    let default = if by_system { "verify-full" } else { "prefer" };
    // A second mode is tried if the server, or its certificate, refuses the first.
    let (first, second, check) = match parameter("sslmode").as_deref().unwrap_or(default) {
        "disable" => (Disable, None, Check::Nothing),
        "allow" => (Disable, Some(Require), if_named),
        "prefer" => (Prefer, Some(Disable), if_named),
        "require" => (Require, None, if_named),
        "verify-ca" => (Require, None, Check::Issuer),
        "verify-full" => (Require, None, Check::IssuerAndName),
        _ => bail!(Fault::new(
            "the URL's `sslmode` is unknown",
            "choose from: disable, allow, prefer, require, verify-ca, verify-full"
        )),
    };
    let usual = || fs::read(&std::env::home_dir()?.join(USUAL_ROOTS)).ok()?;
    let roots = match file {
        _ if check == Check::Nothing => None,
        Some(path) => Some(named.with_context(|| format!("there is no file of certificates at {path}"))?),
        None => certificates.map(<[u8]>::to_vec).or_else(|| usual().filter(|_| !by_system)),
    };
    let tls = connector(check, roots)?;
    let mut attempt = |mode| config.ssl_mode(mode).connect(tls.clone());
    match (attempt(first), second) {
        (Err(error), Some(mode)) if is_refusal(&error) => Ok(attempt(mode).map_err(|_| error)?),
        (result, _) => Ok(result?),
    }
}

/// Whether `pg_hba.conf` or the handshake refused the connection. A wrong password or a silent server isn't tried again.
fn is_refusal(error: &postgres::Error) -> bool {
    let cause = std::error::Error::source(error).and_then(|cause| cause.downcast_ref::<std::io::Error>());
    error.code() == Some(&postgres::error::SqlState::INVALID_AUTHORIZATION_SPECIFICATION)
        || cause.and_then(std::io::Error::get_ref).is_some_and(|inner| inner.is::<rustls::Error>())
}
