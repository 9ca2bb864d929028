//! The one JSON object that a command prints, with each key on a line of its own.

use std::io::{self, Write};

use halfarrow_model::Place;
use halfarrow_model::diagnostic::{Code, Diagnostic, Severity};
use serde::Serialize;
use serde_json::ser::{CompactFormatter, Formatter, Serializer};

use crate::flags::FLAGS;

/// A diagnostic with its options spelled as flags, and its place in the file.
#[derive(Serialize)]
pub struct Located<'a> {
    severity: Severity,
    code: Code,
    message: String,
    elements: &'a [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    chain: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    hint: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    column: Option<usize>,
}

impl<'a> Located<'a> {
    pub fn new(diagnostic: &'a Diagnostic, place: Option<&Place>) -> Self {
        Self {
            severity: diagnostic.severity,
            code: diagnostic.code,
            message: diagnostic.message.spelt(FLAGS),
            elements: &diagnostic.elements,
            chain: diagnostic.chain.as_deref(),
            hint: diagnostic.hint.as_ref().map(|hint| hint.spelt(FLAGS)),
            line: place.map(|place| place.line),
            column: place.map(|place| place.column),
        }
    }
}

/// Adds the fields of a struct or map to the object, which is opened unless it `has_fields`, and is left open.
pub fn write_fields(out: impl Write, has_fields: &mut bool, fields: &impl Serialize) -> io::Result<()> {
    Ok(fields.serialize(&mut Serializer::with_formatter(out, Fields { depth: 0, has_fields }))?)
}

struct Fields<'a> {
    depth: usize,
    has_fields: &'a mut bool,
}

impl Formatter for Fields<'_> {
    fn begin_object<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.depth += 1;
        if self.depth > 1 { CompactFormatter.begin_object(out) } else { Ok(()) }
    }

    fn end_object<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.depth -= 1;
        if self.depth > 0 { CompactFormatter.end_object(out) } else { Ok(()) }
    }

    fn begin_object_key<W: ?Sized + Write>(&mut self, out: &mut W, is_first: bool) -> io::Result<()> {
        if self.depth > 1 {
            return CompactFormatter.begin_object_key(out, is_first);
        }
        out.write_all(if std::mem::replace(self.has_fields, true) { b",\n  " } else { b"{\n  " })
    }

    fn begin_object_value<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        out.write_all(if self.depth > 1 { b":" } else { b": " })
    }
}
