//! Reading and writing model files.

use std::fs;
use std::hash::{DefaultHasher, Hasher};
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use halfarrow_core::diagnostic::{Diagnostic, Span};
use halfarrow_core::model::{MAX_FILE_BYTES, Model, parse_model};
use halfarrow_exchange::files::read_foreign_text;
use serde::{Deserialize, Serialize};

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
    let explain = |error: io::Error| match error.kind() {
        ErrorKind::NotFound => "There is no such file.".to_owned(),
        ErrorKind::InvalidData => "It is not UTF-8 text.".to_owned(),
        _ => error.to_string(),
    };
    let metadata = fs::metadata(path).map_err(explain)?;
    if !metadata.is_file() {
        return Err("It is not a file.".into());
    } else if metadata.len() > MAX_FILE_BYTES as u64 {
        return Err(Diagnostic::file_too_large().message);
    }
    fs::read_to_string(path).map_err(explain)
}

pub fn parse(text: &str) -> Result<Model, String> {
    const MOST_FAULTS: usize = 5;
    let (model, diagnostics) = parse_model(text);
    let line = |fault: &Diagnostic| match &fault.span {
        Some(Span::File(bytes)) if !fault.message.contains("line ") => {
            let number = 1 + text.bytes().take(bytes.start).filter(|&byte| byte == b'\n').count();
            format!("Line {number}: {}", sentence(fault))
        }
        _ => sentence(fault),
    };
    model.ok_or_else(|| diagnostics.iter().take(MOST_FAULTS).map(line).collect::<Vec<_>>().join("\n"))
}

/// The model in another program's file, and the warnings of reading it.
pub fn import(path: &Path) -> Result<(Model, Vec<String>), String> {
    let (model, diagnostics) = halfarrow_exchange::import::import(path, &read_foreign_text(path)?);
    let said = diagnostics.iter().filter(|own| own.is_error() || model.is_some()).take(5).map(sentence).collect();
    match model {
        Some(model) => Ok((model, said)),
        None => Err(said.join("\n")),
    }
}

pub fn sentence(fault: &Diagnostic) -> String {
    format!("{}{}", fault.message, fault.hint.as_ref().map(|hint| format!(" ({hint})")).unwrap_or_default())
}

/// The old file stays whole until the new one is on the disk.
pub fn write(path: &Path, contents: &(impl AsRef<[u8]> + ?Sized)) -> io::Result<()> {
    // Through a link, so that the link stays one.
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let permissions = fs::metadata(&path).ok().map(|metadata| metadata.permissions());
    let folder = path.parent().unwrap_or(&path);
    if path.is_dir() {
        return Err(io::Error::other("It is a folder."));
    } else if !folder.is_dir() {
        return Err(io::Error::other(format!("There is no folder {}.", folder.display())));
    } else if permissions.as_ref().is_some_and(fs::Permissions::readonly) {
        return Err(io::Error::other("It is read-only."));
    }
    let mut file = tempfile::Builder::new().prefix(".halfarrow").make_in(folder, |name| fs::File::create_new(name))?;
    if let Some(permissions) = permissions {
        file.as_file().set_permissions(permissions)?;
    }
    file.write_all(contents.as_ref())?;
    file.as_file().sync_all()?;
    file.persist(&path)?;
    // The new name is safe from a power cut once its folder is written, which not every system lets one ask for.
    _ = fs::File::open(folder).and_then(|folder| folder.sync_all());
    Ok(())
}
