//! `lock` on a real PostgreSQL and a real Redis. Each sandbox is a host, with a ledger of its own.

use crate::harness::Sandbox;
use crate::harness::installed::{Installed, eventually};
use crate::harness::simulation::{simulate, stories};
use crate::postgres_server::Postgres;
use crate::redis_server::{Redis, free_port};

const FIRST: &str = "2026-11-01T02:00";
const KEY: &str = "job-lock:default:p-job";
const QUICK: &str = "command: echo >> ran";
const SLOW: &str = "command: echo >> ran; until [ -e go ]; do sleep 0.05; done";

fn host(url: &str, times: &str, keys: &str) -> Installed {
    let host = Installed::daily(&format!("lock: {{url_env: LOCK_URL, {times}}}\n{keys}"));
    host.write(".env", format!("LOCK_URL={url}\n"));
    host
}

/// The cases that both stores must pass. `restart` frees the lock, and `left` gives its seconds to go.
fn behaves(url: &str, restart: &dyn Fn(), left: &dyn Fn() -> f64) {
    let mut hosts: Vec<_> = (0..20).map(|_| host(url, "at_most_for: 1h, at_least_for: 30m", QUICK)).collect();
    let racers: Vec<_> = hosts.iter_mut().map(|host| host.start(FIRST)).collect();
    racers.into_iter().for_each(|racer| drop(racer.finish().ok().never_says("warning")));
    let mut outcomes: Vec<_> = hosts.iter().flat_map(Installed::outcomes).collect();
    outcomes.sort();
    assert_eq!(outcomes, [&["lock"; 19][..], &["ok"]].concat(), "twenty racers give one run");
    assert_eq!(hosts.iter().flat_map(|host| host.lines("ran")).count(), 1);
    assert!((1500.0..=1800.0).contains(&left()), "a quick run keeps it for at_least_for: {}", left());
    hosts[0].run("run job").ok().says("skipped (lock: held by");

    restart();
    host(url, "at_most_for: 1h", "command: exit 3").wake(FIRST).exits(3);
    assert!(left() <= 0.0, "a failed run frees it");

    restart();
    let mut behind = host(url, "at_most_for: 1h, at_least_for: 30m", &format!("catch_up: all\n{QUICK}"));
    behind.wake("2026-11-03T09:00").ok();
    assert_eq!(behind.outcomes(), ["ok"; 3], "a catch-up isn't kept out by its own lock");

    restart();
    let (mut crashing, mut late) = (host(url, "at_most_for: 2s", SLOW), host(url, "at_most_for: 2s", SLOW));
    let runner = crashing.start(FIRST);
    crashing.await_lines("ran", 1);
    drop(runner);
    eventually("a crashed holder's lock to expire", || left() <= 0.0);
    let overdue = late.start("2026-11-02T02:00");
    late.await_lines("ran", 1);
    eventually("a slow holder's lock to expire", || left() <= 0.0);
    let mut next = host(url, "at_most_for: 1h", SLOW);
    let current = next.start("2026-11-03T02:00");
    next.await_lines("ran", 1);
    late.write("go", "");
    overdue.finish().ok().says("expired during the run");
    assert!(left() > 3000.0, "a late holder doesn't release another's lock");
    current.terminate().exits(143);
    assert!(left() <= 0.0, "SIGTERM frees it");
}

#[test]
fn postgres_gives_one_run_across_hosts() {
    let server = Postgres::start(None);
    let left = "SELECT extract(epoch FROM lock_until - timezone('utc', now()))::float8 FROM shedlock WHERE name = 'p-job'";
    let restart = || server.client().batch_execute("DELETE FROM shedlock").unwrap();
    behaves(&server.url, &restart, &|| server.client().query_one(left, &[]).unwrap().get(0));
}

#[test]
fn redis_gives_one_run_across_hosts() {
    let server = Redis::start(&[]);
    behaves(&server.url, &|| server.ask(&["FLUSHALL"]), &|| server.ask::<f64>(&["PTTL", KEY]) / 1000.0);
}

#[test]
fn postgres_loses_and_repeats_no_slot_with_the_manuals_grants() {
    let server = Postgres::start(None);
    let sql = |text: &str| server.client().batch_execute(text).unwrap();
    sql("CREATE USER app PASSWORD 's3cr3t'; REVOKE CREATE ON SCHEMA public FROM public;
         CREATE TABLE shedlock (name VARCHAR(64) NOT NULL PRIMARY KEY, lock_until TIMESTAMP NOT NULL,
           locked_at TIMESTAMP NOT NULL, locked_by VARCHAR(255) NOT NULL);
         GRANT SELECT, INSERT, UPDATE ON shedlock TO app");
    // Without a password to hash, a connection is quick enough to make a thousand.
    let file: String = server.client().query_one("SHOW hba_file", &[]).unwrap().get(0);
    std::fs::write(file, "host all all 127.0.0.1/32 trust\n").unwrap();
    sql("SELECT pg_reload_conf()");
    let url = server.url.replace("postgres://postgres", "postgres://app");
    for (seed, keys) in stories() {
        sql("DELETE FROM shedlock");
        simulate(seed, keys, &url, &|| sql("UPDATE shedlock SET lock_until = timezone('utc', now())"));
    }
}

#[test]
fn redis_loses_and_repeats_no_slot_with_the_manuals_commands() {
    let server = Redis::start(&[]);
    let user = "ACL SETUSER app on >s3cr3t ~job-lock:* +set +get +pttl +eval +del";
    server.ask::<()>(&user.split(' ').collect::<Vec<_>>());
    let url = server.url.replace("//", "//app:s3cr3t@");
    for (seed, keys) in stories() {
        server.ask::<()>(&["FLUSHALL"]);
        simulate(seed, keys, &url, &|| server.ask(&["DEL", "job-lock:default:p-old"]));
    }
}

#[test]
fn postgres_shares_shedlocks_table_and_tells_of_a_holder_on_local_time() {
    let server = Postgres::start(None);
    let sql = |text: &str| server.client().batch_execute(text).unwrap();
    sql("CREATE USER app PASSWORD 's3cr3t'; REVOKE CREATE ON SCHEMA public FROM public");
    let url = server.url.replace("postgres://postgres", "postgresql+psycopg://app") + "?schema=public";
    let mut job = host(&url, "at_most_for: 1h", QUICK);
    job.run("run job").exits(2).says("there is no table `shedlock`").says("permission denied");
    sql("CREATE TABLE shedlock (name VARCHAR(64) PRIMARY KEY, lock_until TIMESTAMP, locked_at TIMESTAMP, locked_by VARCHAR(255));
         GRANT SELECT, INSERT, UPDATE ON shedlock TO app;
         INSERT INTO shedlock VALUES ('p-job', timezone('utc', now()) + '1h', timezone('utc', now()), 'spring-1')");
    job.run("run job").ok().says("held by spring-1").never_says("usingDbTime");
    job.wake(FIRST).ok();
    job.run("history job").ok().says("it ran on spring-1");
    sql("UPDATE shedlock SET locked_at = localtimestamp, lock_until = localtimestamp");
    job.run("run job").ok().says("usingDbTime()");
    sql("UPDATE shedlock SET lock_until = timezone('utc', now())");
    job.run("run job").ok();
    assert_eq!(job.lines("ran").len(), 1);
    host(&url.replace("s3cr3t", "wr0ng"), "at_most_for: 1h", QUICK)
        .run("run job")
        .exits(2)
        .says("password authentication failed")
        .never_says("wr0ng");
}

#[test]
fn postgres_tells_what_java_ran_and_that_the_table_was_made_anew() {
    let server = Postgres::start(None);
    let sql = |text: &str| server.client().batch_execute(text).unwrap();
    let java_ran = |ago: &str| {
        let time = format!("timezone('utc', now()) - interval '{ago}'");
        sql(&format!(
            "DELETE FROM shedlock WHERE name = 'p-job'; INSERT INTO shedlock VALUES ('p-job', {time}, {time}, 'spring-1')"
        ));
    };
    let mut job = host(&server.url, "at_most_for: 1h", &format!("catch_up: all\n{QUICK}"));
    job.wake("2026-11-01T01:50").ok();
    java_ran("31 hours");
    job.wake("2026-11-03T09:00").ok();
    assert_eq!(job.outcomes(), ["missed", "lock", "ok"]);
    java_ran("40 seconds");
    job.wake("2026-11-04T02:00:41").ok();
    sql("DROP TABLE shedlock");
    job.wake("2026-11-06T02:00").ok();
    assert_eq!(job.outcomes()[3..], ["lock", "missed", "ok"]);
    // It may have been late for the slot before, or early for this one.
    java_ran("20 seconds");
    job.wake("2026-11-07T02:00").ok();
    assert_eq!(job.outcomes()[6..], ["missed"]);
}

#[test]
fn redis_shares_shedlocks_key() {
    let server = Redis::start(&[]);
    let job = host(&server.url, "at_most_for: 1h, at_least_for: 30m", QUICK);
    server.ask::<()>(&["SET", KEY, "ADDED:2026-11-01T00:00:00Z@spring-1:1234", "PX", "3600000"]);
    job.run("run job").ok().says("held by spring-1");
    server.ask::<()>(&["DEL", KEY]);
    job.run("run job").ok();
    let value: String = server.ask(&["GET", KEY]);
    let (time, holder) = value.strip_prefix("ADDED:").unwrap().split_once('@').unwrap();
    assert!(
        time.parse::<jiff::Timestamp>().is_ok() && holder.rsplit_once(':').unwrap().1.len() == 36,
        "{value}"
    );
}

/// A folder with `ca.crt`, `other.crt`, and a `server.crt` for 127.0.0.1 alone that `ca` signed.
fn certificates() -> Sandbox {
    let folder = Sandbox::new();
    let request = "openssl req -x509 -nodes -days 2 -newkey ec -pkeyopt ec_paramgen_curve:P-256";
    folder
        .sh(&format!(
            "set -e; for n in ca other; do {request} -subj /CN=$n -keyout $n.key -out $n.crt; done
         {request} -subj /CN=server -keyout server.key -out server.crt -CA ca.crt -CAkey ca.key \
           -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
        ))
        .ok();
    folder
}

#[test]
fn postgres_over_tls_checks_what_sslmode_asks_for() {
    let files = certificates();
    let (server, folder) = (Postgres::start(Some(&files.dir)), files.dir.display());
    let job = host("", "at_most_for: 1h", QUICK);
    for (name, query, refusal) in [
        ("127.0.0.1", "", None),
        ("127.0.0.1", "sslmode=require", None),
        ("127.0.0.1", "sslmode=disable", Some("no encryption")),
        ("127.0.0.1", "sslmode=verify-full", Some("certificate")),
        ("127.0.0.1", "sslmode=verify-full&sslrootcert=@/ca.crt", None),
        ("127.0.0.1", "sslmode=verify-full\nSSL_CERT_FILE=@/ca.crt", None),
        ("127.0.0.1", "sslmode=require&sslrootcert=@/other.crt", Some("certificate")),
        ("localhost", "sslmode=verify-full&sslrootcert=@/ca.crt", Some("not valid for name")),
        ("localhost", "sslmode=verify-ca&sslrootcert=@/ca.crt", None),
        ("localhost", "sslmode=verify-ca&sslrootcert=@/other.crt", Some("certificate")),
    ] {
        let (url, query) = (server.url.replace("127.0.0.1", name), query.replace('@', &folder.to_string()));
        job.write(".env", format!("LOCK_URL={url}?{query}\n"));
        let ran = job.run("run job").never_says("s3cr3t");
        ran.exits(if refusal.is_some() { 2 } else { 0 }).says(refusal.unwrap_or(": ok"));
    }
}

#[test]
fn redis_over_tls_checks_the_certificate_and_sends_the_password() {
    let (files, port) = (certificates(), free_port().to_string());
    let [certificate, key, ca, other] = ["server.crt", "server.key", "ca.crt", "other.crt"]
        .map(|name| files.path(name).display().to_string());
    let tls = ["--tls-port", &port, "--tls-cert-file", &certificate, "--tls-key-file", &key];
    let _server =
        Redis::start(&[&tls[..], &["--tls-auth-clients", "no", "--requirepass", "s3cr3t"]].concat());
    let job = host("", "at_most_for: 1h", QUICK);
    for (password, roots, code) in
        [("s3cr3t", "", 2), ("s3cr3t", &*other, 2), ("wr0ng", &*ca, 2), ("s3cr3t", &*ca, 0)]
    {
        job.write(".env", format!("LOCK_URL=rediss://:{password}@127.0.0.1:{port}\nSSL_CERT_FILE={roots}\n"));
        job.run("run job").exits(code).never_says(password);
    }
    assert_eq!(job.lines("ran").len(), 1);
}

#[test]
fn a_store_that_goes_down_during_the_run_does_not_fail_it() {
    let server = Redis::start(&[]);
    let mut job = host(&server.url, "at_most_for: 1h", SLOW);
    let runner = job.start(FIRST);
    job.await_lines("ran", 1);
    drop(server);
    job.write("go", "");
    runner.finish().ok().says("can't release the lock");
}
