//! Seeded runs of edits on documents in every layout, judged by libyaml.

use std::collections::BTreeMap;

use fastrand::Rng;
use serde_json::{Value as Json, json};

use super::{Document, Edit, ListEdit, Step};
use crate::yaml::{Map, Node, emit};

const THEIRS: [&str; 12] = [
    "- type: web # 웹\n  name: NAME\n",
    "-   type: web\n    name: NAME\n\n    plan:\n",
    "- {type: web, name: NAME}\n",
    "- name: NAME\n  run: |\n    a\n    # text\n    - b\n",
    "- name: NAME\n  run: |+\n    a\n\n",
    "- name: NAME\n  run: >-\n    a\n    b\n",
    "- &NAME\n  name: NAME\n- <<: *NAME\n  type: worker\n- *NAME\n",
    "# above\n- name: NAME\n  # below\n",
    "- name: NAME\n  list:\n  - a\n  -\n",
    "-\n  name: NAME\n  words: \"a\n    b\"\n\n",
    "- name: NAME\n# - name: gone\n",
    "-\n- plain NAME\n",
];
const WHOLE: [&str; 21] = [
    "",
    "# only a comment\n\n",
    "---\n",
    "---\n...\n",
    "{}\n",
    "services:\n",
    "services:  # none\n  # - name: gone\n",
    "services: ~\n",
    "services:   [ ]  # none\n",
    "services:\n  []\n",
    "services: [\n  ]\n",
    "services: [{name: a}]\n",
    "services: [ # first\n  {name: a}, # second\n  &b {name: b},\n  ]\n",
    "{\"services\": [{\"name\": \"a\"}], \"databases\": []}\n",
    "{services: []}\n",
    "{databases: [a]}\n",
    "{databases: }\n",
    "databases:\n  - name: a\n    # below\n# the end\n",
    "  databases:\n  ungrouped:\n",
    "words: |\n  a\n",
    "\"services\" :\n- name: a\n...\n",
];
const TEXTS: [&str; 6] = ["a", "a, b: [c] # d", "two\n  lines\n# more", "한글", "it's \"so\"", "- x"];

fn document(random: &mut Rng) -> String {
    let mut text = WHOLE[random.usize(..WHOLE.len())].to_owned();
    if random.bool() {
        let items = (0..random.usize(1..4))
            .map(|n| THEIRS[random.usize(..THEIRS.len())].replace("NAME", &format!("s{n}")));
        let items = crate::yaml::indent(&items.collect::<String>(), random.usize(0..6));
        let before = ["", "---\n", "# top\n\nversion: \"1\"\n"][random.usize(..3)];
        let after = ["", "\n", "\n# next\ndatabases: []\n", "...\n"][random.usize(..4)];
        text = format!("{before}services:{}\n{items}{after}", ["", " # ours", " &all"][random.usize(..3)]);
    }
    if random.u8(..4) == 0 {
        text.pop();
    }
    if random.u8(..4) == 0 {
        text = text.replace('\n', "\r\n");
    }
    if random.u8(..4) == 0 { format!("\u{feff}{text}") } else { text }
}

fn item(name: &str, text: &str) -> String {
    let map = Map::new().with("name", name).commented(&format!("schedplan:v1 p/b/{name}\n{text}"));
    emit(&Node::list([map.with("run", text)]))
}

/// The services, and all the rest.
fn meaning(text: &str) -> (Vec<Json>, Json) {
    let all: Json =
        serde_yaml::from_str(text.trim_start_matches('\u{feff}')).unwrap_or_else(|e| panic!("{e}: {text}"));
    let mut rest = all.as_object().cloned().unwrap_or_default();
    (rest.remove("services").and_then(|list| list.as_array().cloned()).unwrap_or_default(), rest.into())
}

/// Makes the marked items those of `wanted`.
fn reconcile(text: &str, wanted: &BTreeMap<&str, &str>) -> Result<String, String> {
    let document = Document::read("f", Some(text)).map_err(|error| error.to_string())?;
    let (mut edit, mut missing) =
        (ListEdit { key: "services", spaced: true, ..ListEdit::default() }, wanted.clone());
    let items = document.root().get("services").map(|list| document.items(list)).unwrap_or_default();
    for (index, listed) in items.iter().enumerate() {
        let Some(name) = listed.note().and_then(|note| note.marker.job) else { continue };
        let new = missing.remove(&*name).map(|text| item(&name, text));
        if new != Some(listed.written()) {
            edit.changes.insert(index, new);
        }
    }
    edit.additions = missing.iter().map(|(name, text)| item(name, text)).collect();
    if edit.changes.is_empty() && edit.additions.is_empty() {
        return Ok(text.to_owned());
    }
    document.edited(&[Edit::List(edit)]).map_err(|error| error.to_string())
}

fn wishes(random: &mut Rng) -> BTreeMap<&'static str, &'static str> {
    (0..random.usize(0..4))
        .map(|_| (["x", "y", "z"][random.usize(..3)], TEXTS[random.usize(..TEXTS.len())]))
        .collect()
}

#[test]
fn any_run_of_edits_keeps_the_rest_and_undoing_it_restores_the_bytes() {
    let mut random = Rng::with_seed(2);
    for _ in 0..600 {
        let original = document(&mut random);
        let (mut text, (theirs, rest)) = (original.clone(), meaning(&original));
        for wanted in [wishes(&mut random), wishes(&mut random), wishes(&mut random), BTreeMap::new()] {
            text =
                reconcile(&text, &wanted).unwrap_or_else(|error| panic!("{error}: {wanted:?} in {text:?}"));
            assert_eq!(reconcile(&text, &wanted).as_ref(), Ok(&text));
            let (services, now_rest) = meaning(&text);
            let (mut ours, others): (Vec<_>, Vec<_>) =
                services.into_iter().partition(|it| ["x", "y", "z"].iter().any(|name| it["name"] == *name));
            ours.sort_by_key(|it| it["name"].to_string());
            let expected: Vec<_> =
                wanted.iter().map(|(name, run)| json!({"name": name, "run": run})).collect();
            assert_eq!((ours, &others, &now_rest), (expected, &theirs, &rest), "{text}");
        }
        assert_eq!(text, original);
    }
}

/// `EDIT_ROUNDS=1000000 cargo test --lib mangled` makes this a fuzzer.
#[test]
fn a_mangled_document_is_refused_or_keeps_its_meaning() {
    const PIECES: [&str; 22] = [
        " ", "\n", "\r", "\t", "- ", "#", ": ", "? ", "[", "]", "{", "}", ",", "|", ">+", "&a ", "*a", "\"",
        "é", "<<: ", "!!map ", "services",
    ];
    let mut random = Rng::with_seed(3);
    for _ in 0..std::env::var("EDIT_ROUNDS").map_or(2000, |rounds| rounds.parse().unwrap()) {
        let mut text = document(&mut random);
        text = reconcile(&text, &wishes(&mut random)).unwrap();
        for _ in 0..random.usize(1..4) {
            let start = text.floor_char_boundary(random.usize(..=text.len()));
            let end = text.floor_char_boundary(start + random.usize(0..3));
            text.replace_range(start..end, PIECES[random.usize(..PIECES.len())]);
        }
        let unmarked = |text: &str| {
            let document = Document::read("f", Some(text)).unwrap();
            let items = document.root().get("services").map(|list| document.items(list)).unwrap_or_default();
            items
                .iter()
                .filter(|item| item.note().is_none())
                .map(|item| item.node.to_json())
                .collect::<Vec<_>>()
        };
        if let Ok(new) = reconcile(&text, &wishes(&mut random)) {
            assert_eq!(unmarked(&new), unmarked(&text), "{text:?} became {new:?}");
        }
    }
}

#[test]
fn an_edit_that_would_reach_through_an_anchor_is_refused() {
    for (text, cause) in [
        ("services: &all\n  - name: a\ncopy: *all\n", "anchor"),
        ("x: &all\n  - name: a\nservices: *all\n", "`services` is an alias"),
        ("x: &top\n  services:\n    - name: a\n<<: *top\n", "anchor"),
        ("services: []\nservices: []\n", "given twice"),
        ("services: {name: a}\n", "must be a list"),
        ("- name: a\n", "needs a map"),
    ] {
        let refusal = reconcile(text, &[("x", "a")].into()).unwrap_err();
        assert!(refusal.contains(cause), "{text}: {refusal}");
    }
}

#[test]
fn one_of_several_documents_is_edited_alone() {
    let text = "# a\nkind: A\n---\n---\nspec: {at: 1} # b\n...\n---\nspec:\n  at: 1\n";
    let document = Document::read_several("all.yaml", text).unwrap();
    let map = vec![Step::Index(2), Step::Key("spec")];
    let edit = Edit::Set { map, key: "at", value: Node::plain(2), comment: String::new() };
    assert_eq!(document.edited(&[edit]).unwrap(), text.replace("  at: 1", "  at: 2"));
}
