//! Has a pretrained encoder read a document, and makes a vector of each relation.

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use ndarray::Array2;

use super::Reading;
use super::case::links;
use super::context::Link;
use crate::corpus::document::Document;
use crate::corpus::relations::Discourse;
use crate::english::syntax::{Pos, Syntax};
use crate::english::transformer::{Transformer, Word};
use crate::support::budget::MIB;
use crate::support::error::{Error, Result};
use crate::support::shares;

/// A relation's vector joins the mean vectors of its connective, of each argument and of each argument's head.
pub(super) const PARTS: usize = 5;

/// A row for each relation.
pub(super) fn encode(encoder: &Transformer, discourse: &Discourse, reading: Reading<'_>) -> Result<Array2<f32>> {
    let (document, shape) = (&discourse.document, (discourse.relations.len(), PARTS * encoder.width()));
    let least = shares::ENCODED_RELATIONS.whole_for(shape.0 * shape.1 * size_of::<f32>());
    if reading.budget.memory() < least {
        let (name, least) = (&document.name, least.div_ceil(MIB));
        return Err(Error::Unsupported(format!(
            "the relations of {name} need --memory {least}M; or split the document"
        )));
    }
    let syntax = &Syntax::new(document);
    let links = links(discourse, syntax)?;
    let gaps = links.iter().filter(|link| link.connective.is_empty()).map(|link| gap(syntax, link)).collect();
    let text = Text::new(document, syntax, &gaps);
    let words = |tokens: &[usize]| tokens.iter().map(|&token| text.places[token]).collect_vec();
    let parts = |link: &Link| -> [Vec<usize>; PARTS] {
        let [first, second] = &link.arguments;
        let connective = match link.connective.is_empty() {
            true => vec![text.gaps[&gap(syntax, link)]],
            false => words(&link.connective),
        };
        [connective, words(&first.tokens), words(&second.tokens), words(&[first.head]), words(&[second.head])]
    };
    let means =
        encoder.means(&text.words, &links.iter().flat_map(parts).collect_vec(), reading.budget, reading.monitor)?;
    Ok(means.into_shape_with_order(shape).expect("each link has as many parts"))
}

/// The token before which a connective would stand: the first of the later argument, after any *and*.
fn gap(syntax: &Syntax, link: &Link) -> usize {
    let later = &link.arguments[usize::from(link.arguments[1].tokens[0] == link.seam())];
    later
        .tokens
        .iter()
        .copied()
        .find(|&token| !matches!(syntax[token].pos, Pos::Punct | Pos::Cconj))
        .unwrap_or(link.seam())
}

/// A document as running text, with a hidden word in each gap: *It rained. ▢, we stayed.* The encoder learned to guess
/// hidden words, so its vector there tells which connective would fit.
struct Text<'a> {
    words: Vec<Word<'a>>,
    /// The index among `words` of each token, and of the gap before each token that has one.
    places: Vec<usize>,
    gaps: HashMap<usize, usize>,
}

impl<'a> Text<'a> {
    fn new(document: &'a Document, syntax: &Syntax, gaps: &HashSet<usize>) -> Self {
        let mut text = Self { words: Vec::new(), places: vec![0; document.tokens.len()], gaps: HashMap::default() };
        let mark = |mark: &'a str| Word { text: Some(mark.into()), follows_space: false, starts_sentence: false };
        for sentence in document.sentences.iter().filter(|sentence| !sentence.is_empty()) {
            let (first, mut is_opening, mut follows_space) = (text.words.len(), true, true);
            for index in sentence.clone() {
                let token = &document.tokens[index];
                let mut form = as_written(&token.form);
                if gaps.contains(&index) {
                    text.gaps.insert(index, text.words.len());
                    text.words.push(Word { text: None, follows_space, starts_sentence: false });
                    follows_space = true;
                    if is_opening {
                        text.words.push(mark(","));
                        if syntax[index].pos != Pos::Propn
                            && form != "I"
                            && !form.chars().skip(1).any(char::is_uppercase)
                        {
                            form = form.to_lowercase().into();
                        }
                    }
                }
                is_opening &= !form.contains(char::is_alphanumeric);
                let (joins_left, joins_right) = joins(&form, &token.xpos);
                text.places[index] = text.words.len();
                text.words.push(Word {
                    text: Some(form),
                    follows_space: follows_space && !joins_left,
                    starts_sentence: false,
                });
                follows_space = !joins_right;
            }
            text.words[first].starts_sentence = true;
            // A heading would run on into the next sentence.
            if document.tokens[sentence.end - 1].form.ends_with(char::is_alphanumeric) {
                text.words.push(mark("."));
            }
        }
        text
    }
}

/// Undoes the Penn Treebank's escapes, and makes quotation marks straight.
fn as_written(form: &str) -> Cow<'_, str> {
    match form {
        "``" | "''" | "“" | "”" => "\"".into(),
        "-LRB-" => "(".into(),
        "-RRB-" => ")".into(),
        _ if form.contains(['’', '‘']) => form.replace(['’', '‘'], "'").into(),
        _ => form.into(),
    }
}

/// Whether a token is written without a space before it, and after it. Not every format records that.
fn joins(form: &str, tag: &str) -> (bool, bool) {
    let is_ending =
        ["n't", "'s", "'re", "'ve", "'m", "'ll", "'d"].iter().any(|ending| form.eq_ignore_ascii_case(ending));
    let closes = is_ending || matches!(tag, "''" | "POS") || form.chars().all(|mark| ",.;:!?)]}%".contains(mark));
    let opens = tag == "``" || matches!(form, "(" | "[" | "{" | "$");
    let links = matches!(form, "-" | "/");
    (closes || links, opens || links)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::corpus::document::Token;

    #[test]
    fn the_text_reads_as_prose_with_a_hidden_word_in_each_gap() {
        let forms = "Rain It did n’t stop . We stayed -LRB- to read -RRB- .".split(' ');
        let tokens = forms.map(|form| Token { form: form.into(), ..Token::default() }).collect();
        let document = Document { tokens, sentences: vec![0..1, 1..6, 6..13], ..Document::default() };
        let text = Text::new(&document, &Syntax::new(&document), &HashSet::from_iter([6, 9]));
        let written = |word: &Word| " ".repeat(word.follows_space.into()) + word.text.as_deref().unwrap_or("_");
        assert_eq!(text.words.iter().map(written).join(""), " Rain. It didn't stop. _, we stayed (_ to read).");
        assert_eq!([text.gaps[&6], text.places[6]], [7, 9]);
    }
}
