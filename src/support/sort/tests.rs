use fastrand::Rng;

use super::*;
use crate::support::budget::Budget;

/// All in memory, one merge, and merges of merges.
const ROOMS: [usize; 3] = [64 << 20, 1 << 20, 0];

#[test]
fn records_come_out_in_order_whatever_the_room() {
    for (bytes, bits) in ROOMS.into_iter().flat_map(|bytes| [7, 20, 32].map(|bits| (bytes, bits))) {
        let mut rng = Rng::with_seed(bits.into());
        let mut id = || rng.u32(..) >> (32 - bits) >> rng.u32(..bits);
        let mut expected: Vec<[u32; 5]> = (0..70_000).map(|_| std::array::from_fn(|_| id())).collect();
        let mut sorter = RecordSorter::new(Layout::new([bits; 5], []), ScratchSpace::new(&std::env::temp_dir(), bytes));
        let fill = || expected.iter().try_for_each(|ids| sorter.push(ids, &[])).and_then(|()| sorter.finish());
        let sorted = Budget::for_queries().with_threads(3).parallel(fill).unwrap();
        expected.sort_unstable();
        let (mut reader, mut found, mut ids) = (sorted.reader().unwrap(), Vec::new(), [0; 4]);
        while let Some((last, repeats)) = reader.next_equal(&mut ids).unwrap() {
            found.push(vec![[ids[0], ids[1], ids[2], ids[3], last as u32]; repeats as usize]);
        }
        assert!(found.iter().eq(expected.chunk_by(|a, b| a == b)), "{bits} bits in {bytes} bytes");
    }
}

#[test]
fn strings_come_out_in_order_whatever_the_room() {
    let mut rng = Rng::with_seed(1);
    let strings: Vec<Vec<u8>> = (0..50_000).map(|_| (0..rng.usize(..24)).map(|_| rng.u8(..3)).collect()).collect();
    let mut expected = strings.clone();
    expected.sort_unstable();
    for bytes in ROOMS {
        let mut sorter = StringSorter::new(ScratchSpace::new(&std::env::temp_dir(), bytes));
        strings.iter().for_each(|string| sorter.push(&[string]).unwrap());
        let mut found = Vec::new();
        let collect = |string: &[u8]| {
            found.push(string.to_vec());
            Ok(())
        };
        sorter.finish().unwrap().for_each(collect).unwrap();
        assert!(found == expected, "in {bytes} bytes");
    }
}

#[test]
fn fields_of_any_width_survive_straddling_and_spilling() {
    let (folder, mut rng) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(3));
    for widths in [[23, 23, 23, 23, 23, 1], [64, 1, 63, 64, 30, 34], [33, 33, 33, 33, 33, 27], [1, 2, 3, 4, 5, 6]] {
        let layout = Layout::new(widths, []);
        assert_eq!(layout.words as u32, widths.iter().sum::<u32>().div_ceil(64));
        let mut sorter = RecordSorter::new(layout, ScratchSpace::new(folder.path(), 0));
        let mut draw = |bits: u32| rng.u64(..) >> (64 - bits) >> rng.u32(..bits);
        let mut records = Vec::from_iter((0..20_000).map(|_| widths.map(&mut draw)));
        records.iter().for_each(|record| sorter.push(&[], record).unwrap());
        records.sort_unstable();
        let sorted = sorter.finish().unwrap();
        let mut reader = sorted.reader().unwrap();
        assert_eq!(Vec::from_iter(std::iter::from_fn(|| reader.next().unwrap())), records);
    }
}
