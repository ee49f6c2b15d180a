//! ShedLock on Redis: a key that expires.

use std::time::Duration;

use anyhow::Result;

use super::{Held, Store};
use crate::sys::redis::connect_trusting;

/// If the key is still ours, it lasts so many milliseconds more. Says whether it was.
const KEEP_FOR: &str = "\
    if redis.call('get', KEYS[1]) ~= ARGV[1] then return 0 end \
    if ARGV[2] == '0' then return redis.call('del', KEYS[1]) end \
    return redis.call('pexpire', KEYS[1], ARGV[2])";

pub(super) fn acquire(store: &Store, limit: Duration) -> Result<Option<Held>> {
    let mut connection = connect_trusting(&store.url, store.certificates.clone(), limit)?;
    let (key, ours, most) = (key(store), value(store), store.lock.at_most_for.duration());
    let mut set = redis::cmd("SET");
    set.arg(&key).arg(&ours).arg("NX").arg("PX").arg(most.as_millis() as u64);
    if set.query::<Option<String>>(&mut connection)?.is_some() {
        return Ok(None);
    }
    let theirs: Option<String> = redis::cmd("GET").arg(&key).query(&mut connection)?;
    if theirs.as_ref() == Some(&ours) && keep_for(store, most, &mut connection)? {
        return Ok(None);
    }
    let left: i64 = redis::cmd("PTTL").arg(&key).query(&mut connection)?;
    let holder = theirs.as_deref().and_then(|value| value.split_once('@')).map_or("", |(_, holder)| holder);
    Ok(Some(Held::new(holder, left as f64 / 1000.0)))
}

pub(super) fn release(store: &Store, held_for: Duration, limit: Duration) -> Result<()> {
    let mut connection = connect_trusting(&store.url, store.certificates.clone(), limit)?;
    keep_for(store, store.lock.at_least_for.duration().saturating_sub(held_for), &mut connection).map(drop)
}

fn keep_for(store: &Store, length: Duration, connection: &mut redis::Connection) -> Result<bool> {
    let mut script = redis::cmd("EVAL");
    script.arg(KEEP_FOR).arg(1).arg(key(store)).arg(value(store)).arg(length.as_millis() as u64);
    Ok(script.query(connection)?)
}

fn key(store: &Store) -> String {
    format!("job-lock:default:{}", store.lock.name)
}

fn value(store: &Store) -> String {
    format!("ADDED:{:.3}@{}", store.holder.since, store.holder.id)
}
