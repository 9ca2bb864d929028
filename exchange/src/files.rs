//! Reading and writing files on the disk.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use halfarrow_core::data::{Files, Unreadable};
use halfarrow_core::model::MAX_FILE_BYTES;

/// Names are taken from the folder of the model file at `path`.
pub fn beside(path: &Path) -> Files {
    let folder = path.parent().unwrap_or(path).to_owned();
    Files::new(move |name| read_text(&folder.join(name)))
}

pub fn read_text(path: &Path) -> Result<String, Unreadable> {
    // A spreadsheet's menu has its own name for it.
    let format = if path.extension().is_some_and(|ending| ending == "json") { "UTF-8" } else { "CSV UTF-8" };
    String::from_utf8(read_bytes(path)?)
        .map_err(|_| Unreadable::Other(format!("it is not UTF-8 text; save it again as {format}")))
}

/// The same for a file from a program that has its own encoding, as LTspice has for `µ`.
pub fn read_foreign_text(path: &Path) -> Result<String, Unreadable> {
    let (bytes, mut detector) = (read_bytes(path)?, EncodingDetector::new(Iso2022JpDetection::Deny));
    detector.feed(&bytes, true);
    // The hint is a country, whose encoding is that of LTspice. One `µ` is too little to tell by.
    Ok(detector.guess(Some(b"uk"), Utf8Detection::Allow).decode(&bytes).0.into_owned())
}

fn read_bytes(path: &Path) -> Result<Vec<u8>, Unreadable> {
    let explain = |error: std::io::Error| match error.kind() {
        ErrorKind::NotFound => Unreadable::Other("there is no such file".into()),
        _ => Unreadable::Other(error.to_string()),
    };
    let metadata = fs::metadata(path).map_err(explain)?;
    if !metadata.is_file() {
        Err(Unreadable::Other("it is not a file".into()))
    } else if metadata.len() > MAX_FILE_BYTES as u64 {
        Err(Unreadable::TooLarge)
    } else {
        fs::read(path).map_err(explain)
    }
}

/// The old file stays whole until the new one is on the disk.
pub fn write_whole(path: &Path, contents: &[u8]) -> io::Result<()> {
    // A pipe or a device, such as the standard output, is not to be replaced.
    if fs::metadata(path).is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir()) {
        return fs::write(path, contents);
    }
    // Through a link, so that the link stays one.
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let permissions = fs::metadata(&path).ok().map(|metadata| metadata.permissions());
    let folder = path.parent().unwrap_or(&path);
    if path.is_dir() {
        return Err(io::Error::other("it is a folder"));
    } else if !folder.is_dir() {
        return Err(io::Error::other(format!("there is no folder {}", folder.display())));
    } else if permissions.as_ref().is_some_and(fs::Permissions::readonly) {
        return Err(io::Error::other("it is read-only"));
    }
    let mut file = tempfile::Builder::new().prefix(".halfarrow").make_in(folder, |name| fs::File::create_new(name))?;
    if let Some(permissions) = permissions {
        file.as_file().set_permissions(permissions)?;
    }
    file.write_all(contents)?;
    file.as_file().sync_all()?;
    file.persist(&path)?;
    // The new name is safe from a power cut once its folder is written, which not every system lets one ask for.
    _ = fs::File::open(folder).and_then(|folder| folder.sync_all());
    Ok(())
}
