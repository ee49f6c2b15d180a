//! A timer, and the times at which it starts its service.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail};

use super::Unit;
use super::calendar::{self, DST_POLICY};
use super::manager::unit_folder;
use super::on_calendar::{self, Event};
use crate::model::{Fault, Marker, Source, Span};
use crate::schedule::Dialect;
use crate::scheduler::{Entry, File, Match, Reader, Starts, has_top_key, host_zone};
use crate::sys::{Host, fs};

const DIALECT: Dialect = Dialect { name: "systemd", ..Dialect::SPEC };

/// The keys that start a timer some time after an event.
const EVENTS: [(&str, &str); 5] = [
    ("OnActiveSec", "the timer starts"),
    ("OnBootSec", "boot"),
    ("OnStartupSec", "its manager starts"),
    ("OnUnitActiveSec", "its last start"),
    ("OnUnitInactiveSec", "its last end"),
];

pub(super) const READER: Reader = Reader {
    files: "a .timer",
    types: &[&["timer", "systemd"]],
    by_name: |name| if name.extension == "timer" { Match::Surely } else { Match::No },
    has_sign: |_| true,
    resembles: |_, text| has_top_key(text, "[Timer]"),
    installed: None,
    read: entries,
};

fn entries(file: &File, host: &Host) -> Result<Vec<Entry>> {
    let files = Files::of_timer(file, host)?;
    let mut all = files.entries();
    for (key, event) in EVENTS {
        all.extend(files.unit.all("Timer", key).into_iter().map(|delay| {
            let unit = if delay.ends_with(|c: char| c.is_ascii_digit()) { "s" } else { "" };
            let starts = Starts::otherwise(format!("{delay}{unit} after {event}"), "");
            Entry::new("", &format!("{key}={delay}"), &DIALECT, starts, &files.span(key, delay))
        }));
    }
    let is_here =
        [false, true].into_iter().any(|system| unit_folder(host, system).is_ok_and(|it| it == file.folder()));
    let clock = host_zone(host).filter(|_| is_here);
    Ok(all.into_iter().map(|entry| entry.installed_in(clock.as_ref())).collect())
}

/// A unit's own file, and then each in its `.d` folder.
pub(super) struct Files {
    sources: Vec<Arc<Source>>,
    /// All of them, one after the other.
    pub text: String,
    pub unit: Unit,
}

impl Files {
    pub fn of_timer(file: &File, host: &Host) -> Result<Self> {
        Self::read(&file.path, file.text()?, host)
    }

    pub fn read(path: &Path, text: String, host: &Host) -> Result<Self> {
        let (mut sources, mut folder) = (vec![source(path, text, host)?], path.as_os_str().to_owned());
        folder.push(".d");
        for file in fs::list(folder.as_ref())?.iter().filter(|it| fs::has_extension(it, &["conf"])) {
            sources.push(source(file, fs::read_text(file)?.unwrap_or_default(), host)?);
        }
        let text = sources.iter().map(|it| it.text.as_str()).collect::<Vec<_>>().join("\n\n");
        Ok(Self { sources, unit: Unit::parse(&text), text })
    }

    pub fn marker(&self) -> Option<Marker> {
        Marker::find(&self.sources.first()?.text)
    }

    /// Each `OnCalendar=` that is in force.
    pub fn entries(&self) -> Vec<Entry> {
        let marker = self.marker();
        let entry = |written: &str| {
            let span = self.span("OnCalendar", written);
            let (starts, zone) = match on_calendar::read(written) {
                Ok(Event::Cron(text, zone)) => (Starts::read(&text, &DIALECT, &span), zone),
                Ok(Event::Beyond(what)) => {
                    let why = format!("a schedule can't name {what}, as `{written}` does");
                    (Starts::otherwise(format!("At times that name {what}"), why), None)
                }
                Err(fault) => (Starts::Refused(fault.at(&span)), None),
            };
            Entry {
                zone,
                marker: marker.clone(),
                dst_policy: Some(DST_POLICY),
                write: |entry, rule| calendar::line(rule, entry.zone.as_ref()),
                ..Entry::new("", written, &DIALECT, starts, &span)
            }
        };
        self.unit.all("Timer", "OnCalendar").into_iter().map(entry).collect()
    }

    /// Where a key is last given this value.
    fn span(&self, key: &str, value: &str) -> Span {
        let within = |source: &Arc<Source>| {
            let is_its = |at: &usize| {
                let line = source.text.get(source.line_at(*at).1).unwrap_or_default().trim();
                line.starts_with(key) && line.ends_with(value)
            };
            let at = source.text.match_indices(value).map(|(at, _)| at).find(is_its)?;
            Some(Span::new(source, at..at + value.len()))
        };
        let top = || Some(Span::new(self.sources.first()?, 0..0));
        self.sources.iter().rev().find_map(within).or_else(top).unwrap_or_default()
    }
}

/// The name of the service that the timer `stem`.timer starts.
pub(super) fn service_of(timer: &Unit, stem: &str) -> String {
    timer.last("Timer", "Unit").map_or_else(|| format!("{stem}.service"), str::to_owned)
}

/// systemd also ends a line at a bare CR or a NUL, even in a comment, so it would see other settings than we do.
fn source(path: &Path, text: String, host: &Host) -> Result<Arc<Source>> {
    if let Some(index) = text.lines().position(|line| line.trim().contains(['\r', '\0'])) {
        bail!(Fault::new(
            format!("{}:{}: this line holds a bare carriage return or a NUL", path.display(), index + 1),
            "remove it, and save the file with LF line ends",
        ));
    }
    Ok(Source::new(host.show(path), text))
}
