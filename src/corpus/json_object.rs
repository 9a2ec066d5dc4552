//! Picking fields out of a JSON object without building the others.
//!
//! It takes all that Python's `json` module writes, some of which `serde_json` refuses or alters: `NaN` and `Infinity`,
//! lone surrogates, integers of any length, and nesting of any depth.

use std::borrow::Cow;

use crate::support::scan::find_byte;

/// A field's value, as it is written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Value<'a> {
    String(Escaped<'a>),
    Number(&'a str),
    /// `null`, or `NaN`, which is how pandas writes a missing value.
    Missing,
    /// A list, an object, `true` or `false`.
    Other(&'a str),
}

/// The text between a string's quotes. Its escapes have been checked.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Escaped<'a>(&'a str);

impl<'a> Escaped<'a> {
    /// The string itself. `lone_surrogate` gives the text for an escape that is half of a character.
    pub fn decode(self, lone_surrogate: impl Fn(u16) -> String) -> Cow<'a, str> {
        let (mut decoded, mut rest) = (String::new(), self.0);
        while let Some((plain, escape)) = rest.split_once('\\') {
            decoded.push_str(plain);
            rest = &rest[plain.len()..];
            if escape.starts_with('u') {
                let units = std::iter::from_fn(|| {
                    let (digits, after) = rest.strip_prefix("\\u")?.split_at(4);
                    rest = after;
                    u16::from_str_radix(digits, 16).ok()
                });
                char::decode_utf16(units).for_each(|unit| match unit {
                    Ok(character) => decoded.push(character),
                    Err(half) => decoded.push_str(&lone_surrogate(half.unpaired_surrogate())),
                });
            } else {
                decoded.push(match escape.as_bytes()[0] {
                    b'b' => '\u{8}',
                    b'f' => '\u{c}',
                    b'n' => '\n',
                    b'r' => '\r',
                    b't' => '\t',
                    itself => itself.into(),
                });
                rest = &escape[1..];
            }
        }
        if decoded.is_empty() { rest.into() } else { (decoded + rest).into() }
    }
}

/// The values of the fields with these names, or what is wrong with the object. Of repeated fields the last counts.
pub(super) fn fields<'a>(object: &'a str, names: &[&str]) -> Result<Vec<Option<Value<'a>>>, String> {
    let mut scanner = Scanner { text: object, at: 0 };
    scanner.fields(names).map_err(|expected| {
        let column = object.as_bytes()[..scanner.at].iter().filter(|&&byte| byte & 0xc0 != 0x80).count() + 1;
        format!("expected {expected} at column {column}")
    })
}

/// The error is what was expected in place of the text at hand.
type Scanned<T> = Result<T, &'static str>;

struct Scanner<'a> {
    text: &'a str,
    at: usize,
}

/// For each open bracket, a bit that says whether it is an object's. A line of nothing but brackets stays small.
#[derive(Default)]
struct Nesting {
    bits: Vec<u8>,
    depth: usize,
}

impl Nesting {
    fn open(&mut self, is_object: bool) {
        let (byte, bit) = (self.depth / 8, self.depth % 8);
        self.bits.resize(byte + 1, 0);
        self.bits[byte] = (self.bits[byte] & !(1 << bit)) | (u8::from(is_object) << bit);
        self.depth += 1;
    }

    /// `None` outside all brackets.
    fn is_in_object(&self) -> Option<bool> {
        self.depth.checked_sub(1).map(|last| (self.bits[last / 8] >> (last % 8)) & 1 == 1)
    }
}

impl<'a> Scanner<'a> {
    fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    /// Passes the bytes that `is_passed` accepts, and returns how many they were.
    fn pass_while(&mut self, is_passed: impl Fn(&u8) -> bool) -> usize {
        let count = self.rest().iter().take_while(|byte| is_passed(byte)).count();
        self.at += count;
        count
    }

    fn pass_spaces(&mut self) {
        self.pass_while(|byte| matches!(byte, b' ' | b'\t' | b'\r' | b'\n'));
    }

    /// Passes `text` if that comes next.
    fn pass(&mut self, text: &str) -> bool {
        let is_next = self.rest().starts_with(text.as_bytes());
        self.at += if is_next { text.len() } else { 0 };
        is_next
    }

    /// As [`pass`](Self::pass), after any spaces.
    fn accept(&mut self, text: &str) -> bool {
        self.pass_spaces();
        self.pass(text)
    }

    fn require(&mut self, text: &str, expected: &'static str) -> Scanned<()> {
        self.accept(text).then_some(()).ok_or(expected)
    }

    fn fields(&mut self, names: &[&str]) -> Scanned<Vec<Option<Value<'a>>>> {
        let mut values = vec![None; names.len()];
        self.require("{", "`{`")?;
        let mut is_closed = self.accept("}");
        while !is_closed {
            let (key, value) = (self.key()?.decode(|_| char::REPLACEMENT_CHARACTER.into()), self.value()?);
            values.iter_mut().zip(names).filter(|(_, name)| key == **name).for_each(|(found, _)| *found = Some(value));
            is_closed = self.accept("}");
            if !is_closed {
                self.require(",", "`,` or `}`")?;
            }
        }
        self.pass_spaces();
        self.rest().is_empty().then_some(values).ok_or("the end of the line")
    }

    fn key(&mut self) -> Scanned<Escaped<'a>> {
        self.require("\"", "a field's name in double quotes")?;
        let key = self.rest_of_string()?;
        self.require(":", "`:`").map(|()| key)
    }

    /// Passes one value. It loops where a parser would recurse, so no depth overflows the stack.
    fn value(&mut self) -> Scanned<Value<'a>> {
        let (mut nesting, start) = (Nesting::default(), self.at);
        loop {
            let mut value = Value::Other("");
            if self.accept("{") {
                if !self.accept("}") {
                    nesting.open(true);
                    self.key()?;
                    continue;
                }
            } else if self.pass("[") {
                if !self.accept("]") {
                    nesting.open(false);
                    continue;
                }
            } else {
                value = self.scalar()?;
            }
            loop {
                let Some(is_in_object) = nesting.is_in_object() else {
                    return Ok(if let Value::Other(_) = value {
                        Value::Other(&self.text[start..self.at])
                    } else {
                        value
                    });
                };
                if self.accept(",") {
                    if is_in_object {
                        self.key()?;
                    }
                    break;
                }
                if is_in_object { self.require("}", "`,` or `}`") } else { self.require("]", "`,` or `]`") }?;
                (value, nesting.depth) = (Value::Other(""), nesting.depth - 1);
            }
        }
    }

    fn scalar(&mut self) -> Scanned<Value<'a>> {
        if self.pass("\"") {
            return self.rest_of_string().map(Value::String);
        } else if self.pass("null") || self.pass("NaN") {
            return Ok(Value::Missing);
        } else if self.pass("true") || self.pass("false") {
            return Ok(Value::Other(""));
        }
        let start = self.at;
        let digits =
            |scanner: &mut Self, expected| (scanner.pass_while(u8::is_ascii_digit) > 0).then_some(()).ok_or(expected);
        self.pass("-");
        if !self.pass("Infinity") {
            if !self.pass("0") {
                digits(self, "a value")?;
            }
            if self.pass(".") {
                digits(self, "a digit")?;
            }
            if self.pass("e") || self.pass("E") {
                if !self.pass("+") {
                    self.pass("-");
                }
                digits(self, "a digit")?;
            }
        }
        Ok(Value::Number(&self.text[start..self.at]))
    }

    /// Passes a string whose opening quote has been passed.
    fn rest_of_string(&mut self) -> Scanned<Escaped<'a>> {
        let start = self.at;
        loop {
            let is_special = |byte: u8, _| (byte < b' ') | (byte == b'"') | (byte == b'\\');
            self.at += find_byte(self.rest(), is_special).unwrap_or(self.rest().len());
            self.at += match self.rest() {
                [b'"', ..] => {
                    self.at += 1;
                    return Ok(Escaped(&self.text[start..self.at - 1]));
                }
                [b'\\', b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..] => 2,
                [b'\\', b'u', rest @ ..] if rest.get(..4).is_some_and(|hex| hex.iter().all(u8::is_ascii_hexdigit)) => 6,
                [b'\\', ..] => return Err("an escape such as \\n or \\u00e9"),
                [] => return Err("the string's closing quote"),
                _ => return Err("an escape in place of a control character"),
            };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn field_a(object: &str) -> Result<Option<String>, String> {
        Ok(fields(object, &["a"])?[0].map(|value| match value {
            Value::String(text) => text.decode(|half| format!("<{half:x}>")).into(),
            Value::Number(number) => number.into(),
            other => format!("{other:?}"),
        }))
    }

    #[test]
    fn what_only_python_writes_is_read() {
        let deep = format!("{{\"x\": {}1{}, \"a\": 1}}", "[{\"k\":".repeat(100_000), "}]".repeat(100_000));
        for (object, wanted) in [
            (r#"{"x": [NaN, Infinity, -Infinity, 1e999], "a": "b"}"#, "b"),
            (r#"{"a": NaN}"#, "Missing"),
            (r#"{"a": -98765432109876543210987654321}"#, "-98765432109876543210987654321"),
            (r#"{"\udc00": "\ud800", "a": "\ud83d\ud83d\ude00\n\ude00"}"#, "<d83d>😀\n<de00>"),
            (&deep, "1"),
        ] {
            assert_eq!(field_a(object), Ok(Some(wanted.into())));
        }
        assert_eq!(field_a(r#"{"é": [1}"#), Err("expected `,` or `]` at column 9".into()));
    }

    #[test]
    fn standard_json_is_read_as_serde_reads_it() {
        let objects = [
            r#"{"a": "x\ty\u00e9\"\\\/", "b": [1, -2.5e+3, {"a": null, "c": []}, {}], "c": true}"#,
            r#"{ "b" : {"a": "inner"}, "a": 0, "\u0061": "é last" }"#,
        ];
        let pieces = Vec::from_iter(r#"{}[]",:\ 01-+.eunaé"#.chars().chain(['\t']));
        let (mut random, mut valid) = (fastrand::Rng::with_seed(1), 0);
        for round in 0..20_000 {
            let mut object = Vec::from_iter(objects[round % 2].chars());
            for _ in 0..random.usize(..3) {
                let at = random.usize(..object.len());
                object.splice(at..at + random.usize(..2), random.bool().then(|| pieces[random.usize(..pieces.len())]));
            }
            let object = String::from_iter(object);
            let (found, wanted) = (field_a(&object), serde_json::from_str::<serde_json::Map<_, _>>(&object));
            assert_eq!(found.is_ok(), wanted.is_ok(), "{object}");
            if let Some(text) = wanted.as_ref().ok().and_then(|map| map.get("a")?.as_str()) {
                assert_eq!(found, Ok(Some(text.into())), "{object}");
                valid += 1;
            }
        }
        assert!(valid > 5000);
    }
}
