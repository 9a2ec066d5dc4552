//! ARPA and count files, and pruning.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use fastrand::Rng;
use itertools::Itertools;
use needs::needs;

use crate::naive_arpa::NaiveArpa;
use crate::ngrams::wikipedia;
use crate::support::{Sandbox, assert_contains, peer, zipf_lines};

/// As SRILM writes a closed vocabulary: no `<unk>`, -99 for `<s>`, and only the backoffs that are needed.
const SRILM: &str = "
\\data\\
ngram 1=4
ngram 2=3

\\1-grams:
-0.6\t</s>
-99\t<s>\t-0.3
-0.4\tcat\t-99
-0.5\tsat

\\2-grams:
-0.1\t<s> cat
-0.2\tcat sat
-0.7\tsat </s>

\\end\\
";

/// A store whose corpus came in two parts, with `model` updated between them. Also that corpus, and lines to test on.
fn trained(options: &str) -> (Sandbox, String, String) {
    let (sandbox, mut rng) = (Sandbox::new(), Rng::with_seed(1));
    let parts = [400, 30].map(|lines| zipf_lines(&mut rng, lines, 9, 20) + &zipf_lines(&mut rng, lines / 10, 4, 90));
    for (index, part) in parts.iter().enumerate() {
        sandbox.write(&format!("{index}.seq"), part);
        sandbox.run(&format!("ingest store {index}.seq"));
        sandbox.run(&format!("train store model {options}"));
    }
    (sandbox, parts.concat(), parts[1].clone() + &zipf_lines(&mut rng, 20, 9, 120))
}

fn counts_of(text: &str) -> BTreeMap<String, u64> {
    let rows = text.lines().map(|line| line.split_once('\t').unwrap());
    let counts: BTreeMap<_, _> = rows.map(|(gram, count)| (gram.into(), count.parse().unwrap())).collect();
    assert_eq!(counts.len(), text.lines().count());
    counts
}

fn raw_counts(corpus: &str, order: usize) -> BTreeMap<String, u64> {
    let mut counts = BTreeMap::new();
    for line in corpus.lines() {
        let units: Vec<&str> = ["<s>"].into_iter().chain(line.split(' ')).chain(["</s>"]).collect();
        (1..=order)
            .flat_map(|length| units.windows(length))
            .for_each(|gram| *counts.entry(gram.join(" ")).or_default() += 1);
    }
    counts
}

#[test]
fn an_exported_model_gives_the_same_answers_and_imports_again() {
    for options in ["--order 1", "--order 2 --min-count 3", "--order 3", "--order 8 --min-count 2"] {
        let (sandbox, _, lines) = trained(options);
        sandbox.run("export store model model.arpa --format arpa");
        let arpa = NaiveArpa::new(&sandbox.read("model.arpa"));
        arpa.assert_agrees(&sandbox, "store model", &lines);
        let imported = sandbox.json("import store back model.arpa --format arpa");
        assert_eq!(imported["ngrams"], sandbox.json("info store")["models"]["model"]["ngrams"]);
        arpa.assert_agrees(&sandbox, "store back", &lines);
        sandbox.run("verify store");
    }
}

#[test]
fn counts_are_raw_at_every_order() {
    for order in [1, 2, 5] {
        let (sandbox, corpus, _) = trained(&format!("--order {order}"));
        let mut wanted = raw_counts(&corpus, order);
        assert_eq!(counts_of(&sandbox.run("export store model - --format counts")), wanted);
        wanted.retain(|gram, count| *count > [0, 1, 3][gram.matches(' ').count().min(2)]);
        assert_eq!(counts_of(&sandbox.run("export store model - --format counts --prune 0,1,3")), wanted);
    }
    let (sandbox, corpus, _) = trained("--model pmi --window 1");
    let mut pairs = raw_counts(&corpus, 2);
    pairs.retain(|gram, _| gram.contains(' ') && !gram.contains("s>"));
    assert_eq!(counts_of(&sandbox.run("export store model - --format counts")), pairs);
    assert_contains(&sandbox.error("export store model - --format arpa"), "is a pmi model");
}

#[test]
fn no_file_or_model_is_replaced_without_force() {
    let sandbox = Sandbox::new();
    sandbox.write("in.arpa", SRILM);
    sandbox.write("out.arpa", "mine");
    sandbox.run("import store model in.arpa --format arpa");
    assert_contains(&sandbox.error("import store model in.arpa --format arpa"), "--force");
    assert_contains(&sandbox.error("export store model out.arpa --format arpa"), "--force");
    assert_contains(&sandbox.error("export store model out.arpa --format counts --force"), "was imported");
    assert_eq!(sandbox.read("out.arpa"), "mine");
    assert!(!sandbox.path(".out.arpa.partial").exists());
    sandbox.run("export store model out.arpa --format arpa --force");
    assert_eq!(sandbox.json("import store model out.arpa --format arpa --force")["generation"], 2);
    assert_contains(&sandbox.error("train store model"), "takes no updates");
}

#[test]
fn ngrams_whose_prefix_or_suffix_is_missing_still_count() {
    let (sandbox, _, lines) = trained("--order 5");
    let mut rng = Rng::with_seed(2);
    let whole = NaiveArpa::new(&sandbox.run("export store model - --format arpa")).0;
    let rows = whole.into_iter().sorted_by(|a, b| a.0.cmp(&b.0)).filter(|(gram, _)| gram.len() == 1 || rng.u8(..3) > 0);
    // Pruning by entropy leaves some backoff weights above 1.
    let arpa = NaiveArpa(
        rows.map(|(gram, (log10, backoff))| (gram, (log10, if backoff < -0.5 { 0.2 } else { backoff }))).collect(),
    );
    sandbox.pipe("import store holed - --format arpa", &arpa.text(5));
    arpa.assert_agrees(&sandbox, "store holed", &lines);
    NaiveArpa::new(&sandbox.run("export store holed - --format arpa")).assert_agrees(&sandbox, "store holed", &lines);
    sandbox.run("verify store");
}

#[test]
fn each_dialect_gives_the_same_model() {
    let sandbox = Sandbox::new();
    let dialects = [
        SRILM.into(),
        format!("\u{feff}Made by hand{}", SRILM.replace('\t', "  ").replace('=', " = ").replace('\n', " \r\n\r\n")),
        SRILM.replace("data", "DATA").replace("grams", "GRAMS").replace("\n\n", "\n").trim_end().into(),
        SRILM.replace("2=3", "2=4").replace("-0.1\t", "-0.9\t<s> <s>\n-1e-1\t").replace("cat sat", "cat sat\t-0.3"),
        SRILM.replace("2=3", "2=3\nngram 3=0").replace("-99\t<s>", "-inf\t<s>"),
        format!("{}\nThe end", SRILM.replace("\n\n", "\n\x0b\x0c\n")),
        // lmplz keeps a form feed inside a word, so these are not the n-grams of `cat` and `sat`.
        (SRILM.replace("1=4", "1=6").replace("2=3", "2=4"))
            .replace("-0.5\tsat", "-0.5\tsat\n-2\tcat\x0c\n-2\t\x0c\t-0.3")
            .replace("cat sat", "cat sat\n-3\tsat cat\x0c"),
    ];
    for text in dialects {
        sandbox.write("model.arpa", &text);
        assert_contains(&sandbox.warnings("import store model model.arpa --format arpa --force"), "has no <unk>");
        let scores = sandbox.json_lines("score store model", "cat sat\nsat cat\ndog\n");
        for (score, wanted) in scores.iter().zip_eq([-1.0, -100.8, -100.9]) {
            assert!((score["log10"].as_f64().unwrap() - wanted).abs() < 1e-5, "{text}: {score}");
        }
    }
    sandbox.pipe("import store upper - --format arpa --lowercase", &SRILM.replace("sat", "<UNK>"));
    assert_eq!(sandbox.pipe("score store upper", "Cat dog\n"), "-1.000000\t1\n");
}

#[test]
fn a_faulty_file_is_refused_at_its_line_and_leaves_no_store() {
    let sandbox = Sandbox::new();
    let faults = [
        ("\\data\\", "data", "bad.arpa: this is not an ARPA file"),
        ("\n\\data", "iARPA\n\\data", ":1: this is IRSTLM's iARPA format"),
        ("\n\\data", "\n# a note\niARPA\r\n\\data", "`compile-lm --text=yes bad.arpa model.arpa`"),
        ("\n\\data", "qARPA 2 256 256\n\\data", ":1: this is a quantised model"),
        ("\n\\data", "blmt 2 4 3\n\\data", ":1: this is IRSTLM's binary format"),
        ("\n", "\r", ":1: lines end in CR alone"),
        ("2=3", "2=99999999999999999", ":4: 99999999999999999 2-grams are more than"),
        ("2=3", "2=4000000000", ":4: 4000000000 2-grams cannot fit"),
        ("2=3", "3=3", ":4: expected ngram 2=COUNT"),
        ("2=3", "2=2", ":15: the header declares only 2"),
        ("2=3", "2=4", ":17: the header declares 4 2-grams, but there are 3"),
        ("\\2-grams", "\\3-grams", ":12: expected \\2-grams:"),
        ("\\end\\", "", "ends before \\end\\"),
        ("-0.5\tsat", "-0.5\tcat", ":10: the token \"cat\" occurs twice"),
        ("sat </s>", "cat sat", ":15: line 14 has this n-gram too"),
        ("cat sat", "cat mat", ":14: \"mat\" is not among the 1-grams"),
        ("cat sat", "cat", ":14: a 2-gram's line must be"),
        ("-0.2", "NaN", ":14: a 2-gram's line must be"),
        ("-0.2", "0.2", ":14: the log10 probability 0.2 is above 0"),
    ];
    for (right, wrong, message) in faults {
        sandbox.write("bad.arpa", SRILM.replace(right, wrong));
        assert_contains(&sandbox.error("import store model bad.arpa --format arpa"), message);
        assert!(!sandbox.path("store").exists(), "{message}");
    }
}

#[test]
fn a_pruned_model_sums_to_one_as_a_file_and_as_a_snapshot() {
    for (order, thresholds) in [(2, "0,1000"), (3, "0,1,1"), (5, "0,0,1,2")] {
        let (sandbox, corpus, lines) = trained(&format!("--order {order}"));
        let arpa = NaiveArpa::new(&sandbox.run(&format!("export store model - --format arpa --prune {thresholds}")));
        let limits: Vec<u64> = thresholds.split(',').map(|count| count.parse().unwrap()).collect();
        let is_kept = |(gram, count): &(String, u64)| *count > limits[gram.matches(' ').count().min(limits.len() - 1)];
        let wanted = raw_counts(&corpus, order).into_iter().filter(is_kept).map(|(gram, _)| gram);
        assert!(arpa.0.keys().map(|gram| gram.join(" ")).filter(|gram| gram != "<unk>").sorted().eq(wanted));
        for context in ["<s>", "<s> w1", "w1 w1 w1 w1", "w2 w1", "w19 w3"] {
            let next = |unit| 10f64.powf(arpa.log10(&format!("{context} {unit}")) - arpa.log10(context));
            assert!((arpa.units().map(next).sum::<f64>() - 1.0).abs() < 1e-5, "after {context}");
        }

        sandbox.run(&format!("snapshot store small.semlm --model model --prune {thresholds}"));
        sandbox.run(&format!("snapshot store all.semlm --prune {thresholds}"));
        for snapshot in ["small.semlm", "all.semlm"] {
            sandbox.run(&format!("restore {snapshot} restored --force"));
            sandbox.run("verify restored");
            arpa.assert_agrees(&sandbox, "restored model", &lines);
            assert_contains(&sandbox.error("train restored model"), "takes no updates");
        }
        assert_contains(&sandbox.error("export restored model - --format counts"), "is pruned");
    }
}

#[test]
fn an_imported_model_is_pruned_to_a_share_that_sums_to_one() {
    let (sandbox, _, lines) = trained("--order 4");
    sandbox.run("export store model model.arpa --format arpa");
    sandbox.run("import imported model model.arpa --format arpa");
    let whole = NaiveArpa::new(&sandbox.read("model.arpa"));
    let size = |arpa: &NaiveArpa, order| arpa.0.keys().filter(|gram| gram.len() == order).count() as f64;
    for (thresholds, share) in [("0,1", 1.0 / 4.0), ("0,0,2", 1.0 / 9.0), ("0,1000", 0.0)] {
        let arpa = NaiveArpa::new(&sandbox.run(&format!("export imported model - --format arpa --prune {thresholds}")));
        assert_eq!(size(&arpa, 1), size(&whole, 1));
        assert!((size(&arpa, 4) / size(&whole, 4) - share).abs() < 0.01, "{thresholds}");
        for (gram, (log10, _)) in &arpa.0 {
            assert!((log10 - whole.0[gram].0).abs() < 1e-5, "{gram:?}");
        }
        for context in arpa.0.keys().sorted().step_by(40).map(|gram| gram.join(" ")) {
            let next = |unit| 10f64.powf(arpa.log10(&format!("{context} {unit}")) - arpa.log10(&context));
            assert!((arpa.units().map(next).sum::<f64>() - 1.0).abs() < 1e-4, "after {context}");
        }
        sandbox.run(&format!("snapshot imported small.semlm --prune {thresholds} --force"));
        sandbox.run("verify small.semlm");
        arpa.assert_agrees(&sandbox, "small.semlm model", &lines);
    }
}

#[test]
fn an_imported_model_is_quantised_alike_as_a_file_and_as_a_snapshot() {
    let (sandbox, _, lines) = trained("--order 3");
    sandbox.run("export store model model.arpa --format arpa");
    sandbox.run("import imported model model.arpa --format arpa");
    for pruning in ["", "--prune 0,0,1"] {
        let export = |flags| NaiveArpa::new(&sandbox.run(&format!("export imported model - --format arpa {flags}")));
        let (exact, rounded) = (export(pruning.to_owned()), export(format!("{pruning} --quantize 8")));
        for (gram, (log10, backoff)) in &rounded.0 {
            let error = (log10 - exact.0[gram].0).abs().max((backoff - exact.0[gram].1).abs());
            assert!(error <= if gram.len() == 1 { 0.0 } else { 0.063 }, "{gram:?}");
        }
        let trigrams = |arpa: &NaiveArpa| {
            arpa.0.iter().filter(|(gram, _)| gram.len() == 3).map(|(_, (log10, _))| log10.to_bits()).unique().count()
        };
        assert!(trigrams(&rounded) < trigrams(&exact).min(257));
        sandbox.run(&format!("snapshot imported once.semlm {pruning} --quantize 8 --force"));
        sandbox.run("snapshot once.semlm twice.semlm --quantize 8 --force");
        sandbox.run("verify twice.semlm");
        rounded.assert_agrees(&sandbox, "twice.semlm model", &lines);
    }
    assert_contains(&sandbox.stderr("export store model - --format counts --quantize 8", 2), "is for arpa");
    assert_contains(&sandbox.stderr("export store model - --format arpa --quantize 4", 2), "must be 8");
}

#[test]
fn pruning_works_beside_a_writer_and_refuses_thresholds_that_cannot_work() {
    let (sandbox, _, _) = trained("");
    let store = semlm::Store::open(sandbox.path("store")).unwrap();
    let lines = std::iter::once_with(|| {
        assert_contains(&sandbox.error("drop store model"), "being written");
        sandbox.run("snapshot store small.semlm --model model --prune 0,1");
        Ok("w1 w2")
    });
    store.ingest_sequences(None, lines, &Default::default()).unwrap();
    sandbox.run("verify small.semlm");
    assert_contains(&sandbox.stderr("export store model - --format arpa --prune 0,2,1", 2), "must not fall");
}

/// Runs one of KenLM's programs on a file, and returns what it prints.
fn kenlm(sandbox: &Sandbox, program: &Path, arguments: &str, input: &str) -> String {
    let input = std::fs::File::open(sandbox.path(input)).unwrap();
    let mut command = Command::new(program);
    let output = command.args(arguments.split(' ')).current_dir(sandbox.path("")).stdin(input).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[needs(corpora, kenlm)]
#[test]
fn kenlm_reads_our_files_and_we_read_and_prune_as_it_does() {
    let (mut lines, lmplz, query) = (wikipedia(1700), peer("lmplz"), peer("query"));
    let sandbox = Sandbox::new();
    sandbox.write("test.seq", lines.split_off(1500).join("\n") + "\n");
    // lmplz miscounts the suffixes of the n-grams that end in the newest word, unless that word occurs once.
    sandbox.write("train.seq", lines.join("\n") + "\na-word-used-nowhere-else\n");
    sandbox.run("ingest store train.seq");
    sandbox.run("train store ours --order 4");
    let assert_same_perplexity = |name: &str| {
        let summary = kenlm(&sandbox, &query, &format!("-v summary {name}.arpa"), "test.seq");
        let theirs: f64 = summary.lines().next().unwrap().rsplit('\t').next().unwrap().parse().unwrap();
        let ours = &sandbox.json(&format!("eval store {name} test.seq --max-gaps 0"))["perplexity_with_end"];
        assert!((ours.as_f64().unwrap() / theirs - 1.0).abs() < 1e-5, "{name}: {ours} against {theirs}");
    };
    // The least memory makes each step spill, and work in many batches.
    sandbox.run("export store ours ours.arpa --format arpa --memory 4M");
    assert_same_perplexity("ours");
    kenlm(&sandbox, &lmplz, "-o 4 -S 80M -T . --arpa theirs.arpa", "train.seq");
    sandbox.run("import store theirs theirs.arpa --format arpa --memory 4M");
    assert_same_perplexity("theirs");

    let theirs = NaiveArpa::new(&kenlm(&sandbox, &lmplz, "-o 4 -S 80M -T . --prune 0 1 2", "train.seq")).0;
    let ours = NaiveArpa::new(&sandbox.run("export store ours - --format arpa --prune 0,1,2 --memory 4M")).0;
    assert_eq!(ours.len(), theirs.len());
    for (gram, (log10, backoff)) in ours {
        let wanted = theirs[&gram];
        assert!(
            (log10 - wanted.0).abs().max((backoff - wanted.1).abs()) < 1e-5,
            "{gram:?}: {log10} {backoff} {wanted:?}"
        );
    }
}

#[test]
fn what_is_written_under_a_compressed_name_reads_back() {
    let sandbox = Sandbox::new();
    sandbox.write("a.seq", zipf_lines(&mut Rng::with_seed(1), 50, 8, 20));
    sandbox.run("ingest s a.seq");
    sandbox.run("train s m");
    let scores = ["", ".gz", ".ZST"].map(|ending| {
        sandbox.run(&format!("export s m m.arpa{ending} --format arpa"));
        sandbox.run(&format!("import s copy m.arpa{ending} --format arpa --force"));
        let asked = sandbox.json(&format!("eval s copy a.seq --per-item gaps.jsonl{ending}"));
        assert_eq!(sandbox.json(&format!("eval s copy --items gaps.jsonl{ending}")), asked);
        asked
    });
    assert!(scores.iter().all_equal());
}

#[test]
fn a_model_with_its_own_frame_map_is_imported_with_it() {
    let sandbox = Sandbox::new();
    sandbox.write("map.tsv", "rob.01\tCrime\n");
    sandbox.pipe("ingest s - --format sequences --view fc", "rob.01 but arrest.01 .");
    sandbox.run("train s m --min-count 1 --frame-map map.tsv");
    sandbox.run("export s m m.arpa --format arpa");
    assert_eq!(sandbox.json("import s copy m.arpa --format arpa --view fc --frame-map map.tsv")["maps_frames"], true);
    assert_eq!(sandbox.warnings("predict s copy 'rob.01 but _ .'"), "");
    assert_contains(&sandbox.warnings("predict s copy 'rob.01 but _.'"), "read as <unk>: _.;");

    sandbox.write("wide.tsv", Vec::from_iter("rob.01\tCrime\n".encode_utf16().flat_map(u16::to_le_bytes)));
    assert_contains(&sandbox.error("train s wide --frame-map wide.tsv"), "wide.tsv:1: this is not UTF-8");
    assert_contains(&sandbox.error("eval s m --items wide.tsv"), "wide.tsv:1: this is not UTF-8");
}

#[test]
fn a_quantised_import_states_its_smaller_size() {
    let (sandbox, mut rng) = (Sandbox::new(), Rng::with_seed(1));
    let words = (0..200).map(|word| format!("w{word}")).collect_vec();
    let unigrams = words.iter().map(|word| format!("-2.4\t{word}\t-0.3\n")).join("");
    let pairs = words.iter().cartesian_product(&words);
    let bigrams = pairs.map(|(first, second)| format!("{:.6}\t{first} {second}\n", -2.0 - rng.f64())).join("");
    let head = "\\data\\\nngram 1=202\nngram 2=40000\n\n\\1-grams:\n-99\t<s>\t0\n-1\t</s>\n";
    sandbox.write("model.arpa", format!("{head}{unigrams}\n\\2-grams:\n{bigrams}\n\\end\\\n"));
    sandbox.run("import store model model.arpa --format arpa");
    sandbox.run("snapshot store small.semlm --quantize 8");
    let bytes = |store| sandbox.json(&format!("info {store}"))["models"]["model"]["bytes"].as_f64().unwrap();
    let file = sandbox.path("small.semlm").metadata().unwrap().len() as f64;
    assert!(bytes("small.semlm") < 0.7 * bytes("store"));
    assert!((bytes("small.semlm") / file - 1.0).abs() < 0.2);
}
