use std::collections::BTreeMap;
use std::fmt::Debug;

use fastrand::Rng;

use super::*;
use crate::storage::Writer;
use crate::support::budget::Budget;

fn any_magnitude(rng: &mut Rng, bits: u32) -> u64 {
    let kept = rng.u32(1..=bits);
    rng.u64(..) >> (64 - kept)
}

/// Applies random updates and deletions, and after each compares scans and lookups with a plain map.
fn behaves_like_a_map<F: Format<Item: Debug>>(table: Table<F>, width: usize, new_key: fn(&mut Rng) -> Vec<F::Item>) {
    let folder = tempfile::tempdir().unwrap();
    let writer = Writer::create(folder.path(), Budget::for_queries()).unwrap();
    let (db, mut rng) = (writer.db(), Rng::with_seed(1));
    let (mut tables, mut expected) = (Tables::new(), BTreeMap::new());
    let mut most_runs = 0;
    for size in [60_000, 6000, 500, 1, 700, 9000, 30_000] {
        let mut changes = BTreeMap::new();
        for _ in 0..size {
            let (used, bits) = (rng.usize(1..=width), rng.choice([1, 2, 3, 5, 9, 64]).unwrap());
            let value: Numbers = std::array::from_fn(|i| if i < used { any_magnitude(&mut rng, bits) } else { 0 });
            changes.insert(new_key(&mut rng), value);
        }
        changes.retain(|key, value| *value != Numbers::default() || expected.contains_key(key));
        let mut run = table.writer(db);
        changes.iter().for_each(|(key, value)| run.push(key, value).unwrap());
        table.add(db, &mut tables, run.finish().unwrap()).unwrap();
        expected.extend(changes);
        expected.retain(|_, value| *value != Numbers::default());
        most_runs = most_runs.max(tables[table.name].len());

        let mut cursor = table.cursor(db, &tables, Caching::Keep);
        cursor.seek(&[]).unwrap();
        for (key, value) in &expected {
            assert_eq!((cursor.key(), cursor.value()), (Some(key.as_slice()), *value));
            cursor.advance().unwrap();
        }
        assert_eq!(cursor.key(), None);

        let mut targets: Vec<_> = (0..size.min(5000)).map(|_| new_key(&mut rng)).collect();
        targets.sort();
        let [mut getter, mut seeker] = [(); 2].map(|()| table.cursor(db, &tables, Caching::Keep));
        for target in targets {
            assert_eq!(getter.get(&target).unwrap(), expected.get(&target).copied().unwrap_or_default());
            seeker.seek(&target).unwrap();
            assert_eq!(seeker.key(), expected.range(target..).next().map(|(key, _)| key.as_slice()));
        }
    }
    assert!(most_runs > 2 && tables[table.name].len() == 1, "runs pile up, then fold");
}

#[test]
fn grams_behave_like_a_map() {
    behaves_like_a_map(Table::of_grams("grams", Family::Counts, 2), 6, |rng| {
        let (length, bits) = (rng.usize(2..=MAX_GRAM), rng.choice([1, 3, 10, 32]).unwrap());
        (0..length).map(|_| any_magnitude(rng, bits) as u32).collect()
    });
}

#[test]
fn texts_behave_like_a_map() {
    behaves_like_a_map(Table::of_texts("texts", Family::Vocabulary, 2), 2, |rng| {
        let length = if rng.u16(..2000) == 0 { 4096 } else { rng.usize(1..40) };
        (0..length).map(|_| if rng.u8(..8) == 0 { rng.u8(..) } else { b'a' }).collect()
    });
}

#[test]
fn arbitrary_bytes_are_read_without_a_panic() {
    fn walk<T>(mut page: impl Page<T>, bytes: &[u8], target: &[T]) -> usize {
        let mut entries = 0;
        let mut on_entry = page.load(bytes).is_ok();
        while on_entry && entries < 1000 {
            entries += 1;
            std::hint::black_box((page.key(), page.value()));
            on_entry = if entries == 3 { page.seek(target) } else { page.advance() };
        }
        entries
    }
    let mut rng = Rng::with_seed(2);
    let mut entries = 0;
    for _ in 0..3000 {
        let mut bytes: Vec<u8> = (0..rng.usize(1..5000)).map(|_| any_magnitude(&mut rng, 8) as u8).collect();
        bytes[0] %= 9;
        entries += walk(GramPage::default(), &bytes, &[7, 7]) + walk(text_page::TextPage::default(), &bytes, b"77");
    }
    assert!(entries > 10_000, "the noise must get past the pages' first checks");
}
