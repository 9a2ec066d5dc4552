//! The rules of each view, on annotated input.

use std::collections::HashSet;

use needs::needs;

use crate::support::{Sandbox, assert_contains, corpus};

/// A document in CoNLL-U, from rows of `form lemma upos xpos head deprel misc roleset roles…` that end at `;`.
/// An empty row ends a sentence.
fn conllu(rows: &str) -> String {
    let mut text = String::from("# global.Entity = eid\n");
    let mut id = 0;
    for row in rows.split(';') {
        let cells: Vec<_> = row.split_whitespace().collect();
        id = if cells.is_empty() { 0 } else { id + 1 };
        if id > 0 {
            let misc = if cells[6].contains("Conn=") { cells[6].into() } else { format!("Conn=O|{}", cells[6]) };
            let [words, tree, roles] = [&cells[..4], &cells[4..6], &cells[7..]].map(|cells| cells.join("\t"));
            text += &format!("{id}\t{words}\t_\t{tree}\t_\t{misc}\t{roles}");
        }
        text.push('\n');
    }
    text
}

fn extract(rows: &str, flags: &str) -> String {
    Sandbox::new().pipe(&format!("extract - --format conllu {flags}"), &conllu(rows)).trim_end().into()
}

const GIVING_UP: &str = "She she PRON PRP 4 nsubj Entity=(1) _ _ ARG0 ARG0; did do AUX VBD 4 aux _ do.01 V _ _;
    not not PART RB 4 advmod _ _ _ ARGM-NEG _; want want VERB VB 0 root _ want.01 _ V _; to to PART TO 6 mark _ _ _ _ _;
    give give VERB VB 4 xcomp _ give_up.08 _ ARG1 V; it it PRON PRP 6 obj _ _ _ _ ARG1; up up ADP RP 6 compound:prt _ _ _ _ C-V;;
    Yes yes INTJ UH 0 root _ _;;
    As as ADP IN 3 case Conn=B-conn _ _; a a DET DT 3 det Conn=I-conn _ _; result result NOUN NN 7 obl Conn=I-conn _ _;
    she she PRON PRP 7 nsubj Entity=(1) _ ARG1; is be AUX VBZ 7 cop _ be.01 V; never never ADV RB 7 advmod _ _ ARGM-NEG;
    Happy happy ADJ JJ 0 root _ _ ARG2";

#[test]
fn frames_are_augmented_and_compounded() {
    assert_eq!(extract(GIVING_UP, "--view fc"), "want.01(not)-give.08(up) . as_a_result be.01(not)(happy) .");
    assert_eq!(extract(GIVING_UP, "--view ec"), "want.01(not)-give.08(up)#ARG0 as_a_result be.01(not)(happy)#ARG1");
    assert_eq!(
        extract(GIVING_UP, "--view ec --no-connectives"),
        "want.01(not)-give.08(up)#ARG0 be.01(not)(happy)#ARG1"
    );
    assert_eq!(extract(GIVING_UP, "--view events"), "want#subj be#subj");
}

#[test]
fn the_token_inside_a_compound_is_no_unit() {
    let rows = "Eat eat VERB VB 0 root _ eat.01 V _; and and CCONJ CC 3 cc Conn=B-conn _ _ _;
        drink drink VERB VB 1 conj _ drink.01 _ V; at at ADP IN 5 case _ _ _ _; home home NOUN NN 3 obl _ _ _ ARGM-LOC";
    assert_eq!(extract(rows, "--view fc"), "eat.01-drink.01(at) .");
    assert_eq!(extract(rows, "--view fc --framenet"), "Ingestion-Ingestion(at) .");
}

#[test]
fn an_adjective_after_a_preposition_does_not_complete_the_copula() {
    let rows = "Be be AUX VB 3 cop _ be.01 V; with with ADP IN 3 case _ _ _; many many ADJ JJ 0 root _ _ ARG2";
    assert_eq!(extract(rows, "--view fc"), "be.01(with) .");
}

#[test]
fn sequences_are_only_projected() {
    let sandbox = Sandbox::new();
    sandbox.write("in/a.seq", "rob.01  but arrest.01(not) .\n\nbut\n");
    sandbox.write("in/b.conllu", conllu(OWNERS));
    sandbox.write("in/c.seq", "a <s> b\nput.01");
    let chains = sandbox.run("extract in --view fc --framenet --no-connectives --skip-bad");
    assert_eq!(chains, "Robbery Arrest(not) .\nCommunication_noise Departing . Sleep .\nPlacing\n");
    assert_contains(&sandbox.error("annotate in"), "a.seq: this holds sequences");
}

#[test]
fn only_verbs_are_frames_and_secondary_predicates_join_them() {
    let rows = "Arrests arrest NOUN NNS 3 nsubj _ arrest.01 V ARG1; may may AUX MD 3 aux _ _ _ ARGM-MOD;
        come come VERB VB 0 root _ come.01 _ V; unannounced unannounced ADJ JJ 3 advcl _ _ _ ARGM-PRD";
    assert_eq!(extract(rows, "--view fc"), "come.01(unannounced) .");
}

const OWNERS: &str = "Her her PRON PRP$ 2 nmod:poss Entity=(1) _ _ _; dog dog NOUN NN 3 nsubj _ _ ARG0 _;
    barked bark VERB VBD 0 root _ bark.01 V _; when when ADV WRB 6 advmod Conn=B-conn _ _ _;
    Tom Tom PROPN NNP 6 nsubj Entity=(2) _ _ ARG0; left leave VERB VBD 3 advcl _ leave.11 ARGM-TMP V;;
    Then then ADV RB 3 advmod Conn=B-conn _ _; she she PRON PRP 3 nsubj Entity=(1) _ ARG0;
    slept sleep VERB VBD 0 root _ sleep.01 V;; Tom Tom PROPN NNP 0 root Entity=(2) _";

#[test]
fn a_chain_takes_enclosing_arguments_and_only_its_own_connectives() {
    assert_eq!(extract(OWNERS, "--view fc"), "bark.01 when leave.11 . then sleep.01 .");
    // Tom has one frame, and so no sequence.
    assert_eq!(extract(OWNERS, "--view ec"), "bark.01#ARG0 then sleep.01#ARG0");
    assert_eq!(extract(OWNERS, "--view events"), "");
}

#[test]
fn a_users_map_replaces_the_shipped_one() {
    let sandbox = Sandbox::new();
    sandbox.write("a.conllu", conllu(OWNERS));
    sandbox.write("map.tsv", "\u{feff}roleset\tframe\r\n# mine\r\n\r\n\"bark.01\"\t\"noise\"\r\nSleep.01  Rest \r\n");
    assert_eq!(
        sandbox.run("extract a.conllu --view fc --frame-map map.tsv --no-connectives"),
        "noise leave.11 . Rest .\n"
    );
    for table in [
        "bark.01, noise\n",
        "roleset;frame\nbark.01;noise\n",
        "\"\",Frame,Roleset\n1,noise,bark.01\n",
        "a\t\tb\nbark.01\t\tnoise",
    ] {
        sandbox.write("map.tsv", table);
        assert_eq!(
            sandbox.run("extract a.conllu --view fc --frame-map map.tsv --no-connectives"),
            "noise leave.11 . sleep.01 .\n"
        );
    }
    for (table, cause) in
        [("a\tb\rbark.01\tA\r", "CR alone"), ("bark.01,\"A, B\"", "inside its quotes"), ("bark.01\tA\0", "a NUL byte")]
    {
        sandbox.write("map.tsv", table);
        assert_contains(&sandbox.error("extract a.conllu --view fc --frame-map map.tsv"), cause);
    }
    sandbox.write("semlink/instances/pb-vn2.json", r#"{"bark.01": {"38-1": {}}, "leave.11": {"51.2": {}}}"#);
    sandbox
        .write("semlink/instances/vn-fn2.json", r#"{"38-bark": ["Sounds", "Make_noise"], "38-moo": ["Make_noise"]}"#);
    assert_contains(&sandbox.run("extract a.conllu --view fc --frame-map semlink"), "Make_noise when leave.11");
    sandbox.write("map.tsv", "bark.01\tA\nbark.01\tB\n");
    let error = sandbox.error("extract a.conllu --view fc --frame-map map.tsv");
    assert_contains(&error, "map.tsv:2: bark.01 is mapped to both A and B");
}

#[test]
fn extract_like_a_model_gives_its_tokens() {
    let sandbox = Sandbox::new();
    sandbox.write("a.seq", "rob.01 but arrest.01 .\nrob.01 and put.01 .\nplace.01 .\n");
    sandbox.run("ingest a:store a.seq --view fc");
    sandbox.run("train a:store m --view fc --min-count 2 --no-connectives");
    assert_eq!(sandbox.run("extract a.seq --like a:store:m"), "Robbery <unk> .\nRobbery Placing .\nPlacing .\n");
    assert_contains(&sandbox.stderr("extract a.seq --like a:store:m --view ec", 2), "a model of fc, not of ec");
}

#[needs(corpora)]
#[test]
fn ewt_gives_a_frame_for_each_main_verb() {
    let ewt = corpus("ewt/ewt-dev");
    let path = ewt.join("derived/en_ewt-srl-dev.conllu");
    let text = std::fs::read_to_string(&path).unwrap();
    let rows = text.lines().map(|line| line.split('\t').collect::<Vec<_>>()).filter(|cells| cells.len() > 11);
    let verbs = rows.filter(|cells| {
        let is_auxiliary = cells[7].starts_with("aux") || ["be.03", "have.01", "do.01"].contains(&cells[10]);
        ["VERB", "AUX"].contains(&cells[3]) && cells[4] != "MD" && cells[10].contains('.') && !is_auxiliary
    });
    let chains = Sandbox::new().run(&format!("extract '{}' --view fc", path.display()));
    let senses = chains.split(['.', '(']).filter(|rest| rest.starts_with("LV") || rest.starts_with(char::is_numeric));
    assert_eq!(senses.count(), verbs.count());
}

#[needs(corpora)]
#[test]
fn gum_gives_the_same_chains_after_annotate() {
    let gum = corpus("gum/gum-dev");
    let sandbox = Sandbox::new();
    let dep = gum.join("dep");
    sandbox.write("gum.conllu", sandbox.run(&format!("annotate '{}'", dep.display())));
    let chains = sandbox.json_lines("extract gum.conllu --view ec", "");
    assert_eq!(chains, sandbox.json_lines(&format!("extract '{}' --view ec", dep.display()), ""));
    assert_eq!(chains.iter().map(|chain| chain["document"].as_str()).collect::<HashSet<_>>().len(), 30);
}

#[test]
fn participants_have_their_names_and_their_places() {
    let sandbox = Sandbox::new();
    sandbox.write("ann.txt", "Ann Smith lives in a town. She was happy, and her dogs barked.");
    let chains = sandbox.run("extract ann.txt --view participants");
    assert_eq!(chains, ":Smith live#subj :she be(happy)#subj :she dog#poss\n:town live#in\n:dogs bark#subj\n");
    sandbox.run("ingest store ann.txt --view participants");
    sandbox.run("train store bigram --order 2 --min-count 1");
    let first = &sandbox.json("predict store bigram ':town _' --frames")["predictions"][0];
    assert_eq!([&first["token"], &first["label"]], ["live#in", "live in them"]);
}
