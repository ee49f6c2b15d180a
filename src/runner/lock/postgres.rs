//! ShedLock on PostgreSQL: a row that is never deleted, timed by the database's own clock in UTC.

use std::time::Duration;

use anyhow::{Context, Result};
use postgres::Client;
use postgres::error::SqlState;
use postgres::types::{ToSql, Type};

use super::tls;
use super::{Held, Store};
use crate::model::Fault;

const CREATE: &str = "CREATE TABLE IF NOT EXISTS shedlock (name VARCHAR(64) NOT NULL PRIMARY KEY, \
    lock_until TIMESTAMP NOT NULL, locked_at TIMESTAMP NOT NULL, locked_by VARCHAR(255) NOT NULL)";

const ACQUIRE: &str = "INSERT INTO shedlock (name, lock_until, locked_at, locked_by) \
    VALUES ($1, timezone('utc', now()) + make_interval(secs => $3), timezone('utc', now()), $2) \
    ON CONFLICT (name) DO UPDATE \
    SET lock_until = excluded.lock_until, locked_at = excluded.locked_at, locked_by = excluded.locked_by \
    WHERE shedlock.lock_until <= timezone('utc', now()) OR shedlock.locked_by = $2";

const RELEASE: &str = "UPDATE shedlock \
    SET lock_until = GREATEST(timezone('utc', now()), locked_at + make_interval(secs => $3)) \
    WHERE name = $1 AND locked_by = $2";

const HOLDER: &str = "SELECT locked_by::text, \
    extract(epoch FROM lock_until - timezone('utc', now()))::float8, \
    locked_at > timezone('utc', now()) + interval '1 minute' \
    FROM shedlock WHERE name = $1";

pub(super) fn acquire(store: &Store, limit: Duration) -> Result<Option<Held>> {
    let (mut client, most) = (connect(store, limit)?, store.lock.at_most_for.duration());
    let taken = match change(&mut client, ACQUIRE, store, most) {
        Err(error) if error.code() == Some(&SqlState::UNDEFINED_TABLE) => {
            // Of several that create it at once, all but one fail.
            let created = client.batch_execute(CREATE);
            let again = change(&mut client, ACQUIRE, store, most);
            if again.is_err() {
                let help = "create it as the manual's page on locks shows, or let this user create tables";
                created.context(Fault::new("there is no table `shedlock`, and it can't be created", help))?;
            }
            again?
        }
        other => other?,
    };
    if taken {
        return Ok(None);
    }
    let row = client.query_typed_one(HOLDER, &[(&store.lock.name, Type::TEXT)])?;
    let doubt = row.try_get(2).unwrap_or(false).then(|| {
        Fault::new(
            format!(
                "the lock `{}` was taken in the future, so its holder writes local time",
                store.lock.name
            ),
            "give that application's ShedLock `usingDbTime()`",
        )
    });
    Ok(Some(Held { doubt, ..Held::new(row.try_get(0).unwrap_or(""), row.try_get(1).unwrap_or(0.0)) }))
}

pub(super) fn release(store: &Store, limit: Duration) -> Result<()> {
    change(&mut connect(store, limit)?, RELEASE, store, store.lock.at_least_for.duration())?;
    Ok(())
}

/// Says whether the row changed. No statement is prepared, so that a pooler such as PgBouncer can carry it.
fn change(client: &mut Client, sql: &str, store: &Store, length: Duration) -> Result<bool, postgres::Error> {
    let values: [(&(dyn ToSql + Sync), Type); 3] = [
        (&store.lock.name, Type::TEXT),
        (&store.holder.id, Type::TEXT),
        (&length.as_secs_f64(), Type::FLOAT8),
    ];
    client.execute_typed(sql, &values).map(|rows| rows == 1)
}

fn connect(store: &Store, limit: Duration) -> Result<Client> {
    tls::connect(&store.url, store.certificates.as_deref(), limit)
}
