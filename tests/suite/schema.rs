//! Holds the code to `schema/README.md`, with a second reader written from that page.

use std::collections::BTreeMap;

use fastrand::Rng;
use itertools::Itertools;
use serde_json::Value;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed, xxh3_128};

use crate::stores::text;
use crate::support::{Sandbox, assert_contains};

const CONTRACT: &str = include_str!("../../schema/README.md");

type Records = BTreeMap<Vec<u8>, Vec<u8>>;

struct Bytes<'a>(&'a [u8]);

impl<'a> Bytes<'a> {
    fn take(&mut self, length: u64) -> &'a [u8] {
        self.0.split_off(..length as usize).unwrap()
    }

    fn big_endian(&mut self, length: u64) -> u64 {
        self.take(length).iter().fold(0, |number, &byte| number << 8 | u64::from(byte))
    }

    fn little_endian(&mut self, length: u64) -> u64 {
        self.take(length).iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
    }

    fn byte(&mut self) -> u64 {
        self.big_endian(1)
    }

    fn varint(&mut self) -> u64 {
        let byte = self.byte();
        if byte < 0x80 { byte } else { (byte - 0x80) | self.varint() << 7 }
    }

    /// A number of a record.
    fn number(&mut self) -> u64 {
        match self.byte() {
            width @ 251.. => self.little_endian(2 << (width - 251)),
            number => number,
        }
    }
}

/// The records below the page at this offset, with these two lengths and this hash.
fn read_tree(file: &[u8], [offset, stored, length, hash]: [u64; 4], height: u64) -> Records {
    let stored = Bytes(&file[offset as usize..]).take(stored);
    assert_eq!(xxh3_64(stored), hash);
    let page = if stored.len() < length as usize { zstd::decode_all(stored).unwrap() } else { stored.into() };
    let count = Bytes(&page[page.len() - 4..]).little_endian(4) as usize;
    let ends =
        page[page.len() - 4 - 8 * count..][..8 * count].chunks(4).map(|end| Bytes(end).little_endian(4) as usize);
    let records = [0].into_iter().chain(ends).tuple_windows().map(|(from, to)| page[from..to].to_vec()).tuples();
    if height == 0 {
        return records.collect();
    }
    let below = |(last, link): (Vec<u8>, Vec<u8>)| {
        let (mut link, widths) = (Bytes(&link), [8, 4, 4, 8]);
        let records = read_tree(file, widths.map(|width| link.big_endian(width)), height - 1);
        assert_eq!(records.keys().last(), Some(&last));
        records
    };
    records.flat_map(below).collect()
}

/// A snapshot's versions, and its records by family or run.
fn read_snapshot(file: &[u8]) -> (Value, BTreeMap<(String, Option<u64>), Records>) {
    let (content, trailer) = file.split_at(file.len() - 32);
    assert_eq!(trailer, [&b"\x5e\x2a\x4d\x18\x18\0\0\0semlmsum"[..], &xxh3_128(content).to_be_bytes()].concat());
    let head = zstd::decode_all(&file[..128]).unwrap();
    let versions = serde_json::from_slice(head.strip_prefix(b"semlm snapshot\n").unwrap()).unwrap();
    let tail = &content[content.len() - 33..];
    assert_eq!(tail[25..], xxh3_64(&tail[..25]).to_be_bytes());
    let mut tail = Bytes(tail);
    let directory = read_tree(file, [8, 4, 4, 8].map(|width| tail.big_endian(width)), tail.byte());
    let sections = directory.iter().filter(|(key, _)| *key != b"manifest").map(|(key, section)| {
        let name = match key.strip_prefix(b"run/") {
            Some(id) => (String::new(), Some(Bytes(id).big_endian(8))),
            None => (String::from_utf8(key.strip_prefix(b"family/").unwrap().into()).unwrap(), None),
        };
        let mut section = Bytes(section);
        (name, read_tree(file, [(); 4].map(|()| section.number()), section.byte()))
    });
    (versions, sections.collect())
}

/// Whether any key or value of a snapshot has this text.
pub fn snapshot_holds(sandbox: &Sandbox, file: &str, text: &str) -> bool {
    let (_, sections) = read_snapshot(&std::fs::read(sandbox.path(file)).unwrap());
    let mut fields = sections.values().flatten().flat_map(|(key, value)| [key, value]);
    fields.any(|field| memchr::memmem::find(field, text.as_bytes()).is_some())
}

/// Each table's runs, as families and ids, from a generation that follows the corpus.
fn read_tables(generation: &[u8]) -> BTreeMap<String, Vec<(String, Option<u64>)>> {
    const FAMILIES: [&str; 7] = ["catalog", "documents", "sequences", "vocabulary", "counts", "backoff", "embeddings"];
    let mut bytes = Bytes(generation);
    let [_number, is_trained, _view, _added, _removed, _unlearns] = [(); 6].map(|()| bytes.number());
    assert_eq!(is_trained, 1);
    let tables = (0..bytes.number()).map(|_| {
        let length = bytes.number();
        let name = String::from_utf8(bytes.take(length).into()).unwrap();
        let runs = (0..bytes.number()).map(|_| [(); 4].map(|()| bytes.number()));
        (name, runs.map(|[family, id, _records, _bytes]| (FAMILIES[family as usize].into(), Some(id))).collect())
    });
    tables.collect()
}

/// A page's first byte, and its entries in stretches that each start at a restart.
fn read_page(page: &[u8]) -> (u64, Vec<Bytes<'_>>) {
    let end = page.len() - 1 - 2 * usize::from(page[page.len() - 1]);
    let restarts = page[end..].chunks_exact(2).map(|offset| Bytes(offset).little_endian(2) as usize);
    (page[0].into(), restarts.chain([end]).tuple_windows().map(|(from, to)| Bytes(&page[from..to])).collect())
}

fn read_texts(run: &Records) -> BTreeMap<String, Vec<u64>> {
    let mut entries = BTreeMap::new();
    for (last, page) in run {
        let ((width, stretches), mut key) = (read_page(page), Vec::new());
        for mut bytes in stretches {
            while !bytes.0.is_empty() {
                let header = bytes.byte();
                let [shared, added] =
                    [header >> 4, header & 15].map(|half| half + if half == 15 { bytes.varint() } else { 0 });
                key = [&key[..shared as usize], bytes.take(added)].concat();
                entries.insert(String::from_utf8(key.clone()).unwrap(), (0..width).map(|_| bytes.varint()).collect());
            }
        }
        assert_eq!(&key, last);
    }
    entries
}

/// Each key with the first number of its value.
fn read_grams(run: &Records) -> BTreeMap<Vec<u64>, u64> {
    let mut entries = BTreeMap::new();
    for (last, page) in run {
        let ((shortest, stretches), mut key) = (read_page(page), Vec::new());
        for mut bytes in stretches {
            key.clear();
            while !bytes.0.is_empty() {
                let header = bytes.byte();
                let depth = (header & 7) as usize;
                if !key.is_empty() {
                    let step = bytes.little_endian(header >> 3 & 3);
                    let step = if step == 0xff_ffff { bytes.little_endian(4) } else { step };
                    let id = key.get(depth).map_or(step, |previous| previous + 1 + step);
                    key = [&key[..depth], &[id]].concat();
                }
                key.extend((key.len()..(depth + 1).max(shortest as usize)).map(|_| bytes.varint()));
                let first = match header >> 5 {
                    0 => continue,
                    1 | 2 => 1,
                    3 => 2,
                    4 => bytes.byte(),
                    5 => bytes.byte() & 7,
                    6 => bytes.little_endian(2) & 31,
                    _ => {
                        let length = bytes.byte();
                        Bytes(bytes.take(length)).varint()
                    }
                };
                entries.insert(key.clone(), first);
            }
        }
        assert_eq!(&key.iter().flat_map(|&id| (id as u32).to_be_bytes()).collect_vec(), last);
    }
    entries
}

fn snapshot_of(sandbox: &Sandbox) -> (Value, BTreeMap<(String, Option<u64>), Records>) {
    sandbox.run("snapshot s s.semlm");
    read_snapshot(&std::fs::read(sandbox.path("s.semlm")).unwrap())
}

#[test]
fn the_corpus_has_the_stated_keys_and_values() {
    let sandbox = Sandbox::new();
    let mut options = semlm::IngestOptions::default();
    options.date = Some(std::time::UNIX_EPOCH + std::time::Duration::from_millis(100));
    sandbox.store("s").ingest_sequences(Some("log"), ["a b", "c"].map(Ok), &options).unwrap();
    let (manifest, groups) = snapshot_of(&sandbox);
    assert_contains(CONTRACT, &format!("# Schema version {}\n", manifest["schema"]));

    let first = xxh3_64_with_seed(b"a b", 0);
    let last = xxh3_64_with_seed(b"c", first);
    let fingerprint = 3 << 64 | u128::from(xxh3_64_with_seed(b"tokens", last));
    let [feed, document, newest] = [1, 2, !1].map(u64::to_be_bytes);
    let (first_number, last_number) =
        ([&[253], &first.to_le_bytes()[..]].concat(), [&[253], &last.to_le_bytes()[..]].concat());
    type Pieces<'a> = &'a [&'a [u8]];
    let check = |family: &str, wanted: &[(Pieces, Pieces)]| {
        let wanted: Records = wanted.iter().map(|(key, value)| (key.concat(), value.concat())).collect();
        assert_eq!(groups[&(family.into(), None)], wanted, "{family}");
    };
    check(
        "catalog",
        &[
            (&[b"schema"], &[&[0, 0, 0, 2]]),
            (&[b"corpus"], &[&[1, 1, 2], &[1, 3], &[2, 3, 2, 0], &[1, 0, 1], &[0; 5]]),
            (&[b"next-run"], &[&[0]]),
        ],
    );
    check(
        "sequences",
        &[
            (
                &[&[0, 3], &1u64.to_be_bytes()],
                &[&[0; 8], &(xxh3_64(b"a b\nc\n") as u32).to_be_bytes(), &[0xff], &[0; 8], b"a b\nc\n"],
            ),
            (&[b"\xff"], &[&[1]]),
        ],
    );
    check(
        "documents",
        &[
            (
                &[&[0], &document],
                &[
                    b"\x02\x03log",
                    &[200, 254],
                    &fingerprint.to_le_bytes(),
                    &[2, 1, 0, 0, 2],
                    &last_number,
                    &[1, 3, 0, 2],
                    &[0; 3],
                ],
            ),
            (&[&[1], &xxh3_128(b"log").to_be_bytes(), &fingerprint.to_be_bytes(), &document], &[]),
            (&[&[2], &(1u64 << 63 | 100).to_be_bytes(), &document], &[]),
            (&[&[3], &feed, &document], &[]),
            (
                &[&[4], &feed],
                &[b"\x01\x03log\x03log\x01\x03", &first_number, &[2], &last_number, &[0, 0, 1, 0], &[0; 4]],
            ),
            (&[&[5], &xxh3_64(b"log").to_be_bytes(), &newest], &[]),
            (&[&[6], &first.to_be_bytes(), &newest], &[]),
            (&[b"\xff"], &[&[1]]),
        ],
    );
}

#[test]
fn the_last_commit_has_the_stated_bytes() {
    let sandbox = Sandbox::new();
    for commit in [1u64, 2] {
        sandbox.pipe("ingest s - --format sequences", "a b\n");
        let stated = [commit, xxh3_64(&commit.to_be_bytes())].map(u64::to_be_bytes).concat();
        assert_eq!(std::fs::read(sandbox.path("s/COMMITTED")).unwrap(), stated);
    }
}

#[test]
fn a_long_sequence_has_the_stated_parts() {
    let (sandbox, line) = (Sandbox::new(), "abc ".repeat(40_000) + "d\n");
    sandbox.store("s").ingest_sequences(None, ["a", &line].map(Ok), &Default::default()).unwrap();
    let blocks = snapshot_of(&sandbox).1.remove(&("sequences".into(), None)).unwrap();
    let key = [&[0, 3][..], &1u64.to_be_bytes()].concat();
    let header = [&1u64.to_be_bytes()[..], &(xxh3_64(line.as_bytes()) as u32).to_be_bytes()].concat();
    let parts = [&[][..], &[0, 0, 0, 1], &[0, 0, 0, 2]].map(|part| &blocks[&[&key, part].concat()]);
    let parts = parts.map(|part| part.strip_prefix(&header[..]).unwrap());
    assert!(parts.concat() == line.as_bytes() && parts[..2].iter().all(|part| part.ends_with(b" ")));
}

#[test]
fn count_models_have_the_stated_records() {
    let sandbox = Sandbox::new();
    sandbox.store("s").ingest_sequences(None, ["a b", "c"].map(Ok), &Default::default()).unwrap();
    sandbox.run("train s ngram --order 2");
    sandbox.run("train s pmi --model pmi --window 7");
    let catalog = snapshot_of(&sandbox).1.remove(&("catalog".into(), None)).unwrap();
    let (holdout, vocabulary) = (0f64.to_le_bytes(), [3, 0, 0, 1, 0, 1, 6, 3, 2, 3, 0]);
    let ngram: [&[u8]; 3] = [b"\x05ngram", b"\x05order\x00\x02", &[2, 3, 1, 0, 0, 0, 5, 0, 0, 0, 0, 5, 2, 6, 5]];
    let pmi: [&[u8]; 3] = [b"\x03pmi", b"\x06window\x00\x07", &[7, 1]];
    for (key, [kind, setting, own]) in [("model/ngram", ngram), ("model/pmi", pmi)] {
        let settings = [&b"\x02\x07holdout\x01"[..], &holdout, setting].concat();
        let record = [&[2], kind, &[1], &settings, &vocabulary, &[own.len() as u8], own].concat();
        assert!(catalog[key.as_bytes()].ends_with(&[&[record.len() as u8], &record[..], &[0; 3]].concat()), "{key}");
    }
}

#[test]
fn models_have_the_stated_tables_and_pages() {
    let sandbox = Sandbox::new();
    let lines = text(&mut Rng::with_seed(1), 2000) + "a_unit_of_more_than_fifteen_bytes a_unit_of_more_than_fifteen\n";
    sandbox.write("a.seq", &lines);
    sandbox.run("ingest s a.seq");
    sandbox.run("train s m");
    for kind in ["pmi --window 1", "lbl --dim 2 --epochs 1"] {
        sandbox.run(&format!("train s {} --min-count 50 --model {kind}", &kind[..3]));
    }
    let (_, groups) = snapshot_of(&sandbox);
    let catalog = &groups[&("catalog".into(), None)];
    for (_, generation) in catalog.iter().filter(|(key, _)| key.starts_with(b"model/")) {
        for (table, runs) in read_tables(generation) {
            runs.iter().for_each(|(family, _)| assert_contains(CONTRACT, &format!("| `{table}` | `{family}` |")));
        }
    }

    let tables = read_tables(&catalog[&b"model/m"[..]]);
    let run = |table: &str| &groups[&(String::new(), tables[table].iter().exactly_one().unwrap().1)];
    let tokens = read_texts(run("tokens"));
    assert!(lines.split_whitespace().counts().iter().all(|(&token, &count)| tokens[token][0] == count as u64));
    let ids = |line: &str| [vec![1], line.split(' ').map(|token| tokens[token][1]).collect(), vec![2]].concat();
    let trigrams = lines.lines().flat_map(|line| ids(line).into_iter().tuple_windows().map(|(a, b, c)| vec![b, a, c]));
    let stored = read_grams(run("ngrams")).into_iter().filter(|(key, _)| key.len() == 3);
    assert!(stored.map(|(key, count)| (key, count as usize)).eq(trigrams.counts().into_iter().sorted()));
}
