//! An HTTP server on loopback, which keeps the requests that it gets.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::Value;

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    /// With the query.
    pub path: String,
    /// By their names in lower case.
    pub headers: BTreeMap<String, String>,
    pub body: String,
}

impl Request {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_default()
    }
}

pub enum Response {
    Reply {
        status: u16,
        headers: Vec<(&'static str, String)>,
        body: String,
    },
    /// Breaks off with something that is no answer.
    Drop,
    /// Says nothing for as long as the server lives.
    Hang,
}

impl Response {
    pub fn json(status: u16, body: Value) -> Self {
        Self::Reply {
            status,
            headers: vec![("Content-Type", "application/json".to_owned())],
            body: body.to_string(),
        }
    }

    pub fn status(status: u16) -> Self {
        Self::Reply { status, headers: Vec::new(), body: String::new() }
    }
}

pub struct Server {
    /// `http://127.0.0.1:PORT`.
    pub url: String,
    server: Arc<tiny_http::Server>,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Server {
    pub fn start(mut answer: impl FnMut(&Request) -> Response + Send + 'static) -> Self {
        let server = Arc::new(tiny_http::Server::http("127.0.0.1:0").unwrap());
        let requests = Arc::new(Mutex::new(Vec::new()));
        let (listener, log) = (server.clone(), requests.clone());
        thread::spawn(move || {
            let mut hanging = Vec::new();
            for mut incoming in listener.incoming_requests() {
                let mut body = String::new();
                let _ = incoming.as_reader().read_to_string(&mut body);
                let header = |header: &tiny_http::Header| {
                    (header.field.to_string().to_lowercase(), header.value.to_string())
                };
                let headers = incoming.headers().iter().map(header).collect();
                let request = Request {
                    method: incoming.method().to_string(),
                    path: incoming.url().to_owned(),
                    headers,
                    body,
                };
                log.lock().unwrap().push(request.clone());
                match answer(&request) {
                    Response::Reply { status, headers, body } => {
                        let mut reply = tiny_http::Response::from_string(body).with_status_code(status);
                        headers.iter().for_each(|(name, value)| {
                            reply.add_header(tiny_http::Header::from_bytes(*name, &**value).unwrap())
                        });
                        let _ = incoming.respond(reply);
                    }
                    Response::Drop => {
                        let mut socket = incoming.into_writer();
                        let _ = socket.write_all(b"\0\r\n\r\n").and_then(|()| socket.flush());
                    }
                    Response::Hang => hanging.push(incoming),
                }
            }
        });
        Self { url: format!("http://{}", server.server_addr()), server, requests }
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.server.unblock();
    }
}
