use itertools::Itertools;

use super::*;

/// The words between bars, with markup in braces.
fn split(text: &str) -> String {
    let mut spans = Vec::new();
    tokenise(text, 0..text.len(), &mut spans);
    let show = |Span { bytes, is_markup }| if is_markup { format!("{{{}}}", &text[bytes]) } else { text[bytes].into() };
    spans.into_iter().map(show).join("|")
}

#[test]
fn words_are_those_of_the_treebanks() {
    for (text, expected) in [
        ("Mr. Oak met J. R. Elm in the U.S. today.", "Mr.|Oak|met|J.|R.|Elm|in|the|U.S.|today|."),
        ("So do I. No. 5 said no. Acme Inc.'s art.", "So|do|I|.|No.|5|said|no|.|Acme|Inc.|'s|art|."),
        ("I can't, won’t and shouldn't've; cannot, gonna", "I|ca|n't|,|wo|n’t|and|should|n't|'ve|;|can|not|,|gon|na"),
        ("\"'Tis O'Neill's,\" she said--'em too...", "\"|'T|is|O'Neill|'s|,|\"|she|said|--|'em|too|..."),
        ("the boys' well-known re-election", "the|boys|'|well|-|known|re-election"),
        ("$1,000.50 or 5km at 10:30pm, 1914-1918", "$|1,000.50|or|5|km|at|10:30|pm|,|1914|-|1918"),
        ("(see https://a.org/b?c=d_e), ann.b@c.co.uk.", "(|see|https://a.org/b?c=d_e|)|,|ann.b@c.co.uk|."),
        ("AT&T and/or 555-0100, news.example.org :)", "AT&T|and|/|or|555-0100|,|news.example.org|:)"),
        ("It ended.Then what?!", "It|ended|.|Then|what|?!"),
        ("## A _very_ **big** snake_case ()<br>2*3", "{##}|A|{_}|very|{_}|{**}|big|{**}|snake_case|{()}|{<br>}|2|*|3"),
        ("* * *", "*|*|*"),
        ("<br>", "<br>"),
        ("cafe\u{301} 東京 👩‍🚀", "cafe\u{301}|東京|👩‍🚀"),
    ] {
        assert_eq!(split(text), expected);
    }
}

#[test]
fn every_character_is_in_one_word_of_bounded_length() {
    let pieces =
        ["a", "É", "1", " ", ".", "'", "’", "n't", "-", "_", "*", "@", "www.", "Mr", "<br>", "(", ")", "東", "s"];
    let mut random = fastrand::Rng::with_seed(1);
    let texts = (0..3000).map(|_| (0..random.usize(..12)).map(|_| pieces[random.usize(..pieces.len())]).collect());
    for text in texts.chain(pieces.map(|piece| piece.repeat(5000))) {
        let (text, mut spans): (String, _) = (text, Vec::new());
        tokenise(&text, 0..text.len(), &mut spans);
        assert_eq!(String::from_iter(spans.iter().map(|span| &text[span.bytes.clone()])), text.replace(' ', ""));
        assert!(spans.iter().all(|span| (1..=LONGEST + 1).contains(&span.bytes.len())), "{text}");
    }
}
