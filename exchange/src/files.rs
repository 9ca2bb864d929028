//! The files that a model names, on the disk.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use halfarrow_core::data::Files;
use halfarrow_core::model::MAX_FILE_BYTES;

/// Names are taken from the folder of the model file at `path`.
pub fn beside(path: &Path) -> Files {
    let folder = path.parent().unwrap_or(path).to_owned();
    Files::new(move |name| read_text(&folder.join(name)))
}

/// The error follows "cannot be read: ".
pub fn read_text(path: &Path) -> Result<String, String> {
    String::from_utf8(read_bytes(path)?).map_err(|_| "it is not UTF-8 text; save it again as CSV UTF-8".into())
}

/// The same for a file from a program that has its own encoding, as LTspice has for `µ`.
pub fn read_foreign_text(path: &Path) -> Result<String, String> {
    let (bytes, mut detector) = (read_bytes(path)?, EncodingDetector::new(Iso2022JpDetection::Deny));
    detector.feed(&bytes, true);
    // The hint is a country, whose encoding is that of LTspice. One `µ` is too little to tell by.
    Ok(detector.guess(Some(b"uk"), Utf8Detection::Allow).decode(&bytes).0.into_owned())
}

fn read_bytes(path: &Path) -> Result<Vec<u8>, String> {
    let explain = |error: std::io::Error| match error.kind() {
        ErrorKind::NotFound => "there is no such file".to_owned(),
        _ => error.to_string(),
    };
    let metadata = fs::metadata(path).map_err(explain)?;
    if !metadata.is_file() {
        Err("it is not a file".into())
    } else if metadata.len() > MAX_FILE_BYTES as u64 {
        Err("it is past the limit of 256 MB".into())
    } else {
        fs::read(path).map_err(explain)
    }
}
