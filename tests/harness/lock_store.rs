//! A stand-in for Redis that knows what a lock asks of it, and a store that is down. Both are on loopback.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

/// Each key's value, and the milliseconds that it was given to live. None expires by itself.
type Keys = Arc<Mutex<HashMap<String, (String, i64)>>>;

pub struct LockStore {
    pub url: String,
    keys: Keys,
}

/// Serves each connection in a thread, until the tests end, and gives the URL.
fn listen(serve: impl Fn(TcpStream) + Clone + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let serve = serve.clone();
            std::thread::spawn(move || serve(stream));
        }
    });
    format!("redis://{address}")
}

/// The URL of a store that hangs up on everyone.
pub fn store_that_is_down() -> String {
    listen(drop)
}

impl LockStore {
    pub fn start() -> Self {
        let keys = Keys::default();
        let served = keys.clone();
        let url = listen(move |stream| {
            stream.set_nodelay(true).unwrap();
            let mut input = BufReader::new(&stream);
            while let Some(words) = command(&mut input) {
                let _ = (&stream).write_all(answer(&served, &words).as_bytes());
            }
        });
        Self { url, keys }
    }

    /// Holds a lock with this value, as another program would.
    pub fn hold(&self, name: &str, value: &str) {
        self.keys.lock().unwrap().insert(format!("job-lock:default:{name}"), (value.to_owned(), 60_000));
    }

    pub fn expire_locks(&self) {
        self.keys.lock().unwrap().retain(|_, (_, life)| *life == 0);
    }

    pub fn forget_everything(&self) {
        self.keys.lock().unwrap().clear();
    }
}

fn command(input: &mut impl BufRead) -> Option<Vec<String>> {
    fn length(input: &mut impl BufRead) -> Option<usize> {
        input.lines().next()?.ok()?.get(1..)?.parse().ok()
    }
    let word = |input: &mut _| {
        let mut bytes = vec![0; length(input)? + 2];
        Read::read_exact(input, &mut bytes).ok()?;
        String::from_utf8(bytes[..bytes.len() - 2].to_vec()).ok()
    };
    (0..length(input)?).map(|_| word(input)).collect()
}

fn answer(keys: &Keys, words: &[String]) -> String {
    let mut keys = keys.lock().unwrap();
    match &*words[0] {
        "GET" => keys.get(&words[1]).map_or("$-1\r\n".into(), |(it, _)| format!("${}\r\n{it}\r\n", it.len())),
        "PTTL" => format!(":{}\r\n", keys.get(&words[1]).map_or(-2, |(_, life)| *life)),
        // The runner's one script: it sets the keys if each holds what is expected.
        "EVAL" => {
            let (names, rest) = words[3..].split_at(words[2].parse().unwrap());
            let (new, life, old) = (&rest[0], rest[1].parse().unwrap(), &rest[2..]);
            let same = names.iter().zip(old).all(|(name, old)| keys.get(name).map_or("", |it| &it.0) == old);
            keys.extend(names.iter().filter(|_| same).map(|name| (name.clone(), (new.clone(), life))));
            keys.retain(|_, (value, _)| !value.is_empty());
            format!(":{}\r\n", u8::from(same))
        }
        _ => "+OK\r\n".into(),
    }
}
