//! The shared suites, for each place that units can be in.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::conformance::Subject;
use crate::harness::Sandbox;
use crate::local::{self, faults::Installed};

const USER: u8 = 0;
const SYSTEM: u8 = 1;
const EXPORTED: u8 = 2;

struct Systemd<const MODE: u8>;

impl<const MODE: u8> Systemd<MODE> {
    fn folder(sandbox: &Sandbox) -> PathBuf {
        match MODE {
            USER => sandbox.home.join(".config/systemd/user"),
            SYSTEM => sandbox.system.join("etc/systemd/system"),
            _ => sandbox.path("out"),
        }
    }

    fn manager(sandbox: &Sandbox) -> PathBuf {
        sandbox.state.join(if MODE == USER { "systemd/user" } else { "systemd/system" })
    }
}

impl<const MODE: u8> Subject for Systemd<MODE> {
    fn start(_: &mut Sandbox) -> Self {
        Self
    }

    fn options(&self, sandbox: &Sandbox, _: &str) -> Value {
        match MODE {
            USER => json!({"type": "systemd"}),
            SYSTEM => local::for_the_system("systemd", sandbox),
            _ => local::exporting("systemd", sandbox, "out"),
        }
    }

    fn action(&self, text: &str) -> Value {
        local::action(text)
    }

    fn delivered(&self, sandbox: &Sandbox, project: &str, job: &str) -> Option<String> {
        let [timers, services] = ["active", "loaded"].map(|state| {
            if MODE == EXPORTED { Self::folder(sandbox) } else { Self::manager(sandbox).join(state) }
        });
        timers.join(format!("{project}-{job}.timer")).metadata().ok()?;
        let service = sandbox.read(services.join(format!("{project}-{job}.service")));
        let line = service.lines().find_map(|line| line.strip_prefix("ExecStart="))?;
        local::delivery(sandbox, &format!("{line} --force"))
    }

    fn holdings(&self, sandbox: &Sandbox) -> BTreeMap<String, String> {
        let [enabled, active] = ["enabled", "active"].map(|state| Self::manager(sandbox).join(state));
        local::holdings(sandbox, &[&Self::folder(sandbox), &enabled, &active])
    }

    fn add_others(&self, sandbox: &Sandbox) {
        sandbox.write(Self::folder(sandbox).join("theirs.timer"), "[Timer]\r\nOnCalendar=daily");
        sandbox.write(Self::folder(sandbox).join("theirs.service"), "[Service]\nExecStart=/bin/true\n");
        if MODE == USER {
            sandbox.sh("systemctl --user enable --now theirs.timer").ok();
        }
    }

    fn edit_by_hand(&self, sandbox: &Sandbox, project: &str, job: &str) {
        let timer = Self::folder(sandbox).join(format!("{project}-{job}.timer"));
        sandbox.edit(timer, "[Timer]\n", "[Timer]\nOnCalendar=hourly\n");
    }
}

impl Installed for Systemd<USER> {
    const MEDDLING: (&str, usize) = ("echo meddled >>~/.config/systemd/user/alpha-report.timer", 2);
    const FOLDERS: &[&str] = &["home/.config/systemd/user"];
}

crate::conformance!(user, Systemd<USER>);
crate::conformance!(system, Systemd<SYSTEM>);
crate::conformance!(exported, Systemd<EXPORTED>);
crate::faults!(Systemd<USER>);
