//! Who a job and a runner are, to a store.

use std::iter::once;

use jiff::Timestamp;

use crate::model::fnv1a;
use crate::runner::JobFile;
use crate::runner::notify::machine;
use crate::spec::Lock;
use crate::sys::Host;

/// What makes a job the same job on every host, the current name first. Its slots are read from the
/// records of all of them, and written to all.
fn identities(file: &JobFile, lock: &Lock) -> Vec<String> {
    let (lineage, name) = (&file.job.lineage, &file.job.name);
    // Hosts that were given different locks, as for two regions, each run the job.
    let chosen = Some(&*lock.name).filter(|lock| *lock != lineage.lasting_name(&file.project, name));
    let (stage, chosen) = (lineage.stage.as_deref().unwrap_or_default(), chosen.unwrap_or_default());
    let jobs = || once(name).chain(&lineage.job_was);
    let projects = once(&file.project).chain(&lineage.project_was);
    projects.flat_map(|project| jobs().map(move |job| format!("{project}/{stage}/{job}/{chosen}"))).collect()
}

/// The identities as 16 hexadecimal digits each, since a name in ShedLock's table is short.
pub(super) fn keys(file: &JobFile, lock: &Lock) -> Vec<String> {
    let hash = |text: &String| format!("{:016x}", fnv1a(text.bytes()));
    let mut keys: Vec<_> = identities(file, lock).iter().map(hash).collect();
    keys.dedup();
    keys
}

/// This process.
#[derive(Clone)]
pub(in crate::runner) struct Holder {
    pub(super) machine: String,
    pub(super) uuid: String,
    host: Host,
}

/// What a runner has the lock for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Slot,
    ByHand,
    /// The run is over, and the lock is kept for `at_least_for`.
    Ended,
}

impl Purpose {
    fn word(self) -> &'static str {
        match self {
            Self::Slot => "slot",
            Self::ByHand => "by-hand",
            Self::Ended => "ended",
        }
    }
}

impl Holder {
    pub fn new(host: &Host) -> Self {
        // The generator's own seed can be the same in two processes that start together.
        let mut random =
            fastrand::Rng::with_seed(std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), 0));
        let groups = [8, 4, 4, 4, 12].map(|length| (0..length).map(|_| random.digit(16)).collect::<String>());
        Self { machine: machine(), uuid: groups.join("-"), host: host.clone() }
    }

    pub(super) fn now(&self) -> Timestamp {
        self.host.now()
    }

    /// The text that it puts in a lock. ShedLock reads no meaning into it.
    pub(super) fn signature(&self, key: &str, purpose: Purpose) -> String {
        format!("{}:schedplan:{key}:{}:{}", self.machine, purpose.word(), self.uuid)
    }
}

/// A [`Holder::signature`], read back.
pub(super) struct Signature<'a> {
    pub key: &'a str,
    pub purpose: Purpose,
    pub uuid: &'a str,
}

impl<'a> Signature<'a> {
    /// None for a holder that keeps no record of slots, such as a Java application.
    pub fn parse(text: &'a str) -> Option<Self> {
        let [_, "schedplan", key, word, uuid] = *text.split(':').collect::<Vec<_>>() else { return None };
        let purpose =
            [Purpose::Slot, Purpose::ByHand, Purpose::Ended].into_iter().find(|it| it.word() == word)?;
        Some(Self { key, purpose, uuid })
    }
}
