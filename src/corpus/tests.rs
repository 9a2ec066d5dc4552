use std::io::Read;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::english::views;
use crate::english::{Annotator, Layers};
use crate::support::limits::{MAX_DOCUMENT_BYTES, MAX_LINE_BYTES, MAX_SENTENCE_TOKENS, MAX_TOKEN_BYTES};
use crate::{Budget, Monitor, View};

const SAMPLES: [(InputFormat, &str); 4] = [
    (InputFormat::Conllu, include_str!("../../samples/robbery.conllu")),
    (InputFormat::Conll2012, include_str!("../../samples/robbery.conll")),
    (InputFormat::Text, include_str!("../../samples/wiki.txt")),
    (InputFormat::Jsonl, include_str!("../../samples/news.jsonl")),
];

fn read(content: impl AsRef<[u8]>, format: InputFormat) -> Vec<Document> {
    read_str(content, format).into_iter().collect::<Result<_>>().unwrap()
}

/// Each document's name, or its error.
fn outcomes(content: impl AsRef<[u8]>, format: InputFormat) -> Vec<String> {
    let describe = |outcome: Result<Document>| outcome.map_or_else(|error| error.to_string(), |document| document.name);
    read_str(content, format).into_iter().map(describe).collect()
}

/// CoNLL-U from rows of `ID HEAD MISC` and any role columns, joined by commas.
fn conllu(rows: &str) -> String {
    let line = |row: &str| match row.split_whitespace().collect::<Vec<_>>()[..] {
        [id, head, ref rest @ ..] if id != "#" => {
            format!("{id}\tw\tw\tVERB\tVB\t_\t{head}\tdep\t_\t{}\n", rest.join("\t"))
        }
        _ => format!("{}\n", row.trim()),
    };
    rows.split(", ").map(line).collect()
}

fn chains(document: &Document) -> Vec<Vec<(usize, usize)>> {
    let spans =
        |chain: &Vec<crate::corpus::document::Mention>| chain.iter().map(|m| (m.span.start, m.span.end)).collect();
    document.entities.iter().flatten().map(spans).collect()
}

#[test]
fn files_read_alike_however_they_were_saved() {
    for (format, clean) in SAMPLES {
        // The layout says where each word stood in the file, which does differ.
        let content = |text: &str| {
            Vec::from_iter(read(text, format).into_iter().map(|it| Document { layout: Default::default(), ..it }))
        };
        let expected = content(clean);
        let variants = [
            format!("\u{feff}{clean}"),
            clean.replace('\n', "\r\n"),
            clean.replace('\n', " \n"),
            clean.trim_end().into(),
            format!("\n\n{}\n\n", clean.replace("\n\n", "\n\n\n")),
        ];
        for variant in variants {
            assert_eq!(content(&variant), expected, "{variant:?}");
        }
        assert!(outcomes(clean.replace('\n', "\r"), format)[0].starts_with("test:1: lines end in CR alone"));
    }
}

#[test]
fn a_fingerprint_follows_content_and_not_the_name() {
    let fingerprint = |content: &str| read(content, InputFormat::Conllu)[0].fingerprint();
    let sample = SAMPLES[0].1;
    assert_eq!(fingerprint(sample), fingerprint(&sample.replace("id = robbery", "id = other")));
    for (old, new) in
        [("\tmen\t", "\tboys\t"), ("rob.01", "rob.02"), ("ARGM-MNR", "_"), ("(1)|", "(4)|"), ("Conn=B", "Conn=O")]
    {
        assert_ne!(fingerprint(sample), fingerprint(&sample.replace(old, new)), "{old}");
    }
    // Stores hold fingerprints, so a release that changed them would add every document again.
    assert_eq!(format!("{:032x}", fingerprint(sample)), "f610e6307ac1336def17b89f3b672ca7");
}

#[test]
fn mentions_nest_skip_and_carry_fields() {
    let rows = "1-2 _ _, 1 0 Entity=(e1-person-1(e2[1/2]-thing), 2 1 Entity=(e1-person)e1), 2.1 _ Entity=(e3)(e4, \
                3 1 Entity=e4), 4 1 Entity=(e2[2/2]-thing)(person-7-Byron), , 1 0 Entity=(place-7)";
    let document = &read(conllu(rows), InputFormat::Conllu)[0];
    assert_eq!(document.sentences, [0..4, 4..5]);
    assert_eq!(chains(document), [vec![(0, 2), (1, 2)], vec![(0, 4)], vec![(2, 3)], vec![(3, 4), (4, 5)]]);
}

#[test]
fn layers_are_missing_until_the_input_shows_them() {
    let has = |rows: &str| {
        let document = &read(conllu(rows), InputFormat::Conllu)[0];
        [document.parsed, document.predicates.is_some(), document.entities.is_some(), document.connectives.is_some()]
    };
    assert_eq!(has("1 _ _"), [false; 4]);
    assert_eq!(has("1 0 _"), [true, false, false, false]);
    assert_eq!(has("# global.Entity = eid, 1 0 Conn=O _"), [true; 4]);
}

#[test]
fn explicit_relations_give_connectives_with_their_arguments() {
    let relations = "PDTB=Explicit:A:but:3:1-2:4;Explicit:B:but:3:1-2:4;Implicit:C:so:_:1:2;Explicit:D:if:_:1:2";
    let document = &read(conllu(&format!("1 0 _, 2 1 _, , 1 0 {relations}, 2 1 _")), InputFormat::Conllu)[0];
    let [connective] = document.connectives.as_deref().unwrap() else { panic!("{document:?}") };
    assert_eq!(connective.tokens, [2]);
    assert_eq!(connective.arguments.iter().flatten().flatten().collect::<Vec<_>>(), [&(0..2), &(3..4)]);
}

#[test]
fn faults_name_their_line_and_the_next_document_is_read() {
    for (rows, message) in [
        ("1 0 _, 2 3 _, 3 2 _", "test:4: HEAD 2 makes a cycle"),
        ("1 0 _, 2 9 _", "test:3: HEAD is 9, but the sentence has 2 tokens"),
        ("1 0 _, 2 x _", "test:3: HEAD is \"x\""),
        ("1 0 _, 2 _ _", "test:2: only some tokens"),
        ("1 0 _, 1 0 _", "test:3: ID is \"1\" where 2 should come"),
        ("1 0 _, short", "test:3: CoNLL-U has 10 columns separated by tabs, and this line has 1"),
        ("1 0 _, 2 1 Entity=(5", "test:3: a mention of entity 5 opens but never closes"),
        ("1 0 Entity=5)", "test:2: a mention of entity 5 closes but never opened"),
        ("1 0 _ go.01", "test:2: the sentence has 1 predicates and 0 role columns"),
        ("1 0 _ go.01 V _, 2 1 _ _ _ ARG0", "test:3: the sentence has 1 predicates and 2 role columns"),
        ("1 0 PDTB=Explicit:A:but:1:1:2-9", "test:2: PDTB= points past"),
    ] {
        let found =
            outcomes(conllu(&format!("# newdoc id = bad, {rows}, , # newdoc id = good, 1 0 _")), InputFormat::Conllu);
        assert!(found.len() == 2 && found[0].starts_with(message) && found[1] == "good", "{rows}: {found:?}");
    }
}

#[test]
fn invalid_utf8_costs_only_its_document() {
    for (format, sample) in SAMPLES {
        let mut content = [sample, sample].concat().into_bytes();
        let line = sample.lines().nth(2).unwrap();
        let end_of_third_line = sample.match_indices('\n').nth(2).unwrap().0;
        content.insert(end_of_third_line - line.len() / 2, 0xe9);
        let found = outcomes(content, format);
        assert_eq!(found.len(), 2 * read(sample, format).len(), "{found:?}");
        assert_eq!(found.iter().filter(|outcome| outcome.starts_with("test:3: this is not UTF-8")).count(), 1);
    }
}

#[test]
fn documents_without_ids_take_the_name_of_their_file() {
    let found = outcomes(conllu("1 0 _, , # newdoc, 1 0 _, , # newdoc_id = x, 1 0 _"), InputFormat::Conllu);
    assert_eq!(found, ["test", "test#2", "x"]);
    assert_eq!(outcomes("{\"text\": \"a\"}\n{\"id\": 7, \"text\": \"b\"}", InputFormat::Jsonl), ["test", "7"]);
}

#[test]
fn conll2012_has_parts_nested_roles_and_litbank_rows() {
    let content = "#begin document (a/b); part 000\n\
        a 0 0 Men NNS (TOP(S(NP(NP*) - - - - * (ARG0*) (ARG1* (0|(1)\n\
        a 0 1 who WP (SBAR(WHNP*) - - - - * (R-ARG0*) * -\n\
        a 0 2 ran VBD (S(VP*)))) run 02 - - * (V*) (C-ARG1*)) 0)\n\
        a 0 3 fell VBD (VP*))) fall 01 - - * * (V*) -\n\n#end document\n\
        #begin document (a/b); part 1\n\
        a\t1\t0\tSir\t_\t_\t_\t_\t_\t_\t_\t_\t(4\na\t1\t1\t#\t_\t_\t_\t_\t_\t_\t_\t_\t\na\t1\t2\tElliot\t_\t_\t_\t_\t_\t_\t_\t_\t4)\n";
    let [first, second] = &read(content, InputFormat::Conll2012)[..] else { panic!() };
    let roles = |index: usize| -> Vec<_> {
        first.predicates.as_ref().unwrap()[index].arguments.iter().map(|a| (a.role.as_str(), a.head)).collect()
    };
    assert_eq!(roles(0), [("ARG0", 0), ("R-ARG0", 1)]);
    assert_eq!(roles(1), [("ARG1", 0), ("C-ARG1", 2)]);
    assert_eq!(first.tokens.iter().map(|token| token.head).collect::<Vec<_>>(), [Some(3), Some(2), Some(0), None]);
    assert_eq!((first.parsed, second.parsed, second.name.as_str()), (true, false, "a/b"));
    assert_eq!(chains(second), [[(0, 3)]]);
}

#[test]
fn three_columns_are_split_into_sentences_at_periods() {
    let content = "# begin document \n0\tByron\t(person-3-Lord_Byron)\n1\t.\t_\n2\t\t_\n3\tHe\t(person-3-Lord_Byron)\n";
    let document = &read(content, InputFormat::Conll2012)[0];
    assert_eq!(document.sentences, [0..2, 2..4]);
    assert_eq!(chains(document), [[(0, 1), (3, 4)]]);
}

#[test]
fn prose_is_unwrapped_but_long_lines_and_headings_stay_apart() {
    let long = "word ".repeat(40);
    let content = format!("# Title\nShe  ran\nHome.\n- one\n- two\n\n{long}\nHeading\n");
    let expected = format!("# Title\nShe ran Home.\n- one\n- two\n{}\nHeading\n", long.trim());
    assert_eq!(read(content, InputFormat::Text)[0].text, expected);
    assert_eq!(outcomes("<doc id=\"1\">\na\n<doc id=\"2\">\nb\n</doc>", InputFormat::Text)[1..], ["2"]);
    assert!(outcomes("<doc id=\"1\">\na\n", InputFormat::Text)[0].starts_with("test:1: this <doc> has no </doc>"));
}

#[test]
fn input_past_a_limit_is_refused() {
    assert!(
        outcomes("a".repeat(MAX_TOKEN_BYTES + 1), InputFormat::Text)[0].starts_with("test:1: a token has 4097 bytes")
    );
    assert_eq!(outcomes("語".repeat(MAX_TOKEN_BYTES), InputFormat::Text), ["test"]);
    let prose = format!("{}\n", "a".repeat(1023)).repeat(MAX_DOCUMENT_BYTES / 1024 + 1);
    assert!(outcomes(prose, InputFormat::Text)[0].starts_with("test:32769: the document is over 32 MiB"));
    let sentence: String = (1..=MAX_SENTENCE_TOKENS + 1).map(|id| conllu(&format!("{id} 0 _"))).collect();
    assert!(outcomes(sentence, InputFormat::Conllu)[0].starts_with("test:5001: the sentence has over"));

    let long_line = std::io::repeat(b'a').take(MAX_LINE_BYTES as u64 + 1).chain(&b"\n{\"text\": \"a\"}\n["[..]);
    let source = Source { name: "stdin".into(), format: InputFormat::Jsonl, ..Source::plain(Path::new("-")) };
    let found: Vec<_> = documents(std::io::BufReader::new(long_line), &source, &ReadOptions::default()).collect();
    let [Err(first), Ok(_), Err(third)] = &found[..] else { panic!("{found:?}") };
    assert!(first.to_string().starts_with("standard input:1: the line is over 64 MiB"));
    assert!(third.to_string().starts_with("standard input:3: this is no JSON object"));
}

fn written(document: &Document, roles: RolePlacement) -> String {
    let mut conllu = Conllu::default();
    conllu.add(document, roles, &|chain| chain);
    conllu.text
}

#[test]
fn what_is_written_is_read_back() {
    let rows = "1 0 Conn=B-conn|Entity=(1(2) go.01 V _, 2 1 Conn=B-conn|Entity=1)(1|NER=B-ORG _ ARG0|ARG1 ARG0, \
                3 1 Conn=B-conn|ConnBack=2|Entity=(3(2) run.02 _ V, 4 1 Conn=I-conn|Entity=3)1)|SpaceAfter=No _ _ _";
    let documents = read(conllu(rows), InputFormat::Conllu);
    assert_eq!(documents[0].connectives.as_ref().unwrap()[0].tokens, [0, 2, 3]);
    for roles in [RolePlacement::Columns, RolePlacement::Misc] {
        assert_eq!(read(written(&documents[0], roles), InputFormat::Conllu), documents);
    }
}

#[test]
fn ten_columns_carry_spans_odd_names_and_empty_layers() {
    let mut document = read(SAMPLES[1].1, InputFormat::Conll2012).remove(0);
    let predicate = &mut document.predicates.as_mut().unwrap()[0];
    assert!(predicate.arguments[0].span.is_some());
    (predicate.roleset, predicate.arguments[0].role) = ("a|b=%7C.01".into(), "X,Y:Z".into());
    let empty =
        Document { predicates: Some(vec![]), entities: Some(vec![]), connectives: Some(vec![]), ..document.clone() };
    for document in [document, empty] {
        let text = written(&document, RolePlacement::Misc);
        assert!(text.lines().all(|line| line.is_empty() || line.starts_with('#') || line.split('\t').count() == 10));
        assert_eq!(read(text, InputFormat::Conllu), [document]);
    }
}

#[test]
fn conllu_plus_is_read_by_its_header() {
    let plain =
        read("1\tAda\t_\tPROPN\t_\t_\t2\tnsubj\t_\t_\n2\tsang\t_\tVERB\t_\t_\t0\troot\t_\t_\n", InputFormat::Conllu);
    for (columns, rows) in [
        ("ID FORM UPOS HEAD DEPREL MY:MWE", "1 Ada PROPN 2 nsubj *\n2 sang VERB 0 root 1:phrasal\n"),
        ("my:note deprel head upos form", "x nsubj 2 PROPN Ada\ny root 0 VERB sang\n"),
    ] {
        let rows = rows.replace(' ', "\t");
        let found =
            read(format!("# global.columns = {columns}\n{rows}\n# newdoc id = test\n{rows}"), InputFormat::Conllu);
        assert_eq!(found, [plain[0].clone(), plain[0].clone()], "{columns}");
    }
    let short = outcomes("# global.columns = ID FORM HEAD\n1\tAda\n", InputFormat::Conllu);
    assert!(short[0].starts_with("test:2: global.columns names 3 columns"), "{short:?}");
}

#[test]
fn universal_propositions_give_the_same_roles_in_either_version() {
    let ten = "# global.columns = ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC";
    let rows = "1 2 _ _ A0, 2 0 _ go.01 V, 3 2 _ _ AM-TMP";
    let first = read(conllu(rows), InputFormat::Conllu);
    for own in ["", "PB:ROLESET PB:ARGS"] {
        assert_eq!(read(conllu(&format!("{ten} {own}, {rows}")), InputFormat::Conllu), first);
    }
    let second = |lists: &str| {
        conllu(&format!("{ten} UP:PRED UP:ARGHEADS UP:ARGSPANS, 1 2 _ _ _ _, 2 0 _ go.01 {lists}, 3 2 _ _ _ _"))
    };
    assert_eq!(read(second("AM-TMP:3|A0:1 _"), InputFormat::Conllu), first);
    let spanned = read(second("A1:3 A1:2-3"), InputFormat::Conllu).remove(0);
    assert_eq!(spanned.predicates.unwrap()[0].arguments[0].span, Some(1..3));
    assert!(outcomes(second("A0:4 _"), InputFormat::Conllu)[0].starts_with("test:3: an argument lies past"));
    assert!(outcomes(second("A0 _"), InputFormat::Conllu)[0].starts_with("test:3: \"A0\" is no argument"));
    let published = "# global.columns = ID UP:PRED UP:ARGHEADS UP:ARGSPANS\n1\t_\t_\t_\n";
    assert!(outcomes(published, InputFormat::Conllu)[0].starts_with("test:2: this is Universal Propositions 2.0"));
}

/// Whatever a reader accepts, the layers above it must take too.
fn read_and_use(content: &[u8], format: InputFormat) {
    let annotator = Annotator::new(Budget::for_queries(), &Monitor::default(), &Default::default());
    for mut document in read_str(content, format).into_iter().flatten() {
        assert_eq!(document.sentences.iter().cloned().flatten().count(), document.tokens.len());
        if document.parsed {
            annotator.annotate(&mut document, Layers::ALL).unwrap();
        }
        for line in views::chains(&document, None, View::KNOWN).into_iter().flatten().map(|chain| chain.units) {
            assert_eq!(line.split_ascii_whitespace().collect::<Vec<_>>().join(" "), line, "a unit is empty");
        }
        for roles in [RolePlacement::Columns, RolePlacement::Misc] {
            written(&document, roles);
        }
    }
    let source = Source { format, ..Source::plain(Path::new("test")) };
    for document in
        documents(content, &source, &ReadOptions { used: LayerSet::default(), ..Default::default() }).flatten()
    {
        views::chains(&document, None, &[View::Tokens]);
    }
}

#[test]
fn no_truncation_causes_a_panic() {
    for (format, sample) in SAMPLES {
        (0..sample.len()).for_each(|end| read_and_use(&sample.as_bytes()[..end], format));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1500, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Default::default() })]

    #[test]
    fn no_bytes_cause_a_panic(content: Vec<u8>, sample in 0..SAMPLES.len()) {
        read_and_use(&content, SAMPLES[sample].0);
    }

    #[test]
    fn no_change_to_a_word_or_cell_causes_a_panic(
        sample in 0..SAMPLES.len(),
        edits in prop::collection::vec((any::<prop::sample::Index>(), CELL), 1..4),
    ) {
        let (format, sample) = SAMPLES[sample];
        let mut cells: Vec<_> = sample.split_inclusive(char::is_whitespace).filter(|cell| *cell != " ").map(String::from).collect();
        for (index, text) in edits {
            let cell = index.get_mut(&mut cells);
            cell.replace_range(..cell.len() - 1, &text);
        }
        read_and_use(cells.concat().as_bytes(), format);
    }
}

const CELL: &str = concat!(
    r"[0-9]|1[0-5]|99999999999999999999|[-_*()|.é\n]{0,3}|cop|pobj|prep|attr|conj|ROOT|be|VERB|R-|C-V|ARGM-PRD|_up\.|",
    r"(Entity=)?\(?[12](\[[12]/2\])?\)?|Conn=[BI]|Conn=B\|ConnBack=[0-9]|PDTB=Explicit:a:b(:[0-9](-[0-9])?){3}|",
    r"(\((S|NP|VP|SBAR|ARG0))?\*\){0,2}"
);
