use std::process::Command;

use super::command::hide;
use super::*;

fn replace(command: &str, name: impl FnMut(&str, &str) -> String) -> String {
    Marked::default().replace(command, name)
}

/// Each line has `@@` where a password goes.
const PLACES: &str = include_str!("../../tests/samples/secrets/places.txt");
const ORDINARY: &str = include_str!("../../tests/samples/secrets/ordinary.txt");
const PASSWORDS: [&str; 11] = [
    "swordfish",
    "mysecretword",
    "Zq9b",
    "hunter2",
    "Tr0ub4dor",
    "correct-horse-battery",
    "xKfPqzLm",
    "Summer2024",
    "83920175",
    "c2354d53d2",
    "MARMALADE",
];

#[test]
fn a_password_of_any_shape_is_found_in_any_place() {
    let mut missed = Vec::new();
    for (place, password) in PLACES.lines().flat_map(|place| PASSWORDS.map(|password| (place, password))) {
        let command = place.replace("@@", password);
        let line = format!("0 3 * * * {}", command.replace('%', "\\%"));
        let shown =
            [replace(&command, |label, _| label.into()), hide(&command), mask(&line, Hide::LikelySecrets)];
        missed.extend(shown.into_iter().find(|text| text.contains(password)));
    }
    assert!(missed.is_empty(), "{missed:#?}");
}

#[test]
fn ordinary_commands_stay_as_they_are() {
    let changed: Vec<_> = ORDINARY.lines().filter(|line| hide(line) != *line).map(hide).collect();
    assert!(changed.is_empty(), "{changed:#?}");
}

/// What a real shell gives to a program that is called `tool`.
fn given(command: &str, values: &[String]) -> String {
    let variables = values.iter().enumerate().map(|(index, value)| (format!("S{index}"), value));
    let script = format!("tool() {{ printf '<%s>' \"$A\" \"$@\"; cat; }}; H=host\n{command}");
    let output = Command::new("sh").args(["-c", &script]).envs(variables).current_dir("/").output().unwrap();
    assert!(output.status.success(), "{command}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn the_shell_sees_the_same_words_once_the_secrets_are_out() {
    for command in [
        "A='one $Zq9x' tool",
        "tool --password=\"Zq9x Zq9x\" '--secret=Zq9x' -p'Zq9x'\\''Zq9x' -pZq9x\\ \\$x",
        "tool \"a\"'Zq9x'\"b\" Zq9x\"'\"c '\"Zq9x'",
        "tool \"https://$H/run?a=1&token=Zq9x\" https://example.com/Zq9x/$?",
        "tool -d \"{\\\"token\\\": \\\"Zq9x\\\"}\" \"$(tool Zq9x \"Zq9x y\")\"",
        "tool `tool Zq9x` \"`tool \\\"Zq9x\\\"`\"",
        "tool Zq9x* Zq9x? Zq9x[a-z] ~/x:Zq9x pa$Zq9x",
        "tool \"${UNSET:-Zq9x}\"",
        "tool <<END\nZq9x $H\nEND",
        "echo Zq9x | tool -p 2>&1",
        "tool x # Zq9x",
        "for tenant in Zq9x Zq9y; do tool \"$tenant\"; done",
    ] {
        let mut values = Vec::new();
        let replaced = replace(command, |_, value| {
            values.push(value.to_owned());
            format!("S{}", values.len() - 1)
        });
        assert!(!replaced.contains("Zq9") && !hide(command).contains("Zq9"), "{replaced}");
        assert_eq!(given(&replaced, &values), given(command, &[]), "{replaced}");
    }
}

#[test]
fn a_variable_is_a_secret_unless_it_is_plainly_harmless() {
    let harmless = "RAILS_ENV=production;PATH=/usr/local/bin:/bin:$HOME/.rbenv/shims;TZ=America/Sao_Paulo;LANG=en_US.UTF-8;\
        MAILTO=jo.kim@example.com,ops@acme.io;MAILTO=root;PORT=8080;MAX_BYTES=10485760;DB_HOST=10.0.0.5;PGUSER=acme;DEBUG=false;\
        DATA=/srv/my data;SSH_AUTH_SOCK=/run/agent;TOKEN_TTL=3600;AUTH_URL=https://auth.example.com;AWS_REGION=eu-west-1;\
        DJANGO_SETTINGS_MODULE=pynews.settings;REDIS_URL=redis://localhost:6379/0;CONTENT_TYPE=text/plain;LOG_LEVEL=INFO;\
        RESTIC_PASSWORD_FILE=/etc/restic/pass;SHELL=/bin/bash;NODE_OPTIONS=--max-old-space-size=4096;DISPLAY=:0;EMPTY=";
    let secret = "DBPWD=backup;DB_PASSWORD2=3600;dbPasswordProd=test;X=swordfish;PIN=1234;CARD=4111111111111111;\
        DB=app:swordfish@tcp(db:3306)/shop;LOGIN=scott/tiger;B=/wJalrXUtnFEMI/K7MDENG;OPTS=-u me -p backup;DB_USER=me:Zq9x;\
        U=redis://:backup@db;S=Server=db Password=test;H=https://example.com/swordfish;W=P@ssw0rd;M=open sesame;K=비밀번호";
    for (list, wanted) in [(harmless, false), (secret, true)] {
        let pairs = list.split(';').map(|pair| pair.split_once('=').unwrap());
        let wrong: Vec<_> = pairs.filter(|(name, value)| is_secret(name, value) != wanted).collect();
        assert!(wrong.is_empty(), "{wrong:?}");
    }
}

#[test]
fn a_comment_is_quoted_only_if_it_is_a_plain_sentence() {
    for text in [
        "Nightly backup of Acme's PostgreSQL database (kept 30 days)",
        "Rotate the API token every month",
        "License check: runs nightly",
        "Second pass over the queue",
        "매시 정각",
        "TODO: ask jo@example.com, see https://example.com/docs and /etc/acme.conf",
        "Runs at 03:00 UTC on EC2, Mon-Fri; read/write",
    ] {
        assert!(is_quotable(text), "{text}");
    }
    for text in [
        "password: backup",
        "the password is swordfish",
        "was hunter2",
        "sunshine is the password",
        "the token is backup",
        "login admin / swordfish",
        "admin:swordfish",
        "old: mysqldump -pswordfish shop",
        "pw=swordfish",
        "scott/tiger@orcl",
        "see https://example.com/Zq9Tok5",
        "PIN 839201",
    ] {
        assert!(!is_quotable(text), "{text}");
    }
}

#[test]
fn no_text_makes_it_panic_or_lose_a_line() {
    let pieces = [
        "'", "\"", "`", "$(", ")", "${", "}", "\\", "\n", " ", "<<", "E", "#", "-p", "é", "=", "://", "|",
        "Zq9x", "$", "%", "* ", "-",
    ];
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..3000 {
        let text: String = (0..random.usize(..14)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        replace(&text, |_, _| "S".into());
        for masked in [hide(&text), mask(&text, Hide::EveryValue)] {
            assert_eq!(masked.matches('\n').count(), text.matches('\n').count(), "{text:?}");
        }
    }
}
