//! Certificates as database servers really have them. `psql`, given the same URL, says which must connect.

use crate::harness::Sandbox;
use crate::harness::installed::Installed;
use crate::postgres_server::Postgres;

/// Shell that leaves a `root` authority, an `other` of the same name, and `sign NAME ISSUER SUBJECT [EXTENSIONS]`.
const PRELUDE: &str = r#"set -e
ec='-newkey ec -pkeyopt ec_paramgen_curve:P-256'
for name in root other; do openssl req -x509 -nodes -days 2 $ec -subj /CN=root -keyout $name.key -out $name.crt; done
sign() {
  openssl req -new -nodes $ec -subj "/CN=$3" -keyout $1.key -out request
  printf '%b' "${4:-}" > extensions
  openssl x509 -req -in request -days ${days:-2} -CA $2.crt -CAkey $2.key ${4:+-extfile extensions} -out $1.crt
}
"#;

/// Gives how many of the URLs connect.
fn agrees_with_psql(script: &str) -> usize {
    let files = Sandbox::new();
    files.sh(&format!("{PRELUDE}{script}")).ok();
    let server = Postgres::start(Some(&files.dir));
    let job = Installed::daily("lock: {url_env: LOCK_URL, at_most_for: 1h}\ncommand: 'true'");
    let mut connected = 0;
    let mut compare = |host: &str, query: String| {
        let url = format!("{}?{query}", server.url.replace("127.0.0.1", host));
        // libpq finds the home folder in HOME since version 15.
        let theirs = job.tool("psql").args([&url, "-Xc", "SELECT 1"]).output().expect("this test needs psql");
        job.write(".env", format!("LOCK_URL={url}\n"));
        let ours = job.run("run job").never_says("s3cr3t");
        assert_eq!(ours.code == Some(0), theirs.status.success(), "{url}\n{ours}\n{theirs:?}");
        connected += usize::from(theirs.status.success());
    };
    for mode in ["disable", "allow", "prefer", "require", "verify-ca", "verify-full"] {
        compare("localhost", format!("sslmode={mode}"));
        for root in ["root", "other", "absent"] {
            compare("localhost", format!("sslmode={mode}&sslrootcert={}/{root}.crt", files.dir.display()));
        }
    }
    job.write(job.home.join(".postgresql/root.crt"), files.read("root.crt"));
    ["localhost", "127.0.0.1"].into_iter().for_each(|host| compare(host, "sslmode=verify-full".into()));
    connected
}

#[test]
fn a_self_signed_certificate_is_its_own_root() {
    // The first is the command in PostgreSQL's manual.
    let usual =
        "openssl req -new -x509 -days 2 -nodes -text -out server.crt -keyout server.key -subj /CN=localhost";
    let version_1 = "openssl req -new -nodes $ec -subj /CN=127.0.0.1 -keyout server.key -out request
        openssl x509 -req -in request -signkey server.key -out server.crt";
    assert_eq!(agrees_with_psql(&format!("{usual}; cp server.crt root.crt")), 12);
    assert_eq!(agrees_with_psql(&format!("{version_1}; cp server.crt root.crt")), 11);
}

#[test]
fn a_certificate_of_version_1_is_followed_to_its_root() {
    let chain = "sign middle root middle basicConstraints=CA:TRUE; sign server middle localhost; cat middle.crt >> server.crt";
    assert_eq!(agrees_with_psql(chain), 12);
}

#[test]
fn what_psql_distrusts_is_refused() {
    let by_no_authority =
        "sign middle root middle; sign server middle localhost; cat middle.crt >> server.crt";
    assert_eq!(agrees_with_psql(by_no_authority), 6);
    assert_eq!(agrees_with_psql("days=-1; sign server root localhost"), 6);
    assert_eq!(agrees_with_psql("sign server root localhost subjectAltName=DNS:db.example.com"), 10);
}
