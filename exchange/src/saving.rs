//! Writing files on the disk.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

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
