//! What a spec holds that may be a secret, though it shouldn't.

use crate::secrets::{self, Redactor, is_quotable, is_secret};
use crate::spec::{Action, Job};

/// Hides the values of these jobs that aren't plainly harmless, in whatever format a backend wrote them.
pub fn redactor<'a>(jobs: impl Iterator<Item = &'a Job>) -> Redactor {
    let mut values = Vec::new();
    for job in jobs {
        let commands = [job.command(), job.precheck.as_deref(), job.notify.command.as_deref()];
        values.extend(commands.into_iter().flatten().flat_map(secrets::find).map(|secret| secret.value));
        let mut named: Vec<_> = job.env.iter().map(|(name, value)| (name.as_str(), value)).collect();
        if let Some(Action::Http(http)) = &job.action {
            named.extend(http.headers.iter().map(|(name, value)| (name.as_str(), value)));
            named.extend(http.body.iter().chain([&http.url]).map(|value| ("", value)));
        }
        values
            .extend(named.into_iter().filter(|(name, value)| is_secret(name, value)).map(|it| it.1.clone()));
        values.extend(job.description.clone().filter(|text| !is_quotable(text)));
    }
    Redactor::new(values.iter().map(String::as_str))
}
