//! Compressed files, through every command that reads or writes them.

use std::io::Write;

use crate::support::{Sandbox, assert_contains};

const EXTENSIONS: [&str; 4] = ["gz", "zst", "bz2", "xz"];

fn compressed(extension: &str, content: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder: Box<dyn Write> = match extension {
        "gz" => Box::new(flate2::write::GzEncoder::new(&mut bytes, Default::default())),
        "bz2" => Box::new(bzip2::write::BzEncoder::new(&mut bytes, Default::default())),
        "xz" => Box::new(liblzma::write::XzEncoder::new(&mut bytes, 0).auto_finish()),
        _ => {
            let mut encoder = zstd::Encoder::new(&mut bytes, 1).unwrap();
            encoder.include_checksum(true).unwrap();
            Box::new(encoder.auto_finish())
        }
    };
    encoder.write_all(content).unwrap();
    drop(encoder);
    bytes
}

/// A store with the models `words` and `vectors`.
fn trained() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("a.seq", "the cat sat\nthe dog sat\na cat ran\n");
    sandbox.write("v.txt", "cat 1 0\ndog 0.5 0.5\n");
    sandbox.run("ingest store a.seq");
    sandbox.run("train store words");
    sandbox.run("import store vectors v.txt --format glove");
    sandbox
}

#[test]
fn each_compression_gives_what_the_plain_file_gives() {
    let sandbox = trained();
    let (scores, arpa) = (sandbox.run("score store words a.seq"), sandbox.run("export store words - --format arpa"));
    for extension in EXTENSIONS {
        let name = format!("in-{extension}/a.seq.1.{extension}");
        sandbox.write(&name, compressed(extension, sandbox.read("a.seq").as_bytes()));
        assert_eq!(sandbox.run(&format!("score store words {name}")), scores);
        sandbox.run(&format!("ingest {extension} in-{extension}"));
        sandbox.run(&format!("train {extension} words"));
        assert_eq!(sandbox.run(&format!("export {extension} words - --format arpa")), arpa);

        sandbox.run(&format!("export store words m.arpa.{extension} --format arpa"));
        let written = std::fs::read(sandbox.path(&format!("m.arpa.{extension}"))).unwrap();
        assert_eq!(written[..2], compressed(extension, b"")[..2]);
        assert_eq!(
            sandbox.json(&format!("import store {extension} m.arpa.{extension} --format arpa"))["vocabulary"],
            6
        );
    }
}

#[test]
fn nothing_is_imported_or_scored_before_the_last_checksum_is_read() {
    let sandbox = trained();
    let files = [("words", "arpa"), ("vectors", "word2vec"), ("vectors", "word2vec-binary"), ("vectors", "npy")];
    for (model, format) in files {
        sandbox.run(&format!("export store {model} m.{format} --format {format}"));
    }
    for extension in EXTENSIONS {
        // The blank lines put the checksum far behind the last row, where no read-ahead reaches it.
        let damaged = |name: &str| {
            let content = [std::fs::read(sandbox.path(name)).unwrap(), vec![b'\n'; 200_000]].concat();
            let mut bytes = compressed(extension, &content);
            let in_the_trailer = bytes.len() - 3;
            bytes[in_the_trailer] ^= 1;
            sandbox.write(&format!("bad.{extension}"), bytes);
        };
        sandbox.write(&format!("bad.{extension}.vocab"), sandbox.read("m.vocab"));
        for (_, format) in files {
            damaged(&format!("m.{format}"));
            let error = sandbox.error(&format!("import other m bad.{extension} --format {format}"));
            assert_contains(&error, &format!("bad.{extension}: it is damaged"));
        }
        damaged("a.seq");
        let output = sandbox.output(&format!("score store words bad.{extension} --memory 4M"), b"");
        assert_eq!((output.status.code(), output.stdout.len()), (Some(1), 0));
    }
    assert!(!sandbox.path("other").exists());
}

#[test]
fn the_budget_bounds_a_decoders_window() {
    let sandbox = trained();
    sandbox.write("a.seq.xz", liblzma::encode_all(sandbox.read("a.seq").as_bytes(), 7).unwrap());
    sandbox.write("v.txt.xz", liblzma::encode_all(sandbox.read("v.txt").as_bytes(), 7).unwrap());
    for command in [
        "ingest other a.seq.xz",
        "extract a.seq.xz --view tokens",
        "score store words a.seq.xz",
        "import store more v.txt.xz --format glove",
    ] {
        assert_contains(&sandbox.error(&format!("{command} --memory 16M")), "a larger --memory, or decompress it");
        sandbox.run(command);
    }
}
