//! The jobs that `list`, `next` and `calendar` show.

use std::collections::HashMap;

use crate::model::Name;
use crate::schedulers::Instance;
use crate::spec::{Job, Spec};

/// A job, as some of its backends time it.
pub struct Timed<'a> {
    pub job: &'a Job,
    pub backends: Vec<&'a str>,
    /// Whether no other backend times it differently.
    is_only_way: bool,
}

impl<'a> Timed<'a> {
    /// Each job once for each way that these backends time it, in the spec's order.
    pub fn all(spec: &'a Spec, backends: &[&'a Instance]) -> Vec<Self> {
        let mut ways = HashMap::<&Name, Vec<Timed>>::new();
        for (config, job) in backends.iter().flat_map(|it| it.config.jobs.iter().map(|job| (&it.config, job)))
        {
            let when = |job: &'a Job| (&job.timing, job.enabled);
            let known = ways.entry(&job.name).or_default();
            match known.iter_mut().find(|way| when(way.job) == when(job)) {
                Some(way) => way.backends.push(&config.name),
                None => known.push(Timed { job, backends: vec![&config.name], is_only_way: false }),
            }
        }
        let mut all = Vec::new();
        for mut known in spec.jobs.iter().filter_map(|job| ways.remove(&job.name)) {
            if let [everywhere] = known.as_mut_slice() {
                everywhere.is_only_way = true;
            }
            all.extend(known);
        }
        all
    }

    /// Its backends, or none if all agree.
    pub fn only_on(&self) -> &[&str] {
        if self.is_only_way { &[] } else { &self.backends }
    }

    /// `report`, or `report (staging)`.
    pub fn label(&self) -> String {
        if self.is_only_way {
            self.job.name.to_string()
        } else {
            format!("{} ({})", self.job.name, self.backends.join(", "))
        }
    }
}
