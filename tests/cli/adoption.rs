//! `import`, then `apply --adopt`: each job once, at the same instants.

mod behaviour;
mod refusals;

use std::collections::BTreeMap;
use std::fs;
use std::ops::RangeInclusive;

use crate::harness::{Sandbox, quote, yaml};
use crate::import::{BLUEPRINT, PLAIN_WORKFLOW, PLIST, SERVICE, TIMER, sample, with_crontab};

fn adopt(sandbox: &Sandbox, words: &str) {
    sandbox.run(&format!("import --yes {words}")).ok();
    sandbox.run("apply --yes --adopt").ok().never_says("hunter2");
    sandbox.run("diff --exit-code").ok().never_says("twin");
    sandbox.run(&format!("import --yes {words}")).ok().says("no job to add");
}

fn table(sandbox: &Sandbox) -> String {
    sandbox.read(sandbox.state.join("crontab"))
}

fn hand_written(sandbox: &Sandbox) -> String {
    table(sandbox).split("# BEGIN schedplan").next().unwrap().to_owned()
}

/// Runs every timed line, due or not, as the runner turns away those that aren't.
pub fn wake_all(sandbox: &mut Sandbox, now: &str) {
    for line in
        table(sandbox).lines().filter(|line| line.starts_with(|c: char| c.is_ascii_digit() || c == '*'))
    {
        sandbox.at(now).sh(line.splitn(6, ' ').last().unwrap()).ok();
    }
}

fn backups(sandbox: &Sandbox) -> Vec<String> {
    sandbox.files(sandbox.home.join(".local/state/schedplan/project/backups")).into_values().collect()
}

#[test]
fn the_lived_in_crontab_runs_each_job_once_and_keeps_the_rest() {
    let mut sandbox = Sandbox::new();
    let (home, bin) = (sandbox.home.display().to_string(), sandbox.bin.display().to_string());
    let old = sample("crontabs/lived-in.crontab").replace("/srv", &home).replace("/usr/local/bin", &bin);
    sandbox.write(sandbox.state.join("crontab"), &old);
    sandbox.program("tar", r#"echo "${0##*/} $PWD ${LEVEL:-$2}" >> ~/ran"#);
    sandbox.sh("mkdir -p ~/bin ~/pynews/venv/bin && for it in bin/poll bin/every-day-in-fact pynews/venv/bin/python; do ln -s \"$(command -v tar)\" ~/$it; done").ok();
    sandbox.at("2027-01-02T23:30:00Z");
    adopt(&sandbox, "crontab --timezone Asia/Seoul");

    let kept: Vec<_> =
        old.lines().enumerate().filter(|(at, _)| *at < 7 || *at == 8).map(|(_, line)| line).collect();
    assert_eq!(hand_written(&sandbox), kept.join("\n") + "\n");
    assert!(backups(&sandbox).contains(&old));
    for now in
        ["2027-01-03T03:00:01Z", "2027-01-03T03:00:30Z", "2027-01-04T00:00:01Z", "2027-01-04T09:00:01Z"]
    {
        wake_all(&mut sandbox, now);
    }
    let ran = sandbox.read(sandbox.home.join("ran")).replace(&home, "~");
    let ran: Vec<_> = ran.lines().map(|line| line.split("/20").next().unwrap().trim_end()).collect();
    assert_eq!(
        ran,
        [
            "tar ~ ~/my data",
            "poll ~",
            "every-day-in-fact ~ 2",
            "poll ~",
            "poll ~",
            "python ~/pynews crawl_news"
        ]
    );
}

#[test]
fn a_line_with_a_secret_or_an_input_goes_too_and_its_job_does_the_same() {
    let mut sandbox = with_crontab(
        "0 9 * * * TOKEN='hunter2 x' printenv TOKEN > token\n0 9 * * * cat > letter%a%b\\%\n0 9 * * * false; touch after\n0 8 1 1 * mysql -phunter2\n\
         0 9 * * fri-sun TOKEN=other printenv TOKEN\n",
    );
    sandbox.at("2027-01-04T08:00:00Z");
    sandbox.write(sandbox.home.join(".config/schedplan/project.env"), "TOKEN='hunter2 x'\n");
    adopt(&sandbox, "crontab");
    assert_eq!(hand_written(&sandbox), "0 9 * * fri-sun TOKEN=other printenv TOKEN\n");
    wake_all(&mut sandbox, "2027-01-04T09:00:01Z");
    let read = |name: &str| sandbox.read(sandbox.home.join(name));
    assert_eq!([read("token"), read("letter"), read("after")], ["hunter2 x\n", "a\nb%\n", ""]);
}

#[test]
fn adoption_spares_a_line_that_was_left_or_else_import_says_so() {
    const LEFT: &str = "0 22-2 * * * nice /opt/sync\n";
    let sandbox = with_crontab(format!("0 9 * * * /opt/sync\n{LEFT}0 8 * * * tidy;# no space\n"));
    adopt(&sandbox, "crontab");
    assert_eq!(hand_written(&sandbox), LEFT);

    let sandbox = with_crontab("0 9 * * * /opt/sync\n0 9 * * * /opt/sync > $(date +%F)\n");
    sandbox.run("import --yes crontab").ok().says("would also remove");
}

#[test]
fn a_crontab_file_is_adopted_where_it_runs() {
    const OLD: &str = "0 9 * * 1 /opt/report\n";
    let installed = with_crontab(OLD);
    installed.write("my.crontab", OLD);
    installed.run("import --yes my.crontab").ok().says("installed crontab");
    installed.run("apply --yes --adopt").ok();
    assert_eq!((hand_written(&installed).as_str(), installed.read("my.crontab").as_str()), ("", OLD));

    let deployed = Sandbox::new();
    deployed.host_zone("Asia/Seoul");
    deployed.write("deploy/crontab", OLD);
    adopt(&deployed, "deploy/crontab");
    let new = deployed.read("deploy/crontab");
    let lines: Vec<_> = new.lines().filter(|line| !line.starts_with('#')).collect();
    assert!(matches!(lines[..], [line] if line == "0 9 * * 1 cd ~ && /opt/report"), "{new}");
    assert!(!deployed.state.join("crontab").exists());
}

#[test]
fn a_line_of_cron_d_moves_to_the_projects_own_file() {
    let sandbox = Sandbox::new();
    let (folder, user) = (sandbox.system.join("etc/cron.d"), sandbox.sh("id -u").ok().stdout);
    sandbox.write(folder.join("app"), format!("# Ours\nA=b\n0 9 * * 1 {} /opt/report\n", user.trim()));
    sandbox.run("import --yes ../system/etc/cron.d").ok();
    let plan = sandbox.run("diff").ok();
    plan.says("/etc/cron.d").says("/opt/report` in ");
}

#[test]
fn hosted_jobs_keep_their_names_and_their_times() {
    let sandbox = Sandbox::new();
    let report = sample("workflows/wrong-weekday.yml");
    sandbox.write("render.yaml", BLUEPRINT);
    sandbox.write(".github/workflows/ping.yml", PLAIN_WORKFLOW);
    sandbox.write(".github/workflows/report.yml", &report);
    adopt(&sandbox, "--timezone Asia/Seoul");

    let services = yaml(&sandbox.read("render.yaml"))["services"].clone();
    let times: Vec<_> = services
        .as_array()
        .unwrap()
        .iter()
        .map(|it| (it["name"].as_str(), it["schedule"].as_str()))
        .collect();
    assert_eq!(
        times,
        [
            (Some("site"), None),
            (Some("project-crawler"), Some("0 23 * * 0")),
            (Some("thumbs"), Some("*/30 * * * *"))
        ]
    );
    assert_eq!(
        (&services[1]["startCommand"], services[1]["envVars"].as_array().unwrap().len()),
        (&"python crawl.py".into(), 4)
    );
    let workflows = sandbox.files(".github/workflows");
    assert_eq!(workflows.keys().collect::<Vec<_>>(), ["ping.yml", "report.yml"]);
    assert_eq!(yaml(&workflows["ping.yml"])["on"]["schedule"], yaml(PLAIN_WORKFLOW)["on"]["schedule"]);
    assert_eq!(yaml(&workflows["report.yml"]), yaml(&report));
}

#[test]
fn a_hand_written_timer_is_stopped_and_backed_up() {
    for (service, stays) in [(SERVICE.to_owned(), false), (format!("{SERVICE}Nice=5\n"), true)] {
        let sandbox = Sandbox::new();
        let units = sandbox.home.join(".config/systemd/user");
        sandbox.write(units.join("backup.timer"), TIMER);
        sandbox.write(units.join("backup.service"), &service);
        sandbox.sh("systemctl --user daemon-reload && systemctl --user enable --now backup.timer").ok();
        sandbox.run("import --yes ../home/.config/systemd/user/backup.timer").ok();
        adopt(&sandbox, "../home/.config/systemd/user");

        assert!(!units.join("backup.timer").exists() && units.join("backup.service").exists() == stays);
        assert!(backups(&sandbox).contains(&TIMER.to_owned()));
        let is_active = |timer: &str| {
            sandbox.sh(&format!("systemctl --user show {timer}")).stdout.contains("ActiveState=active")
        };
        assert!(!is_active("backup.timer") && is_active("project-backup.timer"));
        let new = sandbox.read(units.join("project-backup.timer"));
        assert!(new.contains("02:30:00 Asia/Seoul") && (!stays || new.contains("Persistent=true")), "{new}");
    }
}

#[test]
fn a_hand_written_plist_is_unloaded_and_backed_up() {
    let sandbox = Sandbox::new();
    let old = sandbox.home.join("Library/LaunchAgents/com.example.digest.plist");
    sandbox.write(&old, PLIST);
    sandbox.sh(&format!("launchctl bootstrap gui/$(id -u) {}", quote(old.to_str().unwrap()))).ok();
    adopt(&sandbox, "../home/Library/LaunchAgents");
    assert_eq!((old.exists(), sandbox.files(old.parent().unwrap()).len()), (false, 1));
    assert!(backups(&sandbox).contains(&PLIST.to_owned()));
    sandbox.sh("launchctl print gui/$(id -u)/com.example.digest").exits(113);
}

#[test]
fn another_projects_jobs_are_left_alone() {
    let sandbox = with_crontab("0 9 * * 1 mine\n");
    sandbox.write("../other/schedules.yaml", "project: other\ntimezone: UTC\nbackends: {crontab: }\njobs:\n  a: {schedule: mon 09:00, command: run}\n");
    sandbox.run("apply --yes --file ../other").ok();
    sandbox.run("import --yes crontab").ok().says("belongs to the project `other`").says("with 1 job");
}

fn random_schedule(random: &mut fastrand::Rng) -> String {
    const DAYS: [&str; 9] =
        ["* * *", "* * 1-5", "* * 0,6", "* * 3", "1 * *", "10,28-31 * *", "L * *", "* * 1#2", "* 3,11 0"];
    let (minute, hour) = (random.choice([0, 0, 15, 30, 59]).unwrap(), random.u8(..24));
    let hours = match random.u8(..4) {
        0 => format!("{hour},{}", random.u8(..24)),
        1 => format!("{hour}-{}", (hour + 3).min(23)),
        _ => hour.to_string(),
    };
    format!("{minute} {hours} {}", random.choice(DAYS).unwrap())
}

/// Each job's runs through the clock changes of a year.
fn runs(sandbox: &Sandbox) -> BTreeMap<String, Vec<String>> {
    let all = sandbox.run("next --from 2027-01-01T00:00:00Z --count 4000 --format json").ok().json();
    let mut runs = BTreeMap::<_, Vec<_>>::new();
    for run in all["runs"].as_array().unwrap().iter().filter(|run| run["utc"].as_str() < Some("2028")) {
        runs.entry(run["job"].to_string()).or_default().push(run["utc"].to_string());
    }
    runs
}

#[test]
fn a_spec_that_is_applied_and_imported_again_has_the_same_instants() {
    const ZONES: [&str; 6] =
        ["UTC", "Asia/Seoul", "America/New_York", "Europe/London", "Asia/Kathmandu", "Australia/Lord_Howe"];
    let mut random = fastrand::Rng::with_seed(4);
    for (backend, source) in [
        ("render: {service: {runtime: go, buildCommand: make}}", ""),
        ("render: {service: {runtime: docker}}", "render.yaml"),
        ("github: ", ""),
        ("crontab: ", "crontab"),
        (
            "crontab: {path: deploy/cron.d/app, root: /srv, user: root, host_timezone: Europe/Berlin}",
            "--host-timezone Europe/Berlin",
        ),
        ("systemd: {path: units, root: /srv}", ""),
        ("launchd: {path: agents, root: /srv}", ""),
    ] {
        let mut spec = format!("project: shop\ntimezone: UTC\nbackends: {{{backend}}}\njobs:\n");
        for index in 0..8 {
            let (schedule, zone) = (random_schedule(&mut random), random.choice(ZONES).unwrap());
            spec += &format!(
                "  j{index}: {{schedule: '{schedule}', timezone: {zone}, command: 'run {index}'}}\n"
            );
        }
        let sandbox = Sandbox::with_spec(&spec);
        sandbox.run("apply --yes").ok();
        let wanted = runs(&sandbox);
        let restated = random.choice(["", "--timezone Asia/Tokyo"]).unwrap();
        fs::remove_file(sandbox.path("schedules.yaml")).unwrap();
        sandbox.run(&format!("import --yes {source} {restated}")).ok().says("with 8 jobs");
        let imported = sandbox.read("schedules.yaml");
        assert!(runs(&sandbox) == wanted, "{spec}\n{imported}");
        assert_eq!(
            (&yaml(&imported)["project"], &yaml(&imported)["jobs"]["j7"]["command"]),
            (&"shop".into(), &"run 7".into())
        );
    }
}

fn agent_at(index: u8, minute: u8, hours: RangeInclusive<u8>, weekdays: RangeInclusive<u8>) -> String {
    let number = |key: &str, value: u8| format!("<key>{key}</key><integer>{value}</integer>");
    let times = hours.flat_map(|hour| weekdays.clone().map(move |day| (hour, day))).map(|(hour, day)| {
        format!("<dict>{}{}{}</dict>", number("Minute", minute), number("Hour", hour), number("Weekday", day))
    });
    format!(
        "<?xml version=\"1.0\"?>\n<plist version=\"1.0\"><dict><key>Label</key><string>j{index}</string>
<key>ProgramArguments</key><array><string>/bin/run</string><string>{index}</string></array>
<key>StartCalendarInterval</key><array>{}</array></dict></plist>\n",
        times.collect::<String>()
    )
}

/// The same round trip through the schedulers' own syntax, with no marker, caption or job file to go by.
#[test]
fn the_schedulers_own_expressions_import_as_the_same_instants() {
    let mut random = fastrand::Rng::with_seed(5);
    for (backend, folder) in [
        ("crontab: {path: deploy/crontab, root: /srv}", "deploy"),
        ("systemd: {path: units, root: /srv}", "units"),
        ("launchd: {path: agents, root: /srv}", "agents"),
        ("github: ", ".github"),
    ] {
        let mut spec = format!("project: shop\ntimezone: Asia/Seoul\nbackends: {{{backend}}}\njobs:\n");
        let mut agents = Vec::new();
        for index in 0..8 {
            let (minute, hour, first) = (random.u8(..60), random.u8(..21), random.u8(..5));
            let (last_hour, last) = (hour + random.u8(..4), first + random.u8(..3));
            agents.push(agent_at(index, minute, hour..=last_hour, first..=last));
            spec += &format!(
                "  j{index}: {{schedule: '{minute} {hour}-{last_hour} * * {first}-{last}', command: 'run {index}'}}\n"
            );
        }
        let sandbox = Sandbox::with_spec(&spec);
        sandbox.run("apply --yes").ok();
        let instants = || runs(&sandbox).into_values().collect::<Vec<_>>();
        let wanted = instants();
        for (name, text) in sandbox.files(folder) {
            let is_ours = |line: &&str| {
                ["schedplan:v1", "BEGIN schedplan", "END schedplan"].iter().any(|it| line.contains(it))
            };
            let kept: Vec<_> = text.lines().filter(|line| !is_ours(line)).collect();
            sandbox.write(format!("{folder}/{name}"), kept.join("\n") + "\n");
        }
        // Our agents wake every hour and leave the rest to the runner, so these are as a person writes them.
        for (index, agent) in agents.iter().enumerate().filter(|_| folder == "agents") {
            sandbox.host_zone("Asia/Seoul");
            sandbox.write(format!("agents/shop-j{index}.plist"), agent);
        }
        fs::remove_file(sandbox.path("schedules.yaml")).unwrap();
        sandbox.run("import --yes --timezone Asia/Seoul").ok();
        let mut both = [wanted, instants()];
        both.iter_mut().for_each(|all| all.sort());
        assert!(both[0] == both[1], "{spec}\n{}", sandbox.read("schedules.yaml"));
    }
}
