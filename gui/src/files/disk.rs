//! Reading and writing model files.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use halfarrow_core::diagnostic::Diagnostic;
use halfarrow_core::model::{MAX_FILE_BYTES, Model, parse_model, write_model};

/// The error says, a line to a fault, why the file is no model.
pub fn read(path: &Path) -> Result<Model, String> {
    let metadata = fs::metadata(path).map_err(|error| error.to_string())?;
    if !metadata.is_file() {
        return Err("It is not a file.".into());
    } else if metadata.len() > MAX_FILE_BYTES as u64 {
        return Err(Diagnostic::file_too_large().message);
    }
    parse(&fs::read_to_string(path).map_err(|error| error.to_string())?)
}

pub fn parse(text: &str) -> Result<Model, String> {
    let (model, diagnostics) = parse_model(text);
    let line = |fault: &Diagnostic| match &fault.hint {
        Some(hint) => format!("{}; {hint}", fault.message),
        None => fault.message.clone(),
    };
    model.ok_or_else(|| diagnostics.iter().take(8).map(line).collect::<Vec<_>>().join("\n"))
}

/// The old file stays whole until the new one is on the disk.
pub fn write(path: &Path, model: &Model) -> io::Result<()> {
    // Through a link, so that the link stays one.
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let permissions = fs::metadata(&path).ok().map(|metadata| metadata.permissions());
    if permissions.as_ref().is_some_and(fs::Permissions::readonly) {
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, "the file is read-only"));
    }
    let folder = path.parent().unwrap_or(&path);
    let mut file = tempfile::Builder::new().prefix(".halfarrow").make_in(folder, |name| fs::File::create_new(name))?;
    file.write_all(write_model(model).as_bytes())?;
    if let Some(permissions) = permissions {
        file.as_file().set_permissions(permissions)?;
    }
    file.as_file().sync_all()?;
    file.persist(&path)?;
    Ok(())
}
