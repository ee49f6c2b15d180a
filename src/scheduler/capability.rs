//! How each backend honours each job key. What a profile doesn't list, the backend can't do.

use super::BackendConfig;
use crate::model::{Code, Diagnostic, Diagnostics};
use crate::spec::{CatchUp, Job, MailOn, Overlap};

/// A job key, or one value of it where backends differ by value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feature {
    Command,
    Http,
    Enqueue,
    Shell,
    Workdir,
    Env,
    Secrets,
    PassEnv,
    SlotVariables,
    Disabled,
    Except,
    Start,
    End,
    Calendar,
    OnDayOff,
    Timeout,
    Retry,
    Precheck,
    OverlapForbid,
    OverlapAllow,
    CatchUpNone,
    CatchUpLatest,
    CatchUpAll,
    Jitter,
    Lock,
    Notify,
    Mail,
    MailOnFailure,
    Log,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Support {
    /// By the scheduler itself.
    Native,
    /// By `schedplan exec`.
    Runner,
    /// By shell that schedplan writes around the command.
    Inline,
}

impl Support {
    pub fn word(self) -> &'static str {
        match self {
            Self::Native => "native",
            Self::Runner => "runner",
            Self::Inline => "inline",
        }
    }
}

/// One column of the support table.
#[derive(Debug)]
pub struct Profile {
    /// The option that selects it by being `false`, such as `runner`. None for the usual one.
    pub without: Option<&'static str>,
    /// Where a feature is listed twice, the first counts.
    pub honours: &'static [(Support, &'static [Feature])],
}

impl Feature {
    /// Each feature, as the spec writes it.
    pub const ALL: [(Self, &'static str); 29] = [
        (Self::Command, "command"),
        (Self::Http, "http"),
        (Self::Enqueue, "enqueue"),
        (Self::Shell, "shell"),
        (Self::Workdir, "workdir"),
        (Self::Env, "env"),
        (Self::Secrets, "secrets"),
        (Self::PassEnv, "pass_env"),
        (Self::SlotVariables, "slot_variables"),
        (Self::Disabled, "enabled: false"),
        (Self::Except, "except"),
        (Self::Start, "start"),
        (Self::End, "end"),
        (Self::Calendar, "calendar"),
        (Self::OnDayOff, "on_day_off"),
        (Self::Timeout, "timeout"),
        (Self::Retry, "retry"),
        (Self::Precheck, "precheck"),
        (Self::OverlapForbid, "overlap: forbid"),
        (Self::OverlapAllow, "overlap: allow"),
        (Self::CatchUpNone, "catch_up: none"),
        (Self::CatchUpLatest, "catch_up: latest"),
        (Self::CatchUpAll, "catch_up: all"),
        (Self::Jitter, "jitter"),
        (Self::Lock, "lock"),
        (Self::Notify, "notify"),
        (Self::Mail, "mail"),
        (Self::MailOnFailure, "mail_on: failure"),
        (Self::Log, "log"),
    ];

    /// Whether a job has this feature, by the spec's word or by default.
    pub fn applies_to(self, job: &Job, key: &str) -> bool {
        match self {
            Self::Env => !job.env.is_empty(),
            Self::Secrets => !job.secrets.is_empty(),
            Self::SlotVariables => job.origin.keys.flag(key) == Some(true),
            Self::Disabled => !job.enabled,
            Self::Except => !job.timing.filter.except.is_empty(),
            Self::Calendar => job.timing.filter.calendar.is_some() && job.timing.filter.on_day_off.is_run(),
            Self::OnDayOff => !job.timing.filter.on_day_off.is_run(),
            Self::Retry => job.retry.attempts > 1,
            Self::Jitter => job.jitter.is_some(),
            Self::OverlapForbid => job.overlap == Overlap::Forbid,
            Self::OverlapAllow => job.overlap == Overlap::Allow,
            Self::CatchUpNone => job.catch_up == CatchUp::None,
            Self::CatchUpLatest => job.catch_up == CatchUp::Latest,
            Self::CatchUpAll => job.catch_up == CatchUp::All,
            Self::MailOnFailure => job.mail_on == MailOn::Failure,
            _ => job.origin.keys.get(key).is_some(),
        }
    }

    /// Whether it says what to run, which an attached file does for itself.
    fn describes_action(self) -> bool {
        use Feature::{Command, Enqueue, Env, Http, PassEnv, Secrets, Shell, SlotVariables, Workdir};
        matches!(self, Command | Http | Enqueue | Shell | Workdir | Env | Secrets | PassEnv | SlotVariables)
    }

    /// A job's features, each with its words and whether the spec sets it.
    pub fn of(job: &Job) -> impl Iterator<Item = (Self, &'static str, bool)> {
        let applied = Self::ALL.into_iter().filter(|(feature, words)| feature.applies_to(job, key_of(words)));
        applied.map(|(feature, words)| (feature, words, job.origin.keys.get(key_of(words)).is_some()))
    }
}

fn key_of(words: &str) -> &str {
    words.bytes().position(|byte| byte == b':').map_or(words, |colon| &words[..colon])
}

impl Profile {
    pub const fn usual(honours: &'static [(Support, &'static [Feature])]) -> Self {
        Self { without: None, honours }
    }

    pub fn support(&self, feature: Feature) -> Option<Support> {
        if feature == Feature::SlotVariables {
            // They come from what stands between the scheduler and the command, as a jitter does.
            return self.support(Feature::Command).and(self.support(Feature::Jitter));
        }
        if feature == Feature::PassEnv {
            // Only the runner keeps variables from a command.
            return self
                .support(Feature::Command)
                .map(|by| if by == Support::Runner { by } else { Support::Native });
        }
        self.honours.iter().find(|(_, features)| features.contains(&feature)).map(|(support, _)| *support)
    }

    /// Reports each key that the spec sets and this profile can't honour. `shared` says whether
    /// another backend runs the job too.
    pub fn check(
        &self,
        config: &BackendConfig,
        job: &Job,
        shared: impl Fn() -> bool,
        diagnostics: &mut Diagnostics,
    ) {
        let (name, backend, attached) = (&job.name, &config.name, job.is_attached());
        let actions = || Feature::ALL.iter().take(3).filter(|(feature, _)| self.support(*feature).is_some());
        let actions = || actions().map(|(_, words)| format!("`{words}`")).collect::<Vec<_>>().join(" or ");
        // A scheduler that takes no action starts code that the user has deployed.
        if job.action.is_none() && !attached && !actions().is_empty() {
            let help = format!("add {}", actions());
            diagnostics.push(
                Diagnostic::error(format!("job `{name}` has nothing to run"), help).at(&job.origin.span),
            );
        }
        for (feature, words, _) in Feature::of(job).filter(|(_, _, set)| *set) {
            let key = key_of(words);
            let clear = || format!("clear it there with `overrides: {{{backend}: {{{key}: null}}}}`");
            let diagnostic = if attached && feature.describes_action() {
                if shared() {
                    continue;
                }
                let message =
                    format!("job `{name}` is attached on `{backend}`, so its `{key}` has no effect");
                Diagnostic::warning(
                    Code::AttachIgnores,
                    message,
                    format!("set it in the attached file, and {}", clear()),
                )
            } else if attached && feature != Feature::Disabled {
                let message =
                    format!("job `{name}` sets `{words}`, but backend `{backend}` owns only its schedule");
                Diagnostic::error(message, format!("set it in the attached file, and {}", clear()))
            } else if self.support(feature).is_none() {
                let when = self.without.map(|option| format!(" with `{option}: false`")).unwrap_or_default();
                let message =
                    format!("job `{name}` sets `{words}`, which backend `{backend}` can't honour{when}");
                let help = match feature {
                    Feature::Command | Feature::Http | Feature::Enqueue if !actions().is_empty() => {
                        format!(
                            "it takes {}: give that under `overrides: {{{backend}: …}}`, or run the job elsewhere",
                            actions()
                        )
                    }
                    _ => format!("{}, or run the job elsewhere", clear()),
                };
                Diagnostic::error(message, help)
            } else {
                continue;
            };
            let diagnostic = diagnostic.at(job.span_of(key));
            // A flow map on the key's own line may hold a URL that is a secret.
            diagnostics.push(if key == "http" { diagnostic.unquoted() } else { diagnostic });
        }
    }
}
