//! schedplan doesn't talk to a cluster, so it names the commands that do.

use anyhow::Result;

use super::Kubernetes;
use super::options::Options;
use crate::model::Fault;
use crate::scheduler::{Answer, Live, Triggered};
use crate::spec::Job;
use crate::sys::Host;

impl Live for Kubernetes {
    fn status(&self, _: &Host) -> Result<Answer> {
        Ok(Answer::Unknown("ask the cluster with `kubectl get cronjobs,jobs`".to_owned()))
    }

    fn trigger(&self, _: &Host, job: &Job) -> Result<Triggered> {
        let identity = Options::of(&self.config, job).identity;
        let (kubectl, name) = (identity.kubectl(), &identity.name);
        let help = format!("run `{kubectl} create job {name}-by-hand --from cronjob/{name}`");
        Err(Fault::new("schedplan doesn't talk to a cluster", help).into())
    }
}
