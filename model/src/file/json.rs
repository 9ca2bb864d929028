//! JSON opened one level at a time, so that each piece keeps its place in the file and each number its digits.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use halfarrow_symbolic::is_invisible;
use serde::de::{Deserializer, Error, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::diagnostic::{Code, Diagnostic};

/// The text of one valid JSON value, borrowed from the file.
#[derive(Clone, Copy, Debug)]
pub(super) struct Json<'a>(pub &'a str);

impl<'a> Json<'a> {
    pub fn parse(file: &'a str) -> Result<Self, Box<Diagnostic>> {
        match serde_json::from_str::<&RawValue>(file) {
            Ok(raw) => Ok(Self(raw.get())),
            Err(error) => Err(Box::new(explain(file, &error))),
        }
    }

    /// An object's keys and values, repeats included. `None` for anything else, or for more than `most` entries.
    pub fn entries(self, most: usize) -> Option<Vec<(Self, Self)>> {
        serde_json::Deserializer::from_str(self.0).deserialize_map(Entries { most }).ok()
    }

    pub fn items(self) -> Option<Vec<Self>> {
        let items: Vec<&RawValue> = serde_json::from_str(self.0).ok()?;
        Some(items.into_iter().map(|item| Self(item.get())).collect())
    }

    pub fn string(self) -> Option<Cow<'a, str>> {
        let inner = self.0.strip_prefix('"')?.strip_suffix('"')?;
        if inner.contains('\\') { serde_json::from_str(self.0).ok().map(Cow::Owned) } else { Some(inner.into()) }
    }

    pub fn is_null(self) -> bool {
        self.0 == "null"
    }

    pub fn is_object(self) -> bool {
        self.0.starts_with('{')
    }

    pub fn is_list(self) -> bool {
        self.0.starts_with('[')
    }

    pub fn is_number(self) -> bool {
        self.0.starts_with(|first: char| first == '-' || first.is_ascii_digit())
    }

    /// Its bytes in the file that it was borrowed from.
    pub fn span(self, file: &str) -> Range<usize> {
        let start = self.0.as_ptr() as usize - file.as_ptr() as usize;
        start..start + self.0.len()
    }
}

struct Entries {
    most: usize,
}

impl<'a> Visitor<'a> for Entries {
    type Value = Vec<(Json<'a>, Json<'a>)>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<Map: MapAccess<'a>>(self, mut map: Map) -> Result<Self::Value, Map::Error> {
        let mut entries = Vec::new();
        while let Some((key, value)) = map.next_entry::<&RawValue, &RawValue>()? {
            if entries.len() == self.most {
                return Err(Map::Error::custom("too many entries"));
            }
            entries.push((Json(key.get()), Json(value.get())));
        }
        Ok(entries)
    }
}

pub(super) fn quote(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// Outside strings, makes plain what pasting brings in: invisible characters, no-break spaces and the typeset minus.
/// Padding keeps the length in bytes, so that a place in the result is the same place in the file.
pub(super) fn tidy(file: &str) -> Cow<'_, str> {
    if file.is_ascii() {
        return file.into();
    }
    let mut tidied = String::with_capacity(file.len());
    let mut in_string = false;
    let mut is_escaped = false;
    let mut owed = 0;
    for character in file.chars() {
        if !in_string && character == '−' {
            tidied.push('-');
            owed += character.len_utf8() - 1;
            continue;
        }
        if !(character.is_ascii_digit() || ".eE+-".contains(character)) {
            tidied.extend(std::iter::repeat_n(' ', std::mem::take(&mut owed)));
        }
        if !in_string && !character.is_ascii() && (character.is_whitespace() || is_invisible(character)) {
            tidied.extend(std::iter::repeat_n(' ', character.len_utf8()));
            continue;
        }
        in_string ^= character == '"' && !is_escaped;
        is_escaped = in_string && character == '\\' && !is_escaped;
        tidied.push(character);
    }
    tidied.extend(std::iter::repeat_n(' ', owed));
    tidied.into()
}

/// Names the slip behind a JSON error, from the text on both sides of it.
fn explain(file: &str, error: &serde_json::Error) -> Diagnostic {
    if file.trim().is_empty() {
        return Diagnostic::error(Code::Syntax, "the file is empty")
            .with_hint(r#"the smallest model is {"halfarrow": 1, "elements": {}, "bonds": []}"#);
    }
    let line_start: usize = file.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
    let mut at = file.floor_char_boundary((line_start + error.column()).saturating_sub(1));
    let reason = error.to_string();
    let reason = reason.split(" at line").next().unwrap_or_default();
    if reason.starts_with("control character") {
        at += file[at..].find(|character: char| character < ' ').unwrap_or(0);
    }
    let (before, after) = (file[..at].trim_end(), &file[at..]);
    let is_digit = |character: char| character.is_ascii_digit();
    let wants_comma = reason.starts_with("expected `,`");
    let (cause, hint) = if error.is_eof() {
        at = file.floor_char_boundary(file.trim_end().len() - 1);
        ("the file ends too soon", "a closing bracket or quote is missing, or the file was cut short")
    } else if reason.starts_with("control character") {
        ("a text in quotes runs over a line break or a tab", r"close the quotes; inside them, a new line is written \n")
    } else if reason.starts_with("invalid escape") {
        ("a backslash starts no known escape", r"inside quotes, a backslash is written \\")
    } else if before.ends_with(',') && after.starts_with(['}', ']']) {
        at = before.len() - 1;
        ("there is a trailing comma", "JSON has no comma after the last item: remove it")
    } else if after.starts_with("//") || after.starts_with("/*") || after.starts_with('#') {
        ("JSON has no comments", r#"put the remark under a "notes" key"#)
    } else if after.starts_with(['\'', '“', '”', '„', '‘', '’']) {
        ("these quotes are not JSON's", r#"use straight double quotes: "…""#)
    } else if before.strip_suffix(',').is_some_and(|rest| rest.ends_with(is_digit)) && after.starts_with(is_digit) {
        at = before.len() - 1;
        ("a number has a comma in it", "write decimals with a point, as in 4.7, and thousands with no separator")
    } else if reason.starts_with("invalid number") || (!wants_comma && after.starts_with(['.', '+'])) {
        ("a number is not as JSON writes it", "write 0.5 and 5, not .5, 05, +5 or 5.; or put the value in quotes")
    } else if wants_comma && after.starts_with(['"', '{', '[']) {
        ("a comma is missing", "put a comma after the item before this one")
    } else if wants_comma && after.starts_with(['}', ']']) {
        ("this bracket closes nothing that is open", "every { needs its }, and every [ its ]")
    } else if wants_comma && before.ends_with(is_digit) && !after.starts_with([';', ':']) {
        ("a quantity or expression has no quotes", r#"only a bare number goes without them: write "12 V" or "1/2""#)
    } else if reason.starts_with("trailing characters") {
        ("there is text after the model's closing bracket", "remove it, or look for a } too many before it")
    } else if before.is_empty() {
        ("the file does not start with {", r#"a model is one JSON object, which starts {"halfarrow": 1,"#)
    } else if !wants_comma && (after.starts_with(char::is_alphabetic) || reason.starts_with("expected ident")) {
        ("a word has no quotes", "put names and expressions in double quotes; only true, false and null go without")
    } else {
        (reason, "a model file is JSON: check the brackets, quotes, colons and commas around this place")
    };
    let line = file[..at].matches('\n').count() + 1;
    Diagnostic::error(Code::Syntax, format!("the file is not valid JSON at line {line}: {cause}"))
        .with_hint(hint)
        .in_file(at..file.ceil_char_boundary(at + 1))
}
