//! Python's `plistlib` reads what schedplan writes. launchd itself needs a Mac, and isn't run.

use serde_json::json;

use crate::harness::{Outcome, Sandbox};

#[test]
fn plistlib_reads_every_plist() {
    let sandbox = Sandbox::with_spec(
        r#"project: p
timezone: Asia/Seoul
backends:
  launchd:
    path: out
    root: /Users/me/<a> & "한글"
    plist: {Nice: 5, LowPriorityIO: true, StandardErrorPath: "/tmp/]]> & <x>"}
defaults: {schedule: mon 08:00, command: "run ---all --> <!-- \x1b \uffff -", description: "ends in -"}
jobs:
  plain: {}
  two--dashes: {}
"#,
    );
    sandbox.run("apply --yes").ok();
    for job in ["plain", "two--dashes"] {
        let mut python = sandbox.tool("python3");
        python.args([
            "-c",
            "import json, plistlib, sys; json.dump(plistlib.load(open(sys.argv[1], 'rb')), sys.stdout)",
        ]);
        let read = Outcome::from(python.arg(format!("out/p-{job}.plist")).output().unwrap()).ok().json();
        let file = format!("/Users/me/<a> & \"한글\"/out/jobs/p/launchd/{job}.json");
        let wanted = json!({
            "Label": format!("p-{job}"),
            "ProgramArguments": ["/usr/local/bin/schedplan", "exec", file],
            "StartCalendarInterval": [{"Minute": 0}, {"Minute": 30}, {"Minute": 45}],
            "ExitTimeOut": 60,
            "Nice": 5,
            "LowPriorityIO": true,
            "StandardErrorPath": "/tmp/]]> & <x>",
        });
        assert_eq!(read, wanted);
    }
}
