//! The one JSON object that a command prints, with each key on a line of its own.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::{CompactFormatter, Formatter, Serializer};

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
