//! Reading files from the disk.

use std::fs;
use std::io::ErrorKind;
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
