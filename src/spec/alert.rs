//! What alerts say of a job, on every backend.

use super::{Job, Pings};

/// Leaves room for the rest of a message, of which Discord takes 2,000 characters.
const LONGEST_LABELS: usize = 200;

impl Job {
    /// `shop/report in staging (owner: data; tags: billing, daily)`.
    pub fn alert_title(&self, project: &str) -> String {
        let owner = self.owner.iter().map(|owner| format!("owner: {owner}"));
        let tags = (!self.tags.is_empty()).then(|| format!("tags: {}", self.tags.join(", ")));
        let labels: String =
            owner.chain(tags).collect::<Vec<_>>().join("; ").chars().take(LONGEST_LABELS).collect();
        let title = self.lineage.title(project, &self.name);
        if labels.is_empty() { title } else { format!("{title} ({labels})") }
    }

    /// Whether a failure is put into words for someone.
    pub fn sends_alerts(&self) -> bool {
        self.notify.webhook_env.is_some() || self.notify.command.is_some()
    }

    /// Whether its heartbeat hears of starts and failures too.
    pub fn pings_every_step(&self) -> bool {
        self.notify.heartbeat_env.is_some() && self.notify.heartbeat_pings == Pings::All
    }
}

/// A text for Slack's `text`, in which it mentions nobody.
pub fn for_slack(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

/// The same for Google Chat.
pub fn for_google_chat(text: &str) -> String {
    text.replace("<users/", "< users/")
}
