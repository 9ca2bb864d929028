//! Every file in `broken/runs` passes `check`, and has a snapshot of what `energy` says about its run.

use std::path::Path;
use std::process::Command;

#[test]
fn faulty_runs_are_explained() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/broken/runs");
    let files = folder.read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut files: Vec<String> = files.collect();
    files.sort();
    let transcript = files.iter().map(|file| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_halfarrow"));
        let output = command.current_dir(&folder).env("NO_COLOR", "1").args(["energy", file]).output().unwrap();
        let said = String::from_utf8(output.stderr).unwrap();
        assert!(!said.is_empty(), "{file} is not broken");
        assert_eq!(output.status.code(), Some(said.contains("error[").into()), "{file}");
        format!("$ halfarrow energy {file}\n{said}")
    });
    let transcript = transcript.collect::<Vec<_>>().join("\n");
    insta::with_settings!({snapshot_path => "../broken/snapshots", prepend_module_to_snapshot => false, omit_expression => true}, {
        insta::assert_snapshot!("runs", transcript);
    });
}
