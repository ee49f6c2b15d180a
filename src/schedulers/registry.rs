//! Every scheduler.

use crate::scheduler::{Kind, Reader, Scheduler};

pub const SCHEDULERS: &[Scheduler] = &[
    super::render::SCHEDULER,
    super::github::SCHEDULER,
    super::crontab::SCHEDULER,
    super::systemd::SCHEDULER,
    super::launchd::SCHEDULER,
    super::vercel::SCHEDULER,
    super::eventbridge::SCHEDULER,
    super::kubernetes::SCHEDULER,
    super::airflow::SCHEDULER,
    super::bullmq::SCHEDULER,
    super::cloud_scheduler::SCHEDULER,
    super::cloudflare::SCHEDULER,
];

/// Every type of backend.
pub fn kinds() -> impl Iterator<Item = &'static Kind> + Clone {
    SCHEDULERS.iter().filter_map(|scheduler| scheduler.backend)
}

/// Every scheduler whose files can be read, in the order in which they are offered one.
pub fn readers() -> impl Iterator<Item = (&'static Scheduler, &'static Reader)> {
    SCHEDULERS.iter().filter_map(|scheduler| Some((scheduler, scheduler.reader?)))
}

impl Kind {
    /// No machine has both systemd and launchd.
    pub fn can_share_a_machine_with(&self, other: &Self) -> bool {
        !matches!([self.name, other.name], ["systemd", "launchd"] | ["launchd", "systemd"])
    }
}
