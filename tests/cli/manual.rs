//! The manual: each model is sound, each command runs as it is printed and says what the page says, and each link leads
//! somewhere.

use std::path::{Path, PathBuf};

use halfarrow_model::diagnostic::Code;
use tempfile::TempDir;

use crate::product::succeed;

fn docs() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("docs")
}

fn files(folder: &Path) -> Vec<PathBuf> {
    folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_file()).collect()
}

fn pages(folder: &Path) -> impl Iterator<Item = (String, PathBuf)> {
    let pages = files(folder).into_iter().filter(|path| path.extension().is_some_and(|ending| ending == "md"));
    pages.map(|path| (std::fs::read_to_string(&path).unwrap(), path))
}

/// Each fenced block of one language, with all the text before it.
fn blocks<'a>(text: &'a str, language: &str) -> Vec<(&'a str, &'a str)> {
    let fence = format!("```{language}\n");
    text.match_indices(&fence)
        .map(|(at, _)| (&text[..at], text[at + fence.len()..].split("```").next().unwrap()))
        .collect()
}

/// What it prints on both streams. The line may have quotes, a `*` for a class's files, and a `>`.
#[track_caller]
fn type_in(folder: &Path, line: &str) -> String {
    let (line, target) = line.split_once(" > ").map_or((line, None), |(line, file)| (line, Some(file)));
    let parts = line.split('"').enumerate();
    let words =
        parts.flat_map(|(index, part)| if index % 2 == 1 { vec![part] } else { part.split_whitespace().collect() });
    let mut command = assert_cmd::Command::new(env!("CARGO_BIN_EXE_halfarrow"));
    let output =
        command.current_dir(folder).args(words.map(|word| word.replace("class/*", "answer"))).output().unwrap();
    target.inspect(|file| std::fs::write(folder.join(file), &output.stdout).unwrap());
    let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(output.status.success() || said.contains("energy-imbalance"), "{line}: {said}");
    said
}

/// A block after "this is `NAME`" is that file. In a `console` block, the lines that follow a `$` are among those that it
/// prints. Returns how many commands were run.
fn follow(pages_folder: &Path, folder: &Path) -> usize {
    files(pages_folder).iter().for_each(|path| _ = std::fs::copy(path, folder.join(path.file_name().unwrap())));
    let squeezed = |text: &str| Vec::from_iter(text.split_whitespace()).join(" ");
    let mut count = 0;
    for (text, _) in pages(pages_folder) {
        for (before, block) in [blocks(&text, "json"), blocks(&text, "spice")].concat() {
            let name =
                before.trim_end().rsplit('\n').next().and_then(|line| line.split_once("his is `")?.1.split('`').next());
            std::fs::write(folder.join(name.unwrap_or("shown.bg.json")), block).unwrap();
            if block.contains("\"halfarrow\"") {
                type_in(folder, &format!("check {}", name.unwrap_or("shown.bg.json")));
            }
        }
        let lines = text.lines().filter_map(|line| line.trim_start().strip_prefix("halfarrow "));
        // With `=`, it is a line of a Cargo.toml.
        for line in lines.filter(|line| !line.starts_with('=')) {
            type_in(folder, line);
            count += 1;
        }
        for exchange in blocks(&text, "console").iter().flat_map(|block| block.1.split("$ halfarrow ").skip(1)) {
            let mut lines = exchange.lines();
            let said = squeezed(&type_in(folder, lines.next().unwrap()));
            lines.for_each(|line| assert!(said.contains(&squeezed(line)), "{line:?} is not in {said}"));
            count += 1;
        }
    }
    count
}

#[test]
fn each_command_prints_what_its_page_shows() {
    // The files that the pages take the reader to have.
    let folder = TempDir::new().unwrap();
    for line in [
        "examples dc-motor > answer.bg.json",
        "examples pendulum > my-model.bg.json",
        "simulate mass-spring-damper --set b=9 > bench.csv",
    ] {
        type_in(folder.path(), line);
    }
    std::fs::create_dir(folder.path().join("hand-ins")).unwrap();
    type_in(folder.path(), "assign lab-circuit --student 20417 -o hand-ins/20417.bg.json");
    assert!(follow(&docs(), folder.path()) >= 30);
}

#[test]
fn each_command_prints_what_its_case_study_shows() {
    assert!(follow(&docs().join("cases"), TempDir::new().unwrap().path()) >= 12);
}

#[test]
fn each_link_leads_to_a_file_and_a_heading() {
    for (text, page) in [docs(), docs().join("cases"), docs().join("..")].iter().flat_map(|folder| pages(folder)) {
        for link in
            text.split("](").skip(1).filter_map(|rest| rest.split(')').next()).filter(|link| !link.contains("://"))
        {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let anchor = |line: &str| {
                line.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-").replace(['`', ',', ':'], "")
            };
            let has_heading = || {
                std::fs::read_to_string(&target)
                    .unwrap()
                    .lines()
                    .any(|line| line.starts_with('#') && anchor(line) == heading)
            };
            assert!(target.is_file() && (heading.is_empty() || has_heading()), "{link} in {page:?}");
        }
    }
}

#[test]
fn every_command_code_and_library_part_is_in_the_manual() {
    let is_in =
        |page: &str, name: &str| std::fs::read_to_string(docs().join(page)).unwrap().contains(&format!("`{name}`"));
    let help = type_in(&docs(), "--help");
    let commands =
        help.lines().skip_while(|line| *line != "Commands:").skip(1).map_while(|line| line.split_whitespace().next());
    commands.filter(|&name| name != "help").for_each(|name| assert!(is_in("commands.md", name), "{name}"));
    Code::ALL.iter().for_each(|code| assert!(is_in("diagnostics.md", code.name()), "{code:?}"));
    for part in files(&docs().with_file_name("library")).into_iter().filter(|file| !file.ends_with("symbols.json")) {
        assert!(
            is_in("components.md", part.file_name().unwrap().to_str().unwrap().trim_end_matches(".bg.json")),
            "{part:?}"
        );
    }
}

#[test]
fn an_interval_has_the_energies_of_the_closed_form() {
    // The capacitor's voltage is 10(1 − x) and the resistor's 10x, with x = exp(−10t).
    let reply = succeed(
        &docs().with_file_name("labs").join("lab-charging.bg.json"),
        &["energy", "--between", "0.1234", "30ms"],
    )
    .unwrap();
    let [a, b] = [0.03_f64, 0.1234].map(|time| (-10.0 * time).exp());
    let between = &reply["between"];
    let found = [&between["givers"][0], &between["takers"][0], &between["takers"][1]];
    let expected = [0.01 * (a - b), 0.005 * ((1.0 - b).powi(2) - (1.0 - a).powi(2)), 0.005 * (a * a - b * b)];
    for ((stream, expected), name) in found.into_iter().zip(expected).zip(["V", "C", "R"]) {
        assert!(stream["name"] == name && (stream["energy"].as_f64().unwrap() - expected).abs() < 1e-8, "{between}");
    }
}
