//! ShedLock on PostgreSQL: a row that is never deleted, timed by the database's own clock in UTC.

use std::time::Duration;

use anyhow::{Context, Result};
use postgres::error::SqlState;
use postgres::types::{ToSql, Type};
use postgres::{Client, IsolationLevel};

use super::tls;
use super::{Connection, Held, Store};
use crate::model::Fault;

const CREATE: &str = "CREATE TABLE IF NOT EXISTS shedlock (name VARCHAR(64) NOT NULL PRIMARY KEY, \
    lock_until TIMESTAMP NOT NULL, locked_at TIMESTAMP NOT NULL, locked_by VARCHAR(255) NOT NULL)";

const ACQUIRE: &str = "INSERT INTO shedlock (name, lock_until, locked_at, locked_by) \
    VALUES ($1, timezone('utc', now()) + make_interval(secs => $3), timezone('utc', now()), $2) \
    ON CONFLICT (name) DO UPDATE \
    SET lock_until = excluded.lock_until, locked_at = excluded.locked_at, locked_by = excluded.locked_by \
    WHERE shedlock.lock_until <= timezone('utc', now()) OR shedlock.locked_by = $4";

const RELEASE: &str = "UPDATE shedlock SET locked_by = $2, \
    lock_until = GREATEST(timezone('utc', now()), locked_at + make_interval(secs => $3)) \
    WHERE name = $1 AND locked_by = $4";

const HOLDER: &str = "SELECT locked_by::text, \
    extract(epoch FROM lock_until - timezone('utc', now()))::float8, \
    extract(epoch FROM timezone('utc', now()) - locked_at)::float8 \
    FROM shedlock WHERE name = $1";

/// The width of `locked_by`. A record is cut into rows of it, since the user may create no other table.
const PIECE: usize = 255;

const READ: &str = "SELECT coalesce(string_agg(locked_by, '' ORDER BY name COLLATE \"C\"), '') \
    FROM shedlock WHERE name LIKE $1 || '%'";

/// Makes other writers of the record wait, until the transaction ends.
const RESERVE: &str = "INSERT INTO shedlock (name, lock_until, locked_at, locked_by) \
    VALUES ($1 || '000', timezone('utc', now()), timezone('utc', now()), '') \
    ON CONFLICT (name) DO UPDATE SET lock_until = excluded.lock_until, locked_at = excluded.locked_at";

/// The user may not delete rows, so those that a shorter record leaves over are emptied.
const CLEAR: &str = "UPDATE shedlock SET locked_by = '' WHERE name LIKE $1 || '%' AND locked_by <> ''";

const WRITE: &str = "INSERT INTO shedlock (name, lock_until, locked_at, locked_by) \
    SELECT $1 || to_char(number - 1, 'FM000'), timezone('utc', now()), timezone('utc', now()), piece \
    FROM unnest($2) WITH ORDINALITY AS pieces (piece, number) \
    ON CONFLICT (name) DO UPDATE \
    SET lock_until = excluded.lock_until, locked_at = excluded.locked_at, locked_by = excluded.locked_by";

/// No statement is prepared, so that a pooler such as PgBouncer can carry them.
pub(super) struct Postgres<'a> {
    store: &'a Store,
    client: Client,
}

impl<'a> Postgres<'a> {
    pub fn connect(store: &'a Store) -> Result<Self> {
        Ok(Self { store, client: tls::connect(&store.url, store.certificates.as_deref(), store.limit)? })
    }

    /// Takes a step, after creating the table if it is missing.
    fn with_table<T>(&mut self, step: impl Fn(&mut Client) -> Result<T, postgres::Error>) -> Result<T> {
        match step(&mut self.client) {
            Err(error) if error.code() == Some(&SqlState::UNDEFINED_TABLE) => {
                // Of several that create it at once, all but one fail.
                let created = self.client.batch_execute(CREATE);
                let again = step(&mut self.client);
                if again.is_err() {
                    let help =
                        "create it as the manual's page on locks shows, or let this user create tables";
                    created
                        .context(Fault::new("there is no table `shedlock`, and it can't be created", help))?;
                }
                Ok(again?)
            }
            other => Ok(other?),
        }
    }

    /// Says whether the lock's row changed.
    fn sign(&mut self, sql: &str, new: &str, length: Duration, old: Option<&str>) -> Result<bool> {
        let values: [(&(dyn ToSql + Sync), Type); 4] = [
            (&self.store.lock.name, Type::TEXT),
            (&new, Type::TEXT),
            (&length.as_secs_f64(), Type::FLOAT8),
            (&old, Type::TEXT),
        ];
        self.with_table(|client| client.execute_typed(sql, &values)).map(|rows| rows == 1)
    }
}

impl Connection for Postgres<'_> {
    fn acquire(&mut self, signature: &str, replacing: Option<&str>) -> Result<bool> {
        self.sign(ACQUIRE, signature, self.store.lock.at_most_for.duration(), replacing)
    }

    fn holder(&mut self) -> Result<Option<Held>> {
        let name = &self.store.lock.name;
        let Some(row) = self.with_table(|client| client.query_typed(HOLDER, &[(name, Type::TEXT)]))?.pop()
        else {
            return Ok(None);
        };
        let (text, age): (String, f64) = (row.try_get(0).unwrap_or_default(), row.try_get(2).unwrap_or(0.0));
        let doubt = (age < -60.0).then(|| {
            Fault::new(
                format!("the lock `{name}` was taken in the future, so its holder writes local time"),
                "give that application's ShedLock `usingDbTime()`",
            )
        });
        let age = Duration::try_from_secs_f64(age).ok();
        let since = age.and_then(|age| self.store.holder.now().checked_sub(age).ok());
        let seconds_left = row.try_get(1)?;
        let has_ended = seconds_left <= 0.0;
        Ok(Some(Held { signature: text.clone(), text, since, seconds_left, has_ended, doubt }))
    }

    fn release(&mut self, signature: &str, ended: &str, _held_for: Duration) -> Result<()> {
        self.sign(RELEASE, ended, self.store.lock.at_least_for.duration(), Some(signature)).map(drop)
    }

    fn read(&mut self, key: &str) -> Result<String> {
        self.with_table(|client| client.query_typed_one(READ, &[(&prefix(key), Type::TEXT)])?.try_get(0))
    }

    fn swap(&mut self, keys: &[String], old: &[String], new: &str) -> Result<bool> {
        let pieces: Vec<String> =
            new.chars().collect::<Vec<_>>().chunks(PIECE).map(String::from_iter).collect();
        let mut records: Vec<_> = keys.iter().map(|key| prefix(key)).zip(old).collect();
        // Writers that reserve in one order can't deadlock.
        records.sort();
        let mut batch =
            self.client.build_transaction().isolation_level(IsolationLevel::ReadCommitted).start()?;
        for (prefix, old) in &records {
            batch.query_typed(RESERVE, &[(prefix, Type::TEXT)])?;
            if batch.query_typed_one(READ, &[(prefix, Type::TEXT)])?.try_get::<_, &str>(0)? != *old {
                return Ok(false);
            }
            batch.query_typed(CLEAR, &[(prefix, Type::TEXT)])?;
            batch.query_typed(WRITE, &[(prefix, Type::TEXT), (&pieces, Type::TEXT_ARRAY)])?;
        }
        batch.commit()?;
        Ok(true)
    }
}

/// How the names of a record's rows begin.
fn prefix(key: &str) -> String {
    format!("schedplan:{key}:")
}
