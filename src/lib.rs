//! One file for every scheduled job.

mod model;
mod schedule;
