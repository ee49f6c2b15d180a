//! `import`: what it reads, writes and leaves.

use std::fs;

use serde_json::{Value, json};

use crate::harness::{Outcome, Sandbox, repository, transcript, yaml};
use crate::init::Terminal;

pub const SERVICE: &str = include_str!("../samples/hand-written/backup.service");
pub const TIMER: &str = include_str!("../samples/hand-written/backup.timer");
pub const PLIST: &str = include_str!("../samples/hand-written/digest.plist");
pub const BLUEPRINT: &str = include_str!("../samples/hand-written/render.yaml");
pub const PLAIN_WORKFLOW: &str = include_str!("../samples/hand-written/ping.yml");

pub fn sample(name: &str) -> String {
    fs::read_to_string(repository("tests/samples").join(name)).unwrap()
}

pub fn with_crontab(text: impl AsRef<[u8]>) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(sandbox.state.join("crontab"), text);
    sandbox
}

fn spec(sandbox: &Sandbox) -> Value {
    yaml(&sandbox.read("schedules.yaml"))
}

/// Imports, and checks that what was written is valid.
#[track_caller]
fn import(sandbox: &Sandbox, words: &str) -> Outcome {
    let outcome = sandbox.run(&format!("import --yes {words}")).ok();
    sandbox.run("validate").ok();
    outcome
}

#[test]
fn a_lived_in_crontab_is_four_tidy_jobs_and_a_list_of_what_is_left() {
    let seen = transcript!();
    let sandbox = with_crontab(sample("crontabs/lived-in.crontab"));
    sandbox.host_zone("Asia/Seoul");
    import(&sandbox, "crontab").shown(&seen);
    assert_eq!(
        sandbox.read("schedules.yaml"),
        r#"project: project
timezone: Asia/Seoul

backends:
  crontab:

defaults:
  shell: /bin/sh -c
  workdir: "~"
  overlap: allow
  pass_env: "*"
  mail: false
  env:
    PATH: /usr/local/bin:/usr/bin:/bin
    DATA: /srv/my data

jobs:
  tar:
    schedule: sun 03:00
    command: tar czf "$DATA/$(date +%F).tgz"  /etc

  every-day-in-fact:
    schedule: daily 00:00
    command: LEVEL=2 ~/bin/every-day-in-fact

  poll:
    description: 매시 정각
    schedule: every 1h
    command: ~/bin/poll

  crawl_news:
    schedule: mon 09:00
    command: cd /srv/pynews && /srv/pynews/venv/bin/python /srv/pynews/manage.py crawl_news --days=7 >> /srv/pynews/crawl.log 2>&1
"#
    );
    assert_eq!(sandbox.read(sandbox.state.join("crontab")), sample("crontabs/lived-in.crontab"));
}

#[test]
fn a_crontab_reads_the_same_however_it_was_saved() {
    let text = sample("crontabs/lived-in.crontab");
    let read = |bytes: &[u8]| with_crontab(bytes).run("import crontab --dry-run").ok().stdout;
    let wanted = read(text.as_bytes());
    for saved in [
        format!("\u{feff}{text}"),
        text.replace('\n', "\r\n"),
        text.replace('\n', " \n  "),
        text.trim_end().to_owned(),
    ] {
        assert_eq!(read(saved.as_bytes()), wanted);
    }
    assert_eq!(read(&[b"# caf\xe9\n", text.as_bytes()].concat()), wanted);
}

#[test]
fn what_cron_implied_is_carried_over() {
    let seen = transcript!();
    let sandbox = with_crontab(
        "# Tidy up\n0 1 * * * false; tidy\nSHELL=/bin/bash\nHOME=/srv\n0 2 * * * mail me%Dear me,%100\\% done\n\
         0 3 * * 1 report\n30 4 * * 5 report\n",
    );
    import(&sandbox, "crontab").shown(&seen);
    let jobs = &spec(&sandbox)["jobs"];
    assert_eq!(
        jobs["false"],
        json!({"description": "Tidy up", "schedule": "daily 01:00", "command": "false; tidy", "shell": "/bin/sh -c", "workdir": "~"})
    );
    assert_eq!(jobs["mail"]["command"], "exec <<'END_OF_INPUT'\nDear me,\n100% done\nEND_OF_INPUT\nmail me");
    assert_eq!(
        (&jobs["report"]["shell"], &jobs["report"]["workdir"]),
        (&json!("/bin/bash -c"), &json!("/srv"))
    );
    assert_eq!(jobs["report"]["schedule"], json!(["mon 03:00", "fri 04:30"]));
}

#[test]
fn jobs_of_one_program_are_named_by_their_arguments() {
    let seen = transcript!();
    let sandbox = with_crontab(
        "0 1 * * * /opt/sync.sh users\n0 2 * * * /opt/sync.sh --orders\n0 3 * * * /opt/sync.sh users 2\n",
    );
    import(&sandbox, "crontab").shown(&seen);
}

#[test]
fn a_line_that_cron_never_runs_is_left_and_not_brought_to_life() {
    let sandbox = with_crontab(
        "0 9 * * fri-sun a\n0 22-2 * * * b\n0 0 30 2 * c\n0 9 * * * cp x $(date +%F)\n0 9 * * 5-7 d\n\
         */30 * * * * * e\n0 0 9 * * MON-FRI f\n0 9 * * * 2027 g\n",
    );
    import(&sandbox, "crontab")
        .says("runs backwards")
        .says("never runs")
        .says("bare `%`")
        .says("five time fields");
    assert_eq!(spec(&sandbox)["jobs"].as_object().unwrap().keys().collect::<Vec<_>>(), ["d"]);
}

#[test]
fn cron_tz_counts_only_where_the_daemon_reads_it() {
    let seen = transcript!();
    const TABLE: &str = "CRON_TZ=Asia/Seoul\n0 9 * * * run\n";
    let sandbox = with_crontab(TABLE);
    import(&sandbox, "crontab").shown(&seen);
    assert_eq!(spec(&sandbox)["timezone"], "UTC");

    let sandbox = with_crontab(TABLE);
    sandbox.program(
        "crontab",
        r#"if [ "$1" = -V ]; then echo cronie 1.7.2; else cat "$STAND_IN_STATE/crontab"; fi"#,
    );
    import(&sandbox, "crontab");
    assert_eq!(
        (&spec(&sandbox)["timezone"], &spec(&sandbox)["jobs"]["run"]["schedule"]),
        (&json!("Asia/Seoul"), &json!("daily 09:00"))
    );
}

#[test]
fn secrets_become_names_and_their_values_are_shown_nowhere() {
    const TABLE: &str = "API_TOKEN=hunter2a\n# password=hunter2b\n0 1 * * * PGPASSWORD=hunter2c dump\nAPI_TOKEN=hunter2d\n\
        0 2 * * * curl https://hooks.example.com/hunter2e\n@reboot tunnel --password hunter2f\n";
    for format in ["text", "json", "markdown"] {
        let sandbox = with_crontab(TABLE);
        import(&sandbox, &format!("crontab --format {format}")).never_says("hunter2").says("project.env");
        assert!(!sandbox.read("schedules.yaml").contains("hunter2"));
        let jobs = &spec(&sandbox)["jobs"];
        assert_eq!(jobs["dump"]["secrets"], json!(["API_TOKEN", "DUMP_PGPASSWORD"]));
        assert_eq!(jobs["curl"]["command"], r#"curl "$CURL_URL""#);
        let saved = sandbox.read(sandbox.home.join(".config/schedplan/project.2.env"));
        assert_eq!(saved, "API_TOKEN='hunter2d'\nCURL_URL='https://hooks.example.com/hunter2e'\n");
    }
    with_crontab("0 25 * * * mysql -phunter2\n")
        .run("import crontab -y")
        .exits(2)
        .says("crontab:1")
        .never_says("hunter2");
}

#[test]
fn timezone_restates_a_workflow_so_that_the_old_mistake_shows() {
    let seen = transcript!();
    let sandbox = Sandbox::new();
    sandbox.write(".github/workflows/report.yml", sample("workflows/wrong-weekday.yml"));
    import(&sandbox, "--timezone Asia/Seoul").shown(&seen).says("tue-sat 07:00");
    assert_eq!(
        spec(&sandbox)["jobs"]["report"],
        json!({"description": "Morning report", "schedule": "tue-sat 07:00", "overrides": {"github": {"attach": ".github/workflows/report.yml"}}})
    );
}

#[test]
fn a_job_stays_in_its_own_zone_where_no_restatement_is_exact() {
    let seen = transcript!();
    let sandbox = with_crontab("0 13 * * * run\n*/15 * * * * poll\n");
    import(&sandbox, "crontab --timezone America/New_York").shown(&seen);
    let jobs = &spec(&sandbox)["jobs"];
    assert_eq!(jobs["run"], json!({"schedule": "daily 13:00", "timezone": "UTC", "command": "run"}));
    assert_eq!(jobs["poll"], json!({"schedule": "every 15m", "command": "poll"}));
}

#[test]
fn a_render_service_is_a_command_or_else_attached() {
    let sandbox = Sandbox::new();
    sandbox.write("render.yaml", BLUEPRINT);
    import(&sandbox, "render.yaml --timezone KST").never_says("hunter2");
    let spec = spec(&sandbox);
    assert_eq!(
        spec["jobs"]["crawler"],
        json!({"schedule": "mon 08:00", "command": "python crawl.py", "env": {"MODE": "fast"}, "secrets": ["DATABASE_URL", "API_TOKEN"]})
    );
    assert_eq!(
        spec["jobs"]["thumbs"],
        json!({"schedule": "every 30m", "overrides": {"render": {"attach": "thumbs"}}})
    );
    assert_eq!(
        spec["backends"]["render"]["service"],
        json!({"runtime": "python", "buildCommand": "pip install .", "envVars": [{"fromGroup": "common"}]})
    );
    assert_eq!(spec["backends"]["render"]["secrets"]["DATABASE_URL"]["fromDatabase"]["name"], "db");
}

#[test]
fn a_workflow_is_a_command_only_if_it_is_no_more() {
    let seen = transcript!();
    for (from, to) in [
        ("jobs:", "jobs:"),
        ("\non:", "\non:\n  push:"),
        ("./ping.sh", "./ping.sh ${{ github.sha }}"),
        ("jobs:", "permissions: {contents: write}\njobs:"),
        ("jobs:", "env: {T: \"${{ secrets.GITHUB_TOKEN }}\"}\njobs:"),
        ("ubuntu-24.04", "macos-15"),
    ] {
        seen.note(to);
        let sandbox = Sandbox::new();
        sandbox.write(".github/workflows/ping.yml", PLAIN_WORKFLOW.replace(from, to));
        import(&sandbox, "").shown(&seen);
        assert_eq!(spec(&sandbox)["jobs"]["ping"]["command"] == "./ping.sh", from == to, "{to}");
    }
    for (from, to) in [
        ("./ping.sh", "${{ github.event.schedule }}"),
        ("15 3", "* *"),
        ("3 * *", "3 31 2"),
        ("3 * * *", "3 * * 7"),
    ] {
        seen.note(to);
        let sandbox = Sandbox::new();
        sandbox.write(".github/workflows/ping.yml", PLAIN_WORKFLOW.replace(from, to));
        sandbox.run("import --yes").exits(2).shown(&seen);
    }
}

#[test]
fn a_workflow_whose_name_would_change_is_attached() {
    for (file, other) in [("ping.yaml", "on: push"), ("ping.yml", "on: {workflow_run: {workflows: [Ping]}}")]
    {
        let sandbox = Sandbox::new();
        let path = format!(".github/workflows/{file}");
        sandbox.write(&path, PLAIN_WORKFLOW);
        sandbox.write(".github/workflows/other.yml", other);
        import(&sandbox, "");
        assert_eq!(spec(&sandbox)["jobs"]["ping"]["overrides"]["github"]["attach"], path);
    }
}

#[test]
fn the_specs_zone_is_the_one_that_suits_most_jobs() {
    for (zone, wanted) in [("Europe/Paris", "UTC"), ("Asia/Seoul", "Asia/Seoul")] {
        let sandbox = Sandbox::new();
        sandbox.write("crontab", format!("0 1 * * * a\n0 2 * * * b\nCRON_TZ={zone}\n0 3 * * * c\n"));
        import(&sandbox, "./crontab");
        assert_eq!(spec(&sandbox)["timezone"], wanted);
    }
}

#[test]
fn a_timer_keeps_its_catch_up_its_delay_and_its_drop_ins() {
    let seen = transcript!();
    let sandbox = Sandbox::new();
    let units = sandbox.home.join(".config/systemd/user");
    sandbox.write(units.join("backup.timer"), TIMER);
    sandbox.write(
        units.join("backup.timer.d/override.conf"),
        "[Timer]\nwake=1\nOnCalendar=\nOnCalendar=Sat *-*-1..7 04:00 Asia/Seoul\n",
    );
    sandbox.write(units.join("backup.service"), SERVICE);
    sandbox.write(units.join("boot.timer"), "[Timer]\nOnBootSec=5min\n");
    import(&sandbox, "../home/.config/systemd/user").shown(&seen);
    assert_eq!(
        spec(&sandbox)["jobs"],
        json!({"backup": {
            "description": "Nightly backup", "schedule": "first sat 04:00", "command": "~/bin/backup '--to=my disk' '100%'",
            "workdir": "~", "catch_up": "latest", "jitter": "5m", "pass_env": "*",
            "overrides": {"systemd": {"replaces": ["backup.timer", "backup.service"]}},
        }})
    );
}

#[test]
fn with_no_source_it_takes_all_that_the_repository_holds() {
    let seen = transcript!();
    let sandbox = with_crontab("0 0 * * * private\n");
    sandbox.write("render.yaml", BLUEPRINT);
    sandbox.write(".github/workflows/ping.yml", PLAIN_WORKFLOW);
    sandbox.write(".github/workflows/ci.yml", "on: [push\n");
    sandbox.write("deploy/cron.d/app", "0 5 * * * www-data /srv/rotate\n0 6 * * * root /srv/renew\n");
    sandbox.write("deploy/units/backup.timer", TIMER);
    sandbox.write("deploy/units/backup.service", format!("{SERVICE}ProtectHome=read-only\n"));
    sandbox.write("mac/com.example.digest.plist", PLIST);
    sandbox.write("mac/Info.plist", "<plist><dict/></plist>");
    sandbox.write("node_modules/x/crontab", "0 0 * * * theirs\n");
    let told = import(&sandbox, "--format json --host-timezone Asia/Seoul").json();
    let names: Vec<_> = told["jobs"].as_array().unwrap().iter().map(|job| &job["name"]).collect();
    assert_eq!(names, ["ping", "rotate", "renew", "backup", "digest", "crawler", "thumbs"]);
    assert!(told["left"][0]["text"].as_str().unwrap().contains("RunAtLoad"), "{told}");

    let spec = spec(&sandbox);
    assert_eq!(spec["jobs"]["renew"]["overrides"], json!({"crontab": {"user": "root"}}));
    assert_eq!(spec["jobs"]["backup"]["overrides"]["systemd"]["attach"], "backup.service");
    assert_eq!(spec["jobs"]["digest"]["schedule"], "mon,sun 09:00");
    assert_eq!(spec["jobs"]["digest"]["command"], "/opt/digest 'a & b' >> /tmp/digest.log");
    assert_eq!(spec["backends"]["launchd"]["plist"], json!({"Nice": 5}));

    let before = sandbox.read("schedules.yaml");
    import(&sandbox, "").shown(&seen);
    assert_eq!(sandbox.read("schedules.yaml"), before);
}

#[test]
fn a_search_passes_over_what_git_ignores() {
    let sandbox = Sandbox::new();
    sandbox.write(".gitignore", "out/\n");
    sandbox.write("crontab.txt", "0 3 * * * kept\n");
    sandbox.write("out/crontab", "0 4 * * * built\n");
    sandbox.commit();
    import(&sandbox, "").says("kept").never_says("built");
    import(&sandbox, "out").says("built");
}

#[test]
fn the_same_fault_in_two_files_is_two_errors() {
    let seen = transcript!();
    let sandbox = Sandbox::new();
    for name in ["a", "b"] {
        sandbox.write(format!(".github/workflows/{name}.yml"), PLAIN_WORKFLOW.replace("15 3", "15 33"));
    }
    sandbox.run("import --yes").exits(2).shown(&seen);
}

#[test]
fn additions_keep_every_byte_of_a_spec_and_the_meaning_of_its_jobs() {
    const HEAD: &str = "# Ours\nproject: p\ntimezone: Asia/Seoul\n";
    const JOB: &str =
        "run:\n        schedule: mon 09:00 # early\n        command: |\n            one\n            # two\n";
    for old in [
        format!("{HEAD}backends:\n    github:\n\n# The jobs\njobs:\n    {JOB}\n# The end\n"),
        format!("\u{feff}{HEAD}jobs:\n    {JOB}backends:\n    github:").replace('\n', "\r\n"),
        format!(
            "{HEAD}backends: {{github: }}\ndefaults:\n  timeout: 1m\n  env: {{A: b}}\njobs: {{run: {{schedule: mon 09:00, command: one}}}}\n"
        ),
        format!("{HEAD}backends: {{github: {{}}, }}\ndefaults: {{}}\njobs: {{}} # none yet\n"),
    ] {
        let sandbox = with_crontab("B=c\n0 0 * * 1 run\n");
        sandbox.spec(&old);
        sandbox.run("apply --yes").ok();
        import(&sandbox, "crontab").says("Added 1 job");
        let new = sandbox.read("schedules.yaml");
        let mut letters = new.chars();
        assert!(old.replace(" {}", "").chars().all(|wanted| letters.any(|c| c == wanted)), "{new}");
        assert!(!old.contains('\r') || !new.replace("\r\n", "").contains('\n'), "{new}");
        sandbox.run("check --backend github").ok();
        sandbox.run("apply --yes --adopt --backend crontab").ok();
        let files = sandbox.files(sandbox.home.join(".local/state/schedplan/p/jobs"));
        let job = yaml(files.values().next().unwrap())["job"].clone();
        assert_eq!(
            (files.len(), &job["env"], &job["timeout"]),
            (1, &json!({"B": "c"}), &Value::Null),
            "{new}"
        );
    }
}

#[test]
fn a_file_that_cant_be_read_gets_an_error_with_its_line_and_nothing_is_written() {
    let seen = transcript!();
    for (name, text) in [
        ("my.crontab", "0 9 * * * fine\n0 25 * * * late\n".to_owned()),
        ("my.crontab", "\n\nrun this daily\n".to_owned()),
        ("cron.d/jobs", "1 1 * * * root fine\n5 4 * * * /usr/bin/backup --all\n".to_owned()),
        ("render.yaml", BLUEPRINT.replace("0 23 * * 0", "0 23 * *")),
        ("render.yaml", "services:\n  - type: cron\n   name: x\n".to_owned()),
        ("ping.yml", PLAIN_WORKFLOW.replace("15 3", "15 33")),
        ("backup.timer", TIMER.replace('\n', "\r")),
        ("backup.timer", TIMER.replace("02:30", "02:70")),
        ("backup.timer", TIMER.replace("Persistent=", "# on\rPersistent=")),
        ("digest.plist", PLIST.replace("<integer>5", "<integer>five")),
        ("digest.plist", PLIST.replace("Hour", "Hours")),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(name, text);
        sandbox.run(&format!("import --yes {name}")).exits(2).shown(&seen);
        assert_eq!(sandbox.files(".").len(), 1);
    }
    for service in [SERVICE.replace('\n', "\r"), SERVICE.replace("Nightly", "Night\0ly")] {
        let sandbox = Sandbox::new();
        sandbox.write("backup.timer", TIMER);
        sandbox.write("backup.service", service);
        sandbox.run("import --yes backup.timer").exits(2).shown(&seen);
    }
}

#[test]
fn a_control_character_counts_only_in_a_setting_that_the_spec_would_hold() {
    let units = |timer: &str, service: &str| {
        let sandbox = Sandbox::new();
        sandbox.write("backup.timer", timer);
        sandbox.write("backup.service", service);
        sandbox.write("my.crontab", "0 9 * * * other\n");
        let outcome = import(&sandbox, "backup.timer my.crontab");
        (outcome, spec(&sandbox)["jobs"]["backup"].clone())
    };
    let (_, clean) = units(TIMER, SERVICE);
    assert!(clean["command"].is_string());
    let comment = "# don\u{e2}\u{80}\u{99}t \u{1b}[0m\n";
    assert_eq!(units(&format!("{comment}{TIMER}"), &format!("{comment}{SERVICE}")).1, clean);
    assert_eq!(units(TIMER, &SERVICE.replace("Nightly", "Night\u{1}ly")).1["command"], clean["command"]);
    let (_, job) = units(TIMER, &SERVICE.replace("my disk", "my\u{1}disk"));
    assert!(job["command"].as_str().unwrap().contains("my\u{1}disk"));
    for more in ["Nice=10\nExecStartPre=/bin/cut -d\u{1}", "WorkingDirectory=/srv/a\tb"] {
        let (outcome, job) = units(TIMER, &format!("{SERVICE}{more}\n"));
        outcome.says("the job is attached");
        assert_eq!((&job["command"], &job["schedule"]), (&Value::Null, &clean["schedule"]));
    }
    for setting in ["Persistent=\u{1}", "WakeSystem=no\\\\\nPersistent="] {
        let (outcome, job) = units(&TIMER.replace("Persistent=", setting), SERVICE);
        outcome.says(&format!("its `{}=` holds a control character", setting.split('=').next().unwrap()));
        assert_eq!(job, Value::Null);
    }
}

#[test]
fn a_domain_accounts_jobs_are_left_and_the_others_imported() {
    let seen = transcript!();
    let sandbox = Sandbox::new();
    sandbox
        .write("cron.d/corp", "0 1 * * * root a\n0 2 * * * svc@corp.example b\n@reboot svc@corp.example c\n");
    sandbox.write("backup.timer", TIMER);
    sandbox.write("backup.service", "[Service]\nUser=svc@corp.example\nExecStart=/bin/backup\n");
    import(&sandbox, "cron.d/corp backup.timer").shown(&seen);
    assert_eq!(spec(&sandbox)["jobs"].as_object().unwrap().keys().collect::<Vec<_>>(), ["a"]);
}

#[test]
fn what_is_unclear_or_too_large_is_refused() {
    let seen = transcript!();
    let sandbox = Sandbox::new();
    sandbox.run("import --yes").exits(2).shown(&seen);
    sandbox.run("import --yes absent").exits(2).shown(&seen);
    sandbox.write("many", "0 9 * * * run\n".repeat(2001));
    sandbox.run("import --yes many").exits(2).shown(&seen);
    sandbox.write("jobs", "0 9 * * * shopkeeper /srv/run\n");
    sandbox.run("import --yes jobs").exits(2).shown(&seen);
    sandbox.run("import jobs --type cron.d").exits(2).shown(&seen);
    sandbox.program("crontab", "echo denied >&2; exit 1");
    sandbox.run("import --yes crontab").exits(2).shown(&seen);
    assert!(!sandbox.path("schedules.yaml").exists());
    sandbox.spec("project: p\n");
    sandbox.run("import --yes jobs --type cron.d").exits(2).shown(&seen);
}

#[test]
fn on_a_terminal_it_asks_and_writes_only_after_a_yes() {
    let sandbox = with_crontab("0 0 * * 1 first\n0 0 * * 2 second\n");
    for (last, code) in [("\r", 1), ("y\r", 0)] {
        assert!(!sandbox.path("schedules.yaml").exists());
        Terminal::open(&sandbox, "import crontab")
            .answer("Project name", "shop\r")
            .answer("Time zone", "seoul\r")
            .answer("second", " \r")
            .answer("`first` wasn't chosen", "")
            .answer("Write schedules.yaml?", last)
            .exits(code);
    }
    let spec = spec(&sandbox);
    assert_eq!(
        (&spec["project"], &spec["jobs"]["second"]["schedule"]),
        (&json!("shop"), &json!("tue 09:00"))
    );
    assert_eq!(spec["jobs"].as_object().unwrap().len(), 1);
}
