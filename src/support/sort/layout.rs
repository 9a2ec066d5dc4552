//! Packing the fields of a record into machine words, so that records compare as their words do.

pub(super) const MAX_WORDS: usize = 8;

/// How many bits hold any number up to `largest`.
pub(crate) fn bits_for(largest: u64) -> u32 {
    largest.max(1).ilog2() + 1
}

/// Where a field's lowest bit lies.
#[derive(Clone, Copy)]
struct Field {
    word: usize,
    shift: u32,
    mask: u64,
    /// Whether its high bits end the word before.
    straddles: bool,
}

impl Field {
    #[inline(always)]
    fn of(self, record: &[u64]) -> u64 {
        let high = if self.straddles { record[self.word - 1] << (64 - self.shift) } else { 0 };
        (high | record[self.word] >> self.shift) & self.mask
    }
}

/// Where each field lies in a record's words. Records sort by their key fields in order; the order of records with
/// equal keys is arbitrary.
#[derive(Clone)]
pub(crate) struct Layout {
    fields: Vec<Field>,
    pub(super) words: usize,
    pub(super) key_words: usize,
}

impl Layout {
    /// `key` and `rest` give the width in bits of each key field and each other field. A field straddles two words,
    /// which is slower to read, only if the record is then a word shorter.
    pub fn new(key: impl IntoIterator<Item = u32>, rest: impl IntoIterator<Item = u32>) -> Self {
        let mut widths = Vec::from_iter(key);
        let key_fields = widths.len();
        widths.extend(rest);
        let [aligned, dense] = [false, true].map(|may_straddle| Self::placing(&widths, key_fields, may_straddle));
        if dense.words < aligned.words { dense } else { aligned }
    }

    fn placing(widths: &[u32], key_fields: usize, may_straddle: bool) -> Self {
        let (mut word, mut free) = (0, 64);
        let place = |&bits: &u32| {
            let straddles = may_straddle && (1..bits).contains(&free);
            if bits > free {
                (word, free) = (word + 1, if straddles { 64 + free } else { 64 });
            }
            free -= bits;
            Field { word, shift: free, mask: u64::MAX >> (64 - bits), straddles }
        };
        let fields: Vec<Field> = widths.iter().map(place).collect();
        debug_assert!(word < MAX_WORDS);
        Self { key_words: fields[key_fields - 1].word + 1, words: word + 1, fields }
    }

    pub(super) fn fields(&self) -> usize {
        self.fields.len()
    }

    #[inline(always)]
    pub fn field(&self, record: &[u64], index: usize) -> u64 {
        self.fields[index].of(record)
    }

    /// Reads the first fields into `ids`.
    #[inline(always)]
    pub fn ids(&self, record: &[u64], ids: &mut [u32]) {
        for (id, field) in ids.iter_mut().zip(&self.fields) {
            *id = field.of(record) as u32;
        }
    }

    /// Appends a record from its leading ids and its other fields.
    #[inline(always)]
    pub(super) fn push(&self, words: &mut Vec<u64>, ids: &[u32], others: &[u64]) {
        let (mut index, mut word) = (0, 0);
        let mut place = |field: &Field, value: u64| {
            debug_assert!(value <= field.mask);
            if field.word != index {
                words.push(if field.straddles { word | value >> (64 - field.shift) } else { word });
                (index, word) = (field.word, 0);
            }
            word |= value << field.shift;
        };
        let (id_fields, other_fields) = self.fields.split_at(ids.len());
        id_fields.iter().zip(ids).for_each(|(field, &id)| place(field, id.into()));
        other_fields.iter().zip(others).for_each(|(field, &value)| place(field, value));
        words.push(word);
    }

    /// Sets a field of every record, whose bits there must be zero.
    #[inline(always)]
    pub(super) fn fill(&self, records: &mut [u64], index: usize, mut next: impl FnMut() -> u64) {
        let field = self.fields[index];
        for record in records.chunks_exact_mut(self.words) {
            let value = next();
            record[field.word] |= value << field.shift;
            if field.straddles {
                record[field.word - 1] |= value >> (64 - field.shift);
            }
        }
    }
}
