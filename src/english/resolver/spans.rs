//! Which stretches of words could be mentions, with the boundaries that OntoNotes would give them.

use std::ops::Range;

use super::lexicon::{Form, Gender, Kinship, Sort, look_up};
use crate::corpus::document::Document;
use crate::english::syntax::{Pos, Relation, Syntax, Word};
use crate::support::learn::hash;

/// A possible mention. A coordination has the same head as its first member.
pub(super) struct Span {
    pub head: usize,
    pub words: Range<usize>,
    pub is_coordination: bool,
}

/// By their first words, and the longer of two first.
pub(super) fn find(document: &Document, syntax: &Syntax) -> Vec<Span> {
    let mut spans = Vec::new();
    for head in (0..document.tokens.len()).filter(|&head| heads_mention(document, syntax, head)) {
        let (single, coordinated) = extents(document, syntax, head);
        let mut push = |words, is_coordination| {
            spans.push(Span { head, words: trim(document, syntax, head, words), is_coordination });
        };
        if let Some(coordinated) = coordinated {
            push(coordinated, true);
        }
        push(single, false);
    }
    spans.sort_by_key(|span| (span.words.start, usize::MAX - span.words.end));
    spans.dedup_by(|a, b| a.words == b.words);
    spans
}

fn heads_mention(document: &Document, syntax: &Syntax, index: usize) -> bool {
    let word = &syntax[index];
    let pronoun = || Form::of_pronoun(word.form).map(|(form, _)| form);
    match (word.pos, word.relation) {
        _ if is_endearment(syntax, index) => true,
        (_, Relation::Flat | Relation::Fixed | Relation::Det | Relation::Nummod | Relation::Amod) => false,
        (_, Relation::Expl | Relation::Case | Relation::Mark | Relation::Punct) => false,
        (Pos::Propn, Relation::Compound) => !is_part_of_name(document, syntax, index),
        (_, Relation::Compound) => false,
        (Pos::Propn, _) if is_stray_title(document, syntax, index) => false,
        (Pos::Noun | Pos::Propn, Relation::Appos) if is_address(document, syntax, index) => true,
        (Pos::Noun | Pos::Propn | Pos::Num, Relation::Appos) => {
            !word.head.is_some_and(|head| syntax[head].pos.is_nominal())
        }
        (Pos::Noun | Pos::Propn, _) => true,
        (Pos::Num, relation) => relation != Relation::Dep,
        (Pos::Pron | Pos::Det, _) => {
            let is_relative = word.head.is_some_and(|head| syntax[head].relation == Relation::Relcl && index < head);
            match pronoun() {
                Some(Form::That) => !is_relative && word.tag != const { hash("WDT") },
                Some(form) => form != Form::There,
                None => word.tag == const { hash("NN") } || word.tag == const { hash("DT") },
            }
        }
        (Pos::Adv, _) => pronoun() == Some(Form::There),
        (Pos::Adj | Pos::Other | Pos::Sym, relation) => {
            matches!(relation, Relation::Nsubj | Relation::NsubjPass | Relation::Obj | Relation::Poss)
                || syntax.child(index, Relation::Det).is_some()
        }
        _ => false,
    }
}

/// Whether a compound's first part is a title or a given name, or within the same named entity as its head.
fn is_part_of_name(document: &Document, syntax: &Syntax, index: usize) -> bool {
    let next = document.tokens.get(index + 1);
    if next.is_some_and(|next| next.ner.starts_with("I-") || next.xpos == "HYPH") {
        return true;
    }
    if syntax[index].head.is_none_or(|head| syntax[head].pos != Pos::Propn) {
        return false;
    }
    let entry = look_up(name_word(document, syntax, index));
    let form = &document.tokens[index].form;
    let is_initial = form.len() <= 2 && form.ends_with('.');
    entry.is_title || entry.given_name != Gender::Unknown || is_initial
}

/// Whether the word is a title that the parser has cut off from the name after it, as it may *Miss* in *Miss Taylor*.
pub(super) fn is_stray_title(document: &Document, syntax: &Syntax, index: usize) -> bool {
    let word = &syntax[index];
    let is_separate_name = |name: &Word| {
        name.pos == Pos::Propn
            && name.sentence == word.sentence
            && name.head != Some(index)
            && !matches!(name.relation, Relation::Compound | Relation::Flat)
    };
    word.pos == Pos::Propn
        && word.head != Some(index + 1)
        && syntax.words().get(index + 1).is_some_and(is_separate_name)
        && look_up(name_word(document, syntax, index)).is_title
}

/// Whether what the parser takes for an apposition calls the hearer: *“He has gone to the funeral, **Henrietta**,”*.
pub(super) fn is_address(document: &Document, syntax: &Syntax, index: usize) -> bool {
    let Range { start, end } = syntax.span(index);
    let is_person = |word: usize| {
        look_up(syntax[word].lemma).sort == Sort::Person
            || Sort::of_name_tag(&document.tokens[word].ner) == Sort::Person
    };
    let follows_comma = (start.saturating_sub(1)..=start).any(|word| syntax[word].form == const { hash(",") });
    let ends_quotation = || syntax.words()[index + 1..].iter().take(2).any(|word| word.tag == const { hash("''") });
    let is_bare = syntax.children(index).iter().all(|&child| syntax[child].pos == Pos::Punct);
    let is_name = syntax[index].pos == Pos::Propn && syntax.child(index, Relation::Det).is_none();
    let follows_other = || syntax[index].head.is_some_and(|head| !is_person(head) && syntax[head].pos != Pos::Propn);
    let entry = look_up(syntax[index].lemma);
    follows_comma
        && end - start <= 5
        && is_person(index)
        && (is_bare && (entry.is_title || matches!(entry.kinship, Kinship::Address | Kinship::Parent))
            || is_name && follows_other()
            || ends_quotation()
                && syntax.child(index, Relation::Det).is_none()
                && !syntax[index].head.is_some_and(is_person))
}

/// Whether the word is a form of address that stands apart, as in *No, my **dear**, I cannot*, whatever its tag.
pub(super) fn is_endearment(syntax: &Syntax, index: usize) -> bool {
    let is_mark =
        |word: Option<usize>| word.and_then(|word| syntax.words().get(word)).is_some_and(|word| word.pos == Pos::Punct);
    let follows_my = index > 0
        && syntax[index - 1].form == const { hash("my") }
        && syntax[index - 1].sentence == syntax[index].sentence;
    is_mark(Some(index + 1))
        && is_mark(index.checked_sub(1 + usize::from(follows_my)))
        && syntax[index].pos != Pos::Verb
        && matches!(look_up(syntax[index].form).kinship, Kinship::Address | Kinship::Parent)
        && syntax[index].relation != Relation::Conj
        && syntax[index + 1].tag != const { hash("HYPH") }
}

/// A word of a name, the same for *Mr.* and *Mr*.
pub(super) fn name_word(document: &Document, syntax: &Syntax, index: usize) -> u64 {
    document.tokens[index].form.strip_suffix('.').map_or(syntax[index].form, crate::support::learn::hash_lowercase)
}

/// The head's own phrase, and the coordination that it begins, if any.
fn extents(document: &Document, syntax: &Syntax, head: usize) -> (Range<usize>, Option<Range<usize>>) {
    if is_endearment(syntax, head) {
        return (head - usize::from(syntax[head - 1].pos != Pos::Punct)..head + 1, None);
    }
    let children = syntax.children(head);
    let (left, right) = children.split_at(children.partition_point(|&child| child < head));
    // A copula's predicate also heads its clause.
    let is_predicate = syntax.child(head, Relation::Cop).is_some();
    let is_pronoun = syntax[head].pos == Pos::Adv || const { [hash("PRP"), hash("PRP$")] }.contains(&syntax[head].tag);
    let mut words = head..head + 1;
    for &child in left.iter().rev() {
        match syntax[child].relation {
            Relation::Det
            | Relation::Amod
            | Relation::Compound
            | Relation::Poss
            | Relation::Nummod
            | Relation::Flat => {}
            Relation::Nmod | Relation::Acl if !is_predicate && syntax[head].relation != Relation::Root => {}
            Relation::Dep if syntax[head].pos == Pos::Propn && document.tokens[child].deprel == "dep" => {}
            Relation::Case | Relation::Cop | Relation::Cc | Relation::Nsubj => break,
            _ => continue,
        }
        words.start = words.start.min(syntax.span(child).start);
    }
    // In *Penn State departments*, the parser may hang both words of the name from the noun.
    while words.start > 0 && is_flat_compound(syntax, words.start - 1, head) && head - words.start < 4 {
        words.start -= 1;
    }
    if words.start > 0 && is_stray_title(document, syntax, words.start - 1) {
        words.start -= 1;
    }
    let follows_verb = words.start > 0 && syntax[words.start - 1].pos == Pos::Verb;
    let mut coordinated: Option<Range<usize>> = None;
    for &child in right {
        let Range { end, .. } = syntax.span(child);
        match syntax[child].relation {
            // In *said the lady, “what is it?”* the quotation is no part of her description.
            _ if follows_verb && resumes_quotation(syntax, words.end) => break,
            _ if is_endearment(syntax, child) => break,
            Relation::Appos if is_address(document, syntax, child) => break,
            Relation::Punct => continue,
            _ if is_cut_off(document, syntax, head, coordinated.as_ref().unwrap_or(&words).end, child) => break,
            Relation::Conj if syntax[child].pos.is_nominal() && syntax.child(child, Relation::Cop).is_none() => {
                coordinated = Some(words.start..end);
                continue;
            }
            Relation::Conj | Relation::Parataxis | Relation::Cop => break,
            Relation::Det | Relation::Nummod => {}
            Relation::Appos if syntax[child].pos != Pos::Pron => {}
            _ if is_pronoun => continue,
            Relation::Nmod | Relation::Flat | Relation::Acl | Relation::Relcl | Relation::Amod | Relation::Compound => {
            }
            Relation::Case if syntax[child].pos == Pos::Part => {}
            Relation::Unmarked | Relation::Advmod if !is_predicate => {}
            _ => continue,
        }
        let grown = coordinated.as_mut().unwrap_or(&mut words);
        grown.end = grown.end.max(end);
    }
    (words, coordinated)
}

/// Whether two words of a name both modify the same common noun.
fn is_flat_compound(syntax: &Syntax, first: usize, last: usize) -> bool {
    let is_modifier = |word: usize| syntax[word].pos == Pos::Propn && syntax[word].relation == Relation::Compound;
    is_modifier(first)
        && is_modifier(last)
        && syntax[first].head == syntax[last].head
        && syntax[last].head.is_some_and(|noun| syntax[noun].pos == Pos::Noun)
}

/// Whether a later dependent is no part of the phrase that ends at `end`, whatever the parser says.
fn is_cut_off(document: &Document, syntax: &Syntax, head: usize, end: usize, child: usize) -> bool {
    let first = (end..=child).take(4).find(|&word| syntax[word].pos != Pos::Punct).unwrap_or(child);
    let follows = |marks: &[&str]| (end..first).any(|word| marks.contains(&document.tokens[word].form.as_str()));
    let is_name = syntax[head].pos == Pos::Propn;
    let is_persons_name = is_name && Sort::of_name_tag(&document.tokens[head].ner) == Sort::Person;
    if follows(&["--", "—", "–", ";", ":", "!", "?"]) {
        return true;
    }
    match syntax[child].relation {
        Relation::Acl | Relation::Amod | Relation::Advmod if is_name => true,
        Relation::Nmod if is_persons_name && syntax[first].form != const { hash("of") } => true,
        // A comma belongs in *Paris, Texas* and *May 5, 1821*.
        Relation::Nmod | Relation::Advmod | Relation::Unmarked => {
            follows(&[","]) && !matches!(syntax[first].pos, Pos::Propn | Pos::Num)
        }
        Relation::Appos => syntax[head].pos == Pos::Pron,
        _ => false,
    }
}

/// Whether a comma and an opening quotation mark come next.
fn resumes_quotation(syntax: &Syntax, index: usize) -> bool {
    matches!(&syntax.words()[index..], [comma, mark, ..] if comma.form == const { hash(",") } && mark.tag == const { hash("``") })
}

/// Drops punctuation at the edges, but keeps the partner of a bracket or quotation mark that is inside.
fn trim(document: &Document, syntax: &Syntax, head: usize, mut words: Range<usize>) -> Range<usize> {
    /// Partners are looked for among this many words, so that deep nesting takes no more than linear time.
    const REACH: usize = 40;
    let sentence = &document.sentences[syntax[head].sentence];
    while words.start < head && syntax[words.start].pos == Pos::Punct {
        words.start += 1;
    }
    while words.end > head + 1 && syntax[words.end - 1].pos == Pos::Punct {
        words.end -= 1;
    }
    let depth = |index: usize| match syntax[index].tag {
        tag if const { [hash("-LRB-"), hash("``")] }.contains(&tag) => 1,
        tag if const { [hash("-RRB-"), hash("''")] }.contains(&tag) => -1,
        _ => 0,
    };
    let unclosed: i32 = words.clone().rev().take(REACH).map(depth).sum();
    if unclosed > 0 && words.end < sentence.end && depth(words.end) < 0 {
        words.end += 1;
    } else if unclosed < 0 && words.start > sentence.start && depth(words.start - 1) > 0 {
        words.start -= 1;
    }
    words
}
