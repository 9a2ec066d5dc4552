use std::path::Path;
use std::sync::{Arc, Mutex};

use tempfile::TempDir;

use super::*;
use crate::MonitorEvent;

const CONLLU: &str = "# newdoc id = d
1\tIt\tit\tPRON\tPRP\t_\t2\tnsubj\t_\t_
2\trained\train\tVERB\tVBD\t_\t0\troot\t_\t_
3\tso\tso\tADV\tRB\t_\t5\tadvmod\t_\tPDTB=Explicit:Contingency.Cause.Result:so:3:1-2:4-5;Explicit:Temporal.Synchronous:so:3:1-2:4-5
4\twe\twe\tPRON\tPRP\t_\t5\tnsubj\t_\t_
5\tleft\tleave\tVERB\tVBD\t_\t2\tparataxis\t_\t_

1\tBye\tbye\tINTJ\tUH\t_\t0\troot\t_\tPDTB=Implicit:Expansion.Conjunction:and:6:1-2,4-5:6;EntRel:EntRel:_:_:1-5:6
";
const TREES: &str = "(ROOT\n  (S (S (NP-SBJ (PRP It)) (VP (VBD rained)))\n (ADVP (RB so))\n (S (NP (-NONE- *)) (NP (PRP we)) (VP (VBD left)))))\n\n(ROOT (INTJ (UH Bye)))\n";
const RELS: &str = "doc\tunit1_toks\tunit2_toks\tunit1_txt\tunit2_txt\ts1_toks\ts2_toks\tunit1_sent\tunit2_sent\tdir\trel_type\torig_label\tlabel
d\t1-2\t3-5\tIt rained\tso we left\t1-5\t1-5\tIt rained so we left\tIt rained so we left\t1<2\texplicit\tcontingency.cause.result\tcausal
d\t1-2\t3-5\tIt rained\tso we left\t1-5\t1-5\tIt rained so we left\tIt rained so we left\t1<2\texplicit\ttemporal.synchronous\ttemporal
d\t1-2,4-5\t6\tIt rained <*> we left\tBye\t1-5\t6\tIt rained so we left\tBye\t1<2\timplicit\texpansion.conjunction\tconjunction
d\t1-5\t6\tIt rained so we left\tBye\t1-5\t6\tIt rained so we left\tBye\t1<2\thypophora\thypophora\tquery
";
const RELATIONS: &str = r#"{"DocID":"d","ID":7,"Type":"Explicit","Sense":["Contingency.Cause.Result"],"Connective":{"RawText":"so","TokenList":[[10,12,2,0,2]]},"Arg1":{"TokenList":[[0,2,0,0,0],[3,9,1,0,1]]},"Arg2":{"TokenList":[3,4]}}
{"DocID":"d","ID":8,"Type":"EntRel","Sense":["EntRel"],"Connective":{"RawText":"","TokenList":[]},"Arg1":{"TokenList":[0,1]},"Arg2":{"TokenList":[5]}}
"#;
const PARSES: &str = r#"{"d":{"sentences":[
{"words":[["It",{"PartOfSpeech":"PRP"}],["rained",{"PartOfSpeech":"VBD"}],["so",{"PartOfSpeech":"RB"}],["we",{"PartOfSpeech":"PRP"}],["left",{"PartOfSpeech":"VBD"}]],
 "dependencies":[["nsubj","rained-2","It-1"],["advcl","rained-2","left-5"],["dep","left-5","rained-2"],["root","ROOT-0","rained-2"],["nsubj","left-5","we-4"]],
 "parsetree":"( (S (NP (PRP It)) (VP (VBD rained) (SBAR (RB so) (S (NP (PRP we)) (VP (VBD left)))))) )\n"},
{"words":[["Bye",{"PartOfSpeech":"UH"}]],"dependencies":[],"parsetree":"(())\n"}]}}"#;

/// The documents at `path` among these files, and the warnings.
fn read_at(path: &str, files: &[(&str, &str)]) -> Result<(Vec<Discourse>, String)> {
    let folder = TempDir::new().unwrap();
    for (name, content) in files {
        std::fs::create_dir_all(folder.path().join(Path::new(name).parent().unwrap())).unwrap();
        std::fs::write(folder.path().join(name), content).unwrap();
    }
    let warnings = Arc::new(Mutex::new(String::new()));
    let heard = Arc::clone(&warnings);
    let monitor = Monitor::new(move |event| {
        if let MonitorEvent::Warning(text) = event {
            heard.lock().unwrap().push_str(text);
        }
    });
    let mut all = Vec::new();
    read(&[folder.path().join(path)], None, Budget::for_queries(), &monitor, &mut |discourse| {
        all.push(discourse);
        Ok(())
    })?;
    Ok((all, warnings.lock().unwrap().clone()))
}

fn only(path: &str, files: &[(&str, &str)]) -> Discourse {
    read_at(path, files).unwrap().0.into_iter().exactly_one().unwrap()
}

fn summary(discourse: &Discourse) -> Vec<String> {
    let show = |relation: &Relation| {
        let Relation { is_explicit, connective, arguments, senses, .. } = relation;
        format!("{is_explicit} {connective:?} {arguments:?} {}", senses.join(" "))
    };
    discourse.relations.iter().map(show).collect()
}

#[test]
fn gum_rows_merge_and_trees_are_found_in_its_layout() {
    let discourse = only("dep", &[("dep/d.conllu", CONLLU), ("const/d.ptb", TREES)]);
    let explicit = "true [2] [[0..2], [3..5]] Contingency.Cause.Result Temporal.Synchronous";
    assert_eq!(summary(&discourse), [explicit, "false [] [[0..2, 3..5], [5..6]] Expansion.Conjunction"]);
    assert_eq!(discourse.trees.categories(2..3), Some(["ADVP", "S", "S", "S"]));
    assert_eq!(discourse.trees.categories(3..4), Some(["NP", "S", "", "VP"]));
    assert_eq!(discourse.trees.categories(1..3), Some(["S", "ROOT", "", ""]));
}

#[test]
fn a_tree_of_other_tokens_is_left_out_with_a_warning() {
    let (all, warnings) =
        read_at("d.conllu", &[("d.conllu", CONLLU), ("d.ptb", &TREES.replace("(PRP we)", ""))]).unwrap();
    assert_eq!([2..3, 5..6].map(|tokens| all[0].trees.categories(tokens).is_some()), [false, true]);
    assert!(warnings.contains("1 of the sentences"), "{warnings}");
}

#[test]
fn a_table_takes_parses_from_beside_it_or_words_from_itself() {
    let (parsed, alone) =
        (only("d.rels", &[("d.rels", RELS), ("d.conllu", CONLLU)]), only("d.rels", &[("d.rels", RELS)]));
    let explicit = "true [] [[0..2], [2..5]] Contingency.Cause.Result Temporal.Synchronous";
    for discourse in [&parsed, &alone] {
        assert_eq!(summary(discourse), [explicit, "false [] [[0..2, 3..5], [5..6]] Expansion.Conjunction"]);
        assert_eq!(discourse.document.sentences, [0..5, 5..6]);
    }
    assert!(parsed.document.parsed && !alone.document.parsed);
}

#[test]
fn rows_of_no_known_type_are_implicit_with_a_warning() {
    assert_eq!(read_at("d.rels", &[("d.rels", RELS)]).unwrap().1, "");
    for (table, wanted) in [
        (RELS.replace("rel_type", "note"), "d.rels has no column rel_type, so all its 4 rows are taken as implicit"),
        (RELS.replace("\texplicit", "\t_"), "d.rels:2: rel_type is neither explicit nor implicit in 2 rows"),
    ] {
        let (all, warnings) = read_at("d.rels", &[("d.rels", &table)]).unwrap();
        assert!(all[0].relations.iter().all(|relation| !relation.is_explicit));
        assert!(warnings.contains(wanted), "{warnings}");
    }
}

#[test]
fn a_table_remembers_where_its_sentences_are() {
    let discourse = only("d.rels", &[("d.rels", &RELS.replace("\t6\t", "\t40\t"))]);
    assert_eq!(discourse.positions.unwrap(), [0, 1, 2, 3, 4, 39]);
    assert_eq!(discourse.relations[1].arguments[1].first(), Some(&(5..6)));
}

#[test]
fn stanford_dependencies_become_a_tree() {
    let discourse = only("", &[("relations.json", RELATIONS), ("parses.json", PARSES)]);
    assert_eq!(
        summary(&discourse),
        ["true [2] [[0..2], [3..5]] Contingency.Cause.Result", "false [] [[0..2], [5..6]] EntRel"]
    );
    let heads = discourse.document.tokens.iter().map(|token| token.head).collect_vec();
    assert_eq!(heads, [Some(1), None, Some(1), Some(4), Some(1), None]);
    assert_eq!(discourse.trees.categories(2..3), Some(["RB", "SBAR", "", "S"]));
    assert_eq!(discourse.trees.categories(5..6), None);
}

#[test]
fn a_document_in_two_formats_is_read_once() {
    let (all, warnings) = read_at("", &[("d.conllu", CONLLU), ("d.rels", RELS)]).unwrap();
    assert_eq!(all.len(), 1);
    assert!(warnings.contains("more than once"), "{warnings}");
}

#[test]
fn files_as_editors_save_them_read_the_same() {
    let formats: [&[_]; 3] = [
        &[("d.conllu", CONLLU), ("d.ptb", TREES)],
        &[("d.rels", RELS)],
        &[("relations.json", RELATIONS), ("parses.json", PARSES)],
    ];
    let variants: [fn(&str) -> String; 4] = [
        |text| format!("\u{feff}{text}"),
        |text| text.replace('\n', "\r\n"),
        |text| text.trim_end().into(),
        |text| format!("\n{text}\n\n"),
    ];
    for (files, variant) in formats.into_iter().cartesian_product(variants) {
        let saved = files.iter().map(|&(name, content)| (name, variant(content))).collect_vec();
        assert_eq!(only("", &saved.iter().map(|(name, content)| (*name, &**content)).collect_vec()), only("", files));
    }
}

#[test]
fn faults_name_their_file_and_line() {
    let cases = [
        ("d.conllu", CONLLU.replace("4-5:6;", "4-5:9;"), "d.conllu:8: the relation points past"),
        ("d.conllu", CONLLU.replace("and:6:", ""), "d.conllu:8: \"Implicit:"),
        ("d.conllu", CONLLU.replace("PDTB", "Other"), "no discourse relations"),
        ("d.rels", RELS.replace("1-2,4-5", "2-x"), "d.rels:4: unit1_toks is \"2-x\""),
        ("d.rels", RELS.replace("1-2,4-5", "1-99999999999"), "d.rels:4: unit1_toks is"),
        ("d.rels", RELS.replace("1-2,4-5", "1-8"), "d.rels:4: a unit reaches outside"),
        ("d.rels", RELS.replace("left\tBye\t1<2", "left\tBye now\t1<2"), "d.rels:4: unit2_sent has 2 tokens"),
        ("d.rels", RELS.replace('\t', ","), "d.rels:1: no header names the column doc"),
        ("relations.json", RELATIONS.replace("[5]", "[6]"), "relations.json:2: the relation points past"),
        ("relations.json", RELATIONS.replace("[5]", "[]"), "relations.json:2: an argument"),
        ("relations.json", RELATIONS.replace("Arg2", "Arg3"), "relations.json:1: missing field `Arg2`"),
        ("relations.json", RELATIONS.replace("\"d\"", "\"e\""), "relations.json:1: \"e\" is not in parses.json"),
    ];
    for (name, content, wanted) in cases {
        let message = read_at(name, &[(name, &content), ("parses.json", PARSES)]).unwrap_err().to_string();
        assert!(message.contains(wanted), "{message}");
    }
    let cut = read_at("", &[("relations.json", RELATIONS), ("parses.json", &PARSES[..200])]).unwrap_err().to_string();
    assert!(cut.contains("parses.json:3: EOF"), "{cut}");
    let twice =
        read_at("", &[("relations.json", RELATIONS), ("parses.json", &PARSES.repeat(2))]).unwrap_err().to_string();
    assert!(twice.contains("parses.json:5: trailing characters"), "{twice}");
    assert!(read_at("", &[("relations.json", RELATIONS)]).unwrap_err().to_string().contains("not beside it"));
}
