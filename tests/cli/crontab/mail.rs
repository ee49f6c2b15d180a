//! `mail`, and the variables around a block.

use super::{WEEKLY, set_table, table};
use crate::local::project;

/// The table's variables and, for each entry, the last word of its command.
fn outline(table: &str) -> Vec<&str> {
    let lines = table.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    lines.map(|line| line.rsplit([' ', '/']).next().unwrap()).collect()
}

#[test]
fn a_block_puts_back_what_it_sets_and_notices_when_that_changes() {
    let sandbox = project(
        "crontab:",
        "a: {schedule: mon 08:00, command: a, mail: dba@example.com, env: {MAILFROM: db@example.com}}\n\
         b: {schedule: mon 08:00, command: b, mail: false}\nc: {schedule: mon 08:00, command: c, mail: true}",
    );
    set_table(&sandbox, "MAILTO=ops\nRANDOM_DELAY=30\n");
    sandbox.run("apply --yes").ok();
    assert_eq!(
        outline(&table(&sandbox)).join(" "),
        "MAILTO=ops RANDOM_DELAY=30 RANDOM_DELAY=0 c.json MAILTO=\"\" b.json \
         MAILTO=dba@example.com MAILFROM=db@example.com a.json MAILTO=ops MAILFROM=\"\" RANDOM_DELAY=30"
    );
    sandbox.run("check --backend crontab").ok();
    set_table(&sandbox, table(&sandbox).replacen("MAILTO=ops", "MAILTO=new", 1));
    sandbox.run("check --backend crontab").exits(1).says("out of step with the variables");
    sandbox.run("apply --yes").ok();
    assert!(!table(&sandbox).contains("MAILTO=ops"));
    sandbox.run("destroy --yes").ok();
    assert_eq!(table(&sandbox), "MAILTO=new\nRANDOM_DELAY=30\n");
}

#[test]
fn an_export_refuses_an_address_that_another_line_would_take_up() {
    let sandbox = project("crontab: {path: table, root: /srv}", WEEKLY);
    sandbox.run("apply --yes").ok();
    sandbox.write("table", sandbox.read("table") + "@daily theirs\n");
    sandbox.edit("schedules.yaml", "command:", "mail: false, command:");
    sandbox.run("apply --yes").exits(2).says("`MAILTO` would also hold for line 7 of table");
    sandbox.edit("table", "@daily", "MAILTO=me\n@daily");
    sandbox.run("apply --yes").ok();
}

#[test]
fn a_block_that_sets_a_sender_moves_below_a_line_that_has_none_or_is_refused() {
    let sandbox = project(
        "crontab:",
        "a: {schedule: mon 08:00, command: a, mail: true, env: {MAILFROM: db@example.com}}",
    );
    sandbox.run("apply --yes").ok();
    set_table(&sandbox, table(&sandbox) + "@daily theirs\n");
    sandbox.run("apply --yes").ok();
    assert_eq!(outline(&table(&sandbox)).join(" "), "theirs MAILFROM=db@example.com a.json MAILFROM=\"\"");
    sandbox.run("check --backend crontab").ok();

    set_table(&sandbox, "CRON_TZ=UTC\n@daily theirs\n");
    sandbox.run("apply --yes").exits(2).says("add a `MAILFROM=` line");
    set_table(&sandbox, "CRON_TZ=UTC\nMAILFROM=me\n@daily theirs\n");
    sandbox.run("apply --yes").ok();
}

#[test]
fn cron_is_given_what_the_keys_ask_for() {
    for (keys, command, mailed) in [
        ("mail: true", "echo out; echo err >&2; exit 3", "out\nerr\n"),
        ("mail: true", "exit 1", ""),
        ("mail: me, mail_on: failure", "echo fine", ""),
        ("mail: me, mail_on: failure", "echo broken; exit 1", "broken\n"),
        ("mail: false", "echo quiet", ""),
    ] {
        let mut sandbox =
            project("crontab:", &format!("j: {{schedule: daily 09:00, command: '{command}', {keys}}}"));
        sandbox.at("2027-01-03T23:00:00Z").run("apply --yes").ok();
        let woken = sandbox
            .at("2027-01-04T00:00:01Z")
            .run("exec ../home/.local/state/schedplan/p/jobs/crontab/j.json");
        assert_eq!(woken.stdout + &woken.stderr, mailed, "{keys}: {command}");
    }
    let mut sandbox =
        project("crontab:", "j: {schedule: daily 09:00, command: ls, workdir: gone, mail: true}");
    sandbox.at("2027-01-03T23:00:00Z").run("apply --yes").ok();
    let exec = "exec ../home/.local/state/schedplan/p/jobs/crontab/j.json";
    sandbox.at("2027-01-04T00:00:01Z").run(exec).exits(2).says("there is no folder");
}

#[test]
fn mail_that_cron_cant_send_is_an_error() {
    for (backend, keys, said) in [
        ("crontab:", "mail: \"a\\n* * * * * b\"", "cron can't mail to this"),
        ("crontab:", "mail_on: failure", "`mail_on` needs `mail`"),
        ("crontab: {runner: false}", "mail: true, mail_on: failure", "can't honour"),
        ("systemd:", "mail: true", "can't honour"),
    ] {
        project(backend, &format!("j: {{schedule: mon 08:00, command: a, {keys}}}"))
            .run("validate")
            .exits(2)
            .says(said);
    }
}
