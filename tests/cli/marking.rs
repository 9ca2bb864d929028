//! `assign` and `mark`, on a class whose slips are planted, so that each mark is known from the manual's rules.

use std::fs;
use std::path::Path;

use halfarrow_model::{parse_model, write_model};
use halfarrow_workbench::assignment::with_student;
use serde_json::{Value, json};

use crate::product::{items, read_json, run};

/// A supply, `R1` and `L` in series, and then `C` beside `R2`.
fn master() -> Value {
    let mut master = read_json(&Path::new(env!("CARGO_MANIFEST_DIR")).join("labs/lab-circuit.bg.json"));
    master["assignment"]["graded"] = true.into();
    master["assignment"]["seed"] = 11.into();
    master["assignment"]["tasks"] = json!({
        "graph": {"type": "graph", "marks": 4},
        "strokes": {"type": "strokes", "marks": 3},
        "equations": {"type": "equations", "marks": 4},
        "tf": {"type": "tf", "marks": 2, "input": "V", "output": "C.e"},
        "steady": {"type": "number", "marks": 2, "text": "The load's voltage?", "value": "final(C.e)", "stop": 1},
        "stored": {"type": "energy", "marks": 2, "stop": 1, "accounts": {"L": "stored", "C": "stored"}},
        "why": {"type": "text", "text": "Why?"}});
    master
}

fn halfarrow(folder: &Path, words: &[&str]) -> (i32, String) {
    let output =
        assert_cmd::Command::new(env!("CARGO_BIN_EXE_halfarrow")).current_dir(folder).args(words).output().unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

/// With the lecturer's file and the handout in it.
fn course() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("master.bg.json"), master().to_string()).unwrap();
    assert_eq!(halfarrow(folder.path(), &["assign", "master.bg.json", "-o", "handout.bg.json"]).0, 0);
    fs::create_dir(folder.path().join("class")).unwrap();
    folder
}

/// A student's file, and the marks that it should get for the first six tasks.
fn hand_in(folder: &Path, number: usize) -> (Value, [f64; 6]) {
    let handout = parse_model(&fs::read_to_string(folder.join("handout.bg.json")).unwrap()).0.unwrap();
    let mut file: Value =
        serde_json::from_str(&write_model(&with_student(&handout, &format!("{}", 20_000 + number)))).unwrap();
    let value = |name: &str, scale: f64| {
        file["parameters"][name].as_str().unwrap().split(' ').next().unwrap().parse::<f64>().unwrap() * scale
    };
    let [r1, r2, l, c] = [value("R1", 1.0), value("R2", 1.0), value("L", 1e-3), value("C", 1e-6)];
    let mut marks = [4.0, 3.0, 4.0, 2.0, 2.0, 2.0];

    // Harmless: the parts' names alone, other names with the parameters, or other names with rounded numbers.
    let style = number % 3;
    let [source, series, coil, capacitor, load] =
        if style == 0 { ["V", "R1", "L", "C", "R2"] } else { ["Se1", "Ra", "I1", "C1", "Rb"] };
    let values = match style {
        0 => [(); 4].map(|()| Value::Null),
        1 => ["R1", "L", "C", "R2"].map(Value::from),
        _ => [r1, l, c, r2].map(|value| format!("{:.3e}", value * 1.002).into()),
    };
    file["elements"] = json!({source: {"type": "Se", "value": 12}, "a": {"type": "1"}, "b": {"type": "0"},
        series: {"type": "R", "value": values[0]}, coil: {"type": "I", "value": values[1]},
        capacitor: {"type": "C", "value": values[2]}, load: {"type": "R", "value": values[3]}});
    file["bonds"] = json!([[source, "a"], ["a", series], ["a", coil], ["a", "b"], ["b", capacitor], ["b", load]]);
    let mut strokes = vec![["a", source], ["a", series], [coil, "a"], ["a", "b"], ["b", capacitor], [load, "b"]];
    let mut equations = match number % 4 {
        0 => "p3' = Se1 - R1 p3/I3 - q5/C5\nq5' = p3/I3 - q5/(R6 C5)".to_owned(),
        1 => format!("L df3/dt = {source} - R1 f3 - e5; C de5/dt = f3 - e5/R2"),
        2 => format!(
            "(1) der({capacitor}.e) = ({coil}.f - {capacitor}.e/R2)/C\n(2) {coil}.f' = ({source} - R1*{coil}.f - {capacitor}.e)/L"
        ),
        _ => format!(
            "dp3/dt = {source} - {:.4} p3 - {:.4} q5, dq5/dt = {:.4} p3 - {:.4} q5",
            r1 / l,
            1.0 / c,
            1.0 / l,
            1.0 / (r2 * c)
        ),
    };
    let mut function = match number % 5 {
        0 => "H(s) = R2/((Ls + R1)(R2Cs + 1) + R2)".to_owned(),
        1 => "1/(1 + (R1 + sL)(sC + 1/R2))".into(),
        2 => format!("{load}/(({coil} s + {series})({load} {capacitor} s + 1) + {load})"),
        _ => {
            format!("{:.4e}/(s² + {:.4e} s + {:.4e})", 1.0 / (l * c), r1 / l + 1.0 / (r2 * c), (r1 + r2) / (l * c * r2))
        }
    };
    let volts = 12.0 * r2 / (r1 + r2);
    let mut steady =
        [format!("{volts:.2} V"), format!("{:.0}mV", 1e3 * volts), format!("v = {volts:.1} V").replace('.', ",")]
            [number % 3]
            .clone();
    let mut stored =
        [l * (volts / r2).powi(2) / 2.0, c * volts * volts / 2.0].map(|energy| format!("{:.3} mJ", 1e3 * energy));

    match number % 17 {
        // Harmless too: the one source is turned round, which only reverses the parts' signs.
        1 => {
            file["bonds"][0] = json!(["a", source]);
            equations = "p3' = -Se1 - R1 p3/I3 - q5/C5; q5' = p3/I3 - q5/(R6 C5)".into();
        }
        // A 1-junction for the 0-junction, and the strokes and equations of that series circuit.
        2 => {
            file["elements"]["b"]["type"] = "1".into();
            strokes[5] = ["b", load];
            equations = "p3' = Se1 - (R1 + R6)*p3/I3 - q5/C5; q5' = p3/I3".into();
            marks[0] = 2.0;
        }
        // No load: four parts of five, and so no marks for the strokes. The equations are those of the schematic.
        3 => {
            file["elements"].as_object_mut().unwrap().remove(load);
            file["bonds"].as_array_mut().unwrap().pop();
            equations = "L i_L' = V - R1 i_L - v_C; C v_C' = i_L - v_C/R2".into();
            function = "R2/((Ls + R1)(R2Cs + 1) + R2)".into();
            (marks[0], marks[1]) = (1.6, 0.0);
        }
        4 => (strokes[1], marks[1]) = ([series, "a"], 2.0),
        5 => {
            marks[1] = {
                strokes.truncate(3);
                1.5
            }
        }
        6 => (equations, marks[2]) = ("p3' = Se1 + R1 p3/I3 - q5/C5; q5' = p3/I3 - q5/(R6 C5)".into(), 3.0),
        7 => (equations, marks[2]) = ("q5' = p3/I3 - q5/(R6 C5)".into(), 2.0),
        8 => (equations, marks[2]) = ("q5' = p3/I3 - q5/(R6 C5); e5' = (f3 - e5/R6)/C5".into(), 2.0),
        9 => (function, marks[3]) = ("((Ls + R1)(R2Cs + 1) + R2)/R2".into(), 1.0),
        10 => (function, marks[3]) = ("1/(R1 C s + 1)".into(), 0.0),
        11 => (steady, marks[4]) = (format!("{volts}"), 1.0),
        12 => (steady, marks[4]) = (format!("{volts} mV"), 0.0),
        13 => (stored[1], marks[5]) = (format!("{} J", c * volts * volts), 1.0),
        14 => (equations, function, marks[2], marks[3]) = ("no idea".into(), "((".into(), 0.0, 0.0),
        _ => {}
    }
    let strokes = Vec::from_iter(strokes.iter().map(|[at, from]| json!({"at": at, "from": from})));
    file["assignment"]["answers"] = json!({"strokes": {"strokes": strokes}, "equations": {"text": equations}, "tf": {"text": function},
        "steady": {"text": steady}, "stored": {"values": {"L": stored[0], "C": stored[1]}}, "why": {"text": "<script>x</script>"}});
    (file, marks)
}

#[test]
fn a_class_of_a_hundred_gets_the_marks_that_it_should() {
    let folder = course();
    let folder = folder.path();
    let class = Vec::from_iter((0..100).map(|number| hand_in(folder, number)));
    for (number, (file, _)) in class.iter().enumerate() {
        fs::write(folder.join(format!("class/{number:03}.bg.json")), file.to_string()).unwrap();
    }
    let [hand_ins, out] = ["class", "marks"].map(|name| folder.join(name).to_str().unwrap().to_owned());
    let (status, reply) = run(&folder.join("master.bg.json"), &["mark", &hand_ins, "-o", &out]).unwrap();
    assert_eq!((status, items(&reply["students"]).len(), &reply["out_of"]), (0, 100, &json!(17.0)));
    for (row, (_, marks)) in items(&reply["students"]).iter().zip(&class) {
        let got = Vec::from_iter(row["marks"].as_object().unwrap().values().map(Value::as_f64));
        assert_eq!(got, Vec::from_iter(marks.map(Some).into_iter().chain([None])), "{row:#}");
        assert_eq!(row["remarks"], json!([]));
    }
    let upside_down = items(&reply["slips"]).iter().find(|slip| slip["text"].as_str().unwrap().contains("upside down"));
    assert_eq!(upside_down.unwrap()["students"], 6);

    let gradebook = fs::read_to_string(folder.join("marks/marks.csv")).unwrap();
    let lines = Vec::from_iter(gradebook.lines());
    assert_eq!(lines[0], "student,file,graph,strokes,equations,tf,steady,stored,why,total,out of,remarks");
    assert!(lines[4].starts_with("20003,") && lines[4].ends_with(",1.6,0,4,2,2,2,,11.6,17,"), "{}", lines[4]);
    let page = fs::read_to_string(folder.join("marks/feedback/for-20006.html")).unwrap();
    assert!(page.contains("16 of 17 marks") && page.contains("has the wrong sign") && page.contains("&lt;script&gt;"));
    assert!(!page.contains("<script") && !page.contains("The answer:"));
    assert!(fs::read_to_string(folder.join("marks/summary.html")).unwrap().contains("feedback/for-20099.html"));
}

#[test]
fn a_broken_or_altered_file_stops_nothing_and_gains_nothing() {
    let folder = course();
    let folder = folder.path();
    let (good, _) = hand_in(folder, 0);
    let altered = |change: &dyn Fn(&mut Value)| {
        let mut file = good.clone();
        change(&mut file);
        file.to_string()
    };
    fs::create_dir(folder.join("class/a [late]")).unwrap();
    for (name, text) in [
        ("a [late]/work.JSON", good.to_string()),
        ("b.bg.json", good.to_string()[..200].to_owned()),
        ("c.bg.json", altered(&|file| file["assignment"]["tasks"]["graph"]["marks"] = 100.into())),
        ("d.bg.json", altered(&|file| file["assignment"]["student"] = "=1+1".into())),
        ("e.bg.json", halfarrow_model::examples::find("lab-circuit").unwrap().text.into()),
        ("f.pdf", "%PDF".into()),
        ("._a.json", String::new()),
    ] {
        fs::write(folder.join("class").join(name), text).unwrap();
    }
    let (status, said) = halfarrow(folder, &["mark", "master.bg.json", "class", "--csv"]);
    let lines = Vec::from_iter(said.lines());
    assert_eq!(status, 0, "{said}");
    assert!(lines[1].starts_with("20000,class/a [late]/work.JSON,4,3,4,2,2,2,,17,17,the same name is in"), "{said}");
    assert!(lines[2].starts_with(",class/b.bg.json,,,,,,,,,17,not marked: syntax"), "{said}");
    assert!(
        lines[3].contains(",17,17,") && lines[4].starts_with("'=1+1,") && lines[5].contains("a lecturer's file"),
        "{said}"
    );
    assert!(said.contains("2 of 5 files could not be marked") && said.contains("passed over: `class/f.pdf`"), "{said}");
    assert_eq!(halfarrow(folder, &["mark", "master.bg.json", "class/[cd].*", "--csv"]).1.lines().count(), 3);
    assert!(halfarrow(folder, &["mark", "master.bg.json", "class/*.none"]).1.contains("holds no model file"));
    assert!(halfarrow(folder, &["mark", "handout.bg.json", "class"]).1.contains("graded assignment"));
}

#[test]
fn a_handout_replaces_no_work_and_shows_no_result() {
    let folder = course();
    let folder = folder.path();
    fs::write(folder.join("mine.bg.json"), hand_in(folder, 0).0.to_string()).unwrap();
    for (target, status) in [("handout.bg.json", 0), ("master.bg.json", 1), ("mine.bg.json", 1)] {
        assert_eq!(halfarrow(folder, &["assign", "lab-circuit", "-o", target]).0, status, "{target}");
    }
    for command in ["equations", "check", "simulate"] {
        let (status, said) = halfarrow(folder, &[command, "mine.bg.json"]);
        assert!(status == 1 && said.contains("results stay hidden"), "{said}");
    }
    assert!(halfarrow(folder, &["assign", "dc-motor", "-o", "x.bg.json"]).1.contains("has no tasks"));
}
