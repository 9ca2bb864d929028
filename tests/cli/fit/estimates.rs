//! The values and standard errors that a fit finds.

use super::*;

/// The intercept, the slope, their standard errors and their correlation. A point is x, y and its weight.
fn regression(points: &[[f64; 3]]) -> [f64; 5] {
    let sum = |term: &dyn Fn(f64, f64) -> f64| points.iter().map(|&[x, y, weight]| weight * term(x, y)).sum::<f64>();
    let n = sum(&|_, _| 1.0);
    let sx = sum(&|x, _| x);
    let sy = sum(&|_, y| y);
    let sxx = sum(&|x, _| x * x);
    let sxy = sum(&|x, y| x * y);
    let determinant = n * sxx - sx * sx;
    let a = (sxx * sy - sx * sxy) / determinant;
    let b = (n * sxy - sx * sy) / determinant;
    let variance = sum(&|x, y| (y - a - b * x).powi(2)) / (points.len() - 2) as f64;
    [a, b, (variance * sxx / determinant).sqrt(), (variance * n / determinant).sqrt(), -sx / (n * sxx).sqrt()]
}

#[track_caller]
fn assert_is_regression(reply: &Value, points: &[[f64; 3]]) {
    let [a, b, a_error, b_error, correlation] = regression(points);
    for (name, value, error) in [("a", a, a_error), ("b", b, b_error)] {
        assert_near(&reply["parameters"][name]["value"], value, 0.01 * error / value.abs());
        assert_near(&reply["parameters"][name]["stderr"], error, 1e-4);
    }
    assert_near(&reply["correlations"][0][1], correlation, 1e-4);
}

#[test]
fn a_line_has_the_textbook_standard_errors() {
    let points = Vec::from_iter(times(30, 4.0).map(|t| [t, -3.0 + 2.0 * t + 0.2 * noise(t), 1.0]));
    let lab = Lab::line().with_rows("data.csv", "t,y", points.iter().map(|&[t, y, _]| [t, y]));
    // The intercept has to cross zero, or to leave it.
    for start in ["", "--set a=0 --set b=0", "--set a=1e4 --set b=-1e-3"] {
        assert_is_regression(&lab.fit(&format!("--free a b {start}")), &points);
    }
}

#[test]
fn each_output_counts_by_its_own_noise() {
    // One line, seen coarsely and in large numbers, and at every third row finely and in small ones.
    let signals = json!({"coarse": "1e6*(a + b*t)", "fine": "1e-6*(a + b*t)"});
    let rows = Vec::from_iter(times(90, 4.0).zip(0..).map(|(t, row)| {
        let fine = if row % 3 == 1 { 1e-6 * (3.0 + 2.0 * t + 0.02 * noise(-t)) } else { f64::NAN };
        [t, 1e6 * (3.0 + 2.0 * t + 0.5 * noise(t)), fine]
    }));
    let lab = Lab::new(json!({"parameters": {"a": 1, "b": 1}, "signals": signals}));
    let reply = lab.with_rows("data.csv", "t,coarse,fine", rows.clone()).fit("--free a --free b");
    // The greatest likelihood is where each weight is the inverse of that output's mean squared residual.
    let mut series = [(1, 1e-6), (2, 1e6)].map(|(column, factor)| {
        Vec::from_iter(rows.iter().map(|row| [row[0], factor * row[column], 1.0]).filter(|point| !point[1].is_nan()))
    });
    for _ in 0..50 {
        let [a, b, ..] = regression(&series.concat());
        for points in &mut series {
            let weight = points.len() as f64 / points.iter().map(|[t, y, _]| (y - a - b * t).powi(2)).sum::<f64>();
            points.iter_mut().for_each(|point| point[2] = weight);
        }
    }
    assert_is_regression(&reply, &series.concat());
    assert_eq!(reply["count"], json!({"coarse": 90, "fine": 30}));
}

#[test]
fn a_time_constant_has_the_standard_error_of_its_slope() {
    let resistance = 2000.0;
    let capacitance = 400e-6;
    let voltage = |t: f64, c: f64| 5.0 * (1.0 - (-t / (resistance * c)).exp());
    let rows = Vec::from_iter(times(80, 3.0).skip(3).map(|t| [t, voltage(t, capacitance) + 0.05 * noise(t)]));
    let reply = Lab::circuit().with_rows("data.csv", "t,C.e", rows.clone()).fit("--free C");
    let c = reply["parameters"]["C"]["value"].as_f64().unwrap();
    let slope = |t: f64| -5.0 * t / (resistance * c * c) * (-t / (resistance * c)).exp();
    let sum =
        |term: &dyn Fn(f64, f64) -> f64| rows.iter().map(|&[t, y]| term(slope(t), y - voltage(t, c))).sum::<f64>();
    let curvature = sum(&|j, _| j * j);
    let pull = sum(&|j, r| j * r);
    let squares = sum(&|_, r| r * r);
    let error = (squares / (rows.len() - 1) as f64 / curvature).sqrt();
    assert!((pull / curvature).abs() < 0.02 * error && (c - capacitance).abs() < 3.0 * error, "{reply}");
    assert_near(&reply["parameters"]["C"]["stderr"], error, 1e-3);
    assert_near(&reply["rmse"]["C.e"], (squares / rows.len() as f64).sqrt(), 1e-4);
}

#[test]
fn a_measured_input_is_replayed_from_the_first_row() {
    // A ramp of 2 V/s that is logged only now and then, on a clock that has run for a while.
    let rows = times(41, 3.0).zip(0..).map(|(t, row)| {
        [1000.0 + t, if row % 8 == 0 { 2.0 * t } else { f64::NAN }, 2.0 * (t - 0.8 * (1.0 - (-t / 0.8).exp()))]
    });
    let reply = Lab::circuit().with_rows("data.csv", "t,V,C.e", rows).fit("--free R1");
    assert_near(&reply["parameters"]["R1"]["value"], 0.8 / 250e-6 - 500.0, 1e-5);
    assert_eq!((&reply["start"], &reply["inputs"]), (&json!(1000.0), &json!(["V"])));
}

#[test]
fn a_constant_source_can_be_free() {
    let rows = times(40, 3.0).map(|t| [t, 12.0 * (1.0 - (-t / 0.2).exp())]);
    let reply = Lab::circuit().with_rows("data.csv", "t,C.e", rows).fit("--free V C=10uF:1mF");
    assert_near(&reply["parameters"]["V"]["value"], 12.0, 1e-5);
    assert_near(&reply["parameters"]["C"]["value"], 100e-6, 1e-5);
}

#[test]
fn twenty_cycles_are_found_from_starts_that_are_far_off() {
    let m = 2.0_f64;
    let b = 0.4;
    let k = 50.0;
    let decay = b / (2.0 * m);
    let omega = (k / m - decay * decay).sqrt();
    let position =
        |t: f64| 10.0 / k * (1.0 - (-decay * t).exp() * ((omega * t).cos() + decay / omega * (omega * t).sin()));
    let lab = Lab::new(json!({
        "parameters": {"k": null},
        "elements": {
            "F": {"type": "Se", "value": 10}, "body": {"type": "1"},
            "m": {"type": "I"}, "b": {"type": "R"}, "spring": {"type": "C", "value": "1/k"}
        },
        "bonds": [["F", "body"], ["body", "m"], ["body", "b"], ["body", "spring"]]
    }));
    let lab = lab.with_rows("data.csv", "t,spring.q", times(300, 25.0).map(|t| [t, position(t) + 0.002 * noise(t)]));
    for [m0, b0, k0] in [[10.0, 0.1, 10.0], [0.4, 3.0, 250.0], [6.0, 0.05, 300.0]] {
        let reply = lab.fit(&format!("--free m b k --set m={m0} --set b={b0} --set k={k0}"));
        for (name, value) in [("m", m), ("b", b), ("k", k)] {
            assert_near(&reply["parameters"][name]["value"], value, 0.01);
        }
    }
}

#[test]
fn runs_that_fail_do_not_end_the_fit() {
    // Below a = 4 the root has no value before the last row. The answer is just above, and the second start below.
    let lab = Lab::new(json!({"parameters": {"a": 40}, "signals": {"y": "sqrt(a - t)"}}));
    let lab =
        lab.with_rows("data.csv", "t,y", (0..=20).map(|row| 0.2 * f64::from(row)).map(|t| [t, (4.01 - t).sqrt()]));
    for start in ["", "--set a=1"] {
        assert_near(&lab.fit(&format!("--free a {start}"))["parameters"]["a"]["value"], 4.01, 1e-6);
    }
    assert_says(&lab.reply("--free a=0:2", 1), "not-finite", "`y`");
}

#[test]
fn with_nothing_free_it_compares_and_a_second_file_validates() {
    let rows = |offset: f64| times(20, 4.0).map(move |t| [t, t * t, offset + 3.0 * t * t]);
    let lab = Lab::line().with_rows("data.csv", "t,u,y", rows(2.0)).with_rows("other.csv", "t,u,y", rows(2.5));
    let compared = lab.fit("--set b=3");
    assert_eq!(compared["parameters"], json!({}));
    assert_near(&compared["rmse"]["y"], 1.0, 1e-9);
    let validated = lab.fit("--free a b --validate other.csv");
    assert!(validated["rmse"]["y"].as_f64().unwrap() < 1e-6);
    assert_near(&validated["validation"]["rmse"]["y"], 0.5, 1e-5);
}
