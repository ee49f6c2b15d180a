//! The clock of a scheduler that takes no zone, and the machine's own time-zone data.

use jiff::SignedDuration;
use jiff::tz::TimeZone;

use super::{Concern, Local};
use crate::model::{Code, Diagnostics, Fault, Resource};
use crate::runner::{CLOCK_NOTE, Clock, noted_clock};
use crate::schedule::{TZDB_VERSION, Zone};
use crate::scheduler::Finding;
use crate::spec::Key;
use crate::spec::Shape::Text;
use crate::sys::Host;

pub const OPTION: Key = Key::new(
    "host_timezone",
    Text,
    "The zone of the machine that runs the jobs. Default: this machine's, or UTC with `path`.",
);

/// The comment that records the clock. There is none for UTC.
pub(super) fn note(clock: &Zone) -> Option<String> {
    (!clock.is_utc()).then(|| format!("{CLOCK_NOTE}{clock}"))
}

fn of_machine(host: &Host) -> Result<Zone, Fault> {
    let help = "set `host_timezone` on the backend";
    let name = host.zone_name().map_err(|error| super::fault(error, help))?;
    Zone::parse(&name).map_err(|_| {
        Fault::new(format!("this machine's zone, `{name}`, isn't one that schedplan knows"), help)
    })
}

impl Local {
    pub fn check_clock(&self, diagnostics: &mut Diagnostics) {
        if let Some(name) = self.config.options.text(OPTION.name) {
            diagnostics.take(Zone::parse(name), self.config.span_of(OPTION.name));
        }
    }

    pub fn clock(&self, host: &Host) -> Result<Zone, Fault> {
        let zone = match self.config.options.text(OPTION.name) {
            Some(name) => Zone::parse(name)?,
            None if self.installs() => of_machine(host)?,
            None => Zone::utc(),
        };
        Ok(if zone.is_utc() { Zone::utc() } else { zone })
    }

    /// The clock, or UTC once the fault is reported, so that the jobs' own faults are found too.
    pub fn clock_or_report(&self, host: &Host, diagnostics: &mut Diagnostics) -> Zone {
        let clock = if self.config.jobs.is_empty() { Ok(Zone::utc()) } else { self.clock(host) };
        diagnostics.take(clock, self.config.span_of(OPTION.name)).unwrap_or_else(Zone::utc)
    }

    /// Whether the machine's clock really reads as [`Local::clock`] does.
    pub fn clock_concern(&self, host: &Host) -> Option<Concern<'static>> {
        let clock = self.clock(host).ok()?;
        let date = first_difference(host, &clock, &Clock::of_machine(host)?)?;
        let same_name = of_machine(host).is_ok_and(|zone| zone == clock);
        Some(if same_name {
            outdated(&clock, date)
        } else {
            let message =
                format!("`host_timezone` is {clock}, but this machine's clock reads otherwise on {date}");
            let help = if self.installs() {
                "remove `host_timezone`, or correct it"
            } else {
                "set `host_timezone` to this machine's zone, and deploy the export again"
            };
            Concern::problem(Code::HostTimezone, message, help)
        })
    }

    /// Whether the `installed` schedules were written for the clock that the machine has now.
    pub fn clock_finding<'a>(&self, host: &Host, installed: impl Iterator<Item = &'a Resource>) -> Finding {
        if let Some(concern) = self.clock_concern(host) {
            return concern.finding();
        }
        let clock = match self.clock(host) {
            Ok(clock) => clock,
            Err(fault) => return Finding::Problem(fault),
        };
        match installed.map(|it| noted_clock(&it.text)).find(|then| *then != clock.name()) {
            Some(then) => Finding::Problem(Fault::new(
                format!("the machine's zone has changed from {then} to {clock} since the last apply"),
                "run `schedplan apply`, and restart the scheduler so that it reads the new zone too",
            )),
            None => Finding::Fine(format!("the machine's clock is in {clock}")),
        }
    }
}

/// Whether the machine's data for a zone gives the times that schedplan's does.
pub fn tzdata_concern(host: &Host, zone: &Zone) -> Option<Concern<'static>> {
    if zone.is_utc() {
        return None;
    }
    match Clock::data_for(host, zone) {
        Some(theirs) => Some(outdated(zone, first_difference(host, zone, &theirs)?)),
        None => Some(Concern::problem(
            Code::HostTzdata,
            format!("this machine has no time-zone data for {zone}"),
            "install its `tzdata` package; an old name of a zone may need `tzdata-legacy`",
        )),
    }
}

fn outdated(zone: &Zone, date: jiff::civil::Date) -> Concern<'static> {
    Concern::problem(
        Code::HostTzdata,
        format!(
            "from {date}, this machine's data for {zone} disagrees with schedplan's ({TZDB_VERSION}), so jobs would be woken at the wrong time and missed"
        ),
        "update the machine's `tzdata` package, or schedplan if it is the older",
    )
}

/// The first date in the coming year or so on which two readings of a zone differ.
fn first_difference(host: &Host, ours: &Zone, theirs: &TimeZone) -> Option<jiff::civil::Date> {
    const AHEAD: SignedDuration = SignedDuration::from_hours(400 * 24);
    let (now, ours) = (host.now(), ours.tz());
    let end = now.checked_add(AHEAD).ok()?;
    let changes = [ours, theirs]
        .into_iter()
        .flat_map(|tz| tz.following(now).map(|change| change.timestamp()).take_while(|at| *at < end));
    let first = changes.chain([now]).filter(|at| ours.to_offset(*at) != theirs.to_offset(*at)).min()?;
    Some(ours.to_datetime(first).date())
}
