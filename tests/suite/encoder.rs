//! `semlm senses --encoder`, with a tiny RoBERTa of random weights.

use itertools::Itertools;
use serde_json::{Map, json};

use crate::support::{Sandbox, assert_contains};

const WIDTH: usize = 64;

/// Its pieces are single bytes.
fn write_encoder(sandbox: &Sandbox, folder: &str, seed: u64) {
    let write = |name: &str, content: &[u8]| sandbox.write(&format!("{folder}/{name}"), content);
    let bytes = ('!'..='~').chain('¡'..='¬').chain('®'..='\u{143}').map(String::from);
    let pieces = bytes.chain(["<s>", "</s>", "<mask>"].map(String::from));
    let vocabulary: Map<_, _> = pieces.enumerate().map(|(id, piece)| (piece, json!(id))).collect();
    let config = json!({"model_type": "roberta", "hidden_size": WIDTH, "intermediate_size": WIDTH, "hidden_act": "gelu",
        "num_attention_heads": 2, "num_hidden_layers": 1, "max_position_embeddings": 258, "vocab_size": 259,
        "type_vocab_size": 1, "pad_token_id": 1, "layer_norm_eps": 1e-5});
    write("config.json", config.to_string().as_bytes());
    write("vocab.json", json!(vocabulary).to_string().as_bytes());
    write("merges.txt", b"#version: 0.2\n");

    let (mut header, mut data, mut random) = (Map::new(), Vec::<u8>::new(), fastrand::Rng::with_seed(seed));
    let mut add = |name: String, shape: &[usize], centre: f32, spread: f32| {
        let (start, count) = (data.len(), shape.iter().product::<usize>());
        data.extend((0..count).flat_map(|_| (centre + spread * (random.f32() - 0.5)).to_le_bytes()));
        header.insert(name, json!({"dtype": "F32", "shape": shape, "data_offsets": [start, data.len()]}));
    };
    for (kind, rows, spread) in [("word", 259, 1.0), ("position", 258, 0.01), ("token_type", 1, 0.01)] {
        add(format!("embeddings.{kind}_embeddings.weight"), &[rows, WIDTH], 0.0, spread);
    }
    for norm in ["embeddings", "encoder.layer.0.attention.output", "encoder.layer.0.output"] {
        add(format!("{norm}.LayerNorm.weight"), &[WIDTH], 1.0, 0.1);
        add(format!("{norm}.LayerNorm.bias"), &[WIDTH], 0.0, 0.1);
    }
    let attention = ["self.query", "self.key", "self.value", "output.dense"].map(|part| format!("attention.{part}"));
    for dense in attention.iter().map(String::as_str).chain(["intermediate.dense", "output.dense"]) {
        add(format!("encoder.layer.0.{dense}.weight"), &[WIDTH, WIDTH], 0.0, 0.1);
        add(format!("encoder.layer.0.{dense}.bias"), &[WIDTH], 0.0, 0.1);
    }
    let header = json!(header).to_string();
    write("model.safetensors", &[&(header.len() as u64).to_le_bytes()[..], header.as_bytes(), &data[..]].concat());
}

/// A document for each relation. No two share a second verb, and only its spelling tells the sense.
fn relations(endings: &str) -> String {
    let senses = [("qqqq", "Contingency.Cause"), ("zzzz", "Comparison.Contrast")];
    let kinds = [("Explicit", "and", "and:2"), ("Implicit", ";", "so:_")];
    let documents = itertools::iproduct!(endings.chars(), senses, kinds).enumerate();
    documents
        .map(|(id, (ending, (stem, sense), (kind, word, connective)))| {
            format!(
                "# newdoc id = d{id}\n1\twon\twin\tVERB\tVBD\t_\t0\troot\t_\t_\n\
                 2\t{word}\t{word}\tCCONJ\tCC\t_\t3\tcc\t_\tPDTB={kind}:{sense}:{connective}:1:3\n\
                 3\t{stem}{ending}\t{stem}{ending}\tVERB\tVBD\t_\t1\tconj\t_\t_\n"
            )
        })
        .join("\n")
}

#[test]
fn an_encoder_tells_what_the_features_cannot_and_must_stay_the_same() {
    let sandbox = Sandbox::new();
    write_encoder(&sandbox, "tiny", 1);
    sandbox.write("train.conllu", relations("abcdef"));
    sandbox.write("test.conllu", relations("gh"));
    sandbox.write("words.seq", "a b\n");
    sandbox.run("ingest s words.seq");
    let accuracy = |line: &str| sandbox.json(line)["all"]["accuracy"].as_f64().unwrap();
    sandbox.run("senses train s plain train.conllu --implicit linear");
    sandbox.run("senses train s c train.conllu --implicit linear --encoder tiny");
    assert_eq!(["plain", "c"].map(|name| accuracy(&format!("senses eval s {name} test.conllu"))), [0.5, 1.0]);

    std::fs::rename(sandbox.path("tiny"), sandbox.path("moved")).unwrap();
    assert_contains(&sandbox.error("senses eval s c test.conllu"), "give --encoder");
    assert_eq!(accuracy("senses eval s c test.conllu --encoder moved"), 1.0);
    write_encoder(&sandbox, "other", 2);
    assert_contains(&sandbox.error("senses eval s c test.conllu --encoder other"), "not the encoder");

    let weights = std::fs::read(sandbox.path("moved/model.safetensors")).unwrap();
    sandbox.write("moved/model.safetensors", &weights[..weights.len() - 1]);
    assert_contains(&sandbox.error("senses eval s c test.conllu --encoder moved"), "cut short");
    sandbox.write("moved/config.json", r#"{"model_type": "bert"}"#);
    assert_contains(&sandbox.error("senses eval s c test.conllu --encoder moved"), "give a RoBERTa");
}
