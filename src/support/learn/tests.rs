use super::*;
use crate::Error;

const LOSSES: [Loss; 2] = [Loss::Hinge, Loss::Likelihood];

fn pair(a: u64, b: u64) -> Features {
    let mut features = Features::default();
    features.add(0, [a]);
    features.add(1, [b]);
    features.add(2, [a, b]);
    features
}

/// Learns the sum of two digits, which only their conjunction tells.
fn sums(training: &Training) -> Weights {
    let mut trainer = Trainer::default();
    for (a, b) in itertools::iproduct!(0..10, 0..10) {
        trainer.add_classes(&pair(a, b), 0..19, |class| u64::from(class) == a + b);
    }
    trainer.train(&Training { epochs: 40, ..*training }).unwrap()
}

#[test]
fn hashes_never_change() {
    assert_eq!(hash("foobar"), 0x8594_4171_f739_67e8);
    assert_eq!(hash_lowercase("FooBar"), hash("foobar"));
    assert_eq!(hash_lowercase("ÉTÉ’S"), hash("été's"));
    assert_eq!(pair(1, hash("a")).indicators, [3795840082, 3383018999, 1955616419]);
}

#[test]
fn small_numbers_in_any_order_give_distinct_features() {
    let mut features = Features::default();
    for (template, a, b) in itertools::iproduct!(0..16, 0..16, 0..16) {
        features.add(template, [a, b]);
    }
    assert!(itertools::Itertools::all_unique(&mut features.indicators.iter()));
}

#[test]
fn the_right_class_scores_highest() {
    for loss in LOSSES {
        let weights = sums(&Training { loss, ..Training::default() });
        for (a, b) in itertools::iproduct!(0..10, 0..10) {
            let mut scores = [0.0f32; 256];
            weights.add_scores(&pair(a, b), &mut scores);
            let best = (0..19).max_by(|&x, &y| scores[x].total_cmp(&scores[y]));
            assert_eq!(best, Some((a + b) as usize), "{loss:?}");
        }
    }
}

#[test]
fn ranking_needs_only_one_of_the_correct_candidates_to_stand_out() {
    let strength = |value| {
        let mut features = Features::default();
        features.add_real(0, [], value);
        features.add_real(1, [], f32::NAN);
        features
    };
    for loss in LOSSES {
        let mut trainer = Trainer::default();
        for _ in 0..50 {
            // The correct candidates' mean is below the wrong one, and their best above it.
            for (value, cost) in [(-0.9, 0.0), (0.1, 1.0), (0.0, 0.0), (1.0, 0.0)] {
                trainer.add_candidate(&strength(value), cost);
            }
            trainer.end_case();
            trainer.add_candidate(&strength(0.5), 0.0);
            trainer.add_candidate(&strength(0.3), 1.0);
            trainer.end_case();
        }
        trainer.end_case();
        let weights = trainer.train(&Training { loss, ..Training::default() }).unwrap();
        assert!(weights.score(&strength(1.0)) > weights.score(&strength(0.1)) + 0.5, "{loss:?}");
    }
}

#[test]
fn the_seed_decides_the_model() {
    let training = Training::default();
    assert_eq!(sums(&training), sums(&training));
    assert_ne!(sums(&training), sums(&Training { seed: 2, ..training }));
}

#[test]
fn bytes_give_the_same_weights_back_and_pruning_shrinks_them() {
    let size = |weights: Weights| {
        let bytes = weights.to_bytes().unwrap();
        assert_eq!(Weights::from_bytes(&bytes).unwrap(), weights);
        bytes.len()
    };
    let training = Training { step: 1e-4, ..Training::default() };
    let empty = size(Trainer::default().train(&training).unwrap());
    let pruned = size(sums(&Training { prune: 0.2, ..training }));
    assert!(empty < pruned && pruned < size(sums(&training)));
}

#[test]
fn damaged_and_newer_bytes_are_told_apart() {
    let mut bytes = sums(&Training::default()).to_bytes().unwrap();
    for length in [0, 1, 9, bytes.len() - 1] {
        assert!(matches!(Weights::from_bytes(&bytes[..length]), Err(Error::Damaged(_))), "{length}");
    }
    bytes[100] ^= 1;
    assert!(matches!(Weights::from_bytes(&bytes), Err(Error::Damaged(_))));
    bytes[0] += 1;
    assert!(matches!(Weights::from_bytes(&bytes), Err(Error::Version(_))));
}

#[test]
fn the_table_agrees_with_a_plain_map_even_when_keys_crowd_its_last_bucket() {
    use table::{Cell, WeightTable};
    let mut random = fastrand::Rng::with_seed(1);
    for (count, least_key) in [(0, 0), (1, 0), (500, 0), (100, u32::MAX - 300)] {
        let mut map = std::collections::BTreeMap::new();
        for _ in 0..count {
            let row: Vec<_> =
                (0..random.u8(1..4)).map(|_| Cell { class: random.u8(..), steps: random.i16(..) }).collect();
            map.insert(random.u32(least_key..), row);
        }
        let table =
            WeightTable::new(map.iter().map(|(&key, row)| (key, row.len() as u8)), map.values().flatten().copied());
        let keys: Vec<_> = map.keys().flat_map(|&key| [key, key ^ 1]).chain([0]).collect();
        let mut expected: Vec<_> = keys.iter().filter_map(|key| map.get(key)).flatten().copied().collect();
        let (mut one_by_one, mut together) = (Vec::new(), Vec::new());
        keys.iter().for_each(|&key| table.visit(key, |cell| one_by_one.push(cell)));
        table.visit_all(&keys, |cell| together.push(cell));
        assert_eq!(one_by_one, expected);
        [&mut together, &mut expected].into_iter().for_each(|cells| cells.sort_by_key(|cell| (cell.class, cell.steps)));
        assert_eq!(together, expected);
    }
}
