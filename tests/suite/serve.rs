//! The HTTP API, through the binary and sockets on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use needs::needs;
use serde_json::{Value, json};

use crate::support::{Sandbox, assert_contains, spacy};

const CHAINS: &str = include_str!("../../samples/chains.seq");

pub struct Server {
    process: Child,
    address: String,
}

pub struct Response {
    pub status: u16,
    head: String,
    pub body: String,
}

impl Response {
    fn read(mut stream: TcpStream) -> Self {
        let mut text = String::new();
        stream.read_to_string(&mut text).unwrap();
        let (head, body) = text.split_once("\r\n\r\n").unwrap();
        Self { status: head[9..12].parse().unwrap(), head: head.into(), body: body.into() }
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        assert_eq!(self.status, 200, "{}", self.body);
        serde_json::from_str(&self.body).unwrap()
    }

    #[track_caller]
    fn assert_fails(&self, status: u16, cause: &str) {
        assert_eq!(self.status, status, "{}", self.body);
        assert_contains(serde_json::from_str::<Value>(&self.body).unwrap()["error"].as_str().unwrap(), cause);
    }
}

impl Server {
    pub fn start(sandbox: &Sandbox, arguments: &str) -> Self {
        Self::of(&mut sandbox.command(&format!("serve {arguments}")))
    }

    fn of(command: &mut Command) -> Self {
        let mut process = command.args(["--port", "0", "--json"]).stdout(Stdio::piped()).spawn().unwrap();
        let line = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let url = serde_json::from_str::<Value>(&line).unwrap()["url"].take();
        let address = url.as_str().unwrap().strip_prefix("http://").unwrap().to_owned();
        assert!(address.starts_with("127.0.0.1:"), "{address}");
        Self { process, address }
    }

    /// Sends a request's line and headers, and as much of its body as is given.
    fn begin(&self, request: &str, headers: &str, body: &str) -> TcpStream {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        let text = format!("{request} HTTP/1.1\r\nConnection: close\r\n{headers}\r\n\r\n{body}");
        stream.write_all(text.as_bytes()).unwrap();
        stream
    }

    fn begin_post(&self, route: &str, length: usize, body: &str) -> TcpStream {
        self.begin(&format!("POST /api/{route}"), &format!("Host: localhost\r\nContent-Length: {length}"), body)
    }

    /// A request whose headers the server has read, and whose body it waits for.
    fn admitted(&self, length: usize) -> TcpStream {
        let headers = format!("Host: localhost\r\nContent-Length: {length}\r\nExpect: 100-continue");
        let (mut stream, mut reply) = (self.begin("POST /api/predict", &headers, ""), [0; 25]);
        stream.read_exact(&mut reply).unwrap();
        assert_eq!(&reply, b"HTTP/1.1 100 Continue\r\n\r\n");
        stream
    }

    pub fn get(&self, path: &str) -> Response {
        Response::read(self.begin(&format!("GET {path}"), &format!("Host: {}", self.address), ""))
    }

    pub fn post(&self, route: &str, body: impl ToString) -> Response {
        let body = body.to_string();
        Response::read(self.begin_post(route, body.len(), &body))
    }

    fn terminate(&self) {
        assert!(Command::new("sh").arg("-c").arg(format!("kill {}", self.process.id())).status().unwrap().success());
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// A store of the sample chains with the model `trigram`, and these others.
pub fn store_with(models: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("chains.seq", CHAINS);
    sandbox.run("ingest store chains.seq --view fc");
    for model in ["trigram"].iter().chain(models) {
        sandbox.run(&format!("train store {model} --min-count 1"));
    }
    sandbox
}

pub const VECTORS: &str = "vectors --model cbow --dim 8 --epochs 2";

#[track_caller]
/// Adds a document that has text and metadata.
pub fn add_story(sandbox: &Sandbox) {
    sandbox.write("story.txt", "They robbed a bank, but the police arrested them.");
    sandbox.run("ingest store story.txt --view fc --tag genre=crime --tag year=1900");
}

fn eventually(condition: impl Fn() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(120), "it never happened");
        std::thread::sleep(Duration::from_millis(50));
    }
}

fn without_source(mut answer: Value) -> Value {
    let fields = answer.as_object_mut().unwrap();
    assert!(fields.remove("model").unwrap().is_string() && fields.remove("generation").unwrap().is_u64());
    answer
}

fn tokens(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|entry| entry["token"].as_str().unwrap()).collect()
}

#[test]
fn answers_are_those_of_the_commands() {
    let sandbox = store_with(&[VECTORS, "pairs --model pmi"]);
    // So small a budget keeps only two of the three models open.
    let server = Server::start(&sandbox, "store --memory 8M");
    assert_eq!(server.get("/api/info").json(), sandbox.json("info store"));
    for (route, request, command) in [
        ("predict", json!({ "model": "trigram", "query": "rob.01 _ ." }), "trigram 'rob.01 _ .'"),
        ("predict", json!({ "model": "pairs", "query": ".", "top": 2, "frames": true }), "pairs . --top 2 --frames"),
        ("predict", json!({ "model": "vectors", "query": "and", "mix": "trigram" }), "vectors and --mix trigram"),
        ("similar", json!({ "model": "vectors", "token": "arrest.01", "top": 3 }), "vectors arrest.01 --top 3"),
    ] {
        let answer = without_source(server.post(route, request).json());
        assert_eq!(answer, sandbox.json(&format!("{route} store {command}")));
    }
    let lines: Vec<&str> = CHAINS.lines().chain(["", "zork"]).cycle().take(70).collect();
    let batch =
        server.post("score", json!({ "model": "trigram", "sequences": lines, "per_token": true, "no_end": true }));
    let printed = sandbox.json_lines("score store trigram --per-token --no-end", &(lines.join("\n") + "\n"));
    assert_eq!(batch.json()["results"], json!(printed));
    assert_eq!(server.post("predict", json!({ "model": "trigram", "queries": [] })).json()["results"], json!([]));
}

#[test]
fn units_are_read_glossed_and_completed() {
    let sandbox = store_with(&["bare --no-connectives"]);
    let server = Server::start(&sandbox, "store");
    let units = server.post("units", json!({ "model": "bare", "query": "rob.01 but _ put.06(off)" })).json();
    assert_eq!(units["units"][0]["token"], "Robbery");
    assert_eq!(units["units"][0]["known"], true);
    assert_eq!(units["units"][1], json!({ "unit": "but", "token": null, "known": false }));
    let unknown = json!({ "unit": "put.06(off)", "token": "Change_event_time(off)", "known": false, "gloss": "delay" });
    assert_eq!(units["units"][3], unknown);

    let fillers = server.post("predict", json!({ "model": "trigram", "query": "rob.01 but", "glosses": true })).json();
    assert_contains(fillers["predictions"][0]["gloss"].as_str().unwrap(), "arrest.01: ");
    let complete = |prefix| server.post("complete", json!({ "model": "trigram", "prefix": prefix })).json();
    assert_eq!(tokens(&complete("a")["completions"])[..2], ["and", "Arrest"]);
    assert_eq!(tokens(&complete("stea")["completions"]), ["Theft"]);
    assert_eq!(complete("stea")["completions"][0]["sense"], "steal.01");
    assert_eq!(complete("é")["completions"], json!([]));
}

#[test]
fn a_common_unit_is_completed_from_behind_thousands_of_rare_ones() {
    let sandbox = Sandbox::new();
    sandbox.write("words.seq", String::from_iter((0..6000).map(|number| format!("w{number} wz\n"))));
    sandbox.run("ingest store words.seq");
    sandbox.run("train store words --order 1");
    let answer =
        Server::start(&sandbox, "store").post("complete", json!({ "model": "words", "prefix": "w", "top": 2 }));
    assert_eq!(answer.json()["completions"], json!([{ "token": "wz", "count": 6000 }, { "token": "w0", "count": 1 }]));
}

#[test]
fn bad_requests_are_told_the_cause() {
    let sandbox = store_with(&[VECTORS, "pairs --model pmi"]);
    let server = Server::start(&sandbox, "store");
    let late_fault = [vec!["and"; 40], vec!["_ _"]].concat();
    for (route, body, status, cause) in [
        ("score", json!({ "sequence": "a" }), 400, "missing field `model`"),
        ("score", json!({ "model": "trigram" }), 400, "either `sequence`"),
        ("score", json!({ "model": "trigram", "sequence": "a", "sequences": [] }), 400, "either `sequence`"),
        ("score", json!({ "model": "trigram", "sequence": "a <s> b" }), 400, "<s> may only begin"),
        ("score", json!({ "model": "trigram", "sequence": "a", "weight": 0.1 }), 400, "`mix`"),
        ("score", json!({ "model": "trigram", "sequence": "a", "mix": "vectors", "weight": 2 }), 400, "from 0 to 1"),
        ("score", json!({ "model": "pairs", "sequence": "a" }), 422, "no probabilities"),
        ("score", json!({ "model": "trigram", "sequences": vec![""; 1001] }), 413, "1001 inputs"),
        ("score", json!({ "model": "trigram", "sequence": "a ".repeat(5001), "per_token": true }), 413, "5001 units"),
        ("score", json!({ "model": "trigram", "sequence": "a".repeat(20_000), "text": true }), 413, "English"),
        ("predict", json!({ "model": "other", "query": "a" }), 404, "use pairs, trigram, vectors"),
        ("predict", json!({ "model": "trigram", "query": "a", "topp": 1 }), 400, "unknown field `topp`"),
        ("predict", json!({ "model": "trigram", "query": "a", "top": 0 }), 400, "top must be"),
        ("predict", json!({ "model": "trigram", "queries": ["a", "b"], "top": u64::MAX }), 400, "top must be"),
        ("predict", json!({ "model": "trigram", "queries": vec!["a"; 9], "top": 5000 }), 413, "45000 units to list"),
        ("predict", json!({ "model": "trigram", "queries": late_fault }), 400, "input 41: a query has one gap"),
        ("similar", json!({ "model": "trigram", "token": "and" }), 422, "no vectors"),
        ("similar", json!({ "model": "vectors", "token": "zork" }), 404, "zork"),
        ("train", json!({}), 404, "no route /api/train"),
    ] {
        server.post(route, body).assert_fails(status, cause);
    }
    server.post("score", "{\"model\": ").assert_fails(400, "line 1 column 10");
    server.get("/api/score").assert_fails(405, "does not take GET");
    Response::read(server.begin_post("score", 1 << 30, "")).assert_fails(413, "1 MiB");
    assert_eq!(server.post("score", "\u{feff}{\"model\": \"trigram\",\r\n\"sequence\": \"and\"}").status, 200);
}

#[test]
fn only_its_own_names_and_pages_are_answered() {
    let sandbox = store_with(&[]);
    let server = Server::start(&sandbox, "store --allow-host models.example");
    let get_as = |host: &str| Response::read(server.begin("GET /api/info", &format!("Host: {host}"), ""));
    for host in ["localhost", "LOCALHOST:9000", "127.0.0.1", "[::1]:80", "models.example:443"] {
        assert_eq!(get_as(host).status, 200, "{host}");
    }
    for host in ["other.example", "localhost.other.example", "127.0.0.1.other.example:80"] {
        get_as(host).assert_fails(403, "--allow-host");
    }
    Response::read(server.begin("GET /", "Accept: */*", "")).assert_fails(400, "Host header");
    let from_elsewhere = server.begin("POST /api/score", "Host: localhost\r\nSec-Fetch-Site: cross-site", "");
    Response::read(from_elsewhere).assert_fails(403, "other sites");
    assert_contains(&server.get("/").head, "content-security-policy: default-src 'none'");
}

#[test]
fn the_description_has_working_examples_and_every_field() {
    let sandbox = store_with(&[VECTORS]);
    add_story(&sandbox);
    let server = Server::start(&sandbox, "store");
    let description = server.get("/openapi.json").json();
    let paths = description["paths"].as_object().unwrap();
    assert_eq!(paths.len(), 21);
    for (path, operations) in paths {
        let (Some(post), Some(route)) = (operations.get("post"), path.strip_prefix("/api/")) else {
            assert_eq!(server.get(path).status, 200);
            continue;
        };
        let body = &post["requestBody"]["content"]["application/json"];
        assert_eq!(server.post(route, &body["example"]).status, 200, "{path}");
        // The answer to an unknown field lists the known ones.
        let refusal = server.post(route, json!({ "?": 0 })).body;
        let accepted: Vec<&str> = refusal.split('`').skip(3).step_by(2).collect();
        assert_eq!(accepted, Vec::from_iter(body["schema"]["properties"].as_object().unwrap().keys()), "{path}");
    }
}

#[test]
fn it_follows_the_store_and_outlasts_its_absence() {
    let sandbox = store_with(&[]);
    let server = Server::start(&sandbox, "store --quiet");
    let ask = |model| server.post("predict", json!({ "model": model, "query": "and", "top": 1 }));
    assert_eq!(ask("trigram").json()["generation"], 1);

    sandbox.write("more.seq", "and so\nbut and so\n. and so\nso and so\n");
    sandbox.run("ingest store more.seq --view fc --train trigram");
    eventually(|| ask("trigram").json()["generation"] == 2);
    assert_eq!(tokens(&ask("trigram").json()["predictions"]), ["so"]);

    sandbox.run("train store bigram --order 2 --min-count 1");
    sandbox.run("drop store trigram");
    eventually(|| ask("trigram").status == 404);
    sandbox.run("snapshot store saved");
    std::fs::remove_dir_all(sandbox.path("store")).unwrap();
    eventually(|| server.get("/health").json()["status"] == "behind");
    assert_eq!(ask("bigram").status, 200);
    sandbox.run("restore saved store");
    eventually(|| server.get("/health").json() == json!({ "status": "ok" }));

    let from_snapshot =
        Server::start(&sandbox, "saved").post("predict", json!({ "model": "bigram", "query": "and", "top": 1 }));
    assert_eq!(from_snapshot.json(), ask("bigram").json());
}

/// A server whose parser never answers, so that each query in English keeps its slot.
fn with_stuck_parser(sandbox: &Sandbox, flags: &str) -> Server {
    sandbox.write("stuck", "#!/bin/sh\necho ready\ncat >/dev/null\n");
    std::fs::set_permissions(sandbox.path("stuck"), PermissionsExt::from_mode(0o755)).unwrap();
    Server::of(sandbox.command(&format!("serve store {flags}")).env("SEMLM_PYTHON", sandbox.path("stuck")))
}

#[test]
fn too_many_queries_in_progress_are_refused() {
    let sandbox = store_with(&[]);
    let server = with_stuck_parser(&sandbox, "--memory 16M --timeout 5m");
    let english = json!({ "model": "trigram", "query": "She ran.", "text": true }).to_string();
    let _waiting = Vec::from_iter((0..40).map(|_| server.begin_post("predict", english.len(), &english)));
    eventually(|| server.post("predict", "").status == 429);
    server.post("predict", "").assert_fails(429, "too many requests");
    assert_eq!(server.get("/health").status, 200);
}

#[test]
fn clients_that_stall_do_not_lock_others_out() {
    let sandbox = store_with(&[]);
    let server = Server::start(&sandbox, "store --memory 16M --timeout 1h");
    let query = json!({ "model": "trigram", "query": "and" }).to_string();
    let ask = |body: &str| {
        let stream = server.begin_post("predict", body.len(), body);
        stream.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
        assert_eq!(Response::read(stream).json()["query"], "and");
    };
    // These are more than there are query slots, than large uploads at once, and at last than connections.
    let mut stalled = Vec::from_iter((0..40).map(|_| server.admitted(100)));
    ask(&query);
    stalled.extend((0..40).map(|_| server.begin_post("predict", 100_000, &" ".repeat(50_000))));
    ask(&(" ".repeat(100_000) + &query));
    stalled.extend((0..300).map(|_| server.begin_post("predict", 100, "{")));
    ask(&query);
}

#[test]
fn a_client_that_half_closes_gets_its_answer() {
    let sandbox = store_with(&[]);
    let server = Server::start(&sandbox, "store");
    let body = json!({ "model": "trigram", "query": "and" }).to_string();
    let half_closed = |sent: &str| {
        let stream = server.begin_post("predict", body.len(), sent);
        stream.shutdown(std::net::Shutdown::Write).unwrap();
        Response::read(stream)
    };
    (0..20).for_each(|_| assert_eq!(half_closed(&body).json()["query"], "and"));
    half_closed(&body[..5]).assert_fails(400, "the body could not be read");
}

#[test]
fn a_stop_finishes_the_requests_at_hand() {
    let sandbox = store_with(&[]);
    let mut server = Server::start(&sandbox, "store --memory 16M --timeout 5m");
    let body = json!({ "model": "trigram", "query": "and" }).to_string();
    let waiting: Vec<TcpStream> = (0..32).map(|_| server.admitted(body.len())).collect();
    server.terminate();
    std::thread::sleep(Duration::from_millis(300));
    for mut stream in waiting {
        stream.write_all(body.as_bytes()).unwrap();
        assert_eq!(Response::read(stream).json()["query"], "and");
    }
    assert_eq!(server.process.wait().unwrap().code(), Some(0));
}

#[test]
fn slow_clients_and_slow_answers_run_out_of_time() {
    let sandbox = store_with(&[]);
    let server = with_stuck_parser(&sandbox, "--timeout 1s");
    let stalled = server.admitted(100);
    let english = json!({ "model": "trigram", "query": "She ran.", "text": true });
    server.post("predict", english).assert_fails(503, "--timeout");
    Response::read(stalled).assert_fails(408, "did not arrive");
    // The parser is still stuck, and units do not wait for it.
    eventually(|| server.post("predict", json!({ "model": "trigram", "query": "and" })).status == 200);
}

#[needs(spacy)]
#[test]
fn english_is_read_by_one_parser_for_all_models_and_generations() {
    let python = spacy();
    let sandbox = store_with(&["senses --no-framenet"]);
    sandbox.write("python", format!("#!/bin/sh\necho started >>starts\nexec '{}' \"$@\"\n", python.display()));
    std::fs::set_permissions(sandbox.path("python"), PermissionsExt::from_mode(0o755)).unwrap();
    let server = Server::of(sandbox.command("serve store --timeout 5m").env("SEMLM_PYTHON", sandbox.path("python")));
    let ask = |model| server.post("predict", json!({ "model": model, "query": "He robbed her, but _.", "text": true }));
    assert_eq!(ask("trigram").json()["units"], json!(["rob.01", "but", "_", "."]));
    sandbox.pipe("ingest store - --format sequences --view fc --train senses", "rob.01 .\n");
    eventually(|| ask("senses").json()["generation"] == 2);
    assert_eq!(tokens(&ask("senses").json()["predictions"])[0], "arrest.01");
    assert_eq!(sandbox.read("starts"), "started\n");
}

#[test]
fn starting_fails_with_the_way_out() {
    let sandbox = store_with(&[]);
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port();
    assert_contains(&sandbox.error(&format!("serve store --port {port}")), "is in use; choose another --port");
    assert_contains(&sandbox.error("serve nothing --port 0"), "there is no store");
}

#[test]
fn batches_of_real_size_and_prose_are_answered_as_the_command_answers_them() {
    let sandbox = crate::filtering::trained();
    let server = Server::start(&sandbox, "store --memory 16M --timeout 5m");
    let prose = "The police came, and they arrested a man who had robbed the bank on the day before. ".repeat(2);
    for (count, flag, field) in [(1000, "", "no_end"), (200, "--per-token", "per_token"), (200, "--text", "text")] {
        let request = json!({ "model": "words", "sequences": vec![&prose; count], field: !flag.is_empty() });
        let printed = sandbox.json_lines(&format!("score store words {flag}"), &format!("{prose}\n").repeat(count));
        assert_eq!(server.post("score", request).json()["results"], json!(printed), "{flag}");
    }
    let warning = |sequence| {
        server.post("score", json!({ "model": "words", "sequence": sequence })).json()["warnings"][0].clone()
    };
    assert_contains(warning(r#"{"id": 1, "text": "Hello, world."}"#).as_str().unwrap(), "unknown to words");
    assert_eq!(warning("The police"), Value::Null);
    let completed =
        server.post("predict", json!({ "model": "words", "query": "He ran. The _", "text": true, "prefix": "p" }));
    assert_eq!(without_source(completed.json()), sandbox.json("predict store words 'He ran. The _' --text --prefix p"));

    let why = |query, text| {
        server.post("why", json!({ "model": "words", "query": query, "answer": "police", "text": text })).json()
    };
    assert_eq!(why("He ran. The _", true), why("<s> The _", false));
    let marks = json!({ "model": "words", "sequences": vec!["!".repeat(4000); 11], "text": true, "per_token": true });
    server.post("score", marks).assert_fails(413, "44000 units to list");
}

#[test]
fn metrics_count_requests_by_route_and_say_how_far_a_model_is_behind() {
    let sandbox = store_with(&[]);
    let server = Server::start(&sandbox, "store");
    for model in ["trigram", "trigram", "absent"] {
        server.post("predict", json!({ "model": model, "query": "and" }));
    }
    for path in ["/one", "/two?three", "/api/score"] {
        server.get(path);
    }
    sandbox.pipe("ingest store - --format sequences --view fc", "a\nb\nc\n");
    let has = |sample: &str| server.get("/metrics").body.lines().any(|line| line == sample);
    eventually(|| has(r#"semlm_model_sequences_behind{model="trigram"} 3"#));
    for sample in [
        r#"semlm_requests_total{route="/api/predict",status="200"} 2"#,
        r#"semlm_requests_total{route="/api/predict",status="404"} 1"#,
        r#"semlm_requests_total{route="/api/score",status="405"} 1"#,
        r#"semlm_requests_total{route="other",status="404"} 2"#,
        r#"semlm_request_duration_seconds_bucket{route="/api/predict",le="+Inf"} 3"#,
        r#"semlm_model_stale{model="trigram"} 1"#,
    ] {
        assert!(has(sample), "{sample} is not in {}", server.get("/metrics").body);
    }
    sandbox.run("train store trigram");
    eventually(|| has(r#"semlm_model_generation{model="trigram"} 2"#));
    assert!(has(r#"semlm_model_sequences_behind{model="trigram"} 0"#));
    assert_contains(&server.get("/metrics").head, "content-type: text/plain; version=0.0.4");
}
