//! What all commands share: loading, flags, limits and exit statuses; and `check`, `examples` and `schema`.

use std::fs::File;
use std::io::Read;
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tempfile::NamedTempFile;

fn halfarrow(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_halfarrow"));
    command.args(arguments).current_dir(env!("CARGO_MANIFEST_DIR"));
    command
}

fn run(arguments: &[&str]) -> (i32, Value) {
    let output = halfarrow(arguments).arg("--json").output().unwrap();
    (output.status.code().unwrap(), serde_json::from_slice(&output.stdout).unwrap())
}

fn text(arguments: &[&str]) -> String {
    let output = halfarrow(arguments).output().unwrap();
    assert!(output.status.success(), "{arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn file(text: &str) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    file
}

fn check(text: &str) -> (i32, Value) {
    run(&["check", file(text).path().to_str().unwrap()])
}

#[test]
fn every_example_file_is_built_in_and_has_no_diagnostic() {
    let (_, listed) = run(&["examples"]);
    let listed = listed["examples"].as_array().unwrap();
    let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/examples")).unwrap();
    assert_eq!(files.filter(|file| file.as_ref().unwrap().path().extension().unwrap() == "json").count(), listed.len());
    for example in listed {
        let name = example["name"].as_str().unwrap();
        let (status, result) = run(&["check", name]);
        assert_eq!((status, &result["diagnostics"]), (0, &json!([])), "{name}");
        assert_ne!(example["title"], name);
        assert_eq!(check(&text(&["examples", name])).1, result);
    }
}

#[test]
fn check_gives_the_textbook_strokes() {
    let (_, result) = run(&["check", "dc-motor"]);
    assert_eq!((&result["order"], &result["states"]), (&json!(2), &json!(["La.p", "J.p"])));
    let strokes: Value = result["bonds"].as_array().unwrap().iter().map(|bond| bond["stroke"].clone()).collect();
    assert_eq!(strokes, json!(["loop", "loop", "La", "loop", "shaft", "J", "shaft"]));
}

#[test]
fn check_explains_dependent_stores_and_loops() {
    let geared = text(&["check", "geared-inertias"]);
    assert!(geared.contains("`J2` is in derivative causality") && geared.contains("follows from `J1.p`"), "{geared}");
    assert_eq!(run(&["check", "geared-inertias"]).1["dependent"], json!(["J2.p"]));
    let bridge = text(&["check", "wheatstone-bridge"]);
    assert!(bridge.contains("`R1`, `R2`, `R3`, `R4` and `Rm`, so the equations there are solved together"), "{bridge}");
}

#[test]
fn format_1_is_still_read() {
    let (status, result) = run(&["check", "tests/samples/format-1.bg.json"]);
    assert_eq!((status, &result["diagnostics"]), (0, &json!([])));
    let states = ["mass.q", "coil.p1", "coil.q2", "m.p", "spring.q", "plunger.q", "used", "lag.x1"];
    assert_eq!(result["states"], json!(states));
}

#[test]
fn format_2_is_read_and_its_events_wait_for_their_conditions_to_turn() {
    let (status, result) = run(&["simulate", "tests/samples/format-2.bg.json"]);
    assert_eq!((status, &result["diagnostics"]), (0, &json!([])));
    // The voltage is cos(t), which rises through 0 and then through a half.
    let events = result["events"].as_array().unwrap();
    assert_eq!(Vec::from_iter(events.iter().map(|event| &event["name"])), ["cycles.rise", "back"]);
    for (event, turns) in events.iter().zip([3.0 / 4.0, 5.0 / 6.0]) {
        assert!((event["time"].as_f64().unwrap() - turns * std::f64::consts::TAU).abs() < 1e-5, "{event}");
    }
}

#[test]
fn a_schematic_of_format_2_is_read() {
    let (status, result) = run(&["tf", "tests/samples/schematic-2.bg.json", "--input", "V", "--output", "out.e"]);
    assert_eq!((status, &result["diagnostics"]), (0, &json!([])));
    // 1/(R·C·s + 1), with R·C = 1 s.
    assert_eq!((&result["numeric"]["poles"], &result["numeric"]["dc_gain"]), (&json!([[-1.0, 0.0]]), &json!(1.0)));
}

#[test]
fn a_fault_has_its_line_and_its_column_in_characters() {
    let (status, result) =
        check("\u{feff}{\"halfarrow\": 1, \"elements\": {}, \"bonds\": [],\r\n \"signals\": {\"ω\": \"2·x\"}}");
    let fault = &result["diagnostics"][0];
    assert_eq!(
        (status, &fault["code"], &fault["line"], &fault["column"]),
        (1, &json!("unknown-name"), &json!(2), &json!(22))
    );
}

#[test]
fn wrong_usage_exits_with_2() {
    for arguments in [&["check"][..], &["chekc", "dc-motor"], &["check", "dc-motor", "--set", "J"]] {
        assert_eq!(halfarrow(arguments).output().unwrap().status.code(), Some(2), "{arguments:?}");
    }
}

#[test]
fn every_command_has_an_example_in_its_help() {
    let help = text(&["--help"]);
    let lines = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let commands: Vec<&str> =
        lines.filter_map(|line| line.split_whitespace().next()).filter(|&word| word != "help").collect();
    assert!(commands.contains(&"check"));
    for command in commands {
        assert!(text(&[command, "--help"]).contains(&format!("  halfarrow {command}")), "{command}");
    }
}

#[test]
fn the_schema_is_json() {
    let schema: Value = serde_json::from_str(&text(&["schema"])).unwrap();
    assert_eq!(schema["required"], json!(["halfarrow", "elements"]));
    assert_eq!(schema["anyOf"], json!([{"required": ["bonds"]}, {"required": ["schematic"]}]));
}

#[test]
fn a_closed_pipe_is_no_fault() {
    // The result must be more than a pipe holds.
    let names = || (0..3000).map(|index| format!("a_resistor_with_a_long_name_{index}"));
    let mut model = json!({"halfarrow": 1, "elements": {"V": {"type": "Se"}, "bus": {"type": "0"}}});
    names().for_each(|name| model["elements"][name] = json!({"type": "R"}));
    model["bonds"] = names().chain(["V".into()]).map(|name| json!(["bus", name])).collect();
    let file = file(&model.to_string());
    for flags in [&[][..], &["--json"]] {
        let mut command = halfarrow(&["check", file.path().to_str().unwrap()]);
        let mut child = command.args(flags).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &b""[..]));
    }
}

#[test]
fn a_file_past_the_limit_is_not_read() {
    let file = file("");
    File::options().write(true).open(&file).unwrap().set_len((256 << 20) + 1).unwrap();
    let (status, result) = run(&["check", file.path().to_str().unwrap()]);
    assert_eq!((status, &result["diagnostics"][0]["code"]), (1, &json!("limit")));
}

#[test]
fn the_deepest_nesting_goes_through_every_stage() {
    let value = format!("{}k{}", "1 - 2/sin(".repeat(200), ")^2".repeat(200));
    let elements = json!({"V": {"type": "Se"}, "R": {"type": "R", "value": value}});
    let model = json!({"halfarrow": 1, "parameters": {"k": null}, "elements": elements, "bonds": [["V", "R"]]});
    let (status, result) = check(&model.to_string());
    assert_eq!((status, &result["diagnostics"]), (0, &json!([])));
}

#[cfg(all(target_os = "linux", feature = "gui"))]
#[test]
fn with_no_display_the_editor_points_to_the_commands() {
    let output = halfarrow(&[]).env_clear().output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.code() == Some(1) && said.contains("no display") && said.contains("halfarrow help"),
        "{said}"
    );
}

#[test]
fn what_is_asked_beside_a_history_goes_to_the_standard_error() {
    let output = halfarrow(&["energy", "dc-motor", "--history", "--points", "3", "--activity"]).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout).lines().count(), 4);
    assert!(String::from_utf8_lossy(&output.stderr).contains("Activity"));
}

/// Windows gives the main thread 1 MB.
#[cfg(unix)]
#[test]
fn the_deepest_expression_fits_a_small_stack() {
    let folder = tempfile::tempdir().unwrap();
    let law = (0..196).fold("f".to_owned(), |inner, _| format!("f + 0.1*sin({inner})"));
    let model = json!({"halfarrow": 1, "bonds": [["V", "a"], ["a", "R"], ["a", "L"]], "simulation": {"stop": 0.01},
            "elements": {"V": {"type": "Se", "value": 1}, "a": {"type": "1"}, "R": {"type": "R", "law": format!("e = {law}")},
                "L": {"type": "I", "value": 1, "initial": {"f": 1}}}});
    std::fs::write(folder.path().join("deep.bg.json"), model.to_string()).unwrap();
    let mut shell = assert_cmd::Command::new("sh");
    shell.args([
        "-c",
        "ulimit -s 1024 && exec \"$0\" report deep.bg.json -o deep.html",
        env!("CARGO_BIN_EXE_halfarrow"),
    ]);
    shell.current_dir(&folder).assert().success();
}

#[test]
fn a_file_that_powershell_has_written_opens() {
    let text = format!("\u{feff}{}", halfarrow_model::examples::find("dc-motor").unwrap().text.replace('\n', "\r\n"));
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes))).unwrap();
    assert_eq!(run(&["equations", file.path().to_str().unwrap()]), run(&["equations", "dc-motor"]));
}
