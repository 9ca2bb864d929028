//! Reading and writing model files.

use std::hash::{DefaultHasher, Hasher};
use std::io;
use std::path::Path;

use halfarrow_exchange::files;
use halfarrow_model::data::Unreadable;
use halfarrow_model::diagnostic::{Diagnostic, Span};
use halfarrow_model::{Model, SavedView, parse_model, text, write_model};
use halfarrow_workbench::job::Outcome;
use halfarrow_workbench::jobs::import::{Import, Imported};
use serde::{Deserialize, Serialize};

use crate::problems::CONTROLS;

/// Tells one text of a file from another. Times of change would not: some disks keep them to two seconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Version(u64);

impl Version {
    pub fn of(text: &str) -> Self {
        let mut hasher = DefaultHasher::new();
        hasher.write(text.as_bytes());
        Self(hasher.finish())
    }
}

/// The error says, a line to a fault, why the file is no model.
pub fn read(path: &Path) -> Result<(Model, Version), String> {
    let text = read_text(path)?;
    Ok((parse(&text)?, Version::of(&text)))
}

pub fn read_text(path: &Path) -> Result<String, String> {
    files::read_text(path).map_err(explained)
}

fn explained(why: Unreadable) -> String {
    format!("It cannot be read: {why}.")
}

pub fn parse(text: &str) -> Result<Model, String> {
    const MAX_FAULTS: usize = 5;
    let (model, diagnostics) = parse_model(text);
    let line = |fault: &Diagnostic| match &fault.span {
        Some(Span::File(bytes)) if !fault.message.plain().contains("line ") => {
            let number = 1 + text.bytes().take(bytes.start).filter(|&byte| byte == b'\n').count();
            format!("Line {number}: {}", sentence(fault))
        }
        _ => sentence(fault),
    };
    model.ok_or_else(|| diagnostics.iter().take(MAX_FAULTS).map(line).collect::<Vec<_>>().join("\n"))
}

/// The model in another program's file, and the warnings of reading it.
pub fn import(path: &Path) -> Result<(Model, Vec<String>), String> {
    import_text(path, read_text(path)?)
}

pub fn import_text(path: &Path, text: String) -> Result<(Model, Vec<String>), String> {
    let Outcome { answer, diagnostics, .. } = Import { path: path.into(), text, ..Import::default() }.perform();
    let said: Vec<String> = diagnostics
        .iter()
        .filter(|diagnostic| diagnostic.is_error() || answer.is_some())
        .take(5)
        .map(sentence)
        .collect();
    match answer {
        Some(Imported { model, dialect }) => {
            let reading = dialect.map(|dialect| format!("It was read as in {}.", dialect.name()));
            Ok((model, reading.into_iter().chain(said).collect()))
        }
        None => Err(said.join("\n")),
    }
}

pub fn sentence(fault: &Diagnostic) -> String {
    let hint = fault.hint.as_ref().map(|hint| text![" (", hint, ")"]);
    text![&fault.message, hint.unwrap_or_default()].spelt(CONTROLS)
}

pub fn write(path: &Path, contents: &(impl AsRef<[u8]> + ?Sized)) -> io::Result<()> {
    halfarrow_exchange::saving::write_whole(path, contents.as_ref()).map_err(|why| io::Error::other(unwritable(why)))
}

pub fn unwritable(why: impl std::fmt::Display) -> String {
    format!("It cannot be written: {why}.")
}

/// The file of a model, with this view in place of the one that it was read with.
pub fn text_of(model: &Model, view: &SavedView) -> String {
    write_model(&Model { view: view.clone(), ..model.clone() })
}
