//! The labs and the case studies: each command runs as it is printed, and says what the page says that it does.

use std::path::Path;

use crate::product::succeed;

fn labs() -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/labs")
}

/// In a `console` block, a line that starts with `$` is a command, and the others are lines that it prints.
fn follow(pages: &Path) {
    let (folder, mut count) = (tempfile::tempdir().unwrap(), 0);
    let paths = Vec::from_iter(pages.read_dir().unwrap().map(|entry| entry.unwrap().path()));
    paths.iter().for_each(|path| _ = std::fs::copy(path, folder.path().join(path.file_name().unwrap())));
    for page in paths.iter().filter(|path| path.extension().is_some_and(|ending| ending == "md")) {
        let text = std::fs::read_to_string(page).unwrap();
        let blocks = text.split("```console\n").skip(1).filter_map(|rest| rest.split("```").next());
        for session in blocks.flat_map(|block| block.split("$ halfarrow ").skip(1)) {
            let mut lines = session.lines();
            let quoted = lines.next().unwrap().split('"').enumerate();
            let words = quoted
                .flat_map(|(index, part)| if index % 2 == 1 { vec![part] } else { part.split_whitespace().collect() });
            let mut command = assert_cmd::Command::new(env!("CARGO_BIN_EXE_halfarrow"));
            let output = command.current_dir(&folder).args(words).output().unwrap();
            let squeezed = |text: &str| Vec::from_iter(text.split_whitespace()).join(" ");
            let said = squeezed(&String::from_utf8([output.stdout, output.stderr].concat()).unwrap());
            assert!(output.status.success() || said.contains("energy-imbalance"), "{session}: {said}");
            lines.for_each(|line| assert!(said.contains(&squeezed(line)), "{line:?} is not in {said}"));
            count += 1;
        }
    }
    assert!(count >= 12);
}

#[test]
fn each_command_prints_what_its_lab_shows() {
    follow(&labs());
}

#[test]
fn each_command_prints_what_its_case_study_shows() {
    follow(&labs().with_file_name("cases"));
}

#[test]
fn an_interval_has_the_energies_of_the_closed_form() {
    // The capacitor's voltage is 10(1 − x) and the resistor's 10x, with x = exp(−10t).
    let reply = succeed(&labs().join("charging.bg.json"), &["energy", "--between", "0.1234", "30ms"]).unwrap();
    let [a, b] = [0.03_f64, 0.1234].map(|time| (-10.0 * time).exp());
    let between = &reply["between"];
    let found = [&between["givers"][0], &between["takers"][0], &between["takers"][1]];
    let due = [0.01 * (a - b), 0.005 * ((1.0 - b).powi(2) - (1.0 - a).powi(2)), 0.005 * (a * a - b * b)];
    for ((stream, due), name) in found.into_iter().zip(due).zip(["V", "C", "R"]) {
        assert!(stream["name"] == name && (stream["energy"].as_f64().unwrap() - due).abs() < 1e-8, "{between}");
    }
}
