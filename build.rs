//! Gives the editor's thread as much stack on Windows as it has elsewhere, in place of 1 MB.

fn main() {
    const BYTES: usize = 8 << 20;
    println!("cargo::rerun-if-changed=build.rs");
    let target = std::env::var("TARGET").unwrap_or_default();
    if target.ends_with("windows-msvc") {
        println!("cargo::rustc-link-arg-bins=/STACK:{BYTES}");
    } else if target.contains("windows-gnu") {
        println!("cargo::rustc-link-arg-bins=-Wl,--stack,{BYTES}");
    }
}
