//! Each route, with the fields that it takes and the keys that it answers with.

use itertools::Itertools;
use serde_json::{Value, json};

use super::assert_recorded;
use super::json::shape;
use crate::serve::{Server, VECTORS, add_story, store_with};

/// Requests that bring out every key of a route's answers.
fn requests(route: &str) -> Value {
    match route {
        "score" => json!([
            { "model": "trigram", "sequence": "rob.01", "per_token": true },
            { "model": "trigram", "sequences": ["rob.01"] },
            { "model": "trigram", "sequence": "none of these words is an event" },
        ]),
        "predict" => json!([
            { "model": "trigram", "query": "and", "glosses": true },
            { "model": "pairs", "queries": ["and"] },
            { "model": "words", "query": "Ann _", "text": true },
            { "model": "trigram", "query": "rob.01 but _", "rank": "association", "why": true },
        ]),
        "similar" => json!([
            { "model": "vectors", "token": "rob.01", "glosses": true },
            { "model": "vectors", "tokens": ["rob.01"] },
        ]),
        "complete" => json!([{ "model": "trigram", "prefix": "rob." }]),
        "units" => json!([{ "model": "trigram", "query": "rob.01 _", "labels": true }]),
        "why" => json!([{ "model": "trigram", "query": "rob.01 _", "answer": "arrest.01" }]),
        "describe" => json!([{ "model": "trigram" }]),
        "mark" => json!([{ "text": "Tom robbed a bank, but the police arrested him." }]),
        "choose" => json!([{ "model": "trigram", "context": "rob.01", "options": ["arrest.01", "flee.05"] }]),
        "order" => json!([{ "model": "trigram", "events": ["arrest.01", "sneeze.01"] }]),
        "generate" => json!([{ "model": "trigram", "start": "rob.01", "beam": 2 }]),
        "script" => json!([{ "model": "pairs", "event": "arrest.01", "pictures": true }]),
        "count" => json!([
            { "phrase": "rob.01", "view": "fc", "next": 1, "by": "genre" },
            { "phrases": ["rob.01"], "view": "fc", "where": ["colour=red"] },
        ]),
        "find" => {
            json!([{ "pattern": "rob _ arrest", "view": "fc", "where": ["genre=crime"] }, { "pattern": "_", "view": "fc" }])
        }
        "show" => json!([{ "document": "story.txt" }]),
        "overlap" => json!([{ "texts": ["They robbed a bank."], "view": "fc", "ngram": 1 }]),
        "compare" => json!([{ "where": ["genre=crime"], "view": "fc" }]),
        _ => panic!("add requests for /api/{route}"),
    }
}

/// The fields of a request. Another test holds the description to those that the server accepts.
fn fields(schema: &Value) -> String {
    let describe = |(name, field): (&String, &Value)| {
        let is_required = schema["required"].as_array().unwrap().contains(&json!(name));
        let default = field.get("default").map_or(String::new(), |default| format!(" = {default}"));
        format!("  {name}{}: {}{default}\n", if is_required { "" } else { "?" }, field["type"].as_str().unwrap())
    };
    schema["properties"].as_object().unwrap().iter().map(describe).collect()
}

#[test]
fn routes_are_as_recorded() {
    let sandbox = store_with(&[VECTORS, "pairs --model pmi"]);
    sandbox.pipe("ingest store - --format sequences", "Ann won\n");
    sandbox.run("train store words --view tokens");
    add_story(&sandbox);
    let server = Server::start(&sandbox, "store");
    let record = |(path, operations): (&String, &Value)| {
        let (Some(post), Some(route)) = (operations.get("post"), path.strip_prefix("/api/")) else {
            let keys = if path == "/metrics" { "  text\n".into() } else { shape(&[server.get(path).json()]) };
            return format!("GET {path}\n{keys}");
        };
        let requests = requests(route);
        let answers = requests.as_array().unwrap().iter().map(|body| server.post(route, body).json()).collect_vec();
        let fields = fields(&post["requestBody"]["content"]["application/json"]["schema"]);
        format!("POST {path}\n{fields}gives\n{}", shape(&answers))
    };
    let routes = server.get("/openapi.json").json()["paths"].as_object().unwrap().iter().map(record).join("\n");
    let failure = shape(&[serde_json::from_str(&server.get("/nothing").body).unwrap()]);
    assert_recorded("http.txt", &format!("{routes}\nany failure\n{failure}"));
}
