//! One run across hosts: ShedLock's lock, and beside it a record of the slots taken. See docs/locks.md.

mod identity;
mod postgres;
mod redis;
mod taken;
mod tls;

use std::time::Duration;

use anyhow::{Result, bail};
use jiff::{SignedDuration, Timestamp};

pub(super) use identity::Holder;
use identity::{Purpose, Signature};
pub(super) use taken::{Running, Taken, Taker};

use super::history::{Record, Skip};
use super::{Environment, JobFile};
use crate::model::Fault;
use crate::schedule::Timing;
use crate::spec::{Lock, Period};

/// How far apart the clocks of two hosts may be.
const CLOCK_DIFFERENCE: SignedDuration = SignedDuration::from_secs(30);
/// How often a step is tried while other hosts keep changing what it read.
const MOST_TRIES: usize = 50;
const ANOTHER_HOST: &str = "another host";

/// What a store can do, over one connection.
trait Connection {
    /// Signs the lock if it is free, or if it still holds the text `replacing`. Says whether it did.
    fn acquire(&mut self, signature: &str, replacing: Option<&str>) -> Result<bool>;

    /// Who has the lock, if anyone.
    fn holder(&mut self) -> Result<Option<Held>>;

    /// If the lock still has this signature, it gets `ended` instead, for what is left of `at_least_for`.
    fn release(&mut self, signature: &str, ended: &str, held_for: Duration) -> Result<()>;

    /// The record under a key; empty if there is none.
    fn read(&mut self, key: &str) -> Result<String>;

    /// Writes `new` under every key, unless one no longer has its `old` record. Says whether it did.
    fn swap(&mut self, keys: &[String], old: &[String], new: &str) -> Result<bool>;
}

/// Someone else has the lock.
pub(super) struct Held {
    /// The lock's whole text.
    text: String,
    signature: String,
    pub since: Option<Timestamp>,
    seconds_left: f64,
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

    /// Reads the record, and takes out of it the runs whose lock has expired.
    ///
    /// If it lacks the last of the slots that this host knows to be `used`, it gets them all. That
    /// covers the runs from before there was a record, and mends one that the store has lost.
    pub fn look(&self, used: &[Record]) -> Result<(Taken, Vec<Running>)> {
        let (now, schedule) = (self.holder.now(), self.timing.fingerprint());
        self.update(&mut *self.connect()?, |taken| {
            if used.first().is_some_and(|last| taken.taker(last.slot, &schedule).is_none()) {
                let here = |it: &Record| it.reason != Some(Skip::Lock);
                let host = |it| if here(it) { &*self.holder.machine } else { ANOTHER_HOST };
                let new: Vec<_> =
                    used.iter().filter(|it| taken.taker(it.slot, &schedule).is_none()).collect();
                taken
                    .add(&self.timing, new.iter().map(|it| (it.since.unwrap_or(it.slot), it.slot, host(it))));
            }
            let overdue = taken.running.extract_if(.., |run| run.until < now).collect();
            (taken.clone(), overdue)
        })
    }

    /// Takes the lock, and with it the slot. A run by hand has none.
    pub fn take(&self, slot: Option<Timestamp>) -> Result<Answer> {
        let (store, schedule) = (&mut *self.connect()?, self.timing.fingerprint());
        let Some(slot) = slot else {
            return Ok(match self.acquire(store, Purpose::ByHand)? {
                None => Answer::Granted,
                Some(held) if held.signed().is_some_and(|by| !self.is_this_job(&by)) => Answer::Wait(held),
                Some(held) => Answer::Running(held),
            });
        };
        if let Some(taker) = self.update(store, |taken| taken.taker(slot, &schedule))? {
            return Ok(Answer::Taken(taker, None));
        }
        let held = self.acquire(store, Purpose::Slot)?;
        // A holder that keeps no record is taken to run the slot that was current when it got the lock.
        let outsider = held.as_ref().filter(|held| held.signed().is_none() && self.is_held_for(held, slot));
        let until = self.holder.now().checked_add(self.lock.at_most_for.duration()).unwrap_or(Timestamp::MAX);
        let (host, uuid) = (&self.holder.machine, &self.holder.uuid);
        let found = self.update(store, |taken| {
            let taker = taken.taker(slot, &schedule);
            if let (None, Some(outsider)) = (&taker, outsider) {
                taken.add(&self.timing, [(slot, slot, outsider.host())]);
                return (Some(Taker::Host(outsider.host().to_owned())), Vec::new());
            }
            if taker.is_none() && held.is_none() {
                taken.add(&self.timing, [(slot, slot, &**host)]);
                taken.running.push(Running { slot, host: host.clone(), uuid: uuid.clone(), until });
            }
            (taker, taken.running.clone())
        });
        if held.is_none() && !matches!(found, Ok((None, _))) {
            let _it_expires_anyway = self.release(store, Purpose::Slot, Duration::ZERO);
        }
        let (taker, running) = found?;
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
                Some(held) if !held.signed().is_some_and(yields) => return Ok(Some(held)),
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

    fn is_held_for(&self, held: &Held, slot: Timestamp) -> bool {
        let now = self.holder.now();
        let since = held.since.unwrap_or(now).min(now);
        slot.duration_since(since) <= CLOCK_DIFFERENCE
            && self.timing.after(slot).next().is_none_or(|next| since < next)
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
