//! The requests that search the corpus, and need no model.

use std::sync::Arc;

use axum::Extension;
use axum::body::Body;
use axum::extract::State;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::App;
use super::api::{MAX_BATCH, MAX_ENGLISH_BYTES, MAX_UNITS, admitted, at_most, in_batch, read_json};
use super::connections::Client;
use super::reply::{Failure, Reply};
use super::requests::Inputs;
use crate::{CompareOptions, CountOptions, Error, Evidence, FindOptions, OverlapOptions, View};

const DEFAULT_HITS: u64 = 20;
const MAX_HITS: u64 = 1000;
/// A page of hits ends early once it holds about this much.
const MAX_PAGE_BYTES: usize = 256 << 10;
/// The most documents of one name that are shown.
const MAX_SHOWN: usize = 16;

pub(super) trait Search: DeserializeOwned + Send + 'static {
    fn answer(self, evidence: &Evidence) -> Result<Reply, Failure>;
}

pub(super) async fn answer<S: Search>(
    State(app): State<Arc<App>>,
    Extension(client): Extension<Client>,
    body: Body,
) -> Result<Reply, Failure> {
    let app = &app;
    admitted(app, client, body, |body, slot, monitor| async move {
        let (search, shared) = (read_json::<S>(&body)?, app.clone());
        // A search may read the whole corpus, which must not hold up the queries of models.
        let reply =
            app.searches.run(move |_| search.answer(&shared.evidence(&shared.store.newest())?.with_monitor(monitor)));
        Ok(reply.await?.holding(slot))
    })
    .await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Count {
    phrase: Option<String>,
    phrases: Option<Vec<String>>,
    view: Option<View>,
    #[serde(default, rename = "where")]
    conditions: Vec<String>,
    #[serde(default)]
    text: bool,
    next: Option<usize>,
    by: Option<String>,
}

impl Search for Count {
    fn answer(self, evidence: &Evidence) -> Result<Reply, Failure> {
        let Self { phrase, phrases, view, conditions, text, next, by } = self;
        let Inputs { mut lines, is_batch } = Inputs::either(phrase, phrases, ["phrase", "phrases"])?;
        at_most(lines.len(), if by.is_some() { 1 } else { MAX_BATCH }, "phrases")?;
        if next.is_some_and(|next| next == 0 || next.saturating_mul(lines.len()) > MAX_UNITS) {
            return Err(Failure::bad(format!(
                "next must be from 1 to {MAX_UNITS} in all; the semlm command can list all"
            )));
        }
        if text {
            at_most(
                lines.iter().map(String::len).max().unwrap_or(0),
                MAX_ENGLISH_BYTES,
                "bytes of English in one input",
            )?;
            lines = lines
                .iter()
                .map(|line| Ok(evidence.units_of_text(line, view)?.join(" ")))
                .collect::<Result<_, Error>>()?;
        }
        let counts = evidence.count_batch(&lines, &CountOptions { view, conditions, next, by });
        let counts = counts.map_err(|error| in_batch(error, is_batch, 0))?;
        if is_batch { Reply::of(&json!({ "results": counts })) } else { Reply::of(&counts[0]) }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Find {
    pattern: String,
    view: Option<View>,
    #[serde(default, rename = "where")]
    conditions: Vec<String>,
    within: Option<usize>,
    #[serde(default)]
    skip: u64,
    limit: Option<u64>,
    sample: Option<usize>,
    #[serde(default)]
    seed: u64,
}

impl Search for Find {
    fn answer(self, evidence: &Evidence) -> Result<Reply, Failure> {
        let Self { pattern, view, conditions, within, skip, limit, sample, seed } = self;
        let limit = Some(limit.unwrap_or(DEFAULT_HITS)).filter(|limit| (1..=MAX_HITS).contains(limit));
        let limit =
            limit.ok_or_else(|| Failure::bad(format!("limit must be from 1 to {MAX_HITS}; ask for more with skip")))?;
        // One hit more tells whether there is another page.
        let options = FindOptions { view, conditions, within, skip, limit: Some(limit + 1), sample, seed };
        let (mut hits, mut bytes, mut next) = (Vec::new(), 0, None);
        let listed = evidence.for_each_hit(&pattern, &options, |hit| {
            if hits.len() as u64 == limit || bytes > MAX_PAGE_BYTES {
                next = Some(skip.saturating_add(hits.len() as u64));
                return Err(Error::Interrupted);
            }
            let texts = hit.units.iter().chain(&hit.text).chain(hit.meta.values());
            bytes += texts.map(|text| text.len() + size_of::<String>()).sum::<usize>();
            hits.push(hit);
            Ok(())
        });
        if next.is_none() {
            listed?;
        }
        Reply::of(&json!({ "hits": hits, "next": next }))
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Show {
    document: String,
    #[serde(default)]
    views: Vec<View>,
}

impl Search for Show {
    fn answer(self, evidence: &Evidence) -> Result<Reply, Failure> {
        let mut documents = Vec::new();
        evidence.show(&self.document, &self.views, |shown| {
            documents.push(shown);
            let too_many =
                || Error::Unsupported(format!("over {MAX_SHOWN} documents have that name; use the semlm command"));
            (documents.len() <= MAX_SHOWN).then_some(()).ok_or_else(too_many)
        })?;
        Reply::of(&json!({ "documents": documents }))
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Overlap {
    texts: Vec<String>,
    view: Option<View>,
    #[serde(default, rename = "where")]
    conditions: Vec<String>,
    ngram: Option<usize>,
}

impl Search for Overlap {
    fn answer(self, evidence: &Evidence) -> Result<Reply, Failure> {
        let (Self { texts, view, conditions, ngram }, default) = (self, OverlapOptions::default());
        at_most(texts.len(), MAX_BATCH, "texts")?;
        let options = OverlapOptions { view, conditions, ngram: ngram.unwrap_or(default.ngram), ..default };
        let (named, mut results) = (Vec::from_iter((0u32..).map(|place| place.to_string()).zip(texts)), Vec::new());
        evidence.overlap_texts(&named, &options, |overlap| {
            results.push(overlap);
            Ok(())
        })?;
        Reply::of(&json!({ "results": results }))
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Compare {
    #[serde(rename = "where")]
    conditions: Vec<String>,
    #[serde(default)]
    against: Vec<String>,
    view: Option<View>,
    top: Option<usize>,
}

impl Search for Compare {
    fn answer(self, evidence: &Evidence) -> Result<Reply, Failure> {
        let Self { conditions, against, view, top } = self;
        let top = top.unwrap_or(CompareOptions::default().top);
        at_most(top.saturating_mul(4), MAX_UNITS, "units and pairs to list")?;
        Reply::of(&evidence.compare(&CompareOptions { view, conditions, against, top })?)
    }
}
