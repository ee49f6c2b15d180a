//! The container's first process, with Debian's cron in private namespaces. No image is built.

use crate::harness::{Outcome, Sandbox, repository};

/// Two containers, one after the other, share only the volumes. None is up at 06:00 on the second day.
const TWO_CONTAINERS: &str = r#"
echo app:x:61235:61234::/run/rig/home:/bin/sh >>/etc/passwd
chmod a+w .
printf '#!/bin/sh\nLD_PRELOAD=%s FAKETIME_DONT_RESET=1 FAKETIME="$AHEAD" exec /usr/sbin/cron "$@"\n' "$faketime" >/run/rig/bin/cron
chmod 755 /run/rig/bin/cron
container() {
  rm -f /etc/cron.d/* /run/jobs.env began
  start=$(date -d "$1" +%s) now=$(date +%s%3N)
  echo "$start 10 $now" >/run/rig/clock
  AHEAD="$(printf %+d $((start - now / 1000 - 1))) x10" SCHEDPLAN_NOW=$1 ./start DATABASE_URL >&2 &
  first=$!
  timeout 120 sh -c 'until [ -e began ]; do sleep 0.1; done'
  on-crons-clock doctor >&2
  kill $first
  touch stopping
  wait $first
  rm stopping
}
container 2027-01-04T04:59:00Z
container 2027-01-05T05:09:00Z
cat out
"#;

#[test]
fn jobs_get_their_variables_finish_at_a_stop_and_catch_up_in_the_next_container() {
    let (sandbox, secret) = (Sandbox::new(), "pa$s \"it's\" \\n #1\nline");
    sandbox.copy("examples/docker");
    sandbox.edit("schedules.yaml", "user: app", "user: app\n    binary: /run/rig/bin/on-crons-clock");
    let job = r#"touch began; until [ -e stopping ]; do sleep 0.1; done; sleep 2;
      printf '%s %s %s|' "$USER" "$SCHEDPLAN_SCHEDULED_AT" "$DATABASE_URL" >>out"#;
    sandbox.edit("schedules.yaml", r#"echo "The report for $SCHEDPLAN_DATA_DATE""#, job);
    let mut rig = sandbox.tool(repository("tests/real/rigs/cron"));
    rig.env_clear().env("PATH", "/usr/bin:/bin").env("DATABASE_URL", secret);
    let ran =
        Outcome::from(rig.args([env!("CARGO_BIN_EXE_schedplan"), "UTC", TWO_CONTAINERS]).output().unwrap());
    let expected = ["04", "05"].map(|day| format!("app 2027-01-{day}T06:00:00+01:00 {secret}|"));
    assert_eq!(ran.ok().stdout, expected.concat());
}
