//! A real PostgreSQL of a test's own, on loopback.

use std::fs;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, geteuid, kill_process};

use crate::harness::Outcome;
use crate::harness::installed::eventually;
use crate::redis_server::free_port;

/// PostgreSQL refuses to run as root.
const NOBODY: u32 = 65534;

/// Its clock is Seoul's, so that a lock timed by the session's zone would show. It ends when it is dropped.
pub struct Postgres {
    /// `postgres://postgres:s3cr3t@127.0.0.1:PORT/postgres`.
    pub url: String,
    child: Child,
    _folder: tempfile::TempDir,
}

/// Debian keeps the server's programs off `PATH`.
fn program(name: &str, folder: &Path) -> Command {
    let versions = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
    let installed =
        versions.map(|version| version.path().join("bin").join(name)).filter(|it| it.exists()).max();
    let mut command = Command::new(installed.unwrap_or_else(|| PathBuf::from(name)));
    command.current_dir(folder).env("LC_ALL", "C").stdin(Stdio::null());
    if geteuid().is_root() {
        command.uid(NOBODY).gid(NOBODY);
    }
    command
}

impl Postgres {
    /// With the folder of a `server.crt` and its `server.key`, it takes connections over TLS alone.
    pub fn start(tls: Option<&Path>) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let hand_over = |path: &Path| {
            if geteuid().is_root() {
                std::os::unix::fs::chown(path, Some(NOBODY), Some(NOBODY)).unwrap();
            }
        };
        let (data, log) = (folder.path().join("data"), folder.path().join("log"));
        hand_over(folder.path());
        fs::write(folder.path().join("password"), "s3cr3t").unwrap();
        let mut init = program("initdb", folder.path());
        init.args([
            "-D",
            "data",
            "-U",
            "postgres",
            "-E",
            "UTF8",
            "--no-sync",
            "--pwfile=password",
            "-A",
            "scram-sha-256",
        ]);
        Outcome::from(init.output().expect("this test needs PostgreSQL's initdb")).ok();
        let mut settings = vec![
            "listen_addresses=127.0.0.1",
            "unix_socket_directories=",
            "fsync=off",
            "timezone=Asia/Seoul",
        ];
        if let Some(tls) = tls {
            for name in ["server.crt", "server.key"] {
                fs::copy(tls.join(name), data.join(name)).unwrap();
                hand_over(&data.join(name));
            }
            fs::write(data.join("pg_hba.conf"), "hostssl all all 127.0.0.1/32 scram-sha-256\n").unwrap();
            settings.push("ssl=on");
        }
        for _ in 0..5 {
            let (port, mut server) = (free_port().to_string(), program("postgres", folder.path()));
            server
                .args(["-D", "data", "-p", &port])
                .args(settings.iter().flat_map(|setting| ["-c", setting]));
            let mut child = server.stderr(fs::File::create(&log).unwrap()).spawn().unwrap();
            let ready = || fs::read_to_string(&log).unwrap().contains("ready to accept connections");
            eventually("PostgreSQL", || ready() || child.try_wait().unwrap().is_some());
            if ready() {
                let url = format!("postgres://postgres:s3cr3t@127.0.0.1:{port}/postgres");
                return Self { url, child, _folder: folder };
            }
            child.wait().unwrap();
        }
        panic!("PostgreSQL doesn't start: {}", fs::read_to_string(&log).unwrap());
    }

    pub fn client(&self) -> postgres::Client {
        postgres::Client::connect(&self.url, postgres::NoTls).unwrap()
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        let _ = kill_process(Pid::from_child(&self.child), Signal::QUIT);
        let _ = self.child.wait();
    }
}
