//! A real Redis of a test's own, on loopback.

use std::net::TcpListener;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

/// Ends when it is dropped, and keeps nothing on disk.
pub struct Redis {
    pub port: u16,
    /// `redis://127.0.0.1:PORT`.
    pub url: String,
    child: Child,
    _folder: tempfile::TempDir,
}

/// A loopback port that nothing listens on just now.
pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

impl Redis {
    /// Starts `redis-server` with these arguments besides its address, and waits until it is ready.
    pub fn start(arguments: &[&str]) -> Self {
        for _ in 0..5 {
            let (port, folder) = (free_port(), tempfile::tempdir().unwrap());
            let log = folder.path().join("log");
            let child = Command::new("redis-server")
                .args(["--bind", "127.0.0.1", "--port", &port.to_string(), "--save", "", "--logfile", "log"])
                .args(arguments)
                .current_dir(folder.path())
                .stdin(Stdio::null())
                .spawn()
                .expect("this test needs redis-server on PATH");
            let mut redis = Self { port, url: format!("redis://127.0.0.1:{port}"), child, _folder: folder };
            // Its own log says so, since another test may have taken the port meanwhile.
            while redis.child.try_wait().unwrap().is_none() {
                if std::fs::read_to_string(&log).is_ok_and(|log| log.contains("Ready to accept connections"))
                {
                    return redis;
                }
                std::thread::sleep(Duration::from_millis(20));
            }
        }
        panic!("redis-server {arguments:?} doesn't start");
    }

    /// The answer to a command, such as `["GET", "key"]`.
    #[track_caller]
    pub fn ask<T: redis::FromRedisValue>(&self, words: &[&str]) -> T {
        let mut connection = redis::Client::open(self.url.as_str()).unwrap().get_connection().unwrap();
        redis::Cmd::new().arg(words).query(&mut connection).unwrap()
    }
}

impl Drop for Redis {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
