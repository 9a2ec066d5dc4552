//! Reshapes spaCy's ClearNLP trees as Universal Dependencies. One difference remains: the head of a name is still its
//! last word, where UD has the first.

use super::{Relation, Syntax, Tree, Word};
use crate::corpus::document::Token;
use crate::support::learn::hash;

/// Whether any label exists only in ClearNLP, which shows that the trees follow that scheme.
pub(super) fn is_used_by(tokens: &[Token]) -> bool {
    tokens.iter().any(|token| matches!(token.deprel.as_str(), "ROOT" | "prep" | "pobj" | "attr" | "acomp" | "poss"))
}

/// The words of `supplied`, with new heads and relations.
pub(super) fn reshape(supplied: &Syntax, tokens: &[Token]) -> Vec<Word> {
    let mut words = supplied.words.clone();
    for index in 0..words.len() {
        relabel(supplied, tokens, &mut words, index);
    }
    promote_content_words(supplied, tokens, &mut words);
    flatten_coordination(&mut words);
    words
}

/// Makes the distinctions that ClearNLP leaves to the shape of the tree.
fn relabel(supplied: &Syntax, tokens: &[Token], words: &mut [Word], index: usize) {
    if supplied.child(index, Relation::Expl).is_some() {
        let existing = supplied.children(index).iter().filter(|&&child| tokens[child].deprel == "attr");
        existing.for_each(|&child| words[child].relation = Relation::Nsubj);
    }
    let Some(head) = supplied[index].head else { return };
    let has = |label: &str| supplied.children(index).iter().any(|&child| tokens[child].deprel == label);
    words[index].relation = match tokens[index].deprel.as_str() {
        "prep" => match (supplied[head].pos.is_nominal(), has("pcomp") && !has("pobj")) {
            (true, true) => Relation::Acl,
            (true, false) => Relation::Nmod,
            (false, true) => Relation::Advcl,
            (false, false) => Relation::Obl,
        },
        "dative" if has("pobj") => Relation::Obl,
        "aux" if supplied[index].tag == const { hash("TO") } => Relation::Mark,
        "ccomp" if index > head && is_small_clause(supplied, index) => {
            let Some(subject) = supplied.subject(index) else { return };
            if supplied[subject].relation == Relation::Csubj {
                return;
            }
            (words[subject].head, words[subject].relation) = (Some(head), Relation::Obj);
            Relation::Xcomp
        }
        _ => return,
    };
}

/// Whether the word heads a clause without tense, as in *made him leave* or *want it to be good*. UD treats the subject
/// of such a clause as an object of the main verb.
fn is_small_clause(supplied: &Syntax, index: usize) -> bool {
    let is_finite = |word: usize| [hash("VBD"), hash("VBP"), hash("VBZ"), hash("MD")].contains(&supplied[word].tag);
    let makes_full_clause = |&child: &usize| match supplied[child].relation {
        Relation::Aux | Relation::AuxPass => is_finite(child),
        relation => relation == Relation::Mark,
    };
    !is_finite(index) && !supplied.children(index).iter().any(makes_full_clause)
}

/// If the word is a preposition or a copula: the child that UD makes the head in its place, and the word's relation to
/// that child. For *in Paris*, those are *Paris* and `Case`.
fn complement(supplied: &Syntax, tokens: &[Token], index: usize) -> Option<(usize, Relation)> {
    let children = || supplied.children(index).iter().copied();
    let labelled = |label: &str| children().rfind(|&child| tokens[child].deprel == label);
    let following = |label: &str| children().find(|&child| child > index && tokens[child].deprel == label);
    if supplied[index].lemma == const { hash("be") } {
        if supplied.child(index, Relation::Expl).is_some() {
            return None;
        }
        let is_clause = following("ccomp").or_else(|| following("xcomp")).is_some();
        let place = || following("prep").or_else(|| following("advmod")).filter(|_| !is_clause);
        return Some((labelled("acomp").or_else(|| labelled("attr")).or_else(place)?, Relation::Cop));
    }
    if let Some(object) = following("pobj").or_else(|| labelled("pobj")) {
        return Some((object, Relation::Case));
    }
    if let Some(clause) = labelled("pcomp") {
        return Some((clause, if supplied[clause].pos.is_verbal() { Relation::Mark } else { Relation::Case }));
    }
    following("prep").filter(|_| tokens[index].deprel == "prep").map(|inner| (inner, Relation::Case))
}

/// Makes each preposition's object, and each copula's predicate, the head of its phrase. The other children of the
/// preposition or copula move to the new head.
fn promote_content_words(supplied: &Syntax, tokens: &[Token], words: &mut [Word]) {
    let complements: Vec<_> = (0..words.len()).map(|index| complement(supplied, tokens, index)).collect();
    let mut content: Vec<usize> = (0..words.len()).collect();
    for &index in supplied.tree.top_down.iter().rev() {
        if let Some((complement, _)) = complements[index] {
            content[index] = content[complement];
        }
    }
    for &index in &supplied.tree.top_down {
        let Word { head, relation, .. } = words[index];
        match complements[index] {
            Some((complement, function)) => {
                (words[complement].head, words[complement].relation) = (head, relation);
                (words[index].head, words[index].relation) = (Some(content[index]), function);
            }
            None => words[index].head = head.map(|head| content[head]),
        }
    }
}

/// Attaches every conjunct to the first, and each conjunction to the conjunct after it.
fn flatten_coordination(words: &mut [Word]) {
    let tree = Tree::new(words);
    for &head in &tree.top_down {
        let mut next_conjunct = None;
        for &child in tree.children(head).iter().rev().take_while(|&&child| child > head) {
            match words[child].relation {
                Relation::Conj => {
                    next_conjunct = Some(child);
                    if words[head].relation == Relation::Conj {
                        words[child].head = words[head].head;
                    }
                }
                Relation::Cc | Relation::Punct => words[child].head = next_conjunct.or(Some(head)),
                _ => {}
            }
        }
    }
}
