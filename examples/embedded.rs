//! A program that embeds semlm to guess a visitor's next page. It needs none of the crate's features:
//!
//! ```sh
//! cargo run --example embedded --no-default-features
//! ```

use semlm::{PredictOptions, Store, View};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    let store = Store::create(folder.path().join("visits.store"))?;
    let visits = ["home search shoes cart", "home search shoes", "home search hats cart"];
    store.ingest_sequences(None, visits.map(Ok), &Default::default())?;
    store.train("pages", &Default::default())?;

    let model = store.model("pages")?;
    let mut options = PredictOptions::default();
    options.top = 2;
    for next in model.predict("home search _", &options)? {
        println!("after home search: {} ({:.0}%)", next.token, 100.0 * next.weight);
    }

    // Finding the events in prose takes the feature `english`. Without it, the error says so.
    let story = ("story".to_owned(), "They robbed a bank, but the police arrested them.".to_owned());
    let mut events = semlm::IngestOptions::default();
    events.views = vec![View::Fc];
    match store.ingest_texts([Ok(story)].into_iter(), &events) {
        Ok(ingested) => println!("added {} story", ingested.added),
        Err(error) => println!("no story was added: {error}"),
    }
    Ok(())
}
