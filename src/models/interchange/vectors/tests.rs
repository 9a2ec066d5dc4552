use proptest::prelude::*;

use super::VectorFormat::{Glove, Npy, Word2Vec, Word2VecBinary};
use super::*;
use crate::support::error::Result;

type Rows = Vec<(String, Vec<f32>)>;

const FORMATS: [VectorFormat; 4] = [Word2Vec, Word2VecBinary, Glove, Npy];

fn read(format: VectorFormat, vectors: &[u8], tokens: &[u8]) -> Result<Rows> {
    let open_tokens = || Ok(Input::new(Box::new(tokens), "tokens".into()));
    let mut reader = VectorReader::new(Input::new(Box::new(vectors), "file".into()), format, open_tokens)?;
    let mut rows = Vec::new();
    while reader.advance()? {
        rows.push((reader.token.clone(), reader.vector.clone()));
    }
    Ok(rows)
}

fn write(format: VectorFormat, rows: &Rows) -> (Vec<u8>, Vec<u8>) {
    let (mut vectors, mut tokens) = (Vec::new(), Vec::new());
    let mut writer = VectorWriter::new(format, (rows.len(), rows[0].1.len()), &mut vectors, &mut tokens).unwrap();
    rows.iter().for_each(|(token, vector)| writer.write(token, vector).unwrap());
    (vectors, tokens)
}

fn sample() -> Rows {
    vec![("café".into(), vec![1.0, -0.5]), ("7".into(), vec![2.5e-7, 0.0])]
}

#[test]
fn files_as_people_save_them_read_alike() {
    let untidy = "\u{feff}2 2 \r\n\r\ncafé\t1  -.5 \r\n7 2.5E-07 0";
    assert_eq!(read(Word2Vec, untidy.as_bytes(), b"").unwrap(), sample());
    for format in [Word2Vec, Glove] {
        assert_eq!(read(format, "\u{feff}café 1 -0.5\n7 2.5e-7 0\n\n".as_bytes(), b"").unwrap(), sample());
    }
    // gensim writes nothing between binary rows.
    let mut gensim = write(Word2VecBinary, &sample()).0;
    gensim.remove("2 2\ncafé ".len() + 8);
    assert_eq!(read(Word2VecBinary, &gensim[..gensim.len() - 1], b"").unwrap(), sample());

    let mut doubles = Vec::new();
    ndarray_npy::WriteNpyExt::write_npy(&ndarray::array![[1.0f64, -0.5], [2.5e-7, 0.0]], &mut doubles).unwrap();
    assert_eq!(read(Npy, &doubles, "café\r\n7".as_bytes()).unwrap(), sample());
}

#[test]
fn an_empty_token_does_not_shift_the_binary_rows() {
    // The first byte of this number is a space.
    let rows = vec![(String::new(), vec![f32::from_bits(0x3f80_0020)]), ("a".into(), vec![2.0])];
    assert_eq!(read(Word2VecBinary, &write(Word2VecBinary, &rows).0, b"").unwrap(), rows);
}

#[test]
fn faults_are_named_with_their_place() {
    let (binary, array) = (write(Word2VecBinary, &sample()).0, write(Npy, &sample()).0);
    let mut columns = Vec::new();
    ndarray_npy::WriteNpyExt::write_npy(&ndarray::Array2::<f32>::eye(2).t(), &mut columns).unwrap();
    let cases: &[(_, &[u8], &[u8], _)] = &[
        (Word2Vec, b"", b"", "file: the file is empty"),
        (Word2Vec, b"2 2\na 1 2\nb 1\n", b"", "file:3: \"b\" has 1 dimensions, not 2"),
        (Word2Vec, b"2 2\na 1 2\n", b"", "file:2: the vectors end after 1 of the 2"),
        (Word2VecBinary, b"1 1\na 0.5212\n", b"", "written as text"),
        (Npy, &array, b"a\nb\nc\n", "tokens:3: there are more tokens than the 2 rows"),
        (Glove, b"a\0 \x001\0\n\0", b"", "file:1: this is not UTF-8"),
        (Word2Vec, b"1 2\n\xff 1 2\n", b"", "file:2: this is not UTF-8"),
        (Word2Vec, b"1 2\na 1 nan\n", b"", "file:2: the vector of \"a\" holds NaN"),
        (Word2Vec, b"1 99999999\n", b"", "file:1: vectors of 99999999 dimensions are outside"),
        (Word2Vec, b"99999999999999 2\n", b"", "file:1: the header declares 99999999999999 vectors"),
        (Glove, b"a 1 2\nb c 1 2\n", b"", "file:2: \"c\" is not a number"),
        (Glove, b"1 2\na 1 2\n", b"", "give --format word2vec"),
        (Word2VecBinary, &binary[..binary.len() - 3], b"", "file: vector 2 is truncated"),
        (Word2VecBinary, b"1 1\n\xff 0000", b"", "file: vector 1: the token is not UTF-8"),
        (Npy, &array, b"a\n", "tokens:1: the tokens end after 1 of the 2"),
        (Npy, &columns, b"a\nb\n", "in row order"),
        (Npy, &binary, b"", "not a plain NumPy array"),
    ];
    for &(format, vectors, tokens, wanted) in cases {
        let message = read(format, vectors, tokens).unwrap_err().to_string();
        assert!(message.contains(wanted), "{message}");
    }
}

fn rows() -> impl Strategy<Value = Rows> {
    let row =
        |dim| ("\u{feff}?[!-~é\u{a0}]{1,4}", prop::collection::vec(prop_oneof![-1e-30f32..1e-30, -9f32..9.0], dim));
    (1..5usize).prop_flat_map(move |dim| prop::collection::vec(row(dim), 1..5))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn what_is_written_reads_back_exactly(rows in rows()) {
        for format in FORMATS {
            let (vectors, tokens) = write(format, &rows);
            prop_assert_eq!(&read(format, &vectors, &tokens).unwrap(), &rows);
        }
    }

    #[test]
    fn damaged_files_give_an_error_or_rows_of_one_width(rows in rows(), at: prop::sample::Index, byte: u8) {
        for written in FORMATS {
            let (mut vectors, tokens) = write(written, &rows);
            let at = at.index(vectors.len());
            vectors[at] = byte;
            for (format, bytes) in itertools::iproduct!(FORMATS, [&vectors[..], &vectors[..at]]) {
                let rows = read(format, bytes, &tokens).unwrap_or_default();
                prop_assert!(rows.iter().all(|(_, vector)| vector.len() == rows[0].1.len()));
            }
        }
    }
}
