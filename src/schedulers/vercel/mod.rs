//! Vercel's Cron Jobs. It has a reader and no backend.

mod read;

use crate::scheduler::Scheduler;

pub const SCHEDULER: Scheduler = Scheduler { reader: Some(&read::READER), ..Scheduler::named("vercel") };
