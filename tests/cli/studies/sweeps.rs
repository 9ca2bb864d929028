use serde_json::json;

use super::{Lab, assert_near, column};
use crate::product::items;

#[test]
fn sources_and_logarithmic_ranges_with_units_share_one_derivation() {
    let reply =
        Lab::rc().json(0, "sweep --stop 1 --vary V=-0.3:0.3:7 --vary R=100ohm:10kohm:3:log --measure final(C.e)");
    assert_eq!((items(&reply["runs"]).len(), &reply["derived_again"]), (21, &json!(0)));
    for (at, run) in items(&reply["runs"]).iter().enumerate() {
        let v = [-0.3, -0.2, -0.1, 0.0, 0.1, 0.2, 0.3][at / 3];
        let r = [100.0, 1e3, 1e4_f64][at % 3];
        assert_eq!(run["set"], json!({"V": v, "R": r}));
        assert_near(&run["measures"]["final(C.e)"], v * (1.0 - (-1e3 / r).exp()), 1e-6);
    }
    assert_eq!(reply["units"], json!({"V": "V", "R": "Ω", "final(C.e)": "V"}));
}

#[test]
fn a_parameter_carries_those_that_read_it_and_may_itself_be_derived_or_missing() {
    let lab = Lab::new(json!({
        "parameters": {"a": 1, "b": "2*a", "c": null}, "inputs": {"u": null},
        "signals": {"y": "(b - 2*a + 1)*b*c*u"},
    }));
    let values =
        |flags: &str| column(&lab.json(0, &format!("sweep --measure final(y) {flags}")), "measures", "final(y)");
    assert_eq!(values("--vary a=1,2 --vary c=3 --vary u=5"), json!([30.0, 60.0]));
    assert_eq!(values("--vary b=2,4 --set c=1 --set u=1"), json!([2.0, 12.0]));
    lab.refuses(1, "sweep --vary a=1,2 --measure final(y)", "`c` and `u` have no value");
}

#[test]
fn a_value_that_changes_the_structure_gives_what_a_run_of_its_own_does() {
    let lab = Lab::rc();
    let reply = lab.json(0, "sweep --stop 2 --vary R=0,2000 --vary C=0,1e-3 --measure final(C.e)");
    assert_eq!(reply["derived_again"], 3);
    for run in &items(&reply["runs"])[..3] {
        let alone =
            format!("simulate --stop 2 --set R={} --set C={} --output C.e --json", run["set"]["R"], run["set"]["C"]);
        let alone: serde_json::Value = serde_json::from_str(&lab.text(&alone)).unwrap();
        assert_eq!(run["measures"]["final(C.e)"], alone["values"]["C.e"][500]);
        assert_eq!(run["diagnostics"][0]["code"], alone["diagnostics"][0]["code"]);
    }
    assert_near(&reply["runs"][3]["measures"]["final(C.e)"], 10.0 * (1.0 - (-1_f64).exp()), 1e-6);

    // In floating point, 0.1 + 0.2 − 0.3 is not zero.
    let lab = Lab::new(json!({"parameters": {"a": 1, "b": 0.2, "c": 0.3}, "signals": {"y": "1 + (1 + a + b - c)*y"}}));
    let reply = lab.json(0, "sweep --vary a=0.1,0.6,1.1 --measure final(y)");
    assert_eq!(reply["runs"][0]["diagnostics"][0]["code"], "singular");
    assert_near(&reply["runs"][1]["measures"]["final(y)"], -2.0, 1e-12);
}

#[test]
fn a_block_is_checked_at_every_value() {
    let lab = Lab::new(json!({
        "parameters": {"top": 2, "lag": 1},
        "signals": {"u": {"type": "pid", "input": 5, "kp": 1, "min": 1, "max": "top"},
                    "late": {"type": "delay", "input": "t", "time": "lag"}},
    }));
    let reply = lab.json(0, "sweep --stop 4 --vary top=0.5,2,3 --measure final(u)");
    assert_eq!(column(&reply, "measures", "final(u)"), json!([null, 2.0, 3.0]));
    let reply = lab.json(0, "sweep --stop 4 --vary lag=-1,0,1,2 --measure final(late)");
    assert_eq!(reply["runs"][0]["measures"]["final(late)"], json!(null));
    (1..4).for_each(|at| assert_near(&reply["runs"][at]["measures"]["final(late)"], 5.0 - at as f64, 1e-6));
}

#[test]
fn a_failed_run_has_its_row_and_stops_nothing() {
    let lab = Lab::new(json!({
        "parameters": {"k": 1}, "signals": {"x": {"type": "integrator", "input": "k*x^2", "initial": 1}},
    }));
    let command = "sweep --stop 1 --vary k=2,0.5 --measure final(x)";
    let text = lab.text(command);
    let rows = Vec::from_iter(text.lines());
    assert!(rows[0] == "k,final(x),error" && rows[1].starts_with("2.0,,not-finite: `x` grows without"), "{text}");
    assert_near(&rows[2].split(',').nth(1).unwrap().parse().unwrap(), 2.0, 1e-5);
    lab.refuses(0, command, "in 1 of 2 runs, with k = 2: `x` grows");
    lab.refuses(1, "sweep --stop 1 --vary k=2,3 --measure final(x)", "in 2 of 2 runs");
}

#[test]
fn the_chosen_stop_time_suits_the_slowest_case() {
    let reply = Lab::rc().json(0, "sweep --vary R=10,1e5,1e3 --measure final(C.e)");
    assert_eq!(reply["settings"]["stop"], 600.0);
}

#[test]
fn a_table_of_cases_gives_the_same_however_it_was_saved() {
    let lab = Lab::rc();
    let flags = "--stop 1 --measure final(C.e)";
    let listed = lab.text(&format!("sweep --vary R=1500,2500 {flags}"));
    let crossed = lab.text(&format!("sweep --vary R=1500,2500 --vary V=7.5 {flags}"));
    assert_eq!(listed.lines().count(), 3);
    for (text, more, wanted) in [
        ("R\n1500\n2500\n", "", &listed),
        ("\u{feff}Study 2\r\n\r\nr [kohm]\r\n1,5\r\n\r\n2,5\r\n", "", &listed),
        ("Case,R\nsoft,1500\nhard,2500\n", "", &listed),
        ("R\n1500\n2500\n", "--vary V=7.5", &crossed),
        ("case,R_kohm,V\nsoft,1.5,7.5 V\nhard,2.5,7500 mV\n\nMean,2,7.5\n", "", &crossed),
        (",R,V\n0,1500,7.5\n1,2500,7.5\n", "", &crossed),
        ("Parts\nR (kΩ);V\n1,5;7,5\n;\n2,5;7,5\n", "", &crossed),
        ("R\tV\tRemarks\n1500\t7.5\tcold\n2500\t7.5\t\n", "", &crossed),
    ] {
        lab.write("cases.csv", text);
        assert_eq!(&lab.text(&format!("sweep --cases cases.csv {more} {flags}")), wanted, "{text:?}");
    }
    let motor = lab.0.path().join("motor.csv").display().to_string();
    lab.write("motor.csv", "RA [MOHM]\n800\n");
    let words = ["sweep", "--measure", "max(speed)", "--cases", &motor];
    assert!(crate::product::succeed("dc-motor".as_ref(), &words).unwrap_err().contains("mega or milli"));
    for (text, cause) in [
        ("R,V\n1,2\n3,\n", "no value for `V` on line 3"),
        ("R,V\n1,\n3,4\n", "no value for `V` on line 2"),
        ("R,L\n1,2\n", "a column `L`, which is not"),
        ("Rr\n1\n2\n", "did you mean `R`"),
        ("R,r\n1,2\n", "`R` is varied twice"),
        ("R [F]\n1\n", "`R` is in Ω, but its values are given in F"),
        ("V,RES\n1,2 ohm\n3,4 ohm\n", "a column `RES`, which is not"),
        ("1,2\n3,4\n", "no column that names"),
        ("R,V\n1,2\n#REF!,#REF!\n", "`#REF!` on line 3"),
        ("case,R\nlow,1\nhigh,TBD\n", "`TBD` on line 3"),
        ("R\n1\nmany\n2\n", "`many` on line 3"),
        ("R,V\n", "no row with"),
    ] {
        lab.write("cases.csv", text);
        lab.refuses(1, &format!("sweep --cases cases.csv {flags}"), cause);
    }
}

#[test]
fn a_range_that_is_in_doubt_is_refused() {
    for (status, flags, cause) in [
        (2, "R=1:2", "LOW:HIGH:COUNT"),
        (2, "R=1:2:0.1", "is no step"),
        (2, "R=0:2:3:log", "cannot reach or cross zero"),
        (2, "R=1:2kohm:3", "give each value its unit"),
        (2, "R=1V:2A:3", "not the same kind"),
        (2, "R=1:1e999:3", "above 1.8e308"),
        (1, "R=1F:2F:3", "unit-mismatch"),
        (1, "r=1:2:3", "did you mean `R`?"),
        (1, "R=1:2:1001 --vary C=1:2:1000", "1,000,000 runs"),
        (1, "V=1:2:3 --set V=step(t)", "changes with time"),
    ] {
        Lab::rc().refuses(status, &format!("sweep --measure max(C.e) --vary {flags}"), cause);
    }
}

#[test]
fn the_plot_names_its_axes_and_curves() {
    let lab = Lab::rc();
    lab.json(0, "sweep --stop 1 --vary V=5,10 --vary R=1:1e4:9:log --measure final(C.e) --plot sweep.svg");
    let picture = std::fs::read_to_string(lab.0.path().join("sweep.svg")).unwrap();
    assert!(["V = 5 V", "R (Ω)", "final(C.e) (V)", "18 runs"].iter().all(|text| picture.contains(text)), "{picture}");
}

#[test]
fn a_linear_model_s_final_value_is_exact_through_steps_and_ramps_at_any_scale() {
    let lab = Lab::rc();
    // After a step of 3 V at t = 0.5, and a ramp of 2 V/s from t = 1.
    let exact = |tau: f64| 3.0 * (1.0 - (-2.5 / tau).exp()) + 2.0 * (2.0 - tau * (1.0 - (-2.0 / tau).exp()));
    for (c, resistances) in [(1e-3, "1,1e3,1e4"), (1e-15, "1e12,1e15,1e16")] {
        let flags = format!("--set V=3*step(t-0.5)+2*ramp(t-1) --set C={c:e} --vary R={resistances}");
        let reply = lab.json(0, &format!("sweep --stop 3 --rtol 1e-3 {flags} --measure final(C.e)"));
        for (run, tau) in items(&reply["runs"]).iter().zip([1e-3, 1.0, 10.0]) {
            assert_near(&run["measures"]["final(C.e)"], exact(tau), 1e-12);
        }
    }
    // What overflows is left to a solver, which says when.
    let reply = lab.json(0, "sweep --stop 3 --vary R=-1,1000 --measure final(C.e)");
    let said = reply["runs"][0]["diagnostics"].to_string();
    assert!(said.contains("grows without bound at t = 0.28"), "{said}");
}

#[test]
fn an_output_with_no_value_costs_only_its_own_measures() {
    let reply = Lab::rc().json(0, "sweep --stop 2 --vary V=1,10 --measure max(sqrt(2-C.e)) --measure max(C.e)");
    assert_eq!(column(&reply, "measures", "max(sqrt(2-C.e))")[1], json!(null));
    assert_near(&column(&reply, "measures", "max(C.e)")[1], 10.0 * (1.0 - (-1_f64).exp()), 1e-6);
}

#[test]
fn a_total_is_not_run_as_a_case() {
    let lab = Lab::rc();
    lab.write("cases.csv", "case,R\na,100\nb,200\nTotal,300\n");
    let reply = lab.json(0, "sweep --cases cases.csv --measure final(C.e)");
    assert_eq!(Vec::from_iter(items(&reply["runs"]).iter().map(|run| &run["set"]["R"])), [100.0, 200.0]);
    lab.write("cases.csv", "case,R\na,100\nb,200\nTotal,500\n");
    lab.refuses(1, "sweep --cases cases.csv --measure final(C.e)", "line 4 that seems to sum up");
}
