//! Every file in `broken/` has a snapshot of what `check` says about it. A new message gets a new file;
//! `INSTA_UPDATE=always cargo test --test cli diagnostics` writes the snapshots, to be read before they are committed.

use std::path::Path;
use std::process::{Command, Output};

use serde_json::Value;

fn check(folder: &Path, arguments: &[&str]) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_halfarrow"));
    command.current_dir(folder).env("NO_COLOR", "1").arg("check").args(arguments).output().unwrap()
}

#[test]
fn broken_files_are_explained() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/broken");
    let files = folder.read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut files: Vec<String> = files.filter(|file| file.ends_with(".bg.json")).collect();
    files.sort();
    assert!(!files.is_empty());
    for file in &files {
        let text = check(&folder, &[file]);
        let json = check(&folder, &[file, "--json"]);
        let printed: Value = serde_json::from_slice(&json.stdout).expect(file);
        let diagnostics = printed["diagnostics"].as_array().unwrap();
        assert!(!diagnostics.is_empty(), "{file} is not broken");
        let status = i32::from(diagnostics.iter().any(|diagnostic| diagnostic["severity"] == "error"));
        assert_eq!([text.status.code(), json.status.code()], [Some(status); 2], "{file}");
        insta::with_settings!({snapshot_path => "../broken/snapshots", prepend_module_to_snapshot => false, omit_expression => true}, {
            insta::assert_snapshot!(file.trim_end_matches(".bg.json"), String::from_utf8(text.stderr).unwrap());
        });
    }
}

#[test]
fn faulty_arguments_are_explained() {
    let runs: [&[&str]; 6] = [
        &["dc-moter"],
        &["samples"],
        &["samples/format-1"],
        &["dc-motor", "--set", "Rb=2", "--set", "V=12*(1 +", "--set", "J=2*t"],
        &["mass-spring-damper", "--set", "spring=0.1"],
        &["broken/bond-turned.bg.json", "--set", "loop=1"],
    ];
    let transcript = runs.map(|arguments| {
        let output = check(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests"), arguments);
        assert_eq!(output.status.code(), Some(1), "{arguments:?}");
        format!("$ halfarrow check {}\n{}", arguments.join(" "), String::from_utf8(output.stderr).unwrap())
    });
    insta::with_settings!({snapshot_path => "../broken/snapshots", prepend_module_to_snapshot => false, omit_expression => true}, {
        insta::assert_snapshot!("arguments", transcript.join("\n"));
    });
}
