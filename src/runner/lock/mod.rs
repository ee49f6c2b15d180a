//! One run across hosts, by ShedLock's protocol. See docs/locks.md.

mod postgres;
mod redis;
mod tls;

use std::time::Duration;

use anyhow::{Result, bail};
use jiff::Timestamp;

use super::Environment;
use super::notify::machine;
use crate::model::Fault;
use crate::spec::Lock;
use crate::sys::Host;

/// This process, as a lock's store knows it. It may take again a lock that it still has, so that
/// `at_least_for` doesn't make a catch-up skip its own next slot.
#[derive(Clone)]
pub(super) struct Holder {
    since: Timestamp,
    /// `HOST:UUID`.
    id: String,
}

impl Holder {
    pub fn new(host: &Host) -> Self {
        let since = host.now();
        // The generator's own seed can be the same in two processes that start together.
        let mut random =
            fastrand::Rng::with_seed(std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), 0));
        let groups = [8, 4, 4, 4, 12].map(|length| (0..length).map(|_| random.digit(16)).collect::<String>());
        Self { since, id: format!("{}:{}", machine(), groups.join("-")) }
    }
}

/// Someone else has the lock.
pub(super) struct Held {
    /// `held by HOST for 29m more`.
    pub by: String,
    pub doubt: Option<Fault>,
}

/// One lock in one store. Each call connects anew, since an idle connection wouldn't outlive a long job.
#[derive(Clone)]
pub(super) struct Store {
    kind: Kind,
    url: String,
    /// In PEM, if the job names its own.
    certificates: Option<Vec<u8>>,
    lock: Lock,
    holder: Holder,
}

#[derive(Clone, Copy)]
enum Kind {
    Postgres,
    Redis,
}

impl Store {
    pub fn new(lock: &Lock, environment: &Environment, holder: &Holder) -> Result<Self> {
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
        let url = format!("{scheme}://{}", rest.unwrap_or_default());
        Ok(Self {
            kind,
            url,
            certificates: environment.certificates()?,
            lock: lock.clone(),
            holder: holder.clone(),
        })
    }

    /// Takes the lock, or says who has it.
    pub fn acquire(&self, limit: Duration) -> Result<Option<Held>> {
        match self.kind {
            Kind::Postgres => postgres::acquire(self, limit),
            Kind::Redis => redis::acquire(self, limit),
        }
    }

    /// Gives the lock up once `at_least_for` has passed, unless it is another's by now.
    pub fn release(&self, held_for: Duration, limit: Duration) -> Result<()> {
        match self.kind {
            Kind::Postgres => postgres::release(self, limit),
            Kind::Redis => redis::release(self, held_for, limit),
        }
    }
}

impl Held {
    fn new(holder: &str, seconds_left: f64) -> Self {
        let host = holder.split(':').next().filter(|host| !host.is_empty()).unwrap_or("another host");
        let left = Duration::try_from_secs_f64(seconds_left.ceil()).ok().filter(|left| !left.is_zero());
        let left = left.map(|left| format!(", for up to {} more", crate::spec::Period::from(left)));
        Self { by: format!("held by {host}{}", left.unwrap_or_default()), doubt: None }
    }
}
