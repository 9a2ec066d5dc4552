//! The `participants` view: what each entity is called, and the places that it fills (Chambers and Jurafsky 2009).

use itertools::Itertools;

use super::{Unit, Units, lemma_word, plain, unit_word};
use crate::corpus::document::{Document, Mention};
use crate::english::syntax::{Pos, Pronoun, Relation, Syntax};
use crate::support::unit::{ARGUMENT_MARK, GAP};

/// The units of one mention.
pub(crate) struct Participant {
    head: usize,
    /// What it is called: `:doctor`, `:Byron` or `:she`.
    pub name: String,
    pub is_pronoun: bool,
    /// The word that governs it, and the unit of its place there: `rob#obj`, `live#in` or `dog#poss`.
    pub slot: Option<(usize, String)>,
}

impl Participant {
    pub fn new(document: &Document, syntax: &Syntax, mention: &Mention) -> Self {
        let head = syntax.head_of(mention.span.clone());
        let word = &syntax[head];
        let pronoun = Pronoun::of(word.form).filter(|_| !matches!(word.pos, Pos::Noun | Pos::Propn | Pos::Num));
        let is_list = syntax.children_by(head, Relation::Conj).any(|conjunct| mention.span.contains(&conjunct));
        let name = match (pronoun, word.pos) {
            _ if is_list => "and".into(),
            (Some(pronoun), _) => pronoun.name().into(),
            (_, Pos::Num) => "0".into(),
            (_, Pos::Propn) => {
                capitalised(&lemma_word(document, syntax.children_by(head, Relation::Flat).next_back().unwrap_or(head)))
            }
            // The form, since a plural is called *they*.
            _ => unit_word(&document.tokens[head].form),
        };
        let is_pronoun = pronoun.is_some() && !is_list;
        Self { head, name: format!("{ARGUMENT_MARK}{name}"), is_pronoun, slot: slot(document, syntax, head) }
    }
}

fn capitalised(word: &str) -> String {
    let mut letters = word.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

fn slot(document: &Document, syntax: &Syntax, head: usize) -> Option<(usize, String)> {
    let renamed = syntax[head].head.filter(|_| syntax[head].relation == Relation::Appos);
    let word = renamed.unwrap_or_else(|| plain::first_conjunct(syntax, head));
    let governor = syntax[word].head?;
    let lemma = lemma_word(document, governor);
    let unit = match syntax[word].relation {
        Relation::Nsubj | Relation::NsubjOuter | Relation::Expl if !syntax[governor].pos.is_verbal() => {
            format!("be({lemma})#subj")
        }
        Relation::Nsubj | Relation::NsubjOuter | Relation::Expl | Relation::Agent => lemma + "#subj",
        Relation::NsubjPass | Relation::Obj => lemma + "#obj",
        Relation::Iobj => lemma + "#to",
        Relation::Poss => lemma + "#poss",
        Relation::Compound if syntax[word].pos == Pos::Propn && syntax[governor].pos == Pos::Noun => lemma + "#mod",
        Relation::Obl | Relation::Nmod => {
            format!("{lemma}#{}", lemma_word(document, syntax.child(word, Relation::Case)?))
        }
        _ => return None,
    };
    Some((governor, unit))
}

/// The chain of the entity with these mentions. Each token among `gaps` adds the unit `_`.
pub(super) fn chain(document: &Document, syntax: &Syntax, mentions: &[Mention], gaps: &[usize]) -> Units {
    let units = |Participant { head, name, slot, .. }| {
        let slot = slot.filter(|(governor, _)| !gaps.contains(governor));
        (
            head,
            [Unit::at(head, name)]
                .into_iter()
                .chain(slot.map(|(governor, unit)| Unit::at(governor, unit)))
                .collect_vec(),
        )
    };
    let mentions = mentions.iter().map(|mention| units(Participant::new(document, syntax, mention)));
    let gaps = gaps.iter().map(|&gap| (gap, vec![Unit::at(gap, GAP)]));
    let list = mentions.chain(gaps).sorted_by_key(|&(head, _)| head).flat_map(|(_, units)| units).collect_vec();
    Units { frames: list.len(), list }
}
