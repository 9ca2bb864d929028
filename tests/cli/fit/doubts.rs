//! What a fit warns of, and what it refuses.

use super::*;

fn charging() -> Lab {
    let rows = times(60, 3.0).map(|t| [t, 4.0 * (1.0 - (-t / 0.8).exp()) + 0.01 * noise(t)]);
    Lab::circuit().with_rows("data.csv", "t,C.e", rows)
}

#[test]
fn parameters_that_act_only_together_are_named() {
    let lab = charging();
    let value = |reply: &Value, name: &str| reply["parameters"][name]["value"].as_f64().unwrap();
    let alone = lab.fit("--free V R1");
    for (first, second) in [("R1", "R2"), ("R1", "C")] {
        let reply = lab.reply(&format!("--free V {first} {second}"), 0);
        assert_says(&reply, "unidentifiable", &format!("cannot tell `{first}` and `{second}` apart"));
        assert!(reply["parameters"][first]["stderr"].is_null() && reply["parameters"][second]["stderr"].is_null());
        // What the data do fix is as sure as before.
        assert_near(&reply["parameters"]["V"]["stderr"], alone["parameters"]["V"]["stderr"].as_f64().unwrap(), 0.02);
        if second == "R2" {
            assert_near(&json!(value(&reply, "R1") + value(&reply, "R2")), 0.8 / 250e-6, 0.01);
        }
    }
}

#[test]
fn nearly_parallel_effects_are_named() {
    let rows = times(30, 1.0).map(|t| [t, 20.0 + t, 22.0 + t + 0.1 * noise(t)]);
    let reply = Lab::line().with_rows("data.csv", "t,u,y", rows).reply("--free a b", 0);
    assert_says(&reply, "unidentifiable", "hardly tell `a` and `b` apart");
}

#[test]
fn a_parameter_with_no_effect_keeps_its_value() {
    let lab = Lab::new(json!({"parameters": {"a": 1, "b": 7}, "signals": {"y": "a*t", "z": "b*t"}}));
    let reply = lab.with("data.csv", "t,y\n0,0\n1,2\n2,4\n").reply("--free a b", 0);
    assert_says(&reply, "unidentifiable", "say nothing of `b`");
    assert_eq!((&reply["parameters"]["b"]["value"], &reply["parameters"]["b"]["stderr"]), (&json!(7.0), &json!(null)));
    assert_near(&reply["parameters"]["a"]["value"], 2.0, 1e-6);
}

#[test]
fn a_bound_holds_and_the_rest_make_up_for_it() {
    let rows = Vec::from_iter(times(30, 4.0).map(|t| [t, 1.0 + 2.0 * t]));
    let reply = Lab::line().with_rows("data.csv", "t,y", rows.clone()).reply("--free a b=:1.5", 0);
    assert_says(&reply, "at-bound", "`b` ends on its upper bound, 1.5");
    assert_says(&reply, "poor-fit", "`y` are more than noise");
    assert_near(&reply["parameters"]["a"]["value"], rows.iter().map(|[t, y]| y - 1.5 * t).sum::<f64>() / 30.0, 1e-3);
}

#[test]
fn a_resistor_turns_negative_only_if_its_bounds_allow() {
    let rows = times(40, 1.0).map(|t| [t, 5.0 * (1.0 - (-t / 0.25).exp())]);
    let lab = Lab::circuit().with_rows("data.csv", "t,C.e", rows);
    assert_says(&lab.reply("--free R2", 0), "at-bound", "`R2` ends on its lower bound, 0");
    assert_near(&lab.fit("--free R2=-1kohm:")["parameters"]["R2"]["value"], -500.0, 1e-5);
}

#[test]
fn wrong_flags_name_the_cause() {
    let lab = charging();
    for (flags, code, words) in [
        ("--free r1", "unknown-name", "did you mean `R1`"),
        ("--free R1 R1", "duplicate-name", "freed twice"),
        ("--free R1=1V:2V", "unit-mismatch", "a bound"),
        ("--free V --set V=step(t-1)", "unknown-name", "`V` is not a parameter"),
        ("--column C.x=2", "unknown-name", "C.x"),
        ("--free V C --stop 0.07", "missing-value", "2 measured values"),
        ("--start 9", "out-of-range", "no measured output"),
        ("--validate none.csv", "file", "no such file"),
        ("--csv data.csv", "file", "this command reads it"),
    ] {
        assert_says(&lab.reply(flags, 1), code, words);
    }
    for flags in ["--free R1=2", "--free R1=2:1", "--free R1=a:b", "--column t"] {
        assert_eq!(lab.output(flags).status.code(), Some(2), "{flags}");
    }
}

#[test]
fn a_start_beside_a_bound_of_zero_is_left() {
    let reply = charging().fit("--set V=4 --set R2=0 --set R1=0.001 --free R1=0:100kohm");
    assert_near(&reply["parameters"]["R1"]["value"], 0.8 / 250e-6, 0.01);
}

#[test]
fn a_failed_validation_is_told() {
    let lab = charging().with_rows("other.csv", "t,C.e", times(20, 3.0).map(|t| [t, -t]));
    assert_says(
        &lab.reply("--free V R1 --validate other.csv", 0),
        "poor-fit",
        "less than half of `C.e` in `other.csv`",
    );
}
