//! Log rotation between two readings: no line is lost or taken twice, or else a warning names the file.

use std::io::Write;

use crate::support::{Sandbox, assert_contains};

pub fn gzip(text: &str) -> Vec<u8> {
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::none());
    packed.write_all(text.as_bytes()).unwrap();
    packed.finish().unwrap()
}

#[derive(Clone, Copy, Debug)]
pub enum Rotation {
    Rename,
    CopyTruncate,
    Compress,
}

impl Rotation {
    pub const ALL: [Self; 3] = [Self::Rename, Self::CopyTruncate, Self::Compress];

    /// Rotates `log` to the given number, and starts it again with `next`.
    pub fn apply(self, sandbox: &Sandbox, log: &str, number: usize, next: &str) {
        let old = format!("{log}.{number}");
        match self {
            Self::Rename => sandbox.rename(log, &old),
            Self::CopyTruncate => sandbox.write(&old, sandbox.read(log)),
            Self::Compress => {
                sandbox.write(&format!("{old}.gz"), gzip(&sandbox.read(log)));
                std::fs::remove_file(sandbox.path(log)).unwrap();
            }
        }
        sandbox.write(log, next);
    }
}

#[test]
fn the_unread_end_of_a_rotated_log_is_recovered_even_if_the_new_log_opens_alike() {
    for rotation in Rotation::ALL {
        for (path, extension) in [("logs/app.seq", "seq"), ("logs", "seq"), ("logs/app.jsonl", "jsonl")] {
            let (sandbox, log) = (Sandbox::new(), format!("logs/app.{extension}"));
            let line =
                |unit| if extension == "seq" { format!("{unit}\n") } else { format!("{{\"text\": \"{unit}\"}}\n") };
            let ingest = || sandbox.warnings(&format!("ingest s {path} --view tokens"));
            sandbox.write(&log, line("w1"));
            ingest();
            sandbox.append(&log, line("w2"));
            rotation.apply(&sandbox, &log, 1, &(line("w1") + &line("w3")));
            assert_eq!([ingest(), ingest()], ["", ""], "{rotation:?} {path}");
            assert_eq!(sandbox.size("s"), (4, 4), "{rotation:?} {path}");
        }
    }
}

#[test]
fn logs_with_the_same_lines_all_count_also_after_a_merge() {
    let sandbox = Sandbox::new();
    sandbox.write("app.seq", "w1\nw1\n");
    for number in 1..=2 {
        sandbox.run("ingest s app.seq");
        Rotation::Rename.apply(&sandbox, "app.seq", number, "w1\nw1\n");
    }
    sandbox.run("ingest s app.seq");
    assert_eq!(sandbox.counts("merge all s s"), (3, 3));
    sandbox.assert_holds("all", &"w1\n".repeat(6));
}

#[test]
fn a_log_that_came_and_went_between_two_readings_is_taken() {
    let sandbox = Sandbox::new();
    sandbox.write("app.seq", "w1\n");
    sandbox.run("ingest s app.seq");
    Rotation::Rename.apply(&sandbox, "app.seq", 1, "w2\n");
    Rotation::Compress.apply(&sandbox, "app.seq", 2, "");
    assert_eq!(sandbox.warnings("ingest s app.seq"), "");
    sandbox.append("app.seq", "w3\n");
    Rotation::CopyTruncate.apply(&sandbox, "app.seq", 3, "w4\n");
    assert_eq!(sandbox.warnings("ingest s app.seq"), "");
    sandbox.assert_holds("s", "w1\nw2\nw3\nw4");
}

#[test]
fn lines_that_may_be_missing_get_one_warning() {
    let sandbox = Sandbox::new();
    let warns = |warning: &str| {
        assert_contains(&sandbox.warnings("ingest s app.seq"), warning);
        assert_eq!(sandbox.warnings("ingest s app.seq"), "");
    };
    sandbox.write("app.seq", "w1\n");
    sandbox.run("ingest s app.seq");
    sandbox.write("app.seq", "w2\n");
    warns("app.seq was truncated");
    sandbox.rename("app.seq", "app.seq~");
    sandbox.write("app.seq", "w2\nw3\n");
    warns("app.seq is a new file that starts with");
    Rotation::CopyTruncate.apply(&sandbox, "app.seq", 1, "w2\nw3\nw4\n");
    warns("app.seq.1, which is taken for a backup");
    sandbox.assert_holds("s", "w1\nw2\nw3\nw4");
}
