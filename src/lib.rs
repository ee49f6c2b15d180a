//! schedplan compiles one `schedules.yaml` for many schedulers, shows the difference from what is
//! there, and replaces what it owns. The command line is the product; see `docs/architecture.md`.

pub mod cli;
mod import;
mod kit;
mod lint;
mod model;
mod plan;
mod report;
mod runner;
mod scan;
mod schedule;
mod scheduler;
mod schedulers;
mod secrets;
mod spec;
mod sys;
mod yaml;
