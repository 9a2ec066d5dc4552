//! HTML that is safe by construction: text can enter it only by being escaped.

use std::fmt::Display;

#[derive(Clone, Default)]
pub(super) struct Html(String);

impl Html {
    pub fn text(text: impl Display) -> Self {
        Self(html_escape::encode_text(&text.to_string()).into_owned())
    }

    /// Markup that this program wrote, such as a chart, whose words are escaped already.
    pub fn trusted(markup: impl Into<String>) -> Self {
        Self(markup.into())
    }

    /// Wraps this in an element. `tag` may include attributes, as in `th scope="col"`.
    pub fn within(self, tag: &'static str) -> Self {
        Self(format!("<{tag}>{}</{}>", self.0, tag.split(' ').next().unwrap_or(tag)))
    }

    pub fn into_string(self) -> String {
        self.0
    }
}

impl FromIterator<Self> for Html {
    fn from_iter<I: IntoIterator<Item = Self>>(parts: I) -> Self {
        Self(parts.into_iter().map(|part| part.0).collect())
    }
}

pub(super) fn element(tag: &'static str, text: impl Display) -> Html {
    Html::text(text).within(tag)
}

/// Each row is a heading and its cells.
pub(super) fn table(headings: &[&str], rows: impl Iterator<Item = (String, Vec<Html>)>) -> Html {
    let head = Html::from_iter(headings.iter().map(|heading| element(r#"th scope="col""#, heading)));
    let row = |(heading, cells): (String, Vec<Html>)| {
        let cells = cells.into_iter().map(|cell| cell.within("td"));
        Html::from_iter([element(r#"th scope="row""#, heading)].into_iter().chain(cells)).within("tr")
    };
    let parts = [head.within("tr").within("thead"), Html::from_iter(rows.map(row)).within("tbody")];
    Html::from_iter(parts).within("table").within(r#"div class="scrolls""#)
}
