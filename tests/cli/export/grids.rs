//! A grid of resistors, whose solution is too long to be written out unless its shared parts have names.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::export;

/// A source drives a square of nodes through a coil at one corner. A capacitor and a load are at two others.
fn grid(side: usize) -> Value {
    let node = |row: usize, column: usize| format!("n{row}_{column}");
    let mut elements = json!({
        "V": {"type": "Se", "value": "1 + sin(3*t)"}, "feed": {"type": "1"}, "L": {"type": "I", "value": 0.5},
        "C": {"type": "C", "value": 0.2}, "load": {"type": "R", "value": 3},
    });
    let mut bonds = vec![json!(["V", "feed"]), json!(["feed", "L"]), json!(["feed", node(0, 0)])];
    bonds.extend([json!([node(side - 1, side - 1), "C"]), json!([node(0, side - 1), "load"])]);
    let mut count = 0;
    for (row, column) in (0..side * side).map(|at| (at / side, at % side)) {
        elements[node(row, column)] = json!({"type": "0"});
        for next in [(row + 1, column), (row, column + 1)].into_iter().filter(|next| next.0.max(next.1) < side) {
            count += 1;
            let junction = format!("j{count}");
            let resistor = format!("R{count}");
            elements[&junction] = json!({"type": "1"});
            elements[&resistor] = json!({"type": "R", "value": 1.0 + f64::from(count) / 8.0});
            bonds.push(json!([node(row, column), junction]));
            bonds.extend([json!([junction, resistor]), json!([junction, node(next.0, next.1)])]);
        }
    }
    json!({"halfarrow": 2, "elements": elements, "bonds": bonds, "simulation": {"stop": 3, "outputs": ["C.e", "R9.f"]}})
}

/// The solution stands in the matrices of the first, in a loop of the second, and in the events and samples of the third.
fn variants() -> [(&'static str, Value); 3] {
    let [linear, mut curved, mut switched] = [4; 3].map(grid);
    curved["elements"]["R5"] = json!({"type": "R", "law": "e = f + f^3"});
    switched["elements"]["V"] = json!({"type": "MSe", "value": "if(R9.f > 0.05, 1.1, 1)*(1 + sin(3*t))"});
    switched["signals"] =
        json!({"caught": {"type": "mode"}, "read": {"type": "sample", "input": "R7.f", "period": 0.7}});
    switched["events"] = json!({"rise": {"when": "R9.f > 0.05", "set": {"caught": "R3.f"}}});
    switched["simulation"]["outputs"] = json!(["C.e", "caught", "read"]);
    [("linear-grid", linear), ("curved-grid", curved), ("switched-grid", switched)]
}

pub fn written_in(folder: &Path) -> [PathBuf; 3] {
    variants().map(|(name, model)| {
        let path = folder.join(format!("{name}.bg.json"));
        std::fs::write(&path, model.to_string()).unwrap();
        path
    })
}

#[test]
fn the_code_of_a_grid_is_in_proportion_to_it() {
    for (name, model) in variants().into_iter().chain([("large", grid(6))]) {
        for format in ["python", "matlab", "c", "modelica"] {
            let (status, said, file) = export(model.clone(), format);
            assert!(status == 0 && file.unwrap().len() < 200_000, "{name} in {format}: {said}");
        }
    }
    // Its formulas are outlines, at about 300 bytes a letter.
    assert!(export(grid(4), "blocks").2.unwrap().len() < 8_000_000);
}

#[test]
#[ignore = "needs Python with SciPy and SymPy, and Octave"]
fn the_matrices_of_a_grid_give_its_rates() {
    let script = "import numpy, grid
A, B, C, D = grid.state_space()
x, u = numpy.array([0.3, -0.7]), [1.0]
print(numpy.allclose(A@x + B@u, grid.rates(0.0, x)), numpy.allclose(C@x + D@u, grid.outputs(0.0, x)))
grid.in_symbols = lambda x, u, A, B, C, D: A
symbolic = grid.symbolic()
print(numpy.allclose(numpy.array(symbolic.xreplace({own: getattr(grid, own.name) for own in symbolic.free_symbols}), float), A))
print('%.9f %.9f' % (A[0, 0], A[1, 0]))";
    let folder = tempfile::tempdir().unwrap();
    for (format, file) in [("python", "grid.py"), ("matlab", "out.m")] {
        std::fs::write(folder.path().join(file), export(grid(3), format).2.unwrap()).unwrap();
    }
    let call = |words: &[&str]| crate::outside::call(folder.path(), words).unwrap();
    let octave = call(&["octave-cli", "--quiet", "--eval", "[t, x, y, A] = out(); printf('%.9f %.9f\\n', A(:, 1))"]);
    assert_eq!(call(&["python", "-c", script]), format!("True True\nTrue\n{octave}"));
}
