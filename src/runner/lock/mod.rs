//! One run across hosts: ShedLock's lock, and beside it a record of the slots taken. See docs/locks.md.

mod identity;
mod look;
mod postgres;
mod redis;
mod taken;
mod tls;

use std::time::Duration;

use anyhow::{Result, bail};
use jiff::{SignedDuration, Timestamp};

pub(super) use identity::Holder;
use identity::{Purpose, Signature};
pub(super) use look::{Look, Memory};
pub(super) use taken::{Running, Taken, Taker};

use super::{Environment, JobFile};
use crate::model::Fault;
use crate::schedule::Timing;
use crate::spec::{Lock, Period};

/// How far apart the clocks of two hosts may be.
const CLOCK_DIFFERENCE: SignedDuration = SignedDuration::from_secs(30);
/// How often a step is tried while other hosts keep changing what it read.
const MOST_TRIES: usize = 50;
/// A holder that keeps no record is taken to be gone once this long has passed without a sign of it.
const OUTSIDER_GONE: SignedDuration = SignedDuration::from_hours(45 * 24);
const ANOTHER_HOST: &str = "another host";

/// What a store can do, over one connection.
trait Connection {
    /// Signs the lock if it is free, or if it still holds the text `replacing`. Says whether it did.
    fn acquire(&mut self, signature: &str, replacing: Option<&str>) -> Result<bool>;

    /// Who has the lock, or else who had it last, if the store keeps that.
    fn holder(&mut self) -> Result<Option<Held>>;

    /// If the lock still has this signature, it gets `ended` instead, for what is left of `at_least_for`.
    fn release(&mut self, signature: &str, ended: &str, held_for: Duration) -> Result<()>;

    /// The record under a key; empty if there is none.
    fn read(&mut self, key: &str) -> Result<String>;

    /// Writes `new` under every key, unless one no longer has its `old` record. Says whether it did.
    fn swap(&mut self, keys: &[String], old: &[String], new: &str) -> Result<bool>;
}

/// Someone else's hold on the lock.
pub(super) struct Held {
    /// The lock's whole text.
    text: String,
    signature: String,
    pub since: Option<Timestamp>,
    seconds_left: f64,
    has_ended: bool,
    pub doubt: Option<Fault>,
}

/// What came of asking for the lock.
pub(super) enum Answer {
    Granted,
    /// The slot is another's, with a doubt about its lock.
    Taken(Taker, Option<Fault>),
    /// The job is running for another slot.
    Running(Held),
    /// The lock is held for something else, such as another job.
    Wait(Held),
}

/// One job's lock in one store. Each call connects anew, since an idle connection wouldn't outlive a long job.
#[derive(Clone)]
pub(super) struct Store {
    kind: Kind,
    url: String,
    /// In PEM, if the job names its own.
    certificates: Option<Vec<u8>>,
    limit: Duration,
    pub lock: Lock,
    timing: Timing,
    keys: Vec<String>,
    holder: Holder,
}

#[derive(Clone, Copy)]
enum Kind {
    Postgres,
    Redis,
}

impl Store {
    /// No step waits for the store longer than `limit`.
    pub fn new(
        file: &JobFile,
        lock: &Lock,
        environment: &Environment,
        holder: &Holder,
        limit: Duration,
    ) -> Result<Self> {
        let (scheme, rest) =
            environment.get(&lock.url_env).and_then(|url| url.trim().split_once("://")).unzip();
        // SQLAlchemy's URLs name a driver, as in `postgresql+psycopg://`.
        let scheme = scheme.unwrap_or_default().to_lowercase();
        let (kind, scheme) = match scheme.split_once('+').map_or(&*scheme, |(scheme, _)| scheme) {
            "postgres" | "postgresql" => (Kind::Postgres, "postgres"),
            "redis" | "rediss" | "valkey" | "valkeys" => (Kind::Redis, &*scheme),
            _ => bail!(Fault::new(
                format!("{} is no URL of PostgreSQL or Redis", lock.url_env),
                "begin it with postgres://, redis:// or rediss://",
            )),
        };
        Ok(Self {
            kind,
            url: format!("{scheme}://{}", rest.unwrap_or_default()),
            certificates: environment.certificates()?,
            limit,
            lock: lock.clone(),
            timing: file.job.timing.clone(),
            keys: identity::keys(file, lock),
            holder: holder.clone(),
        })
    }

    /// Takes the lock, and with it the slot. A run by hand has none. The slot was free in the record that was
    /// begun at `record_begun`.
    pub fn take(&self, slot: Option<Timestamp>, record_begun: Option<Timestamp>) -> Result<Answer> {
        let (store, schedule) = (&mut *self.connect()?, self.timing.fingerprint());
        // Taking the lock wipes out what it says of the last holder.
        let last_holder = store.holder()?;
        let before = self.update(store, |taken| {
            self.note_outsider(taken, last_holder.as_ref());
            (slot.and_then(|slot| taken.taker(slot, &schedule)), taken.begun)
        });
        let Some(slot) = slot else {
            return Ok(match self.acquire(store, Purpose::ByHand)? {
                None => Answer::Granted,
                Some(held) if held.signed().is_some_and(|by| !self.is_this_job(&by)) => Answer::Wait(held),
                Some(held) => Answer::Running(held),
            });
        };
        let (taker, begun) = before?;
        if begun.is_none() || begun > record_begun {
            bail!("the store has just lost its record of slots");
        } else if let Some(taker) = taker {
            return Ok(Answer::Taken(taker, last_holder.and_then(|held| held.doubt)));
        }
        let held = self.acquire(store, Purpose::Slot)?;
        let until = self.holder.now().checked_add(self.lock.at_most_for.duration()).unwrap_or(Timestamp::MAX);
        let (host, uuid) = (&self.holder.machine, &self.holder.uuid);
        let noted = self.update(store, |taken| {
            self.note_outsider(taken, held.as_ref());
            let taker = taken.taker(slot, &schedule);
            if taker.is_none() && held.is_none() {
                taken.add(&self.timing, slot, host);
                taken.running.push(Running { slot, host: host.clone(), uuid: uuid.clone(), until });
                taken.outsider.take_if(|seen| slot.duration_since(*seen) > OUTSIDER_GONE);
            }
            (taker, taken.running.clone())
        });
        if held.is_none() && !matches!(noted, Ok((None, _))) {
            let _it_expires_anyway = self.release(store, Purpose::Slot, Duration::ZERO);
        }
        let (taker, running) = noted?;
        Ok(match (taker, held) {
            (Some(taker), held) => Answer::Taken(taker, held.and_then(|held| held.doubt)),
            (None, None) => Answer::Granted,
            (None, Some(held)) => match held.signed() {
                Some(by) if !running.iter().any(|run| run.uuid == by.uuid) => Answer::Wait(held),
                _ => Answer::Running(held),
            },
        })
    }

    /// Notes that the run has ended, and gives the lock up once `at_least_for` has passed.
    pub fn finish(&self, slot: Option<Timestamp>, held_for: Duration) -> Result<()> {
        let store = &mut *self.connect()?;
        let Some(slot) = slot else { return self.release(store, Purpose::ByHand, held_for) };
        let noted = self.update(store, |taken| taken.running.retain(|run| run.slot != slot));
        self.release(store, Purpose::Slot, held_for).and(noted)
    }

    fn connect(&self) -> Result<Box<dyn Connection + '_>> {
        Ok(match self.kind {
            Kind::Postgres => Box::new(postgres::Postgres::connect(self)?),
            Kind::Redis => Box::new(redis::Redis::connect(self)?),
        })
    }

    /// Takes the lock, or says who has it.
    fn acquire(&self, store: &mut dyn Connection, purpose: Purpose) -> Result<Option<Held>> {
        // `at_least_for` keeps out those who don't know slots. The job's own next slot needn't wait for it.
        let yields = |by: Signature| {
            by.uuid == self.holder.uuid
                || (purpose == Purpose::Slot && by.purpose == Purpose::Ended && self.is_this_job(&by))
        };
        let mut replacing = None;
        for _ in 0..MOST_TRIES {
            if store.acquire(&self.signature(purpose), replacing.as_deref())? {
                return Ok(None);
            }
            replacing = match store.holder()? {
                Some(held) if !held.has_ended && !held.signed().is_some_and(yields) => return Ok(Some(held)),
                held => held.map(|held| held.text),
            };
        }
        bail!("the lock is neither free nor held")
    }

    fn release(&self, store: &mut dyn Connection, purpose: Purpose, held_for: Duration) -> Result<()> {
        store.release(&self.signature(purpose), &self.signature(Purpose::Ended), held_for)
    }

    /// Changes the record, beginning again if another host has changed it meanwhile.
    fn update<T>(&self, store: &mut dyn Connection, change: impl Fn(&mut Taken) -> T) -> Result<T> {
        for _ in 0..MOST_TRIES {
            let old: Vec<_> = self.keys.iter().map(|key| store.read(key)).collect::<Result<_>>()?;
            let before = Taken::parse(&old)?;
            let mut after = before.clone();
            let result = change(&mut after);
            let is_stored = after == before && old.iter().all(|text| Some(text) == old.first());
            if is_stored || store.swap(&self.keys, &old, &after.render()?)? {
                return Ok(result);
            }
        }
        bail!("other hosts keep changing the record of slots")
    }

    fn signature(&self, purpose: Purpose) -> String {
        self.holder.signature(self.keys.first().map_or("", String::as_str), purpose)
    }

    fn is_this_job(&self, signature: &Signature) -> bool {
        self.keys.iter().any(|key| key == signature.key)
    }
}

impl Held {
    fn signed(&self) -> Option<Signature<'_>> {
        Signature::parse(&self.signature)
    }

    fn host(&self) -> &str {
        let host = self.signature.split(':').next().filter(|host| !host.is_empty()).unwrap_or(ANOTHER_HOST);
        host.split_at(host.floor_char_boundary(64)).0
    }

    /// `held by HOST, for up to 29m more`.
    pub fn describe(&self) -> String {
        let left = Duration::try_from_secs_f64(self.seconds_left.ceil()).ok().filter(|left| !left.is_zero());
        let left = left.map(|left| format!(", for up to {} more", Period::from(left)));
        format!("held by {}{}", self.host(), left.unwrap_or_default())
    }
}
