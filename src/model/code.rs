//! The one table of the codes that warnings and `audit`'s findings carry. They are released, and never change.

macro_rules! codes {
    ($($name:ident = $text:literal,)+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Code { $($name),+ }

        impl Code {
            pub fn as_str(self) -> &'static str {
                match self { $(Self::$name => $text),+ }
            }
        }

        #[test]
        fn every_code_has_its_section_and_every_section_its_code() {
            let pages = [include_str!("../../docs/warnings.md"), include_str!("../../docs/audit.md")];
            let sections = pages.iter().flat_map(|page| page.lines()).filter_map(|line| line.strip_prefix("### "));
            assert_eq!(std::collections::BTreeSet::from_iter(sections), [$($text),+].into());
        }
    };
}

codes! {
    EveryBackend = "every-backend",
    CalendarEnds = "calendar-ends",
    UnusedOverride = "unused-override",
    AttachIgnores = "attach-ignores",
    InTheWay = "in-the-way",
    Twin = "twin",
    Orphan = "orphan",
    EitherDay = "either-day",
    UnevenStep = "uneven-step",
    BinaryMissing = "binary-missing",
    BinaryShortLived = "binary-short-lived",
    CommandNotFound = "command-not-found",
    WorkdirMissing = "workdir-missing",
    SecretMissing = "secret-missing",
    EnvFile = "env-file",
    UserMissing = "user-missing",
    RootUnsafe = "root-unsafe",
    InstalledTwice = "installed-twice",
    NoDaemon = "no-daemon",
    Linger = "linger",
    HostTimezone = "host-timezone",
    HostTzdata = "host-tzdata",
    ProtectedFolder = "protected-folder",
    RenderKeepsRunning = "render-keeps-running",
    RenderKeepsVariable = "render-keeps-variable",
    RenderSyncFalse = "render-sync-false",
    RenderScript = "render-script",
    RenderService = "render-service",
    RunLimit = "run-limit",
    ClockChange = "clock-change",
    HostDate = "host-date",
    NotInKustomization = "not-in-kustomization",
    CronjobKeepsRunning = "cronjob-keeps-running",
    BullmqKeepsRunning = "bullmq-keeps-running",
    StoredSecret = "stored-secret",
    CloudflareInherits = "cloudflare-inherits",
    // Only `audit` gives these.
    WrongComment = "wrong-comment",
    SeasonalComment = "seasonal-comment",
    NeverRuns = "never-runs",
    Refused = "refused",
    BarePercent = "bare-percent",
    IgnoredZone = "ignored-zone",
    Unreadable = "unreadable",
}
