//! Changing the units of a running systemd.
//!
//! A timer that is rewritten while it runs, or with its stamp in place, can fire at once. So it is disabled,
//! its stamp deleted, its file written, and only then is it loaded and enabled.

use anyhow::{Result, bail};

use super::manager::Manager;
use super::{Systemd, Unit, name_of};
use crate::kit::files;
use crate::kit::local::folder;
use crate::model::Change;
use crate::sys::Host;
use crate::sys::fs::{self, Access};

fn name(change: &Change) -> &str {
    change.after.as_ref().or(change.before.as_ref()).map_or("", name_of)
}

fn is_timer(change: &Change) -> bool {
    name(change).ends_with(".timer")
}

fn names<'a>(changes: &[&'a Change], keep: impl Fn(&Change) -> bool) -> Vec<&'a str> {
    changes.iter().filter(|change| keep(change)).map(|change| name(change)).collect()
}

impl Systemd {
    /// What goes is taken away last, so that a failure leaves no job without a timer.
    pub(super) fn install(
        &self,
        host: &Host,
        changes: &[&Change],
        done: &mut dyn FnMut(&Change),
    ) -> Result<()> {
        let manager = self.manager(host);
        let (writes, removals): (Vec<_>, Vec<_>) = changes.iter().partition(|change| change.after.is_some());
        if !writes.is_empty() {
            self.write_units(manager, &writes)?;
            writes.iter().for_each(|change| done(change));
        }
        if !removals.is_empty() {
            let timers = names(&removals, is_timer);
            manager.disable(&timers)?;
            delete_stamps(manager, &timers)?;
            removals.iter().try_for_each(|change| files::apply_one(change, Access::Shared))?;
            removals.iter().for_each(|change| done(change));
            manager.reload()?;
            manager.forget(&names(&removals, |_| true))?;
        }
        Ok(())
    }

    fn write_units(&self, manager: Manager, writes: &[&Change]) -> Result<()> {
        let (timers, services): (Vec<&Change>, Vec<_>) = writes.iter().partition(|change| is_timer(change));
        let (fresh, known) =
            (names(&timers, |it| it.before.is_none()), names(&timers, |it| it.before.is_some()));
        let target = |change: &&Change| {
            Unit::parse(&change.after.as_ref()?.text).last("Timer", "Unit").map(str::to_owned)
        };
        let attached: Vec<_> = timers.iter().filter_map(target).collect();
        let states = manager.show(fresh.iter().copied().chain(attached.iter().map(String::as_str)))?;
        if let Some(fault) =
            attached.iter().find_map(|name| self.unloadable(name, states.get(name.as_str())?))
        {
            bail!(fault);
        }
        // A timer whose file was deleted by hand runs on.
        let is_active = |timer: &&str| states.get(timer).is_some_and(|it| it.is_active());
        let stale: Vec<_> = fresh.iter().copied().filter(is_active).collect();

        if writes.iter().any(|change| change.before.is_some()) {
            folder::write_public(&manager.reload_reminder()?, b"")?;
        }
        services.iter().try_for_each(|change| self.write_unit(change))?;
        let all = names(&timers, |_| true);
        let written = (|| {
            manager.stop(&stale)?;
            manager.disable(&known)?;
            delete_stamps(manager, &all)?;
            timers.iter().try_for_each(|change| self.write_unit(change))?;
            manager.reload()
        })();
        if written.is_err() {
            // Those that ran before run again, on whichever schedule their file has now.
            let ran = names(&timers, |it| it.before.as_ref().is_some_and(|it| it.defect.is_none()));
            let _ = manager.enable(&ran);
        }
        written?;
        enable(manager, &timers)
    }

    fn write_unit(&self, change: &Change) -> Result<()> {
        match (change.file(), &change.after) {
            (Some(path), Some(after)) if self.local.system => {
                folder::write_public(path, after.text.as_bytes())
            }
            _ => files::apply_one(change, Access::Shared),
        }
    }
}

/// A timer that belongs to a target such as a desktop session is started only while that is up.
fn enable(manager: Manager, timers: &[&Change]) -> Result<()> {
    let (mut now, mut later) = (Vec::new(), Vec::new());
    for change in timers {
        let unit = Unit::parse(change.after.as_ref().map_or("", |after| &after.text));
        let awaited = unit.awaited();
        let is_wanted = awaited.is_empty() || manager.show(awaited)?.values().any(|state| state.is_active());
        if is_wanted { &mut now } else { &mut later }.push(name(change));
    }
    manager.enable(&now)?;
    manager.enable_for_later(&later)
}

fn delete_stamps(manager: Manager, timers: &[&str]) -> Result<()> {
    timers.iter().try_for_each(|timer| fs::remove(&manager.stamp(timer)?))
}
