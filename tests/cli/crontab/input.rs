//! Tables as people save them.

use super::{WEEKLY, set_table, table, times};
use crate::local::project;

const EXPORTING: &str = "crontab: {path: tab, root: /srv}";

#[test]
fn others_lines_keep_their_bytes_in_any_encoding() {
    for theirs in [
        &b"# caf\xe9\n@daily \xff\n"[..],
        b"\xef\xbb\xbf@daily a\r\n\r\n",
        b"\n\n \t\n",
        "# 매시\u{2028}\x0c\n".as_bytes(),
    ] {
        for (backend, path) in [("crontab:", "../stand-ins/crontab"), (EXPORTING, "tab")] {
            let sandbox = project(backend, WEEKLY);
            sandbox.write(path, theirs);
            sandbox.run("apply --yes").ok();
            assert!(std::fs::read(sandbox.path(path)).unwrap().starts_with(theirs));
            sandbox.run("destroy --yes").ok();
            assert_eq!(std::fs::read(sandbox.path(path)).unwrap(), theirs);
        }
    }
}

#[test]
fn an_unfinished_last_line_is_finished() {
    let sandbox = project("crontab:", WEEKLY);
    set_table(&sandbox, "@daily theirs");
    sandbox.run("apply --yes").ok();
    assert!(table(&sandbox).starts_with("@daily theirs\n# BEGIN"));
}

#[test]
fn a_checkout_from_windows_is_no_drift_and_keeps_its_line_ends() {
    let sandbox = project(EXPORTING, WEEKLY);
    sandbox.run("apply --yes").ok();
    for file in ["tab", "jobs/p/crontab/weekly.json"] {
        sandbox.write(file, format!("\u{feff}{}", sandbox.read(file).trim_end().replace('\n', "\r\n")));
    }
    sandbox.run("check").ok();
    sandbox.edit("schedules.yaml", "mon", "tue");
    sandbox.run("apply --yes").ok();
    let text = sandbox.read("tab");
    assert!(text.starts_with("\u{feff}# BEGIN") && !text.replace("\r\n", "").contains('\n'), "{text:?}");
}

#[test]
fn an_installed_block_that_cron_would_misread_is_mended() {
    let sandbox = project("crontab:", WEEKLY);
    sandbox.run("apply --yes").ok();
    let sound = table(&sandbox);
    for (damaged, cause) in
        [(sound.replace('\n', "\r\n"), "CRLF"), (sound.trim_end().to_owned(), "no final newline")]
    {
        set_table(&sandbox, damaged);
        sandbox.run("apply --yes").ok().says(cause);
        assert_eq!(table(&sandbox), sound);
    }
}

#[test]
fn a_block_is_known_whatever_an_editor_did_to_it() {
    let sandbox = project("crontab:", WEEKLY);
    sandbox.run("apply --yes").ok();
    let sound = table(&sandbox);
    for edited in [
        sound.replace("# BEGIN schedplan", "\t#begin  Schedplan").replace("crontab\n", "crontab \n"),
        sound.repeat(2),
        sound.replace("p/crontab\n# sched", "p/crontab\n@daily stray\n# sched"),
        sound.lines().filter(|line| !line.contains("schedplan:v1")).flat_map(|line| [line, "\n"]).collect(),
        "# BEGIN schedplan p/crontab\n# END schedplan p/crontab\n".to_owned(),
    ] {
        set_table(&sandbox, &edited);
        sandbox.run("apply --yes").ok();
        assert_eq!(times(&table(&sandbox)), ["0 23 * * 0"], "{edited}");
        sandbox.run("destroy --yes").ok();
        assert!(!sandbox.state.join("crontab").exists());
    }
}

#[test]
fn a_table_that_cant_be_understood_is_left_alone_and_the_cause_is_named() {
    let (begin, end) = ("# BEGIN schedplan p/crontab\n", "# END schedplan p/crontab\n");
    for (text, cause) in [
        (
            format!("\n{begin}@daily theirs\n"),
            "line 2 of the crontab is `# BEGIN schedplan p/crontab`, with no `# END",
        ),
        (format!("@daily theirs\n{end}"), "line 2 of the crontab is `# END"),
        (format!("{begin}@daily theirs\n{begin}{end}"), "line 1"),
        (format!("{begin}# END schedplan q/crontab\n"), "line 1"),
        (format!("{begin}# schedplan:v2 p/crontab/weekly\n{end}"), "newer schedplan"),
        ("@\0d\0a\0\n\0".to_owned(), "UTF-16"),
        ("@daily a\r@daily b\r".to_owned(), "CR alone"),
    ] {
        let sandbox = project("crontab:", WEEKLY);
        set_table(&sandbox, &text);
        sandbox.run("apply --yes").exits(2).says(cause);
        assert_eq!(table(&sandbox), text);
    }
}
