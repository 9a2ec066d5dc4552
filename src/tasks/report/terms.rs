//! The report's terms and abbreviations, in plain words.

use super::grid::{Method, System};
use super::html::{Html, element};
use crate::support::unit::View;

const DATA: [(&str, &str); 8] = [
    (
        "unit",
        "One item of a chain: an event such as Arrest, a connective such as but, or the period that ends a sentence.",
    ),
    ("frame", "An event, named by the kind of situation in FrameNet: buy and purchase are both Commerce_buy."),
    ("compound", "One unit for verbs that stand close together, as in wanted to eat."),
    ("types", "The different units that a model knows: its vocabulary."),
    ("fc", "Frame chains: all the events of a document in order, with the connectives between them."),
    ("ec", "Entity-centred chains: the events of one person or thing in order, each with the role that it has there."),
    ("<unk>", "What a model sees in place of a unit that was too rare to learn."),
    ("held-out", "Documents that no model was trained on, so that they can test the models."),
];
const MEASURES: [(&str, &str); 6] = [
    (
        "perplexity",
        "How surprised a model is by each next unit, as if it were choosing among so many equally likely ones. Lower is \
         better.",
    ),
    ("gap", "A place where one unit was hidden. The model ranks every unit that it knows as a guess: the cloze test."),
    (
        "MRR",
        "Mean reciprocal rank: a gap scores 1 if the first guess is right, ½ if the second is, and so on. Higher is better.",
    ),
    ("R@30", "Recall at 30: the share of gaps in which one of the first 30 guesses is right. Higher is better."),
    ("on frames", "Over only the gaps that hide an event. Periods and connectives are frequent, and so easy to guess."),
    (
        "paper",
        "In italics: the figure of Peng and Roth 2016 on New York Times articles. The corpora differ, so compare ratios \
         and orderings.",
    ),
];
const VARIANTS: [(&str, &str); 4] = [
    ("+TRI", "Mixed with the trigram, which has the weight that is shown in brackets."),
    ("-FM", "Without frame mapping: events keep their verb's own sense in PropBank, in place of a FrameNet frame."),
    ("w/o DIS", "Without discourse connectives, the words such as but and because that link two events."),
    ("departures", "Where a model is not built as the paper's is. The last section explains each."),
];

pub(super) fn chains_of(view: View) -> &'static str {
    if view == View::Ec { "entity-centred chains" } else { "frame chains" }
}

/// A method's name, and how it works.
fn explain(method: Method) -> [&'static str; 2] {
    match method {
        Method::Pmi => {
            ["pointwise mutual information", "prefers units that occur together more than chance would have it"]
        }
        Method::Unigram => ["the unigram", "guesses by frequency alone, and is the baseline to beat"],
        Method::Bigram => ["the bigram", "counts what follows each unit"],
        Method::Trigram => ["the trigram", "counts what follows each pair of units"],
        Method::Cbow => {
            ["continuous bag of words", "learns vectors, and guesses a unit from the mean of those around it"]
        }
        Method::Skipgram => ["skip-gram", "learns vectors with which each unit guesses those around it"],
        Method::Lbl => {
            ["the log-bilinear model", "learns vectors, and weighs each unit of the context by its distance"]
        }
        Method::PaperLbl => ["the log-bilinear model with a window of 5", "is the one to compare with the paper"],
    }
}

pub(super) fn in_words(system: System) -> String {
    format!("{}{}", explain(system.member.method)[0], if system.is_mixed { ", mixed with the trigram" } else { "" })
}

pub(super) fn glossary() -> Html {
    let method = |method: Method| {
        let [name, working] = explain(method);
        (method.label(), format!("{}{}, which {working}.", name[..1].to_uppercase(), &name[1..]))
    };
    let owned = |terms: &[(&'static str, &str)]| Vec::from_iter(terms.iter().map(|&(term, text)| (term, text.into())));
    let models = Method::ALL.into_iter().map(method).chain(owned(&VARIANTS)).collect();
    let group = |(heading, terms): (&str, Vec<(&str, String)>)| {
        let terms =
            Html::from_iter(terms.into_iter().flat_map(|(term, text)| [element("dt", term), element("dd", text)]));
        Html::from_iter([element("h3", heading), terms.within("dl")]).within("div")
    };
    let groups = [("The data", owned(&DATA)), ("The measures", owned(&MEASURES)), ("The models", models)];
    Html::from_iter([element("h2", "Terms"), Html::from_iter(groups.map(group)).within(r#"div class="terms""#)])
}
