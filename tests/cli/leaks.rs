//! Secrets stay out of git, plans, logs and webhooks, and reach their jobs.

use std::os::unix::fs::MetadataExt;

use serde_json::json;

use crate::adoption::wake_all;
use crate::harness::server::{Response, Server};
use crate::harness::{Sandbox, yaml};
use crate::import::{BLUEPRINT, PLAIN_WORKFLOW, PLIST, TIMER, sample, with_crontab};

const ENV_FILE: &str = ".config/schedplan/project.env";
const BEFORE: &str = "2027-01-04T02:00:00Z";
const NIGHT: &str = "2027-01-04T03:00:01Z";

#[track_caller]
fn holds_none(text: &str, values: &[&str]) {
    for value in values {
        assert!(!text.contains(value), "{value} is in: {:?}", text.lines().find(|it| it.contains(value)));
    }
}

/// Imports and adopts, and checks that no value is shown on the way or lies in the project. Gives what was shown.
#[track_caller]
fn adopt_unseen(sandbox: &Sandbox, source: &str, values: &[&str]) -> String {
    let plans = ["text", "json", "markdown"].map(|format| format!("diff --adopt --format {format}"));
    let steps = [format!("import {source} --dry-run"), format!("import {source} --yes")];
    let mut shown = String::new();
    for words in steps.into_iter().chain(plans).chain(["apply --yes --adopt".to_owned()]) {
        let outcome = sandbox.run(&words).ok();
        shown += &(outcome.stdout + &outcome.stderr);
    }
    holds_none(&shown, values);
    holds_none(&sandbox.read("schedules.yaml"), values);
    shown
}

fn at_home(sandbox: &Sandbox, name: &str) -> String {
    sandbox.read(sandbox.home.join(name))
}

#[test]
fn a_password_in_any_command_is_in_no_spec_or_plan() {
    let passwords = ["swordfish", "Zq9b", "hunter2", "xKfPqzLm", "83920175"];
    let places = sample("secrets/places.txt");
    let line = |(index, place): (usize, &str)| {
        let command = place.replace("@@", passwords[index % passwords.len()]).replace('%', "\\%");
        format!("{} {} * * * {command}\n", index % 60, index / 60)
    };
    let sandbox = with_crontab(places.lines().enumerate().map(line).collect::<String>());
    adopt_unseen(&sandbox, "crontab", &passwords);
    holds_none(&sandbox.read(sandbox.state.join("crontab")), &passwords);
}

/// A job's word and one that is in no list, neither of which a password's shape gives away.
const EVERYDAY: [&str; 2] = ["monday", "sunshine"];

#[test]
fn an_everyday_word_is_hidden_where_its_own_line_shows_it_to_be_a_password() {
    for (sign, word) in sample("secrets/signs.txt").lines().flat_map(|sign| EVERYDAY.map(|word| (sign, word)))
    {
        let sandbox = with_crontab(format!("0 3 * * * {}\n", sign.replace("@@", word)));
        let spec = sandbox.run("import crontab --dry-run").ok();
        holds_none(&(spec.stdout + &spec.stderr), &[word]);
    }
}

#[test]
fn a_word_that_is_a_password_anywhere_in_the_input_is_hidden_everywhere() {
    const USES: &str = "# Looks for monday\nDAY=monday\n0 4 * * * grep monday app.conf\n\
        0 5 * * * sed -i s/old/monday/ app.conf\n0 6 * * * php artisan monday --day=monday\n0 7 * * * cat%monday\n";
    for (line, file, text) in [
        ("DB_PASSWORD = \"monday\"", "", ""),
        ("#SMTP_PASS=monday", "", ""),
        ("@reboot mytool -p monday", "", ""),
        ("#0 3 * * * sh -c 'curl -u me:monday localhost'", "", ""),
        ("DB=postgres://me:monday@db/shop", "", ""),
        ("0 3 * * * curl 'localhost/?a=1&token=monday'", "", ""),
        ("# The password:\n# monday", "", ""),
        ("# monday is the admin's password", "", ""),
        ("0 3 * * * cd app && . ./settings.sh && run", "../home/app/settings.sh", "export PGPASSWORD=monday"),
        ("0 3 * * * docker run --env-file $HOME/vars app", "../home/vars", "API_TOKEN=monday"),
        ("", ".env", "DB_PASSWORD='monday'"),
        ("", "../home/.config/schedplan/project.env", "DB_PASSWORD=monday"),
        ("", "render.yaml", &BLUEPRINT.replace("MODE", "PASSWORD").replace("fast", "monday")),
        ("", "a.plist", &PLIST.replace("<key>Nice", "<key>PASSWORD</key>\n<string>monday</string><key>Nice")),
    ] {
        let sandbox = with_crontab(format!("{USES}{line}\n"));
        if !file.is_empty() {
            sandbox.write(file, text);
        }
        let told = sandbox.run("import crontab . --yes").ok();
        let spec = sandbox.read("schedules.yaml");
        assert!(!(told.stdout + &spec).contains("monday"), "{line}{file}:\n{spec}");
    }
}

#[test]
fn a_marked_word_is_in_no_plan_that_adopts_its_line() {
    let table =
        "0 3 * * * grep sunshine app.conf # Checks\n0 4 * * * mytool monday\nPASS=sunshine\nPW=monday\n";
    let sandbox = with_crontab(table);
    sandbox.run("import crontab --dry-run").ok().never_says("would also remove");
    adopt_unseen(&sandbox, "crontab", &EVERYDAY);
}

#[test]
fn a_marked_word_is_in_no_plan_that_adopts_its_timer_or_plist() {
    let service = "[Unit]\nDescription=Looks for monday\n# Or for sunshine\n[Service]\nType=oneshot\n\
        ExecStart=/bin/grep monday \\\n  sunshine app.conf\n";
    let timer = "[Unit]\nDescription=Checks monday\n[Timer]\nOnCalendar=03:00\n";
    let plist = "<plist><dict>\n<!-- Looks for\nsunshine -->\n<key>Label</key><string>check</string>\n\
        <key>ProgramArguments</key><array><string>/bin/grep</string>\n<string>monday</string></array>\n\
        <key>StartCalendarInterval</key><dict><key>Minute</key><integer>0</integer></dict></dict></plist>\n";
    for (folder, files, shown) in [
        (
            ".config/systemd/user",
            &[("check.service", service), ("check.timer", timer)][..],
            "ExecStart=/bin/grep ***",
        ),
        ("Library/LaunchAgents", &[("check.plist", plist)], "<string>/bin/grep</string>"),
    ] {
        let (sandbox, folder) = (Sandbox::new(), format!("../home/{folder}"));
        sandbox.write(".env", "DB_PASSWORD=monday\nMAIL_PASSWORD=sunshine\n");
        files.iter().for_each(|(name, text)| sandbox.write(format!("{folder}/{name}"), text));
        assert!(adopt_unseen(&sandbox, &folder, &EVERYDAY).contains(shown));
    }
}

#[test]
fn a_marked_word_still_reaches_its_job_and_leaves_paths_alone() {
    let mut sandbox = with_crontab(
        "0 3 * * * mkdir ./backup; echo old | sed s/old/backup/ > ./backup/seen\n0 4 1 1 * mysql -pZq9a shop\nPASS=backup\n",
    );
    sandbox
        .at(BEFORE)
        .run("import crontab --yes")
        .ok()
        .says("mkdir ./backup; echo old | sed \"$SED_SECRET\"");
    sandbox.write(".env", "PASSWORD=shop\n");
    sandbox.run("import crontab --yes").ok().says("no job to add");
    sandbox.run("apply --yes --adopt").ok();
    wake_all(&mut sandbox, NIGHT);
    assert_eq!(at_home(&sandbox, "backup/seen"), "backup\n");
}

#[test]
fn a_word_with_no_sign_is_shown_for_the_user_to_judge() {
    let sandbox = with_crontab("# Send password reset mails\n0 3 * * * grep sunshine app.conf\n");
    sandbox
        .run("import crontab --yes")
        .ok()
        .says("check that none holds a password\n  grep  grep sunshine app.conf");
    assert!(sandbox.read("schedules.yaml").contains("Send password reset mails"));
}

#[test]
fn planted_values_reach_the_job_and_no_log_or_webhook() {
    let values = ["swordfish", "Zq9a", "Zq9b", "marmalade", "hunter2", "Zq9c", "Tr0ub4dor", "pelican"];
    let mut sandbox = with_crontab(
        "DBPWD=swordfish\nDB=app:Zq9a@tcp(db:3306)/shop\nSTORE=AccountName=a;AccountKey=Zq9b==\nRAILS_ENV=production\n\
         # the password is marmalade\n\
         0 3 * * * ~/../bin/tool -x hunter2 me:Zq9c https://example.com/Tr0ub4dor # login: pelican\n",
    );
    sandbox.program(
        "tool",
        r#"echo "$DBPWD $DB $STORE $RAILS_ENV $*" | tee seen; echo "${3#me:} $COLOUR"; exit 1"#,
    );
    sandbox.at(BEFORE);
    adopt_unseen(&sandbox, "crontab", &values);
    let server = Server::start(|_| Response::status(200));
    let more = format!("HOOK={}\nCOLOUR=purple\n", server.url);
    sandbox.write(sandbox.home.join(ENV_FILE), at_home(&sandbox, ENV_FILE) + &more);
    sandbox.edit(
        "schedules.yaml",
        "    schedule:",
        "    notify: {on_failure: {webhook_env: HOOK}}\n    schedule:",
    );
    sandbox.run("apply --yes").ok();
    let run = sandbox.run("run tool");
    assert_eq!(
        at_home(&sandbox, "seen"),
        "swordfish app:Zq9a@tcp(db:3306)/shop AccountName=a;AccountKey=Zq9b== production \
         -x hunter2 me:Zq9c https://example.com/Tr0ub4dor\n"
    );
    holds_none(&(run.stdout + &sandbox.run("logs tool").says("purple").stdout), &values);
    let sent = server.requests().pop().unwrap().body;
    assert!(sent.contains("production"), "{sent}");
    holds_none(&sent, &[&values[..], &["purple"]].concat());
}

#[test]
fn an_ordinary_crontab_keeps_its_commands_and_needs_no_env_file() {
    let commands = sample("secrets/ordinary.txt");
    let line = |(index, command): (usize, &str)| format!("{index} 3 * * * {}\n", command.replace('%', "\\%"));
    let sandbox = with_crontab(commands.lines().enumerate().map(line).collect::<String>());
    sandbox.run("import crontab --yes").ok().never_says("Secrets");
    let spec = yaml(&sandbox.read("schedules.yaml"));
    let kept: Vec<_> = spec["jobs"]
        .as_object()
        .unwrap()
        .values()
        .map(|job| job["command"].as_str().unwrap().replace(" || exit 0; ", " && "))
        .collect();
    assert_eq!(kept, commands.lines().collect::<Vec<_>>());
    assert!(!sandbox.home.join(".config").exists());
}

#[test]
fn a_value_reaches_its_job_byte_for_byte() {
    let values = ["it's \"Zq9\"", "$Zq9 `x` \\n \\", "100% Zq9 #1", " Zq9\t한 ", "'Zq9'"];
    let line = |(index, value): (usize, &&str)| {
        let word = value.replace('\'', r"'\''").replace('%', r"'\%'");
        format!("0 3 * * * printf \\%s '{word}' > {index}.txt\n")
    };
    let table: String = values.iter().enumerate().map(line).collect();
    let mut sandbox = with_crontab(format!("X=a'Zq9\"$b%c\\d #e\n{table}0 3 * * * printenv X > x.txt\n"));
    sandbox.at(BEFORE);
    adopt_unseen(&sandbox, "crontab", &["Zq9"]);
    wake_all(&mut sandbox, NIGHT);
    for (index, value) in values.iter().enumerate() {
        assert_eq!(at_home(&sandbox, &format!("{index}.txt")), *value);
    }
    assert_eq!(at_home(&sandbox, "x.txt"), "a'Zq9\"$b%c\\d #e\n");
}

#[test]
fn each_job_gets_its_own_values_and_no_others_and_none_is_overwritten() {
    let mut sandbox = with_crontab(
        "0 3 * * * A=Zq9a printenv A > 1.txt; echo \"[$A$TOKEN]\" >> 1.txt\nTOKEN=Zq9b\n0 3 * * * echo \"$A$TOKEN\" > 2.txt\n\
         TOKEN=Zq9c\n0 3 * * * echo \"$A$TOKEN\" > 3.txt\n",
    );
    sandbox.write(sandbox.home.join(ENV_FILE), "# Mine\nTOKEN=earlier");
    sandbox.at(BEFORE);
    adopt_unseen(&sandbox, "crontab", &["Zq9"]);
    wake_all(&mut sandbox, NIGHT);
    assert_eq!(
        ["1.txt", "2.txt", "3.txt"].map(|it| at_home(&sandbox, it)),
        ["Zq9a\n[]\n", "Zq9b\n", "Zq9c\n"]
    );
    assert_eq!(at_home(&sandbox, ENV_FILE), "# Mine\nTOKEN=earlier");
}

#[test]
fn the_env_file_is_private_and_out_of_gits_reach() {
    let sandbox = with_crontab("0 3 * * * mysqldump -pZq9a shop\n");
    sandbox.spec("project: project\ntimezone: UTC\nbackends: {crontab: {env_file: .env}}\njobs: {}\n");
    sandbox.sh("git init -q && git init -q ~").ok();
    sandbox.run("import crontab --dry-run").ok();
    assert!(!sandbox.home.join(ENV_FILE).exists());
    let told = sandbox.run("import crontab --yes --format json").ok().json();
    assert_eq!(told["jobs"][0]["needs_values"], false);
    assert_eq!(at_home(&sandbox, ENV_FILE), "MYSQLDUMP_PASSWORD='Zq9a'\n");
    assert_eq!(sandbox.home.join(ENV_FILE).metadata().unwrap().mode() & 0o777, 0o600);
    sandbox
        .sh("for folder in . ~; do cd $folder; git add -A; git diff --cached; done")
        .ok()
        .never_says("Zq9");
}

#[test]
fn timers_and_plists_keep_their_secrets_on_the_machine() {
    let values = ["swordfish", "Zq9a", "marmalade", "pelican"];
    let sandbox = Sandbox::new();
    sandbox.write(sandbox.home.join(".config/systemd/user/backup.timer"), TIMER);
    sandbox.write(
        sandbox.home.join(".config/systemd/user/backup.service"),
        "# the password was pelican\n[Unit]\nDescription=Backup, password marmalade\n[Service]\nType=oneshot\n\
         Environment=vault=Zq9a\nExecStart=/bin/true -x \\\n  swordfish\n",
    );
    adopt_unseen(&sandbox, "../home/.config/systemd/user", &values);
    assert_eq!(at_home(&sandbox, ENV_FILE), "BACKUP_SECRET='swordfish'\nvault='Zq9a'\n");

    let sandbox = Sandbox::new();
    let agent = PLIST.replace("a &amp; b", "swordfish");
    sandbox.write(sandbox.home.join("Library/LaunchAgents/com.example.digest.plist"), &agent);
    adopt_unseen(&sandbox, "../home/Library/LaunchAgents", &values);
    assert!(at_home(&sandbox, ENV_FILE).contains("swordfish"));
    sandbox.write("other.plist", agent.replace("<key>Nice", "<key>Note</key><string>Zq9a</string><key>Nice"));
    sandbox.run("import --yes other.plist").says("its `Note` may hold a secret").never_says("Zq9");
}

#[test]
fn a_hosted_job_in_doubt_is_attached_and_so_needs_no_typing() {
    let sandbox = Sandbox::new();
    sandbox.write(".github/workflows/ping.yml", PLAIN_WORKFLOW.replace("./ping.sh", "./ping.sh swordfish"));
    sandbox.write("render.yaml", BLUEPRINT.replace("value: fast", "value: marmalade"));
    adopt_unseen(&sandbox, "", &["swordfish", "marmalade"]);
    let jobs = &yaml(&sandbox.read("schedules.yaml"))["jobs"];
    assert_eq!(jobs["crawler"]["overrides"], json!({"render": {"attach": "project-crawler"}}));
    assert!(sandbox.read(".github/workflows/ping.yml").contains("./ping.sh swordfish"));
}

#[test]
fn a_pull_requests_comment_masks_both_sides_on_every_backend() {
    let (old, new) = (["Zq9a", "swordfish", "pelican"], ["Zq9b", "marmalade", "hunter2"]);
    for backend in [
        "crontab:",
        "systemd:",
        "github:",
        "airflow:",
        "render: {service: {runtime: python}}",
        "kubernetes: {image: app}",
    ] {
        let spec = |[password, argument, variable]: [&str; 3]| {
            format!(
                "project: p\ntimezone: UTC\nbackends:\n  {backend}\njobs:\n  j:\n    schedule: daily 03:00\n    \
                 command: mysqldump -p{password} shop | ./upload --full {argument}\n    env: {{VAULT: {variable}}}\n"
            )
        };
        let sandbox = Sandbox::with_spec(&spec(old));
        sandbox.commit();
        sandbox.run("apply --yes").ok();
        sandbox.spec(&spec(new));
        for words in ["diff --base HEAD", "diff", "apply --yes"] {
            let plan = sandbox.run(&format!("{words} --format markdown")).ok().says("./upload --full ***");
            holds_none(&plan.stdout, &[old, new].concat());
        }
    }
}

#[test]
fn another_accounts_secrets_go_where_only_it_can_read_them() {
    let sandbox = Sandbox::new();
    sandbox.write(sandbox.system.join("etc/cron.d/app"), "0 3 * * * nobody mysqldump -pZq9a shop\n");
    let told =
        sandbox.run("import --yes ../system/etc/cron.d/app --format json").ok().never_says("Zq9").json();
    let (file, is_root) =
        (sandbox.system.join("etc/schedplan/project.nobody.env"), rustix::process::geteuid().is_root());
    assert_eq!(
        (&told["jobs"][0]["env_file"], &told["jobs"][0]["needs_values"]),
        (&json!(file), &json!(!is_root))
    );
    let saved = file.metadata().ok().map(|it| (it.uid(), it.mode() & 0o777));
    assert_eq!(saved, uzers::get_user_by_name("nobody").filter(|_| is_root).map(|it| (it.uid(), 0o600)));
}

#[test]
fn a_long_line_of_urls_is_imported_and_masked() {
    for gap in [" ", ","] {
        let urls = format!("https://example.com/feed?page=2{gap}").repeat(1600);
        let sandbox = with_crontab(format!("0 3 * * * curl {urls}https://example.com/Zq9Tok5\n"));
        adopt_unseen(&sandbox, "crontab", &["Zq9"]);
    }
}

#[test]
fn a_file_called_crontab_is_pointed_out() {
    let sandbox = Sandbox::new();
    sandbox.write("crontab", "0 3 * * * backup\n");
    sandbox.run("import crontab --yes").exits(2).says("`./crontab`");
}
