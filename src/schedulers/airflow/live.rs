//! schedplan doesn't talk to Airflow, so it names the commands that do.

use anyhow::Result;

use super::Airflow;
use crate::model::Fault;
use crate::scheduler::{Answer, Live, Triggered};
use crate::spec::Job;
use crate::sys::Host;

impl Live for Airflow {
    fn status(&self, _: &Host) -> Result<Answer> {
        Ok(Answer::Unknown("ask Airflow with `airflow dags list-runs DAG_ID`".to_owned()))
    }

    fn trigger(&self, _: &Host, job: &Job) -> Result<Triggered> {
        let help = format!("run `airflow dags trigger {}`", self.config.resource_name(job));
        Err(Fault::new("schedplan doesn't talk to Airflow", help).into())
    }
}
