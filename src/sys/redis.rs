//! Connecting to Redis, for locks and for reading queues.

use std::time::Duration;

use anyhow::{Result, anyhow};

use crate::model::Fault;

/// A connection on which nothing waits longer than `limit`. No error holds the URL, a secret.
/// `roots` are certificates in PEM, which take the place of the system's.
pub fn connect(url: &str, roots: Option<Vec<u8>>, limit: Duration) -> Result<redis::Connection> {
    super::http::install_tls();
    let client = redis::Client::open(url).map_err(|_| {
        Fault::new(
            "the Redis URL isn't valid",
            "write it as redis://USER:PASSWORD@HOST:6379, or rediss:// for TLS, and percent-encode the password",
        )
    })?;
    let info = client.get_connection_info().clone();
    let client = if roots.is_some() && matches!(info.addr(), redis::ConnectionAddr::TcpTls { .. }) {
        redis::Client::build_with_tls(info, redis::TlsCertificates { client_tls: None, root_cert: roots })?
    } else {
        client
    };
    let connection = client.get_connection_with_timeout(limit).map_err(failed("connect to"))?;
    connection.set_read_timeout(Some(limit))?;
    connection.set_write_timeout(Some(limit))?;
    Ok(connection)
}

/// An error with no causes under it, since the client's own text already holds them.
pub fn failed(what: &str) -> impl FnOnce(redis::RedisError) -> anyhow::Error {
    move |error| anyhow!("can't {what} Redis: {error}")
}
