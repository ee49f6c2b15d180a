//! `.env` files as people save them, and where their values must never appear.

use std::os::unix::fs::PermissionsExt;

use crate::harness::installed::Installed;
use crate::harness::server::{Response, Server};

#[test]
fn an_env_file_means_the_same_however_it_was_saved() {
    let job = Installed::daily("secrets: [A, B]\ncommand: printf '%s|%s' \"$A\" \"$B\" > seen");
    for text in [
        "A=pa$word\nB=한 글\n",
        "\u{feff}A=pa$word\r\nB=한 글\r\n",
        "A=pa$word\rB=한 글",
        "# 메모\n\n\texport A = 'pa$word'  # why\n  B\t=\t\"한 글\"  ",
    ] {
        job.write(".env", text);
        job.run("run job").ok();
        assert_eq!(job.read("seen"), "pa$word|한 글", "{text:?}");
    }
}

#[test]
fn an_env_file_that_cannot_be_read_fails_the_run_with_the_cause_and_none_of_its_text() {
    let job = Installed::daily("command: echo >> ran");
    let utf16: Vec<u8> = "\u{feff}A=hunter2".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (bytes, cause) in [
        (utf16, ".env:1: the text is not UTF-8"),
        (b"A=1\nB: hunter2".to_vec(), ".env:2: the line has no `=`"),
        (b"A=hunter2\n".repeat(200_000), "limit of 1 MiB"),
    ] {
        job.write(".env", bytes);
        job.run("run job").exits(2).says(cause).never_says("hunter2");
    }
    std::fs::remove_file(job.path(".env")).unwrap();
    job.run("run job").exits(2).says("doesn't exist");
    assert!(job.lines("ran").is_empty());
}

#[test]
fn no_secret_appears_in_any_output_even_if_the_job_prints_it() {
    let server = Server::start(|_| Response::status(200));
    let script = "env; printf hunt; sleep 0.05; echo er2-a; echo password is hunter2-b; exit 1";
    let notify = "notify: {heartbeat_env: HOOK, on_failure: {webhook_env: HOOK, command: cat > told}}";
    let mut job = Installed::daily(&format!("secrets: [PLAIN]\n{notify}\ncommand: sh script"));
    job.write("script", script);
    let undeclared = "DB=postgres://me:hunter2-b@db/app\nAPI_TOKEN=hunter2-c\nCOLOUR=purple";
    job.write(".env", format!("PLAIN=hunter2-a\nHOOK={}/hunter2-d\n{undeclared}", server.url));
    job.wake("2026-11-01T02:00").exits(1).never_says("hunter2");
    job.run("logs job").says("PLAIN=***").says("COLOUR=purple");
    for words in ["run job", "status", "history job", "logs job"] {
        for format in ["text", "json", "markdown"] {
            job.run(&format!("{words} --format {format}")).never_says("hunter2");
        }
    }
    let sent = server.requests().into_iter().map(|request| request.body);
    for text in job.files(&job.home).into_values().chain(sent).chain([job.read("told")]) {
        assert!(!text.contains("hunter2"), "{text}");
    }
}

#[test]
fn what_the_runner_stores_is_private() {
    let mut job = Installed::daily("command: exit 1");
    job.wake("2026-11-01T02:00").exits(1);
    for name in [
        "logs",
        "logs/job.log",
        "failures.log",
        "runs/crontab/job/history.jsonl",
        "runs/crontab/job/ledger.json",
    ] {
        assert_eq!(job.stored(name).metadata().unwrap().permissions().mode() & 0o077, 0, "{name}");
    }
}
