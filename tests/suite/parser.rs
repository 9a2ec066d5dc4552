//! The built-in parser: its sentences, offsets, long and odd input, and its accuracy on real text.

use std::path::Path;

use itertools::Itertools;
use needs::needs;
use serde_json::{Value, json};

use crate::support::{Sandbox, assert_contains, corpus, spacy};

const STORY: &str = include_str!("../../samples/story.txt");

fn annotated(text: &str, flags: &str) -> String {
    Sandbox::new().pipe(&format!("annotate - --format text {flags}"), text)
}

fn sentences(text: &str) -> Vec<String> {
    annotated(text, "").lines().filter_map(|line| line.strip_prefix("# text = ")).map(String::from).collect()
}

/// The columns of each word, sentence by sentence.
fn rows(conllu: &str) -> Vec<Vec<Vec<&str>>> {
    let words = |block| {
        str::lines(block).filter(|line| !line.starts_with('#')).map(|line| line.split('\t').collect()).collect()
    };
    conllu.split_terminator("\n\n").map(words).collect()
}

/// Every word must be what its offsets cut from `original`, and every sentence one tree.
#[track_caller]
fn assert_sound(conllu: &str, original: &str) {
    let letters = original.chars().collect_vec();
    for sentence in rows(conllu) {
        let heads = sentence.iter().map(|row| row[6].parse::<usize>().unwrap()).collect_vec();
        assert_eq!(heads.iter().filter(|&&head| head == 0).count(), 1, "{sentence:?}");
        for (row, mut word) in sentence.iter().zip(1..) {
            let range = row[9].split('|').find_map(|field| field.strip_prefix("TokenRange=")).unwrap();
            let (start, end) = range.split(':').map(|number| number.parse().unwrap()).collect_tuple().unwrap();
            assert_eq!(String::from_iter(&letters[start..end]), row[1]);
            let reaches_root = (0..heads.len()).any(|_| {
                word = heads[word - 1];
                word == 0
            });
            assert!(reaches_root, "{sentence:?}");
        }
    }
}

#[test]
fn english_is_read_with_no_other_program_at_hand() {
    let sandbox = Sandbox::new();
    sandbox.write("a.txt", "Mara was robbed by two men, but the police wrongly arrested her.");
    let run = |line| String::from_utf8(sandbox.command(line).env_clear().output().unwrap().stdout).unwrap();
    assert_eq!(run("extract a.txt --view fc"), "rob.01 but arrest.01 .\n");
    assert_eq!(run("extract a.txt --view ec"), "rob.01#ARG1 but arrest.01#ARG1\n");
    let conllu = run("annotate a.txt");
    let columns = |word: usize| rows(&conllu)[0][word][1..8].join(" ");
    assert_eq!(columns(0), "Mara Mara PROPN NNP Number=Sing 3 nsubj:pass");
    assert_eq!(columns(2), "robbed rob VERB VBN Tense=Past|VerbForm=Part|Voice=Pass 0 root");
    assert_eq!(columns(5), "men man NOUN NNS Number=Plur 3 obl:agent");
}

#[test]
fn sentences_end_where_a_reader_would_end_them() {
    let expected = [
        "Mr. Oak met Dr. J. R. Elm in the U.S. Senate at 3 p.m. on Friday.",
        "\"Have you seen https://example.org/a?b=1?\" she asked.",
        "“I can’t,” he said.",
        "“It is gone.”",
        "They left.",
    ];
    assert_eq!(sentences(&expected.join(" ")), expected);
}

#[test]
fn wrapped_text_keeps_its_headings_and_paragraphs_with_or_without_blank_lines() {
    let paragraphs = [
        "CHAPTER ONE",
        "The old miller walked down to the river every morning with his dog, and\nThomas followed them at a distance because he had nothing else to do in\nthe village --",
        "\"Go home,\" said the miller.",
    ];
    let expected = paragraphs.map(|paragraph| paragraph.replace('\n', " "));
    for between in ["\n", "\n\n", "\r\n"] {
        assert_eq!(sentences(&paragraphs.join(between)), expected);
    }
    // One line that was left unwrapped does not break the others' sentences at their ends.
    let long = format!("{}\n", "It rained all day. ".repeat(12));
    let found = sentences(&(long + &format!("{}\n", paragraphs[1..].join("\n")).repeat(8)));
    assert_eq!(found[12..], [&expected[1..]; 8].concat());
}

#[test]
fn lemmas_are_dictionary_forms() {
    let conllu = annotated("The children hoped and leapt. She strode in, and the wheels were whirling.", "");
    let lemmas = rows(&conllu).concat().iter().map(|row| row[2]).join(" ");
    assert_eq!(lemmas, "the child hope and leap . she stride in , and the wheel be whirl .");
}

const UNTIDY: &str = "  # Café\r\n\r\nZoë\u{a0} didn’t   _like_\r\n\tit.<br>東京 won.  \r\n";

#[test]
fn offsets_are_characters_of_the_original_text() {
    assert_sound(&annotated(&format!("\u{feff}{UNTIDY}"), "--offsets"), UNTIDY);
    assert_sound(&annotated(&format!("\n<doc id=\"1\">\n{UNTIDY}</doc>\n"), "--offsets"), UNTIDY);
    let record = format!("{}\n", json!({"text": UNTIDY}));
    assert_sound(&Sandbox::new().pipe("annotate - --format jsonl --offsets", &record), UNTIDY);
    assert_eq!(annotated(UNTIDY, ""), annotated("# Café\n\nZoë didn’t _like_ it.<br>東京 won.", ""));
}

#[needs(spacy)]
#[test]
fn spacy_is_used_when_it_is_asked_for_and_the_store_says_so() {
    let sandbox = Sandbox::new();
    for name in ["default", "variable", "overruled"] {
        sandbox.write(&format!("{name}.txt"), format!("The {name} men ran."));
    }
    let run = |line| {
        let output = sandbox.command(line).env("SEMLM_PYTHON", spacy()).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    };
    sandbox.run("ingest s default.txt");
    run("ingest s variable.txt");
    run("ingest s overruled.txt --parser builtin");
    let annotators =
        sandbox.json_lines("info s --documents", "").iter().map(|info| info["annotator"].clone()).collect_vec();
    assert_eq!(annotators, ["builtin", "spacy", "builtin"]);
    sandbox.write("untidy.txt", UNTIDY);
    assert_sound(&run("annotate untidy.txt --offsets"), UNTIDY);
}

#[test]
fn asking_for_spacy_never_falls_back_to_the_built_in_parser() {
    let sandbox = Sandbox::new();
    sandbox.write("a.txt", "They ran.");
    sandbox.run("ingest s a.txt");
    sandbox.run("train s m --view fc --min-count 1");
    for line in ["extract a.txt --view fc", "predict s m --text 'They ran and _.'"] {
        let mut command = sandbox.command(&format!("{line} --parser spacy"));
        let output = command.env("PATH", "/nowhere").env("XDG_CACHE_HOME", "/nowhere").output().unwrap();
        assert_contains(&String::from_utf8_lossy(&output.stderr), "cannot load spaCy");
    }
    assert_contains(&sandbox.stderr("extract a.txt --view fc --parser stanza", 2), "use builtin or spacy");
}

#[test]
fn odd_text_gives_trees_that_hold_every_character() {
    let texts = [
        "the dog that saw the cat and ".repeat(1500),
        "| 1 | 2.5 | n/a |\n|---|---|---|\n".repeat(100),
        "for (i = 0; i < n; ++i) { a[i] *= b->c; }\n".repeat(50),
        "Они пришли домой. 他们回家了。 عادوا إلى البيت 🎉🎉".repeat(20),
        "_ <br> ** () __init__ <br><br>".into(),
        "?!.,".repeat(300),
    ];
    for text in texts {
        let conllu = annotated(&text, "--offsets --strict");
        assert_sound(&conllu, &text);
        assert_eq!(rows(&conllu).concat().iter().map(|row| row[1]).join(""), text.split_whitespace().join(""));
    }
    // A supplied sentence stays whole, however long.
    let words = "they ran and ".repeat(300);
    let supplied =
        words.split_whitespace().zip(1..).map(|(word, id)| format!("{id}\t{word}{}\n", "\t_".repeat(8))).join("");
    let conllu = Sandbox::new().pipe("annotate - --format conllu --strict", &supplied);
    assert_eq!(
        rows(&conllu).iter().map(|rows| (rows.len(), rows.iter().filter(|row| row[6] == "0").count())).collect_vec(),
        [(900, 1)]
    );
}

#[test]
fn a_long_text_gives_one_document_whatever_the_budget() {
    let sandbox = Sandbox::new();
    let scene =
        "Mrs. Elm  opened the door. She smiled.\n\nThe wind blew over the hills, and the rain fell for hours.\n\n";
    for (name, text) in [("paragraphs", scene.repeat(1300)), ("one-line", scene.replace("\n\n", " ").repeat(700))] {
        let scenes = text.matches("smiled").count();
        sandbox.write("a.txt", &text);
        let chains = sandbox.run("extract a.txt --view ec --threads 4");
        assert_eq!(chains, sandbox.run("extract a.txt --view ec --threads 1 --memory 4M"), "{name}");
        let smiles = chains.lines().map(|chain| chain.matches("smile.01#ARG0").count()).max().unwrap();
        assert!(smiles + 2 >= scenes, "{name}: Mrs. Elm has {smiles} of {scenes} smiles");

        let conllu = sandbox.run("annotate a.txt --offsets");
        assert_sound(&conllu, &text);
        assert_eq!(conllu.matches("# newdoc").count(), 1);
        assert!(conllu.lines().filter(|line| line.starts_with("# sent_id")).all_unique());
        assert_eq!(sandbox.pipe("extract - --format conllu --view ec", &conllu), chains, "{name}");
    }
}

#[test]
fn the_tokens_view_keeps_abbreviations_and_never_depends_on_the_parser() {
    let sandbox = Sandbox::new();
    let text = "Mr. Oak met Prof. J. Elm of the U.S. Army--and left... They moved to the U.S. It isn't far. \
                So did I. See No. 5, etc. Ann said no. \"Stop!\" she cried.";
    let expected = "Mr. Oak met Prof. J. Elm of the U.S. Army -- and left ...\nThey moved to the U.S.\nIt isn't far .\n\
                    So did I .\nSee No. 5 , etc.\nAnn said no .\n\" Stop ! \" she cried .\n";
    assert_eq!(sandbox.pipe("extract - --format text --view tokens", text), expected);

    // The second text is cut into sections in the middle of its one sentence.
    for text in [STORY.repeat(40), "and so on ".repeat(7000)] {
        sandbox.write("a.txt", text);
        let counts = |views| {
            std::fs::remove_dir_all(sandbox.path("s")).ok();
            sandbox.run(&format!("ingest s a.txt {views}"));
            sandbox.json("info s")["views"]["tokens"].clone()
        };
        assert_eq!(counts("--view tokens --view fc"), counts("--view tokens"));
    }
}

/// Has the built-in parser read the text of these CoNLL-U files, into `parsed.conllu`.
fn parse_text_of(sandbox: &Sandbox, folder: &Path) {
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().map(Result::unwrap);
    for (number, file) in entries.filter(|entry| entry.file_type().is_file()).enumerate() {
        let content = std::fs::read_to_string(file.path()).unwrap();
        let piece =
            |line| if str::starts_with(line, "# newpar") { Some("\n\n") } else { line.strip_prefix("# text = ") };
        sandbox.write(&format!("texts/{number}.txt"), content.lines().filter_map(piece).join(" "));
    }
    sandbox.write("parsed.conllu", sandbox.run("annotate texts"));
}

#[needs(corpora)]
#[test]
fn plain_text_is_parsed_accurately() {
    let (ewt, gum) = (corpus("ewt/ewt-dev"), corpus("gum/gum-dev"));
    let ewt_checks =
        [("parser", "ud", "las", 83.0), ("parser", "ud", "words", 98.8), ("roles", "derived", "numbered_f1", 83.0)];
    let gum_checks = [
        ("parser", "dep", "las", 83.0),
        ("parser", "dep", "sentences", 92.0),
        ("coreference", "coref/ontogum/conllu", "conll", 60.0),
    ];
    for (treebank, texts, checks) in [(ewt, "ud", ewt_checks), (gum, "dep", gum_checks)] {
        let sandbox = Sandbox::new();
        parse_text_of(&sandbox, &treebank.join(texts));
        for (layer, gold, name, least) in checks {
            let line = format!("annotator eval {layer} '{}' --parsed parsed.conllu", treebank.join(gold).display());
            let figures: Value = sandbox.json(&line);
            assert!(figures[name].as_f64().unwrap() >= least, "{name} is below {least}: {figures}");
        }
    }
}
