//! The `crontab` backend, against a stand-in for the command.

mod input;
mod mail;
mod subjects;

use std::os::unix::fs::PermissionsExt;

use crate::harness::{Sandbox, transcript};
use crate::local::{at_call, backups, delivery, for_the_system, project, user, write_spec, writing_calls};

const WEEKLY: &str = "weekly: {schedule: mon 08:00, command: echo weekly}";

fn table(sandbox: &Sandbox) -> String {
    sandbox.read(sandbox.state.join("crontab"))
}

fn set_table(sandbox: &Sandbox, bytes: impl AsRef<[u8]>) {
    sandbox.write(sandbox.state.join("crontab"), bytes);
}

/// The time fields of each line that wakes the runner.
fn times(table: &str) -> Vec<String> {
    let lines = table.lines().filter(|line| !line.starts_with('#') && line.contains(" exec "));
    lines.map(|line| line.split(' ').take(5).collect::<Vec<_>>().join(" ")).collect()
}

#[test]
fn an_exported_table_reads_well_and_names_nothing_of_this_machine() {
    let sandbox = project(
        "crontab: {path: deploy/app, root: /srv/app, user: www-data}",
        "weekly: {schedule: mon 08:00, command: echo 50%, description: The crawl}\n\
         paused: {schedule: daily 12:00, command: 'true', enabled: false}",
    );
    sandbox.host_zone("Asia/Tokyo");
    sandbox.run("apply --yes").ok().never_says("warning");
    assert_eq!(
        sandbox.read("deploy/app"),
        "\
# BEGIN schedplan p/crontab
# schedplan:v1 p/crontab/weekly (generated: edit the spec, then run schedplan apply)
# Mon 08:00 KST (Asia/Seoul) = Sun 23:00 UTC
# About: The crawl
# Runs: echo 50%
0 23 * * 0 www-data /usr/local/bin/schedplan exec /srv/app/deploy/jobs/p/crontab/weekly.json

# schedplan:v1 p/crontab/paused (generated: edit the spec, then run schedplan apply)
# Daily 12:00 KST (Asia/Seoul) = daily 03:00 UTC
# Runs: true
# Disabled: nothing starts it.
# END schedplan p/crontab
"
    );
    assert!(!sandbox.read("deploy/jobs/p/crontab/weekly.json").contains(sandbox.root.to_str().unwrap()));
    assert_eq!(writing_calls(&sandbox), [""; 0]);
    sandbox.run("destroy --yes").ok();
    assert_eq!(std::fs::read_dir(sandbox.path("deploy")).unwrap().count(), 0);
}

#[test]
fn lines_are_on_the_machines_clock_and_follow_it() {
    let sandbox = project("crontab:", WEEKLY);
    for (zone, wanted) in
        [("Asia/Seoul", "0 8 * * 1"), ("Asia/Kolkata", "30 4 * * 1"), ("Etc/UTC", "0 23 * * 0")]
    {
        sandbox.host_zone(zone);
        sandbox.run("apply --yes").ok();
        assert_eq!(times(&table(&sandbox)), [wanted]);
    }
    write_spec(&sandbox, "crontab:", "weekly: {schedule: mon 08:00, command: echo, catch_up: latest}");
    sandbox.run("apply --yes").ok();
    assert_eq!(times(&table(&sandbox)), ["0 23 * * 0", "*/10 * * * *"]);
}

#[test]
fn an_apply_with_nothing_to_do_asks_crontab_once() {
    let sandbox = project("crontab:", WEEKLY);
    sandbox.run("apply --yes").ok();
    assert_eq!(writing_calls(&sandbox), ["crontab -"]);
    sandbox.run("apply --yes").ok().says("No changes.");
    assert_eq!(sandbox.read(sandbox.state.join("calls")), "crontab -l\n");
}

#[test]
fn only_crontabs_own_word_makes_a_table_empty() {
    for (script, empty) in [
        ("echo 'no crontab for me' >&2; exit 1", true),
        ("echo \"crontab: can't open 'me': No such file or directory\" >&2; exit 1", true),
        ("echo 'You (me) are not allowed to use this program (crontab)' >&2; exit 1", false),
        ("echo \"crontab: can't open 'me': Permission denied\" >&2; exit 1", false),
        ("echo \"crontab: can't change directory to '/x': No such file or directory\" >&2; exit 1", false),
        ("echo '* * * * * half'; kill -9 $$", false),
        ("exit 1", false),
    ] {
        let sandbox = project("crontab:", WEEKLY);
        at_call(&sandbox, 1, script);
        sandbox.run("apply --yes").exits(if empty { 0 } else { 2 });
        assert_eq!(writing_calls(&sandbox).len(), usize::from(empty), "{script}");
        assert_eq!(sandbox.files(&sandbox.home).is_empty(), !empty);
    }
}

#[test]
fn a_line_added_while_job_files_are_written_is_not_lost() {
    let sandbox = project("crontab:", WEEKLY);
    at_call(&sandbox, 3, "echo '@daily late' >\"$STAND_IN_STATE/crontab\"");
    sandbox.run("apply --yes").exits(2).says("changed while").says("Not done:");
    sandbox.run("apply --yes").ok();
    assert!(table(&sandbox).starts_with("@daily late\n# BEGIN"));
}

#[test]
fn a_refused_table_leaves_the_job_running_as_it_was() {
    let sandbox = project("crontab:", WEEKLY);
    sandbox.run("apply --yes").ok();
    let file = sandbox.home.join(".local/state/schedplan/p/jobs/crontab/weekly.json");
    let before = sandbox.read(&file);
    sandbox.edit("schedules.yaml", "mon", "tue");
    at_call(&sandbox, 4, "echo '\"-\":1: bad minute' >&2; exit 1");
    sandbox.run("apply --yes").exits(2).says("bad minute").says("Done: nothing");
    assert_eq!(sandbox.read(&file), before);
}

#[test]
fn the_block_goes_above_variables_that_would_change_its_meaning() {
    for (variable, above) in
        [("CRON_TZ = Asia/Tokyo", true), ("SHELL=/usr/bin/fish", true), ("SHELL=\"/bin/bash\"", false)]
    {
        let sandbox = project("crontab:", WEEKLY);
        sandbox.run("apply --yes").ok();
        set_table(&sandbox, format!("{variable}\n@daily theirs\n{}", table(&sandbox)));
        sandbox.run("check --backend crontab").exits(above.into());
        sandbox.run("apply --yes").ok();
        assert_eq!(
            table(&sandbox).ends_with(&format!("# END schedplan p/crontab\n{variable}\n@daily theirs\n")),
            above
        );
    }
}

#[test]
fn duplicates_stop_apply_and_adoption_removes_them_alone() {
    let sandbox = project(
        "crontab:",
        "crawl: {schedule: mon 09:00, command: python manage.py crawl}\n\
         dump: {schedule: sun 03:00, command: ./dump, overrides: {crontab: {replaces: 'KEY=*** old-dump +%F'}}}",
    );
    let kept = "MAILTO=me\n#0 9 * * 1 python manage.py crawl\n@reboot python manage.py crawl\n\
                0 9 * * 2 python manage.py crawl --all\n0 4 * * 0 ./dump\n";
    let twins = "0 9 * * 1  cd ../project && TOKEN=s3cr3t python manage.py crawl >>log 2>&1\n0 3 * * 0 KEY=s3cr3t old-dump +\\%F\n";
    let theirs = format!("{twins}{kept}{twins}");
    set_table(&sandbox, &theirs);
    sandbox.run("diff").ok().says("warning[twin]");
    sandbox
        .run("apply --yes")
        .exits(2)
        .says("add --adopt")
        .says("python manage.py crawl")
        .never_says("s3cr3t");
    assert_eq!(table(&sandbox), theirs);
    sandbox
        .run("apply --yes --adopt")
        .ok()
        .says("hand-written duplicate")
        .never_says("s3cr3t")
        .never_says("MAILTO");
    assert!(table(&sandbox).starts_with(&format!("{kept}# BEGIN")));
    assert!(backups(&sandbox).iter().any(|text| text.starts_with(&theirs)));
    sandbox.run("diff").ok().never_says("twin");
}

#[test]
fn two_backends_share_a_table_and_adopt_in_one_apply() {
    let sandbox = project(
        "crontab:\n  second: {type: crontab}",
        "a: {schedule: mon 09:00, command: run a, backends: [crontab]}\nb: {schedule: mon 09:00, command: run b, backends: [second]}",
    );
    set_table(&sandbox, "@daily run a\n@daily run b\n");
    sandbox.run("apply --yes --adopt").ok();
    assert_eq!(times(&table(&sandbox)).len(), 2);
    assert!(!table(&sandbox).contains("@daily"));
}

#[test]
fn a_removed_backends_block_is_an_orphan_that_destroy_finds_without_a_spec() {
    let seen = transcript!();
    let sandbox = project("old: {type: crontab}", WEEKLY);
    set_table(&sandbox, "@daily theirs\n");
    sandbox.run("apply --yes").ok();
    write_spec(&sandbox, "crontab:", WEEKLY);
    sandbox.run("diff").ok().warned(&seen);
    std::fs::remove_file(sandbox.path("schedules.yaml")).unwrap();
    sandbox.run("destroy --project p --yes").ok();
    assert_eq!(table(&sandbox), "@daily theirs\n");
    assert!(sandbox.files(sandbox.home.join(".local/state/schedplan/p/jobs")).is_empty());
}

#[test]
fn cron_d_gets_a_file_that_cron_will_read_and_twins_beside_it_are_adopted() {
    let sandbox = Sandbox::new();
    let (folder, me) = (sandbox.system.join("etc/cron.d"), user(&sandbox));
    write_spec(&sandbox, &format!("crontab: {}", for_the_system("crontab", &sandbox)), WEEKLY);
    sandbox.run("diff --backend crontab").exits(2).says("there is no /etc/cron.d here");
    sandbox.write(folder.join("old"), "# mine\n0 8 * * 1 root echo weekly\n@daily root other\n");
    sandbox.write(folder.join("old.dpkg-dist"), "0 8 * * 1 root echo weekly\n");
    sandbox.write(sandbox.system.join("etc/crontab"), "SHELL=/bin/sh\n0 8 * * 1 root echo weekly\n");
    sandbox.sh(&format!("umask 077; {} apply --yes --adopt", crate::local::BINARY)).ok();

    let file = folder.join("schedplan-p");
    assert!(sandbox.read(&file).contains(&format!("\n0 23 * * 0 {me} /")));
    let mode = |path: &str| sandbox.system.join(path).metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!(
        ["etc/cron.d/schedplan-p", "etc/schedplan/p", "etc/schedplan/p/crontab/weekly.json"].map(mode),
        [0o644, 0o755, 0o644]
    );
    assert_eq!(mode(&format!("var/lib/schedplan/p/{me}")), 0o700);
    assert_eq!(sandbox.read(folder.join("old")), "# mine\n@daily root other\n");
    assert_eq!(sandbox.read(sandbox.system.join("etc/crontab")), "SHELL=/bin/sh\n");
    assert!(sandbox.read(folder.join("old.dpkg-dist")).contains("weekly"));

    std::fs::set_permissions(&file, PermissionsExt::from_mode(0o664)).unwrap();
    sandbox.run("apply --yes").ok().says("can be written by others");
    std::fs::rename(&file, folder.join("moved")).unwrap();
    sandbox.run("apply --yes").ok();
    assert!(file.exists() && !folder.join("moved").exists());
    std::fs::remove_file(sandbox.path("schedules.yaml")).unwrap();
    sandbox.run("destroy --project p --yes").ok();
    assert!(!file.exists() && !sandbox.system.join("etc/schedplan").exists());
}

#[test]
fn cron_d_refuses_an_unknown_user_and_a_root_job_that_others_could_change() {
    let sandbox = project("crontab: {user: no-such-user}", WEEKLY);
    sandbox.write(sandbox.system.join("etc/cron.d/other"), "");
    sandbox.run("apply --yes").exits(2).says("has no user `no-such-user`");
    sandbox.program("open", "true");
    sandbox.sh("chmod o+w ../bin/open").ok();
    let job = format!("j: {{schedule: mon 08:00, command: {}/open}}", sandbox.bin.display());
    write_spec(&sandbox, "crontab: {user: root, runner: false}", &job);
    sandbox.run("apply --yes").exits(2).says("runs as root").says("bin/open");
    assert_eq!(sandbox.files(&sandbox.system).len(), 1);
}

#[test]
fn without_the_runner_a_line_is_plain_or_the_job_is_refused() {
    let seen = transcript!();
    let backend = "crontab: {runner: false}";
    let mut sandbox =
        project(backend, "j: {schedule: mon 08:00, command: 'bin/run --days=7 >>log 2>&1', workdir: ~/app}");
    sandbox.at("2027-01-01T00:00:00Z");
    sandbox.run("apply --yes").ok();
    assert!(table(&sandbox).contains("\n0 23 * * 0 cd ~/app && bin/run --days=7 >>log 2>&1\n"));
    sandbox.run("status").ok().shown(&seen);

    write_spec(
        &sandbox,
        backend,
        r#"j: {schedule: mon 08:00, env: {A: "5% #1"}, command: 'printf %s "$A" >delivered; false; rm delivered'}"#,
    );
    sandbox.run("apply --yes").ok();
    let line = table(&sandbox)
        .lines()
        .find_map(|line| line.strip_prefix("0 23 * * 0 "))
        .unwrap()
        .replace("\\%", "%");
    assert_eq!(delivery(&sandbox, &format!("{line} || true")).as_deref(), Some("5% #1"));
    sandbox.run("trigger j --yes").exits(1);
    assert_eq!(sandbox.read("delivered"), "5% #1");

    for keys in [
        "schedule: last day 09:00, command: run",
        "schedule: mon 09:00, command: run, timeout: 5m",
        "schedule: mon 09:00, command: run, overrides: {crontab: {env_file: .env}}",
    ] {
        write_spec(&sandbox, backend, &format!("j: {{{keys}}}"));
        sandbox.run("validate").exits(2).shown(&seen);
    }
    write_spec(&sandbox, backend, &format!("j: {{schedule: mon 09:00, command: {}}}", "x".repeat(999)));
    sandbox.run("validate").exits(2).says("cron takes 998");
}

#[test]
fn faulty_options_are_named() {
    let seen = transcript!();
    for options in [
        "path: out/tab",
        "path: out/tab, root: app",
        "path: ., root: /srv",
        "path: out/jobs, root: /srv",
        "host_timezone: Mars",
        "user: 'a b'",
        "binary: \"/a\\nb\"",
    ] {
        seen.note(options);
        project(&format!("crontab: {{{options}}}"), WEEKLY).run("diff").exits(2).shown(&seen);
    }
}

#[test]
fn odd_characters_in_paths_reach_the_runner() {
    let mut sandbox = project("crontab:", "j: {schedule: mon 08:00, command: printf ran >delivered}");
    let state = sandbox.root.join("it's 50% #1 \\\\ 상태");
    sandbox.set("XDG_STATE_HOME", state).run("apply --yes").ok();
    let line = table(&sandbox).lines().find_map(|line| line.strip_prefix("0 23 * * 0 ")).unwrap().to_owned();
    assert!(!line.contains(['#', '%']));
    assert_eq!(delivery(&sandbox, &format!("{line} --force")).as_deref(), Some("ran"));
}

#[test]
fn explain_status_and_trigger_know_the_table() {
    let seen = transcript!();
    let mut sandbox = project(
        "crontab: {env_file: .env}",
        "j: {schedule: last day 08:00, command: exit 7, secrets: [TOKEN]}",
    );
    sandbox.at("2027-01-01T00:00:00Z");
    sandbox.write(".env", "TOKEN=s3cr3t\n");
    sandbox.run("explain j").ok().shown(&seen);
    sandbox.run("status").exits(1).shown(&seen);
    sandbox.run("trigger j --yes").exits(2).shown(&seen);
    sandbox.run("apply --yes").ok();
    sandbox.run("status --format json").ok().says("0 23 ");
    sandbox.run("trigger j --yes").exits(7);
}

#[test]
fn a_machine_without_crontab_is_passed_over_unless_it_is_named() {
    let seen = transcript!();
    let mut sandbox = project("crontab:", WEEKLY);
    sandbox.set("PATH", "/nowhere");
    sandbox.run("apply --yes").ok().shown(&seen);
    sandbox.run("apply --yes --backend crontab").exits(2).shown(&seen);
}

#[test]
fn a_new_file_in_cron_d_leaves_its_folder_with_a_later_second_than_its_own() {
    use std::os::unix::fs::MetadataExt;
    let user = Sandbox::new().sh("id -un").ok().stdout;
    let sandbox = Sandbox::with_spec(&format!(
        "{{project: p, timezone: UTC, backends: {{crontab: {{user: {}, runner: false}}}}, \
         jobs: {{j: {{schedule: daily 09:00, command: 'true'}}}}}}",
        user.trim()
    ));
    let folder = sandbox.system.join("etc/cron.d");
    std::fs::create_dir_all(&folder).unwrap();
    sandbox.run("apply --yes").ok();
    assert!(folder.metadata().unwrap().mtime() > folder.join("schedplan-p").metadata().unwrap().mtime());
}
