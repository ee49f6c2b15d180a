//! schedplan doesn't talk to Cloudflare, so it says where to look.

use anyhow::Result;

use super::Cloudflare;
use super::wakes::Wakes;
use crate::model::Fault;
use crate::scheduler::{Answer, Live, Triggered};
use crate::spec::Job;
use crate::sys::Host;

impl Live for Cloudflare {
    fn status(&self, _: &Host) -> Result<Answer> {
        Ok(Answer::Unknown("see the Worker's Cron Events in Cloudflare's dashboard".to_owned()))
    }

    fn trigger(&self, _: &Host, job: &Job) -> Result<Triggered> {
        let cron =
            Wakes::of(&job.timing)?.expressions.first().map(|it| it.replace(' ', "+").replace('#', "%23"));
        let path = format!("/cdn-cgi/handler/scheduled?cron={}&time=MILLISECONDS", cron.unwrap_or_default());
        let help = format!("to try the job here, start `wrangler dev` and request `{path}`");
        Err(Fault::new("schedplan doesn't talk to Cloudflare", help).into())
    }
}
