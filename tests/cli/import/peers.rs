use std::path::Path;

use serde_json::Value;
use tempfile::TempDir;

use super::import;
use crate::outside::call;
use crate::product::{items, texts};

fn samples() -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/imports")
}

#[test]
#[ignore = "needs ngspice"]
fn every_node_s_voltage_is_that_of_ngspice() {
    let paths = samples().read_dir().unwrap().map(|entry| entry.unwrap().path());
    let netlists = Vec::from_iter(paths.filter(|path| path.extension().is_some_and(|ending| ending == "cir")));
    assert!(netlists.len() >= 5);
    for path in netlists {
        let text = std::fs::read_to_string(&path).unwrap();
        let folder = TempDir::new().unwrap();
        let circuit = import("circuit.cir", &text);
        assert_eq!(circuit.said, "", "{path:?}");
        let reply = circuit.ask("simulate --points 98");
        let ours = reply["values"].as_object().unwrap();
        // Its names for the nodes of subcircuits have dots.
        let nodes = Vec::from_iter(ours.keys().map(|name| format!("v({})", name[2..].replace('_', "."))));
        let script =
            format!(".options reltol=1e-6\n.control\nrun\nwrdata rows {}\nquit 0\n.endc\n.end\n", nodes.join(" "));
        std::fs::write(folder.path().join("circuit.cir"), text.replace("\n.end\n", &format!("\n{script}"))).unwrap();
        call(folder.path(), &["ngspice", "-b", "circuit.cir"]).unwrap();
        let table = std::fs::read_to_string(folder.path().join("rows")).unwrap();
        let rows = Vec::from_iter(
            table.lines().map(|line| Vec::from_iter(line.split_whitespace().map(|cell| cell.parse::<f64>().unwrap()))),
        );
        for (column, (name, values)) in ours.iter().enumerate() {
            let theirs = |row: &Vec<f64>| row[2 * column + 1];
            let size = rows.iter().map(theirs).fold(0.0, |most: f64, value| most.max(value.abs()));
            for (time, value) in items(&reply["time"]).iter().zip(items(values)).skip(1) {
                let [time, value] = [time, value].map(|number| number.as_f64().unwrap());
                let after = rows.partition_point(|row| row[0] < time).clamp(1, rows.len() - 1);
                let (a, b) = (&rows[after - 1], &rows[after]);
                let expected = theirs(a) + (theirs(b) - theirs(a)) * (time - a[0]) / (b[0] - a[0]);
                assert!(
                    (value - expected).abs() <= 1e-3 * size,
                    "{path:?}: {name} at {time} is {value}, not {expected}"
                );
            }
        }
    }
}

#[test]
#[ignore = "needs Python with BondGraphTools"]
fn the_matrices_are_those_of_bondgraphtools() {
    let folder = TempDir::new().unwrap();
    let printed = call(folder.path(), &["python", samples().join("make_motor.py").to_str().unwrap()]).unwrap();
    let theirs: Value = serde_json::from_str(printed.lines().last().unwrap()).unwrap();
    let ours = import("motor.bg", std::fs::read(folder.path().join("motor.bg")).unwrap()).ask("linearize");
    let places = |key: &str| {
        let place = |name: &str| {
            texts(&ours[key]).iter().position(|state| state.split(['.', '_']).next() == Some(name)).unwrap()
        };
        Vec::from_iter(texts(&theirs[key]).into_iter().map(place))
    };
    assert_eq!([places("states").len(), places("inputs").len()], [4, 2]);
    for (matrix, columns) in [("A", places("states")), ("B", places("inputs"))] {
        for (i, row) in places("states").into_iter().enumerate() {
            for (j, &column) in columns.iter().enumerate() {
                let [found, expected] =
                    [&ours[matrix][row][column], &theirs[matrix][i][j]].map(|number| number.as_f64().unwrap());
                assert!((found - expected).abs() < 1e-9, "{matrix}[{i}][{j}] is {found}, not {expected}");
            }
        }
    }
}
