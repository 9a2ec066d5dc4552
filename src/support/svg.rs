//! Writing simple SVG pictures, in which a user's text stays text.

/// XML cannot hold control characters even when they are escaped.
pub(crate) fn escaped(text: &str) -> String {
    let printable = text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ");
    html_escape::encode_quoted_attribute(&printable).into_owned()
}

/// At most so many characters, the last an ellipsis if any were cut.
pub(crate) fn shortened(text: &str, characters: usize) -> String {
    if text.chars().count() <= characters {
        text.into()
    } else {
        text.chars().take(characters - 1).chain(['…']).collect()
    }
}

/// Words that are centred on `x`, unless `attributes` has another `text-anchor`.
pub(crate) fn text(x: f64, y: f64, attributes: &str, words: &str) -> String {
    format!(r#"<text x="{x:.1}" y="{y:.1}" {attributes}>{}</text>"#, escaped(words))
}

pub(crate) fn picture(width: f64, height: f64, content: &str) -> String {
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {width} {height}\" \
         font-family=\"sans-serif\" text-anchor=\"middle\">\n<rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n{content}\n</svg>\n"
    )
}
