//! A hash table from a feature to its *row*, which has one *cell* (a class and a weight) for each class that the
//! feature affects. It is laid out for speed, since scoring spends its time on cache misses and mispredicted branches.

use super::Class;
use super::features::Key;

/// The most cells in a table, since a row has 24 bits to say where its cells start.
pub(super) const MAX_CELLS: usize = 1 << 24;

/// The keys and rows of a bucket fill one cache line.
const BUCKET_SLOTS: usize = 8;

/// How many features are looked up at once, so that their cache misses overlap.
const BATCH: usize = 32;

/// A feature's weight for one class, as a multiple of the model's quantisation step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Cell {
    pub class: Class,
    pub steps: i16,
}

/// The low byte is the number of cells. If there is one, the other bytes are that cell; otherwise they say where the
/// cells start.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Row(u32);

impl Row {
    fn length(self) -> usize {
        usize::from(self.0 as u8)
    }

    fn start(self) -> usize {
        (self.0 >> 8) as usize
    }

    fn only_cell(self) -> Cell {
        Cell { class: (self.0 >> 8) as Class, steps: (self.0 >> 16) as i16 }
    }
}

/// A bucket's slots are filled from the front. When it is full, further keys go to the next bucket.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(align(64))]
struct Bucket {
    keys: [Key; BUCKET_SLOTS],
    rows: [Row; BUCKET_SLOTS],
}

impl Bucket {
    fn is_full(&self) -> bool {
        self.rows[BUCKET_SLOTS - 1].0 != 0
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct WeightTable {
    /// They are kept at most half full.
    buckets: Vec<Bucket>,
    cells: Vec<Cell>,
}

impl WeightTable {
    /// `rows` gives each feature's distinct key, and how many of `cells` it takes, in turn. There must be fewer cells
    /// than [`MAX_CELLS`].
    pub fn new(rows: impl ExactSizeIterator<Item = (Key, u8)>, mut cells: impl Iterator<Item = Cell>) -> Self {
        let mut table = Self { buckets: vec![Bucket::default(); rows.len() * 2 / BUCKET_SLOTS + 1], cells: Vec::new() };
        for (key, length) in rows.filter(|row| row.1 > 0) {
            let start = table.cells.len() as u32;
            table.cells.extend(cells.by_ref().take(length.into()));
            let only = table.cells.pop_if(|_| length == 1);
            let content = only.map_or(start, |cell| u32::from(cell.steps as u16) << 8 | u32::from(cell.class));
            let mut index = table.home(key);
            while table.buckets[index].is_full() {
                index = (index + 1) % table.buckets.len();
            }
            let bucket = &mut table.buckets[index];
            let slot = bucket.rows.iter().filter(|row| row.0 != 0).count();
            (bucket.keys[slot], bucket.rows[slot]) = (key, Row(content << 8 | u32::from(length)));
        }
        table
    }

    /// High bits choose the bucket, so that loading ascending keys writes in order.
    #[inline]
    fn home(&self, key: Key) -> usize {
        ((u64::from(key) * self.buckets.len() as u64) >> 32) as usize
    }

    #[inline]
    fn row(&self, key: Key) -> Row {
        let mut index = self.home(key);
        loop {
            let bucket = &self.buckets[index];
            let matches = (0..BUCKET_SLOTS).map(|slot| bucket.rows[slot].0 * u32::from(bucket.keys[slot] == key));
            let row = matches.fold(0, |found, row| found | row);
            if !bucket.is_full() || row != 0 {
                return Row(row);
            }
            index = (index + 1) % self.buckets.len();
        }
    }

    /// Every key, in no order.
    pub fn keys(&self) -> impl Iterator<Item = Key> {
        let slots = self.buckets.iter().flat_map(|bucket| bucket.keys.into_iter().zip(bucket.rows));
        slots.filter(|(_, row)| row.0 != 0).map(|(key, _)| key)
    }

    /// Visits the cells of one feature.
    #[inline]
    pub fn visit(&self, key: Key, mut visit: impl FnMut(Cell)) {
        let row = self.row(key);
        match row.length() {
            1 => visit(row.only_cell()),
            length => self.cells[row.start()..][..length].iter().copied().for_each(visit),
        }
    }

    /// As [`Self::visit`] for each feature, in another order and faster.
    #[inline]
    pub fn visit_all(&self, keys: &[Key], mut visit: impl FnMut(Cell)) {
        for batch in keys.chunks(BATCH) {
            // Reading a little of each cache line first fetches them all at once.
            std::hint::black_box(batch.iter().fold(0, |any, &key| any | self.buckets[self.home(key)].keys[0]));
            let (mut single, mut long) = ([Row::default(); BATCH], [Row::default(); BATCH]);
            let (mut singles, mut longs) = (0, 0);
            for &key in batch {
                let row = self.row(key);
                (single[singles], long[longs]) = (row, row);
                singles += usize::from(row.length() == 1);
                longs += usize::from(row.length() > 1);
            }
            std::hint::black_box(long[..longs].iter().fold(0, |any, row| any | self.cells[row.start()].class));
            single[..singles].iter().for_each(|row| visit(row.only_cell()));
            for row in &long[..longs] {
                self.cells[row.start()..][..row.length()].iter().copied().for_each(&mut visit);
            }
        }
    }
}
