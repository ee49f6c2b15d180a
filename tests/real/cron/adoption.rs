//! A crontab under the real daemon, before and after `import` and `apply --adopt`.

use super::in_rig;
use crate::harness::Sandbox;

/// Gives the machine a `sendmail` and /etc/environment. `night` runs cron through 03:00, and prints each file
/// and mail that the jobs made, but for schedplan's own variables and the headers that quote the line.
const MACHINE: &str = r#"
mkdir /run/sbin /etc/security; mount --bind /usr/sbin /run/sbin; mount -t tmpfs -o mode=755 none /usr/sbin
ln -s /run/sbin/* /usr/sbin/; rm -f /usr/sbin/sendmail
cat >/usr/sbin/sendmail <<'END'
#!/bin/sh
{ echo "sendmail $*"; grep -v -e '^Subject:' -e '^Date:' -e '^X-Cron-Env:'; } | tr '\n' '|' >/run/rig/home/mail/$$
echo >>/run/rig/home/mail/$$
END
chmod 755 /usr/sbin/sendmail
echo APP_DB=live >/etc/environment; : >/etc/security/pam_env.conf
echo 'session required pam_env.so' >>/etc/pam.d/cron
printf 'command -v optional-tool >/dev/null\nMODE=night\n' >../settings.sh
night() {
  rm -rf ../out ../mail ../end; as_rig mkdir ../out ../mail
  run_cron 2027-01-04T02:55:00Z 60 ../end
  while ls -l /proc/*/exe 2>/dev/null | grep -q '/cron$'; do sleep 0.1; done
  (cd ../out; grep -v '^SCHEDPLAN_' *; cat ../mail/* | sort; echo =====)
}
"#;

const ADOPT: &str = r#"
as_rig schedplan import crontab --yes --project shop >&2
sed -i 's|^  crontab:$|&\n    binary: /run/rig/bin/on-crons-clock|' schedules.yaml
as_rig env SCHEDPLAN_NOW=2027-01-04T02:55:00Z schedplan apply --yes --adopt >&2
cat schedules.yaml >&2
"#;

/// What the jobs did before and after, once those are known to be the same.
fn adopted(table: &str, script: &str) -> (String, String) {
    let sandbox = Sandbox::new();
    sandbox.write("table", table);
    let outcome = in_rig(&sandbox, "UTC", &format!("{MACHINE}{script}")).ok();
    let [before, after, rest] = outcome.stdout.split("=====\n").collect::<Vec<_>>()[..] else {
        panic!("{outcome}")
    };
    assert!(before == after, "{outcome}");
    (before.to_owned(), rest.to_owned())
}

#[test]
fn each_job_keeps_its_folder_variables_output_mail_and_effects() {
    let script = format!(
        "as_rig crontab table; night {ADOPT} night; as_rig crontab -l | grep '^[0-9]' | grep -v on-crons-clock"
    );
    let (seen, left) = adopted(include_str!("varied.crontab"), &script);
    assert_eq!(left, "0 3 * * * env | sort > out/env-ansible; echo tidied\n");
    for wanted in [
        "env-first:APP_DB=live\n",
        "env-first:PATH=/usr/bin:/bin\n",
        "env-secret:DB_PASSWORD=Zq9-hunter2\n",
        "env-last:DRY_RUN=1\n",
        "sourced:night\n",
        "letter:100% done\n",
        "year:1970\n",
        "|To: rig|",
        "|To: dba@example.com|",
        "|rows: 42, two words, []|warned|",
        "|after the pipe|",
        "|/run/rig/home/out|",
    ] {
        assert!(seen.contains(wanted), "{wanted} isn't in:\n{seen}");
    }
    assert_eq!(seen.matches("sendmail ").count(), 7, "{seen}");
}

#[test]
fn so_does_a_job_of_cron_d() {
    const TABLE: &str = "0 3 * * * rig echo first; env | sort > out/first\nMAILTO=ops@example.com\nLEVEL=2\n\
                         0 3 * * * rig echo second; env | sort > out/second\n1 3 * * * rig touch end\n";
    let adopt = ADOPT.replace("as_rig ", "").replace("import crontab", "import /etc/cron.d/app");
    let (seen, left) = adopted(
        TABLE,
        &format!("install -m 644 table /etc/cron.d/app; night {adopt} night; cat /etc/cron.d/app"),
    );
    assert_eq!(left, "MAILTO=ops@example.com\nLEVEL=2\n");
    assert!(seen.contains("|To: rig|") && seen.contains("|To: ops@example.com|"), "{seen}");
}
