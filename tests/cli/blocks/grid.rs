//! Tables of two inputs.

use serde_json::{Value, json};

use super::{Bench, assert_follows, numbers};

/// On the grid of 0, 1, 3 by 10, 20, this is its own bilinear interpolant.
fn surface(x: f64, y: f64) -> f64 {
    (x - 1.0).abs() * y + 2.0 * y
}

fn map(keys: Value) -> Bench {
    let mut block = json!({"type": "table2d", "input": "t - 1", "input2": "15 + 8*sin(3*t)"});
    block.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
    Bench::signals(json!({"z": block}))
}

fn held(t: f64) -> f64 {
    surface((t - 1.0).clamp(0.0, 3.0), (15.0 + 8.0 * (3.0 * t).sin()).clamp(10.0, 20.0))
}

#[test]
fn it_is_bilinear_within_and_holds_or_extends_outside() {
    let grid = |ends: &str| {
        map(json!({"rows": [3, 1, 0], "columns": [10, 20], "values": [[40, 80], [20, 40], [30, 60]], "ends": ends}))
    };
    assert_follows(&grid("hold").run("simulate --stop 5"), "z", 1e-12, held);
    assert_follows(&grid("extend").run("simulate --stop 5"), "z", 1e-12, |t| {
        surface(t - 1.0, 15.0 + 8.0 * (3.0 * t).sin())
    });
}

#[test]
fn a_file_is_a_grid_or_a_list_however_it_is_saved() {
    for text in [
        ",10,20\n0,30,60\n1,20,40\n3,40,80\n",
        "Map of the pump\r\n\r\nx \\ y;10,0;20,0\r\n0;30,0;60\r\n1;20;40\r\n\r\n3;40;80\r\n",
        "x [ms] \\ y\t10\t20\n0\t30\t60\n1000\t20\t40\n3000\t40\t80\n",
        "z,x,y\n80,3,20\n30,0,10\n60,0,20\n20,1,10\n40,1,20\n40,3,10\n",
        "speed,load,torque\n3,20,80\n0,10,30\n0,20,60\n1,10,20\n1,20,40\n3,10,40\n",
    ] {
        assert_follows(
            &map(json!({"file": "map.csv"})).with("map.csv", text).run("simulate --stop 5"),
            "z",
            1e-12,
            held,
        );
    }
    for (text, cause) in [
        ("x,y,z\n0,10,30\n0,20,60\n1,10,20\n", "no output for the inputs 1 and 20"),
        ("x,y,z\n0,10,30\n0,10,60\n1,10,20\n", "two outputs"),
        (",10,20\n0,30,60\n1,20\n3,40,80\n", "do not fit its grid"),
        (",10,20\n0,,60\n1,20,40\n", "an empty cell on line 2"),
        ("n [rpm],10,20\n0,30,60\n1,20,40\n", "may be of its rows"),
        ("0,10,20,30\n0,30,60,1\n1,20,40,1\n", "needs `x`, `y` and `z`"),
    ] {
        map(json!({"file": "map.csv"})).with("map.csv", text).refuses("check", cause);
    }
    map(json!({"rows": [0, 1], "columns": [1, 2], "values": [[1, 2]]})).refuses("check", "2 rows of 2");
    map(json!({"rows": [0, 2, 1], "columns": [1, 2], "values": [[1, 2], [1, 2], [1, 2]]}))
        .refuses("check", "rise or fall");
}

#[test]
fn a_law_is_inverted_and_linearised_through_it() {
    // e = f·(1 + u), so 6 V drive 4 A at u = 0.5, and the slope of f by u is −6/1.5².
    let bench = Bench::new(json!({
        "inputs": {"u": 0.5},
        "elements": {"V": {"type": "Se", "value": "6 V"}, "R": {"type": "R", "law": "e = drop"}},
        "bonds": [["V", "R"]],
        "signals": {"drop": {"type": "table2d", "input": "R.f", "input2": "u", "rows": [0, "10 A"], "columns": [0, 1, 2],
                             "values": [[0, 0, 0], ["10 V", "20 V", "30 V"]]}},
    }));
    assert_follows(&bench.run("simulate --stop 1 --output R.f"), "R.f", 1e-9, |_| 4.0);
    let linear = bench.run("linearize --at steady --input u --output R.f");
    assert!((numbers(&linear["D"][0])[0] + 6.0 / 2.25).abs() < 1e-9);
    bench.refuses("simulate --output drop+R.f", "unit-mismatch");
}
