//! The data files that a fit reads, and the files that it writes.

use super::*;
use crate::product::read_json;

#[test]
fn every_way_of_saving_gives_the_same_residuals() {
    // With a ramp of 1 V/s the current is C·(1 − exp(−t/τ)) where the file has 0, so that is the residual.
    let squares = [0.5_f64, 1.5].map(|t| (250e-6 * (1.0 - (-t / 0.5).exp())).powi(2));
    for (text, flags) in [
        ("t,V,n.f\n0,0,0\n0.5,0.5,0\n1.5,1.5,0\n", ""),
        ("\u{feff}Bench 2\r\n\r\nTime [ms];v [mV];N.F [mA]\r\n0;0,0;0\r\n;;\r\n500;500,0;0\r\n1500;1500,0;0\r\n", ""),
        ("n.f\tT\tV\n0\t0\t0\n0\t0.5\t\n\t1\t1\n0\t1.5\t1.5\n", ""),
        ("t,V,n.f\n8.5,1.5,0\n7.5,0.5,0\n7,0,0\n", ""),
        ("t,V,n.f\n-1,0,9\n0,0,0\n0.5,0.5,0\n1.5,1.5,0\n2,2,9\n", "--start 0 --stop 1.5"),
        (
            "Zeit,CH1,CH2,note\n0,0,0,on\n0.5,0.5,0,\n1.5,1.5,0,\n",
            "--column t=Zeit --column V=ch1 --column n.f=3 --ignore note",
        ),
        ("time ms,V_mV,n.f mA\n0,0,0\n500,500,0\n900,NaN,NaN\n1500,1500,0\nMean,666.7,0\n", ""),
        ("Date,Time,V,n.f\n2024-01-31,23:59:59,0,0\n2024-01-31,23:59:59.5,0.5,0\n2024-02-01,00:00:00.5,1.5,0\n", ""),
        ("timestamp,V,n.f\n1706709779000,0,0\n1706709779500,0.5,0\n1706709780500,1.5,0\n", ""),
        ("t,V,n.f\n1706709778,0,9\n1706709779,0,0\n1706709779.5,0.5,0\n1706709780.5,1.5,0\n", "--start 1706709779"),
        ("0 0 0\n0.5 0.5 0\n1.5 1.5 0\n", "--column t=1 --column V=2 --column n.f=3"),
    ] {
        let reply = Lab::circuit().with("data.csv", text).fit(flags);
        assert_near(&reply["rmse"]["n.f"], ((squares[0] + squares[1]) / 3.0).sqrt(), 1e-5);
    }
}

#[test]
fn a_unit_after_a_title_s_name_scales_the_estimate() {
    // 4 N moves 2 kg by t² metres.
    for (title, flags) in [("x mm", ""), ("x_mm", ""), ("travel mm", "--column x=travel"), ("X_MM", "--column x=2")] {
        let lab = Lab::new(json!({
            "elements": {"F": {"type": "Se", "value": "4 N"}, "v": {"type": "1"}, "m": {"type": "I", "value": "1 kg"}},
            "bonds": [["F", "v"], ["v", "m"]], "signals": {"x": "v.q"}
        }));
        let lab = lab.with_rows("data.csv", &format!("t,{title}"), times(20, 2.0).map(|t| [t, 1000.0 * t * t]));
        assert_near(&lab.fit(&format!("--free m {flags}"))["parameters"]["m"]["value"], 2.0, 1e-6);
    }
}

#[test]
fn what_is_in_doubt_has_a_message() {
    for (text, status, code, words) in [
        ("0,1\n1,2\n", 1, "missing-value", "no column of times"),
        ("t,C.ee\n0,1\n1,2\n", 1, "unknown-name", "did you mean `C.e`"),
        ("t,C.e,c.e\n0,1,1\n1,2,2\n", 1, "duplicate-name", "columns 2 and 3"),
        ("t,C.e [A]\n0,1\n1,2\n", 1, "unit-mismatch", "is in V, but"),
        ("t,V [N],C.e\n0,1,1\n1,2,2\n", 1, "unit-mismatch", "is in V, but"),
        ("t [m],C.e\n0,1\n1,2\n", 1, "unit-mismatch", "no time"),
        ("t,C.e\n0,1\n2,2\n1,3\n", 1, "syntax", "turn back on line 4"),
        ("t,C.e\n0,1\n,2\n1,3\n", 1, "missing-value", "no time on line 3"),
        ("t,C.e\n1,1\n1,2\n", 1, "missing-value", "two different times"),
        ("t,V,C.e\n0,,1\n1,,2\n", 1, "missing-value", "input `V`"),
        ("t,V,C.e\n0,1,\n1,2,\n", 1, "missing-value", "every cell under `C.e`"),
        ("t,Volts,C.e\n0,1,1\n1,2,2\n", 0, "unknown-name", "`Volts`"),
        ("t,C.e\n-1,0\n0,0\n1,2\n", 0, "out-of-range", "left out: 1 in all"),
        ("t,C.e\n100,0\n101,2\n", 0, "out-of-range", "long before"),
    ] {
        assert_says(&Lab::circuit().with("data.csv", text).reply("", status), code, words);
    }
    let timed =
        Lab::new(json!({"inputs": {"u": 0}, "signals": {"y": "u + t"}})).with("data.csv", "t,u,y\n5,0,5\n6,0,6\n");
    assert_says(&timed.reply("", 0), "out-of-range", "own `t` counts from the first row");
    assert_eq!(timed.fit("--start 0")["rmse"]["y"], 0.0);
}

#[test]
fn the_csv_has_each_value_with_its_model_and_residual() {
    let lab = Lab::new(json!({"signals": {"y": "2*t", "z": "t + 1"}}));
    let lab = lab.with("data.csv", "t,y,-z\n0,0.5,-1\n1,,-4\n2,3,\n").with("=b.csv", "t,y\n0,0\n3,7\n");
    lab.fit("--csv out.csv --validate =b.csv");
    let lines = [
        "t,y measured,y model,y residual,'-z measured,'-z model,'-z residual,file",
        "0.0,0.5,0.0,0.5,-1.0,-1.0,0.0,data.csv",
        "1.0,,,,-4.0,-2.0,-2.0,data.csv",
        "2.0,3.0,4.0,-1.0,,,,data.csv",
        "0.0,0.0,0.0,0.0,,,,'=b.csv",
        "3.0,7.0,6.0,1.0,,,,'=b.csv\n",
    ];
    assert_eq!(std::fs::read_to_string(lab.path("out.csv")).unwrap(), lines.join("\n"));
}

#[test]
fn the_plot_and_the_fitted_model_are_written() {
    let rows = times(40, 3.0).map(|t| [t, 5.0, 5.0 * (1.0 - (-t / 0.8).exp())]);
    let lab = Lab::circuit().with_rows("data.csv", "t,V,C.e", rows);
    let reply = lab.fit("--free C --plot fit.svg --save fitted.bg.json --validate data.csv");
    assert_eq!(reply["written"], json!(["fit.svg", "fitted.bg.json"]));
    let plot = std::fs::read_to_string(lab.path("fit.svg")).unwrap();
    for words in ["Fitted to data.csv", "Validated on data.csv", "Input V", "measured", "RMSE"] {
        assert!(plot.contains(words), "{words}");
    }
    let fitted = read_json(&lab.path("fitted.bg.json"));
    let number = fitted["elements"]["C"]["value"].as_str().unwrap().strip_suffix(" uF").unwrap();
    assert_near(&json!(number.parse::<f64>().unwrap()), 400.0, 1e-5);
    assert_eq!((&fitted["elements"]["V"]["value"], &fitted["simulation"]["stop"]), (&json!("5 V"), &json!(0.1)));
    let text = String::from_utf8(lab.output("--free C").stdout).unwrap();
    assert!(text.contains("0.0004 ") && text.contains("with V replayed"), "{text}");
}
