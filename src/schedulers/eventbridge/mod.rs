//! Amazon EventBridge: rules and schedules in CloudFormation, SAM and serverless.yml. It has a reader and no backend.

mod expression;
mod read;

use crate::scheduler::Scheduler;

pub const SCHEDULER: Scheduler = Scheduler { reader: Some(&read::READER), ..Scheduler::named("eventbridge") };
