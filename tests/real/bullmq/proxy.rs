//! A way to a test's Redis that breaks.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::thread;

/// The URL of a proxy for one connection. It passes on `allowed` of the client's writes, and then, as it
/// passes on one more, drops the connection.
pub fn breaking(port: u16, allowed: usize) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("redis://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        let (mut client, mut server) =
            (listener.accept().unwrap().0, TcpStream::connect(("127.0.0.1", port)).unwrap());
        let (mut answers, mut back) = (server.try_clone().unwrap(), client.try_clone().unwrap());
        thread::spawn(move || std::io::copy(&mut answers, &mut back));
        let mut buffer = vec![0; 1 << 20];
        for passed in 0..=allowed {
            let size = client.read(&mut buffer).unwrap_or(0);
            if passed == allowed {
                let _ = client.shutdown(Shutdown::Both);
            }
            let _ = server.write_all(&buffer[..size]);
        }
        let _ = server.shutdown(Shutdown::Write);
    });
    url
}
