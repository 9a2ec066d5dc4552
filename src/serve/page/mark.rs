//! A text's events, connectives and entities, with their places in it. It needs no model and no corpus.

use std::sync::Arc;

use axum::Extension;
use axum::body::Body;
use axum::extract::State;
use serde::{Deserialize, Serialize};

use crate::View;
use crate::english::marking::{MarkedEntity, Marking, Placed};
use crate::models::projection::Projection;
use crate::serve::App;
use crate::serve::api::{MAX_ENGLISH_BYTES, admitted, at_most, read_json};
use crate::serve::connections::Client;
use crate::serve::reply::{Failure, Reply};
use crate::support::unit;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Mark {
    text: String,
}

#[derive(Serialize)]
struct Marked {
    units: Vec<Unit>,
    entities: Vec<Entity>,
}

#[derive(Serialize)]
struct Unit {
    unit: String,
    label: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    gloss: Option<String>,
    event: bool,
    mark: [u32; 2],
}

#[derive(Serialize)]
struct Entity {
    mentions: Vec<[usize; 2]>,
    chain: Vec<Unit>,
}

pub(super) async fn answer(
    State(app): State<Arc<App>>,
    Extension(client): Extension<Client>,
    body: Body,
) -> Result<Reply, Failure> {
    let app = &app;
    admitted(app, client, body, |body, slot, _| async move {
        let (Mark { text }, shared) = (read_json(&body)?, app.clone());
        at_most(text.len(), MAX_ENGLISH_BYTES, "bytes of English")?;
        let reply = app.english.run(move |_| Reply::of(&describe(shared.store.annotator().mark(&text)?)));
        Ok(reply.await?.holding(slot))
    })
    .await
}

fn describe(Marking { units, entities }: Marking) -> Marked {
    let projection = Projection::plain(View::Ec);
    let unit = |(unit, place): Placed| Unit {
        label: projection.label(&unit, &[]),
        gloss: projection.gloss(&unit),
        event: unit::is_frame(&unit),
        mark: [place.start, place.end],
        unit,
    };
    let entity = |MarkedEntity { mentions, chain }| Entity {
        mentions: mentions.into_iter().map(|place| [place.start, place.end]).collect(),
        chain: chain.into_iter().map(unit).collect(),
    };
    Marked { units: units.into_iter().map(unit).collect(), entities: entities.into_iter().map(entity).collect() }
}
