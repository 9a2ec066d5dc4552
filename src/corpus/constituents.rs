//! Turns the parse bits of CoNLL-2012 into dependencies with ClearNLP labels, by head rules after Collins (1999).

use std::ops::Range;

use super::numbered::{Fault, fault};
use crate::corpus::document::Token;

/// The brackets of one sentence.
#[derive(Default)]
pub(super) struct Constituents {
    steps: Vec<Step>,
    depth: usize,
}

enum Step {
    Open(String),
    Word(usize),
    Close,
}

/// A word or a finished phrase.
struct Node {
    label: String,
    head: usize,
}

impl Constituents {
    /// Reads a bit such as `(S(NP*)`.
    pub fn read(&mut self, bit: &str, position: usize, line: u64) -> Result<(), Fault> {
        let Some((opening, closing)) = bit.split_once('*') else { return Ok(()) };
        for label in opening.split('(').skip(1) {
            self.steps.push(Step::Open(label.split(['-', '=']).next().unwrap_or(label).into()));
            self.depth += 1;
        }
        self.steps.push(Step::Word(position));
        for _ in closing.matches(')') {
            let Some(depth) = self.depth.checked_sub(1) else {
                return fault(line, "the parse closes a phrase that never opened; mend its brackets");
            };
            self.depth = depth;
            self.steps.push(Step::Close);
        }
        Ok(())
    }

    /// Gives the sentence's tokens their heads, labels and universal tags. False if it has no parse.
    pub fn attach(self, tokens: &mut [Token], sentence: Range<usize>, line: u64) -> Result<bool, Fault> {
        if self.depth > 0 {
            return fault(line, "the parse of this sentence leaves a phrase open; mend its brackets");
        }
        if !self.steps.iter().any(|step| matches!(step, Step::Open(_))) {
            return Ok(false);
        }
        for token in &mut tokens[sentence] {
            token.upos = universal_tag(&token.xpos).into();
            token.deprel = "ROOT".into();
        }
        let mut open: Vec<(String, Vec<Node>)> = Vec::new();
        for step in self.steps {
            let node = match step {
                Step::Open(label) => {
                    open.push((label, Vec::new()));
                    continue;
                }
                Step::Word(head) => Node { label: tokens[head].xpos.clone(), head },
                Step::Close => match open.pop() {
                    Some((label, children)) => Node { head: join(&label, &children, tokens), label },
                    None => continue,
                },
            };
            if let Some((_, siblings)) = open.last_mut() {
                siblings.push(node);
            }
        }
        Ok(true)
    }
}

/// Attaches a phrase's children, of which there is at least one, to its head, and returns that.
fn join(parent: &str, children: &[Node], tokens: &mut [Token]) -> usize {
    let chosen = head_child(parent, children);
    let head = children[chosen].head;
    let subject = children[..chosen].iter().rposition(|child| child.label == "NP");
    let is_coordinated = children.iter().any(|child| matches!(child.label.as_str(), "CC" | "CONJP"));
    let last_object = children.iter().rposition(|child| child.label == "NP");
    let is_passive = |tokens: &[Token]| {
        tokens[head].xpos == "VBN"
            && tokens[children[0].head.min(head)..head].iter().any(|t| t.head == Some(head) && t.deprel == "auxpass")
    };
    for (index, child) in children.iter().enumerate().filter(|(index, _)| *index != chosen) {
        let (word, governor) = (&tokens[child.head], &tokens[head]);
        let label = match (parent, child.label.as_str()) {
            (_, "CC" | "CONJP") => "cc",
            _ if word.upos == "PUNCT" => "punct",
            (_, label) if is_coordinated && index > chosen && label == children[chosen].label => "conj",
            (_, "RB" | "ADVP") if matches!(word.form.to_lowercase().as_str(), "not" | "n't" | "never") => "neg",
            ("PP" | "WHPP", "NP" | "WHNP") => "pobj",
            ("PP", "S" | "SBAR") => "pcomp",
            ("S" | "SQ", "NP") if subject == Some(index) && is_passive(tokens) => "nsubjpass",
            ("S" | "SQ", "NP") if subject == Some(index) => "nsubj",
            ("SINV", "NP") => "nsubj",
            ("VP" | "SQ" | "SINV", tag) if index < chosen && is_verbal(tag) => {
                let makes_passive = is_be(word) || matches!(word.form.as_str(), "get" | "gets" | "got" | "gotten");
                if makes_passive && governor.xpos == "VBN" { "auxpass" } else { "aux" }
            }
            ("VP", "NP") if is_be(governor) => "attr",
            ("VP", "NP") if last_object == Some(index) => "dobj",
            ("VP", "NP") => "dative",
            ("VP", "ADJP") => "acomp",
            ("VP", "PP") if governor.xpos == "VBN" && word.form == "by" => "agent",
            ("VP", "S") if matches!(word.xpos.as_str(), "VB" | "VBG") => "xcomp",
            ("VP", "SBAR") if is_adverbial(child.head, tokens) => "advcl",
            ("VP", "S" | "SBAR") => "ccomp",
            ("SBAR", "IN" | "DT") => "mark",
            ("SBAR", "WHNP") if has_subject(child.head..head, tokens) => "dobj",
            ("SBAR", "WHNP") => "nsubj",
            ("NP", "SBAR") => "relcl",
            ("NP", "VP" | "S") => "acl",
            ("NP", "NP") if index > chosen => "appos",
            ("NP", "NP" | "PRP$" | "WP$") => "poss",
            ("S", "S") if index > chosen => "conj",
            (_, "S" | "SBAR") => "advcl",
            (_, "PP") => "prep",
            (_, "PRT" | "RP") => "prt",
            (_, "POS") => "case",
            (_, "DT" | "PDT" | "WDT") => "det",
            (_, "CD" | "QP") => "nummod",
            (_, "JJ" | "JJR" | "JJS" | "ADJP" | "VBN" | "VBG") => "amod",
            (_, "RB" | "RBR" | "RBS" | "ADVP" | "WHADVP") => "advmod",
            (_, "NN" | "NNS" | "NNP" | "NNPS" | "NML") => "compound",
            _ => "dep",
        };
        let token = &mut tokens[child.head];
        (token.head, token.deprel) = (Some(head), label.into());
        if label.starts_with("aux") && token.xpos != "TO" {
            token.upos = "AUX".into();
        }
    }
    head
}

/// Content words head their phrases: the main verb and not its auxiliary, the clause and not its complementiser.
fn head_child(parent: &str, children: &[Node]) -> usize {
    let first = |labels: &[&str]| children.iter().position(|child| labels.contains(&child.label.as_str()));
    let last = |wanted: &dyn Fn(&str) -> bool| children.iter().rposition(|child| wanted(&child.label));
    let verb = || children.iter().position(|child| is_verbal(&child.label));
    let found = match parent {
        "VP" | "S" | "SQ" | "SINV" => {
            first(&["VP"]).or_else(verb).or_else(|| first(&["S", "SINV", "SBARQ"])).or_else(|| first(&["ADJP"]))
        }
        "SBAR" | "SBARQ" => first(&["S", "SQ", "SINV", "SBAR", "SBARQ", "FRAG"]),
        "NP" | "NML" | "NX" | "WHNP" => last(&|label| label.starts_with("NN") || matches!(label, "NML" | "NX"))
            .or_else(|| first(&["NP", "WHNP"]))
            .or_else(|| last(&|label| label != "POS" && universal_tag(label) != "PUNCT")),
        "PP" | "WHPP" => first(&["IN", "TO", "VBG", "VBN", "RP", "PP"]),
        "ADJP" => last(&|label| label.starts_with("JJ") || label == "VBN").or_else(|| first(&["ADJP"])),
        "ADVP" => last(&|label| label.starts_with("RB")),
        "QP" => last(&|label| label == "CD"),
        _ => None,
    };
    found.or_else(|| children.iter().position(|child| universal_tag(&child.label) != "PUNCT")).unwrap_or(0)
}

fn is_verbal(tag: &str) -> bool {
    tag.starts_with("VB") || matches!(tag, "MD" | "TO")
}

fn is_be(token: &Token) -> bool {
    let forms = ["be", "am", "is", "are", "was", "were", "been", "being", "'s", "'re", "'m"];
    forms.iter().any(|form| form.eq_ignore_ascii_case(&token.form))
}

/// Whether the verb at the end of `before` has a subject in it.
fn has_subject(before: Range<usize>, tokens: &[Token]) -> bool {
    let verb = Some(before.end);
    tokens.get(before).into_iter().flatten().any(|token| token.head == verb && token.deprel.starts_with("nsubj"))
}

/// Whether the clause of this verb opens with a word such as *because* or *when*.
fn is_adverbial(verb: usize, tokens: &[Token]) -> bool {
    let clause = tokens[..verb].iter().rev().take_while(|token| token.head.is_some_and(|head| head <= verb)).take(64);
    clause.filter(|token| token.head == Some(verb)).any(|token| {
        (token.deprel == "mark" && !matches!(token.form.as_str(), "that" | "whether")) || token.form == "when"
    })
}

fn universal_tag(tag: &str) -> &'static str {
    match tag {
        "NN" | "NNS" => "NOUN",
        "NNP" | "NNPS" => "PROPN",
        "PRP" | "PRP$" | "WP" | "WP$" | "EX" | "WDT" => "PRON",
        "VB" | "VBD" | "VBG" | "VBN" | "VBP" | "VBZ" => "VERB",
        "MD" => "AUX",
        "JJ" | "JJR" | "JJS" | "AFX" => "ADJ",
        "RB" | "RBR" | "RBS" | "WRB" => "ADV",
        "IN" | "RP" => "ADP",
        "DT" | "PDT" => "DET",
        "CC" => "CCONJ",
        "CD" => "NUM",
        "TO" | "POS" => "PART",
        "UH" => "INTJ",
        "$" | "#" | "SYM" => "SYM",
        "." | "," | ":" | "``" | "''" | "-LRB-" | "-RRB-" | "HYPH" | "NFP" => "PUNCT",
        _ => "X",
    }
}
