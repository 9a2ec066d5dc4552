//! The explorer: its files, which are compiled in, and the requests that serve it beside the queries.

mod describe;
mod mark;

use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::routing::{get, post};
use serde_json::json;

use super::reply::{Failure, Reply};
use super::{App, api};

const HTML: &str = "text/html; charset=utf-8";
const CSS: &str = "text/css; charset=utf-8";
const SCRIPT: &str = "text/javascript; charset=utf-8";

/// The path, type and content of files that are served under their own names.
macro_rules! files {
    ($kind:expr, $($name:literal),+ $(,)?) => {
        &[$((concat!("/", $name), $kind, include_str!($name))),+]
    };
}

const FILES: [&[(&str, &str, &str)]; 3] = [
    &[("/", HTML, include_str!("index.html"))],
    files!(CSS, "explorer.css", "explorer/ask.css", "explorer/corpus.css", "explorer/script.css"),
    files!(
        SCRIPT,
        "explorer.js",
        "explorer/about.js",
        "explorer/address.js",
        "explorer/answers.js",
        "explorer/ask.js",
        "explorer/chain.js",
        "explorer/completions.js",
        "explorer/concordance.js",
        "explorer/dom.js",
        "explorer/evidence.js",
        "explorer/examples.js",
        "explorer/graph.js",
        "explorer/hits.js",
        "explorer/neighbours.js",
        "explorer/panel.js",
        "explorer/question.js",
        "explorer/script.js",
        "explorer/server.js",
        "explorer/status.js",
        "explorer/store.js",
        "explorer/task.js",
        "explorer/text.js",
        "explorer/words.js",
    ),
];

pub(super) fn routes() -> Router<Arc<App>> {
    let files = FILES.into_iter().flatten().fold(Router::new(), |router, &(path, kind, content)| {
        router.route(path, get(move || async move { ([(CONTENT_TYPE, kind)], content) }))
    });
    files
        .route("/api/about", get(about))
        .route("/api/describe", post(api::answer::<describe::Describe>))
        .route("/api/mark", post(mark::answer))
}

/// What this server can do, whatever its store holds.
async fn about(State(app): State<Arc<App>>) -> Result<Reply, Failure> {
    Reply::of(&json!({ "corpus": app.options.shows_corpus, "english": cfg!(feature = "english") }))
}
