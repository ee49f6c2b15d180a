//! ShedLock on Redis: a key that expires. The record of slots is a key that doesn't.

use std::time::Duration;

use anyhow::Result;

use super::{Connection, Held, Store};
use crate::sys::redis::connect;

/// The arguments are a value, its milliseconds to live or 0 for ever, and what each key must hold now.
/// An empty text stands for no key. Says whether the keys were changed.
const SWAP: &str = "\
    for i, key in ipairs(KEYS) do if (redis.call('get', key) or '') ~= ARGV[i + 2] then return 0 end end \
    for _, key in ipairs(KEYS) do \
        if ARGV[1] == '' then redis.call('del', key) \
        elseif ARGV[2] == '0' then redis.call('set', key, ARGV[1]) \
        else redis.call('set', key, ARGV[1], 'PX', ARGV[2]) end \
    end \
    return 1";

pub(super) struct Redis<'a> {
    store: &'a Store,
    connection: redis::Connection,
}

impl<'a> Redis<'a> {
    pub fn connect(store: &'a Store) -> Result<Self> {
        Ok(Self { store, connection: connect(&store.url, store.certificates.clone(), store.limit)? })
    }

    fn get(&mut self, name: &str) -> Result<String> {
        let value: Option<String> = redis::cmd("GET").arg(key(name)).query(&mut self.connection)?;
        Ok(value.unwrap_or_default())
    }

    fn change(&mut self, names: &[String], old: &[String], new: &str, life: Duration) -> Result<bool> {
        let (mut script, keys) = (redis::cmd("EVAL"), names.iter().map(|name| key(name)).collect::<Vec<_>>());
        script.arg(SWAP).arg(keys.len()).arg(keys).arg(new).arg(life.as_millis() as u64).arg(old);
        Ok(script.query(&mut self.connection)?)
    }

    fn change_lock(&mut self, old: &str, new: &str, life: Duration) -> Result<bool> {
        self.change(std::slice::from_ref(&self.store.lock.name), &[old.to_owned()], new, life)
    }
}

impl Connection for Redis<'_> {
    fn acquire(&mut self, signature: &str, replacing: Option<&str>) -> Result<bool> {
        let life = self.store.lock.at_most_for.duration();
        let value = format!("ADDED:{:.3}@{signature}", self.store.holder.now());
        self.change_lock(replacing.unwrap_or_default(), &value, life)
    }

    fn holder(&mut self) -> Result<Option<Held>> {
        let name = &self.store.lock.name;
        let text = self.get(name)?;
        let left: i64 = redis::cmd("PTTL").arg(key(name)).query(&mut self.connection)?;
        let (added, signature) = text.split_once('@').unwrap_or_default();
        let (since, signature) = (added.trim_start_matches("ADDED:").parse().ok(), signature.to_owned());
        let seconds_left = left as f64 / 1000.0;
        let held = Held { text, signature, since, seconds_left, has_ended: false, doubt: None };
        Ok(Some(held).filter(|held| !held.text.is_empty()))
    }

    fn release(&mut self, signature: &str, ended: &str, held_for: Duration) -> Result<()> {
        let text = self.get(&self.store.lock.name)?;
        let Some(added) = text.strip_suffix(signature) else { return Ok(()) };
        let left = self.store.lock.at_least_for.duration().saturating_sub(held_for);
        let new = if left.as_millis() == 0 { String::new() } else { format!("{added}{ended}") };
        self.change_lock(&text, &new, left).map(drop)
    }

    fn read(&mut self, key: &str) -> Result<String> {
        self.get(&record(key))
    }

    fn swap(&mut self, keys: &[String], old: &[String], new: &str) -> Result<bool> {
        self.change(&keys.iter().map(|key| record(key)).collect::<Vec<_>>(), old, new, Duration::ZERO)
    }
}

/// The record has ShedLock's prefix too, for a user who may touch no other keys.
fn key(name: &str) -> String {
    format!("job-lock:default:{name}")
}

fn record(key: &str) -> String {
    format!("schedplan:{key}")
}
