//! Files as people lay them out.

use super::{JSON, JSONC, OURS, TOML, WEEKDAYS, apply, crons, worker};
use crate::harness::transcript;

const THEIRS: &str = "0 1 * * *";

/// Each text as it is, and as Windows saves it.
fn saved(text: &str) -> [String; 2] {
    let text = text.replace('@', &format!("\"{THEIRS}\""));
    [format!("\u{feff}{}", text.replace('\n', "\r\n")), text]
}

#[test]
fn adding_jobs_and_removing_them_restores_every_byte() {
    for (file, text) in [
        (TOML, "[triggers]\ncrons = [@] # nightly\n[vars]\nA = '1'"),
        (TOML, "[triggers]\ncrons = [ @, ]\n"),
        (TOML, "[triggers]\ncrons = [\n\t# a, b]\n\t@ # 밤, \"x\"\n\t# \"0 2 * * *\",\n\n]\n"),
        (TOML, "triggers = { crons = [ @ ] }\n"),
        (TOML, "triggers.crons = [\n    @,\n]\n"),
        (JSONC, "// mine\n{\n  \"triggers\": {\n    \"crons\": [@] // nightly\n  },\n}\n"),
        (JSONC, "{\n  \"triggers\": {\n    \"crons\": [\n      @ // nightly\n    ]\n  }\n}"),
        (JSON, "{\n\t\"triggers\": {\n\t\t\"crons\": [\n\t\t\t@\n\t\t]\n\t}\n}\n"),
        (JSON, "{\"triggers\":{\"crons\":[@]}}"),
    ] {
        for text in saved(text) {
            let sandbox = worker(file, &text);
            apply(&sandbox, "", &format!("{WEEKDAYS}, k: {{schedule: daily 12:00}}")).ok();
            assert_eq!(crons(&sandbox, file, ""), [THEIRS, OURS, "0 3 * * *"], "{text}");
            let edited = sandbox.read(file);
            assert!(!text.contains('\r') || !edited.replace("\r\n", "").contains('\n'), "{edited:?}");
            apply(&sandbox, "", "").ok();
            assert_eq!(sandbox.read(file), text, "{edited}");
        }
    }
}

#[test]
fn a_missing_list_is_added_in_the_files_own_layout() {
    for (file, before, after) in [
        (TOML, "name = 'a'", "name = 'a'\n\n[triggers]\ncrons = []\n"),
        (TOML, "[triggers] # none\n[vars]\n", "[triggers] # none\ncrons = []\n[vars]\n"),
        (TOML, "triggers = {}\n", "triggers = {crons = []}\n"),
        (JSON, "{\"name\":\"a\"}", "{\"name\":\"a\", \"triggers\": { \"crons\": [] }}"),
        (
            JSONC,
            "{\n    \"name\": \"a\" // mine\n}\n",
            "{\n    \"name\": \"a\", // mine\n    \"triggers\": {\n        \"crons\": []\n    }\n}\n",
        ),
    ] {
        let sandbox = worker(file, before);
        apply(&sandbox, "", WEEKDAYS).ok();
        assert_eq!(crons(&sandbox, file, ""), [OURS]);
        apply(&sandbox, "", "").ok();
        assert_eq!(sandbox.read(file), after);
    }
}

#[test]
fn a_faulty_file_is_named_by_its_line_and_left_alone() {
    let seen = transcript!();
    for (file, text) in [
        (TOML, "[vars]\nKEY = hunter2\n"),
        (TOML, "[triggers]\ncrons = \"0 1 * * *\"\n"),
        (JSONC, "{\n\"KEY\": \"hunter2\" \"a\": 1}"),
        (JSONC, "{\r// mine\r}"),
        (JSON, ""),
    ] {
        let sandbox = worker(file, text);
        apply(&sandbox, "", WEEKDAYS).exits(2).shown(&seen).never_says("hunter2");
        assert_eq!(sandbox.read(file), text);
    }
}
