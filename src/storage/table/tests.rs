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
        let mut finder = table.finder(db, &tables, 100_000);
        for target in targets.iter().take(1000) {
            assert_eq!(finder.get(target).unwrap(), expected.get(target).copied().unwrap_or_default());
        }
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
fn packed_grams_behave_like_a_map_before_and_after_repacking() {
    let folder = tempfile::tempdir().unwrap();
    let writer = Writer::create(folder.path(), Budget::for_queries()).unwrap();
    let (db, mut rng) = (writer.db(), Rng::with_seed(3));
    let table = Table::of_grams("grams", Family::Counts, 1).coded_as::<PackedGrams>();
    for longest in [1, 3, MAX_GRAM] {
        let new_key = |rng: &mut Rng| -> Vec<u32> {
            let bits = rng.choice([1, 3, 10, 32]).unwrap();
            (0..rng.usize(1..=longest)).map(|_| any_magnitude(rng, bits) as u32).collect()
        };
        let common = [(); 20].map(|()| any_magnitude(&mut rng, 31));
        let number = |rng: &mut Rng| if rng.bool() { rng.choice(common).unwrap() } else { any_magnitude(rng, 31) };
        let entries = (0..9000).map(|_| (new_key(&mut rng), numbers([number(&mut rng).max(1), number(&mut rng)])));
        let (expected, mut tables, mut run) = (BTreeMap::from_iter(entries), Tables::new(), table.writer(db));
        expected.iter().for_each(|(key, value)| run.push(key, value).unwrap());
        table.add(db, &mut tables, run.finish().unwrap()).unwrap();

        let mut cursor = table.cursor(db, &tables, Caching::Keep);
        let mut targets: Vec<_> = (0..3000).map(|_| new_key(&mut rng)).collect();
        targets.sort();
        for target in targets {
            cursor.seek(&target).unwrap();
            let wanted = expected.range(target..).next();
            assert_eq!(cursor.key().map(|key| (key, cursor.value())), wanted.map(|(key, value)| (&key[..], *value)));
        }

        let mut pages = crate::storage::RunCursor::new(db, &tables[table.name][0], Caching::Keep).unwrap();
        let (mut wanted, mut page) = (expected.iter(), GramPage::default());
        pages.seek(&[]);
        while let Some((_, bytes)) = pages.record().unwrap() {
            page.load(&repack(bytes, |key, [first, second]| [key.len() as u64, first ^ second]).unwrap()).unwrap();
            for (key, value) in &mut wanted {
                assert_eq!((page.key(), page.value()), (&key[..], numbers([key.len() as u64, value[0] ^ value[1]])));
                if !page.advance() {
                    break;
                }
            }
            pages.advance();
        }
        assert_eq!(wanted.next(), None);
    }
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
            on_entry = if entries == 3 { page.seek(target).is_some() } else { page.advance() };
        }
        entries
    }
    let mut rng = Rng::with_seed(2);
    let mut entries = 0;
    for _ in 0..3000 {
        let mut bytes: Vec<u8> = (0..rng.usize(1..5000)).map(|_| any_magnitude(&mut rng, 8) as u8).collect();
        bytes[0] = bytes[0] % 9 + rng.choice([0, packed_page::PACKED]).unwrap();
        entries += walk(GramPage::default(), &bytes, &[7, 7]) + walk(text_page::TextPage::default(), &bytes, b"77");
    }
    assert!(entries > 10_000, "the noise must get past the pages' first checks");
}
