//! Lists the manual's pages and pictures, so that the editor has whatever is in `docs`.

use std::path::Path;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let mut names = vec!["README.md".to_owned(), "CHANGELOG.md".to_owned()];
    collect("docs", &mut names)?;
    names.sort();
    let entry =
        |name| format!("({name:?}, include_bytes!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/../\", {name:?}))),\n");
    let list = format!("&[{}]", String::from_iter(names.iter().map(entry)));
    println!("cargo::rerun-if-changed=../docs");
    fs::write(Path::new(&env::var_os("OUT_DIR").unwrap_or_default()).join("manual.rs"), list)
}

fn collect(folder: &str, names: &mut Vec<String>) -> io::Result<()> {
    for entry in Path::new("..").join(folder).read_dir()? {
        let entry = entry?;
        let name = format!("{folder}/{}", entry.file_name().display());
        if entry.file_type()?.is_dir() {
            collect(&name, names)?;
        } else if name.ends_with(".md") || name.ends_with(".png") {
            names.push(name);
        }
    }
    Ok(())
}
