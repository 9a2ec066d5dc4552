//! CoNLL-2016's `relations.json`, a relation a line, and `parses.json`, one object of all documents.

use std::fmt;
use std::io::BufRead;

use foldhash::HashMap;
use itertools::Itertools;
use serde::de::{self, IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::files::{beside, each_line};
use super::{Discourse, Relation, Visit, joined};
use crate::corpus::Source;
use crate::corpus::document::Token;
use crate::support::error::{AtPath, Error, Result};
use crate::support::limits::MAX_SENTENCE_TOKENS;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Row {
    #[serde(rename = "DocID")]
    document: String,
    #[serde(rename = "ID")]
    id: Option<u64>,
    /// Empty in a file that is yet to be labelled.
    #[serde(default)]
    r#type: String,
    #[serde(default)]
    sense: Vec<String>,
    #[serde(default)]
    connective: Span,
    arg1: Span,
    arg2: Span,
}

#[derive(Default, Deserialize)]
struct Span {
    #[serde(default, rename = "TokenList")]
    tokens: Vec<Position>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a token is an index in the document, or five numbers of which that is the third")]
enum Position {
    Gold(IgnoredAny, IgnoredAny, u32, IgnoredAny, IgnoredAny),
    Plain(u32),
}

#[derive(Deserialize)]
struct Parse {
    sentences: Vec<Sentence>,
}

#[derive(Deserialize)]
struct Sentence {
    words: Vec<(String, Attributes)>,
    /// Label, head and dependent: `["nsubj", "rained-2", "It-1"]`.
    #[serde(default)]
    dependencies: Vec<[String; 3]>,
    #[serde(default)]
    parsetree: String,
}

#[derive(Deserialize)]
struct Attributes {
    #[serde(default, rename = "PartOfSpeech")]
    tag: String,
}

pub(super) fn read(source: &Source, visit: Visit<'_>) -> Result<()> {
    let absent =
        || Error::input(source.label(), None, "parses.json, which has the words, is not beside it; put it there");
    let parses = beside(source, "parses.json").ok_or_else(absent)?;
    let mut relations = HashMap::<String, Vec<(u64, Relation)>>::default();
    each_line(source, |line, number| {
        let row: Row =
            serde_json::from_str(line).map_err(|error| format!("{}; write a relation a line", cause(&error)))?;
        if !row.r#type.eq_ignore_ascii_case("NoRel") {
            relations.entry(row.document.clone()).or_default().push((number, row.into()));
        }
        Ok(())
    })?;
    each_parse(&parses, &mut |name, parse| {
        let Some(rows) = relations.remove(&name) else { return Ok(()) };
        let mut discourse = discourse(name, parse).map_err(|cause| Error::input(parses.label(), None, cause))?;
        for (line, row) in rows {
            let row = row.checked(discourse.document.tokens.len());
            discourse.relations.push(row.map_err(|cause| Error::input(source.label(), line, cause))?);
        }
        visit(discourse)
    })?;
    match relations.iter().map(|(name, rows)| (rows[0].0, name)).min() {
        Some((line, name)) => {
            Err(Error::input(source.label(), line, format!("{name:?} is not in parses.json; add it")))
        }
        None => Ok(()),
    }
}

impl From<Row> for Relation {
    fn from(row: Row) -> Self {
        let indices = |span: Span| {
            span.tokens.into_iter().map(|(Position::Gold(_, _, index, ..) | Position::Plain(index))| index as usize)
        };
        let is_explicit = match row.r#type.as_str() {
            "" => !row.connective.tokens.is_empty(),
            kind => kind.eq_ignore_ascii_case("Explicit"),
        };
        let connective = indices(row.connective).filter(|_| is_explicit).collect();
        let arguments = [row.arg1, row.arg2].map(|span| joined(indices(span).map(|index| index..index + 1).collect()));
        Self { id: row.id, is_explicit, connective, arguments, senses: row.sense }
    }
}

/// serde_json's message, without the place that it appends.
fn cause(error: &serde_json::Error) -> String {
    let message = error.to_string();
    message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause).into()
}

/// Streams the documents: the training set's `parses.json` would not fit in the budget.
fn each_parse(source: &Source, visit: &mut dyn FnMut(String, Parse) -> Result<()>) -> Result<()> {
    struct Parses<'a>(&'a mut dyn FnMut(String, Parse) -> Result<()>, &'a mut Result<()>);

    impl<'de> Visitor<'de> for Parses<'_> {
        type Value = ();

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("an object of documents")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut documents: A) -> Result<(), A::Error> {
            while let Some((name, parse)) = documents.next_entry()? {
                *self.1 = self.0(name, parse);
                self.1.as_ref().map_err(de::Error::custom)?;
            }
            Ok(())
        }
    }

    let mut reader = source.open()?;
    if reader.fill_buf().at(source.label())?.starts_with("\u{feff}".as_bytes()) {
        reader.consume('\u{feff}'.len_utf8());
    }
    let mut visited = Ok(());
    let mut json = serde_json::Deserializer::from_reader(reader);
    // A compressed file's checksum comes after the closing brace.
    let parsed = json.deserialize_map(Parses(visit, &mut visited)).and_then(|()| json.end());
    visited?;
    parsed.map_err(|error| {
        if error.is_io() {
            return Error::io(source.label(), error.into());
        }
        Error::input(source.label(), error.line() as u64, format!("{}; give CoNLL-2016's parses.json", cause(&error)))
    })
}

fn discourse(name: String, parse: Parse) -> Result<Discourse, String> {
    let mut discourse = Discourse { is_conll2016: true, ..Discourse::default() };
    let document = &mut discourse.document;
    for sentence in parse.sentences.into_iter().filter(|sentence| !sentence.words.is_empty()) {
        if sentence.words.len() > MAX_SENTENCE_TOKENS {
            return Err(format!("a sentence of {name:?} has over {MAX_SENTENCE_TOKENS} tokens; split it"));
        }
        let span = document.tokens.len()..document.tokens.len() + sentence.words.len();
        let token = |(form, Attributes { tag })| Token { form, xpos: tag, ..Token::default() };
        let mut tokens = sentence.words.into_iter().map(token).collect_vec();
        attach(&mut tokens, &sentence.dependencies).map_err(|edge| {
            format!("the dependency {edge:?} of {name:?} names no word of its sentence; write each as word-number")
        })?;
        document.parsed |= !sentence.dependencies.is_empty();
        let placed = |token: Token| Token { head: token.head.map(|head| span.start + head), ..token };
        document.tokens.extend(tokens.into_iter().map(placed));
        discourse.trees.add(&sentence.parsetree, span.clone());
        document.sentences.push(span);
    }
    document.name = name;
    Ok(discourse)
}

/// Makes a tree of Stanford dependencies, which leave out punctuation and can give a word several heads.
fn attach<'a>(tokens: &mut [Token], dependencies: &'a [[String; 3]]) -> Result<(), &'a [String; 3]> {
    let length = tokens.len();
    let number =
        |word: &str| word.rsplit('-').next()?.trim_end_matches('\'').parse().ok().filter(|&id: &usize| id <= length);
    for edge @ [label, head, dependent] in dependencies {
        let head = number(head).ok_or(edge)?.checked_sub(1);
        let dependent = number(dependent).and_then(|id| id.checked_sub(1)).ok_or(edge)?;
        let mut ancestors = std::iter::successors(head, |&word| tokens[word].head);
        if tokens[dependent].deprel.is_empty() && !ancestors.contains(&dependent) {
            (tokens[dependent].head, tokens[dependent].deprel) = (head, clear_label(label).into());
        }
    }
    let root = tokens.iter().position(|token| token.head.is_none() && !token.deprel.is_empty());
    for token in tokens.iter_mut().filter(|token| token.deprel.is_empty()) {
        (token.head, token.deprel) = (root, "punct".into());
    }
    Ok(())
}

/// The ClearNLP name of a Stanford label.
fn clear_label(label: &str) -> &str {
    match label {
        "" => "dep",
        "root" => "ROOT",
        "nn" => "compound",
        "num" => "nummod",
        "possessive" => "case",
        "rcmod" => "relcl",
        "tmod" => "npadvmod",
        "infmod" | "partmod" | "vmod" => "acl",
        label => label,
    }
}
