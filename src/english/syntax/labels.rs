//! Parts of speech and dependency labels, the same for every scheme. Saved weights depend on the variants' numbers, so
//! add new ones only at the end.

use crate::corpus::document::Token;

/// A universal part of speech.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Pos {
    Adj,
    Adp,
    Adv,
    Aux,
    Cconj,
    Det,
    Intj,
    Noun,
    Num,
    Part,
    Pron,
    Propn,
    Punct,
    Sconj,
    Sym,
    Verb,
    Other,
}

impl Pos {
    /// From the universal tag, or where there is none from the Penn tag.
    pub(super) fn of(token: &Token) -> Self {
        match if token.upos.is_empty() { token.xpos.as_str() } else { token.upos.as_str() } {
            "ADJ" | "JJ" | "JJR" | "JJS" => Self::Adj,
            "ADP" | "IN" | "RP" => Self::Adp,
            "ADV" | "RB" | "RBR" | "RBS" | "WRB" => Self::Adv,
            "AUX" | "MD" => Self::Aux,
            "CCONJ" | "CONJ" | "CC" => Self::Cconj,
            "DET" | "DT" | "PDT" | "WDT" => Self::Det,
            "INTJ" | "UH" => Self::Intj,
            "NOUN" | "NN" | "NNS" => Self::Noun,
            "NUM" | "CD" => Self::Num,
            "PART" | "TO" | "POS" => Self::Part,
            "PRON" | "PRP" | "PRP$" | "WP" | "WP$" | "EX" => Self::Pron,
            "PROPN" | "NNP" | "NNPS" => Self::Propn,
            "PUNCT" | "." | "," | ":" | "``" | "''" | "-LRB-" | "-RRB-" | "HYPH" | "NFP" => Self::Punct,
            "SCONJ" => Self::Sconj,
            "SYM" | "$" => Self::Sym,
            "VERB" | "VB" | "VBD" | "VBG" | "VBN" | "VBP" | "VBZ" => Self::Verb,
            _ => Self::Other,
        }
    }

    pub fn is_verbal(self) -> bool {
        matches!(self, Self::Verb | Self::Aux)
    }

    pub fn is_nominal(self) -> bool {
        matches!(self, Self::Noun | Self::Propn | Self::Pron | Self::Num)
    }
}

/// A Universal Dependencies relation, with the subtypes that matter here.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Relation {
    Root,
    Nsubj,
    NsubjPass,
    /// The subject of a copula whose predicate is a clause with a subject of its own.
    NsubjOuter,
    Csubj,
    Obj,
    Iobj,
    Obl,
    /// A passive's *by* phrase.
    Agent,
    /// A noun phrase used as an adverb: *last week*.
    Unmarked,
    Nmod,
    Poss,
    Appos,
    Nummod,
    Amod,
    Det,
    Case,
    /// A subordinator, or infinitival *to*.
    Mark,
    Cop,
    Aux,
    AuxPass,
    Advmod,
    /// *not*, *n't* or *never*.
    Neg,
    /// A verb's particle.
    Prt,
    Advcl,
    Acl,
    Relcl,
    Ccomp,
    Xcomp,
    Conj,
    Cc,
    Compound,
    Flat,
    Fixed,
    Expl,
    Parataxis,
    Discourse,
    Vocative,
    Punct,
    Dep,
}

impl Relation {
    /// The relation that a UD or ClearNLP label stands for, judging by the label alone.
    pub(super) fn of(label: &str) -> Self {
        match label {
            "punct" => Self::Punct,
            "nsubj" => Self::Nsubj,
            "nsubj:pass" | "nsubjpass" => Self::NsubjPass,
            "nsubj:outer" | "csubj:outer" => Self::NsubjOuter,
            "csubj" | "csubjpass" => Self::Csubj,
            "obj" | "dobj" => Self::Obj,
            "iobj" | "dative" => Self::Iobj,
            "obl" | "prep" => Self::Obl,
            "obl:agent" | "agent" => Self::Agent,
            "obl:unmarked" | "obl:tmod" | "obl:npmod" | "nmod:unmarked" | "nmod:tmod" | "nmod:npmod" | "npadvmod" => {
                Self::Unmarked
            }
            "nmod" | "pobj" => Self::Nmod,
            "nmod:poss" | "poss" => Self::Poss,
            "appos" => Self::Appos,
            "nummod" => Self::Nummod,
            "amod" => Self::Amod,
            "det" | "predet" => Self::Det,
            "case" => Self::Case,
            "mark" => Self::Mark,
            "cop" => Self::Cop,
            "aux" => Self::Aux,
            "aux:pass" | "auxpass" => Self::AuxPass,
            "advmod" | "quantmod" => Self::Advmod,
            "neg" => Self::Neg,
            "compound:prt" | "prt" => Self::Prt,
            "advcl" => Self::Advcl,
            "acl" => Self::Acl,
            "acl:relcl" | "advcl:relcl" | "relcl" => Self::Relcl,
            "ccomp" => Self::Ccomp,
            "xcomp" | "acomp" | "attr" | "oprd" => Self::Xcomp,
            "conj" => Self::Conj,
            "cc" | "preconj" => Self::Cc,
            "compound" | "nmod:desc" => Self::Compound,
            "flat" | "name" | "goeswith" => Self::Flat,
            "fixed" | "mwe" | "pcomp" => Self::Fixed,
            "expl" => Self::Expl,
            "parataxis" | "list" => Self::Parataxis,
            "discourse" | "intj" => Self::Discourse,
            "vocative" => Self::Vocative,
            _ => label.split_once(':').map_or(Self::Dep, |(base, _)| Self::of(base)),
        }
    }

    pub fn is_subject(self) -> bool {
        matches!(self, Self::Nsubj | Self::NsubjPass | Self::NsubjOuter | Self::Csubj)
    }
}
