//! Code works whatever its file is called.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::json;
use tempfile::TempDir;

use crate::outside::call;
use crate::product::{Verdict, succeed};

/// Its code has every helper. `x` rises at a rate of 1, where f + f³ = 2, and is halved at t = 0.75.
fn export_to(folder: &Path, format: &str, file: &str) -> Verdict<String> {
    let model = json!({
        "halfarrow": 2,
        "parameters": {"MODEL_STEP": 1, "size": 2, "motor": 1},
        "elements": {"V": {"type": "MSe", "value": "size*level"}, "R": {"type": "R", "law": "e = f + f^3"}},
        "bonds": [["V", "R"]],
        "signals": {
            "level": {"type": "table", "points": [[0, 1], [2, 1]]},
            "x": {"type": "integrator", "input": "if(t < 5, R.f*MODEL_STEP*motor, 0)"},
        },
        "events": {"halve": {"when": "t > 0.75", "set": {"x": "x/2"}}},
        "simulation": {"stop": 1, "outputs": ["x"]},
    });
    let [path, file] = ["model.bg.json", file].map(|name| folder.join(name));
    std::fs::write(&path, model.to_string()).unwrap();
    succeed(&path, &["export", "--to", format, "-o", file.to_str().unwrap()])?;
    Ok(std::fs::read_to_string(file).unwrap())
}

fn assert_right(printed: &str, file: &str) {
    let value = printed.lines().find_map(|line| line.strip_prefix("x = ")?.parse::<f64>().ok());
    assert!(value.is_some_and(|value| (value - 0.625).abs() < 1e-6), "{file}: {printed}");
}

#[test]
fn a_matlab_file_has_one_function_of_its_name_and_hides_none_that_it_calls() {
    let folder = TempDir::new().unwrap();
    for name in ["simulate", "rates", "on_halve", "loop1", "x_"] {
        let text = export_to(folder.path(), "matlab", &format!("{name}.m")).unwrap();
        let heads = text.lines().filter(|line| line.starts_with("function") && line.contains(&format!(" {name}(")));
        assert_eq!(Vec::from_iter(heads), [text.lines().next().unwrap()]);
    }
    assert!(export_to(folder.path(), "matlab", "plot.m").unwrap_err().contains("would hide"));
}

#[test]
#[ignore = "needs Octave"]
fn any_name_in_the_matlab_code_serves_for_its_file_or_is_refused() {
    let text = export_to(TempDir::new().unwrap().path(), "matlab", "first.m").unwrap();
    let code = text.lines().map(|line| line.split('%').next().unwrap());
    let words = code.flat_map(|line| line.split(|letter: char| !letter.is_alphanumeric() && letter != '_'));
    let called = words.filter(|word| text.contains(&format!("{word}(")) && word.starts_with(char::is_alphabetic));
    for name in BTreeSet::from_iter(called) {
        let folder = TempDir::new().unwrap();
        let file = format!("{name}.m");
        match export_to(folder.path(), "matlab", &file) {
            Ok(_) => assert_right(&call(folder.path(), &["octave-cli", "--quiet", "--eval", name]).unwrap(), &file),
            Err(said) => assert!(said.contains("would hide"), "{said}"),
        }
    }
    let folder = TempDir::new().unwrap();
    succeed(
        Path::new("dc-motor"),
        &["export", "--to", "matlab", "-o", folder.path().join("state_space.m").to_str().unwrap()],
    )
    .unwrap();
    let script = "[t, x, y, A] = state_space(); disp(A(1, 1))";
    assert_eq!(call(folder.path(), &["octave-cli", "--quiet", "--eval", script]).unwrap(), "-2\n");
}

#[test]
#[ignore = "needs a C compiler"]
fn c_links_under_any_name() {
    for name in ["MODEL", "myMODEL_2", "model", "fires_at", "main", "int", "rates"] {
        let folder = TempDir::new().unwrap();
        let file = format!("{name}.c");
        export_to(folder.path(), "c", &file).unwrap();
        let script = format!("cc -std=c99 -Wall -Werror -D{}_MAIN {file} -lm && ./a.out", name.to_uppercase());
        assert_right(&call(folder.path(), &["sh", "-c", &script]).unwrap(), &file);
    }
}

#[test]
#[ignore = "needs Python with SciPy and Matplotlib"]
fn a_python_script_hides_no_module() {
    for file in ["signal.py", "random.py", "numpy.py"] {
        let folder = TempDir::new().unwrap();
        export_to(folder.path(), "python", file).unwrap();
        assert_right(&call(folder.path(), &["python", file]).unwrap(), file);
    }
}

#[test]
#[ignore = "needs OpenModelica"]
fn a_modelica_model_may_be_named_like_its_parts() {
    for (file, name) in [("motor.mo", "motor"), ("model.mo", "model_")] {
        let folder = TempDir::new().unwrap();
        export_to(folder.path(), "modelica", file).unwrap();
        let script = format!("loadFile(\"{file}\"); simulate({name}); print(\"x = \" + String(val(x, 1)) + \"\\n\");");
        std::fs::write(folder.path().join("run.mos"), script).unwrap();
        assert_right(&call(folder.path(), &["omc", "run.mos"]).unwrap(), file);
    }
}
