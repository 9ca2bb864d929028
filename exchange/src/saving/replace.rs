//! Giving a file new contents, and changing nothing else about it.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Seek, Write};
use std::path::Path;

/// A finished draft takes the file's place in one step, if it can be made like the file in every other way. Otherwise
/// the file is written in place. `path` is no link.
pub fn replace(path: &Path, contents: &[u8]) -> io::Result<()> {
    let old = fs::metadata(path).ok();
    let folder = path.parent().unwrap_or(path);
    if path.is_dir() {
        return Err(io::Error::other("it is a folder"));
    } else if !folder.is_dir() {
        return Err(io::Error::other(format!("there is no folder {}", folder.display())));
    } else if old.as_ref().is_some_and(|old| old.permissions().readonly()) {
        return Err(io::Error::other("it is read-only"));
    }
    let mut draft = match tempfile::Builder::new().prefix(".halfarrow").make_in(folder, |name| File::create_new(name)) {
        Ok(draft) => draft,
        // A file may be writable in a folder that is not.
        Err(error) if old.is_some() && error.kind() != ErrorKind::StorageFull => return overwrite(path, contents),
        Err(error) => return Err(error),
    };
    if let Some(old) = &old
        && !make_alike(draft.as_file(), path, old).unwrap_or(false)
    {
        return overwrite(path, contents);
    }
    draft.write_all(contents)?;
    draft.as_file().sync_all()?;
    match draft.persist(path) {
        // A file that is mounted by itself, as in a container, cannot be renamed over.
        Err(failure) if failure.error.kind() == ErrorKind::ResourceBusy => return overwrite(path, contents),
        outcome => outcome?,
    };
    // The new name is safe from a power cut once its folder is written, which not every system lets one ask for.
    _ = File::open(folder).and_then(|folder| folder.sync_all());
    Ok(())
}

/// Whether the draft can stand for the old file. It cannot if that has other names, which would keep the old contents.
#[cfg(unix)]
fn make_alike(draft: &File, path: &Path, old: &Metadata) -> io::Result<bool> {
    use std::os::unix::fs::{MetadataExt, fchown};

    use xattr::FileExt;

    let new = draft.metadata()?;
    if (new.uid(), new.gid()) != (old.uid(), old.gid()) {
        fchown(draft, Some(old.uid()), Some(old.gid()))?;
    }
    // Access lists are among the extended attributes, and the draft may have inherited one from the folder.
    for name in xattr::list(path).into_iter().flatten().chain(draft.list_xattr().into_iter().flatten()) {
        match xattr::get(path, &name)? {
            value if value == draft.get_xattr(&name)? => {}
            Some(value) => draft.set_xattr(&name, &value)?,
            None => draft.remove_xattr(&name)?,
        }
    }
    draft.set_permissions(old.permissions())?;
    Ok(old.nlink() <= 1)
}

#[cfg(not(unix))]
fn make_alike(draft: &File, _: &Path, old: &Metadata) -> io::Result<bool> {
    draft.set_permissions(old.permissions()).map(|()| true)
}

/// The part beyond the old end goes first, so that a full disk is met while the old contents are still whole.
fn overwrite(path: &Path, contents: &[u8]) -> io::Result<()> {
    let mut file = File::options().write(true).open(path)?;
    let old_length = file.seek(io::SeekFrom::End(0))?;
    let (within, beyond) = contents.split_at(old_length.min(contents.len() as u64) as usize);
    file.write_all(beyond).and_then(|()| file.sync_all()).inspect_err(|_| _ = file.set_len(old_length))?;
    file.rewind()?;
    file.write_all(within)?;
    file.set_len(contents.len() as u64)?;
    file.sync_all()
}
