//! Runs in few bytes: a day's are a pattern, which every day and job that has the same ones shares.

use std::collections::HashMap;

use serde::Serialize;

pub const MINUTES_A_DAY: i64 = 1440;

/// The first minute, the step and the count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
struct Stretch(i64, i64, i64);

#[derive(Default, Serialize)]
#[serde(transparent)]
pub struct Patterns {
    all: Vec<Vec<Stretch>>,
    #[serde(skip)]
    indexes: HashMap<Vec<Stretch>, usize>,
}

impl Patterns {
    /// The index of each day's pattern, for runs that are ascending minutes since the first day began.
    pub fn of_days(&mut self, days: i64, runs: impl Iterator<Item = i64>) -> Vec<usize> {
        let mut runs = runs.peekable();
        let pattern = |day: i64| {
            let today = std::iter::from_fn(|| runs.next_if(|run| *run < (day + 1) * MINUTES_A_DAY));
            let stretches = stretches(today.map(|run| run - day * MINUTES_A_DAY));
            *self.indexes.entry(stretches).or_insert_with_key(|stretches| {
                self.all.push(stretches.clone());
                self.all.len() - 1
            })
        };
        (0..days).map(pattern).collect()
    }
}

fn stretches(minutes: impl Iterator<Item = i64>) -> Vec<Stretch> {
    let mut all = Vec::new();
    for minute in minutes {
        match all.last_mut() {
            Some(Stretch(first, step, count @ 1)) => (*step, *count) = (minute - *first, 2),
            Some(Stretch(first, step, count)) if minute == *first + *step * *count => *count += 1,
            _ => all.push(Stretch(minute, 0, 1)),
        }
    }
    all
}
