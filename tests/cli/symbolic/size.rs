//! Models too large to expand.

use super::*;

/// A source `x`, and `sections` of a series `R` and a shunt `C`, with the values 1, 2, 3… and 0.1.
fn ladder(sections: usize) -> Value {
    let mut elements = "n0 0; x Se".to_string();
    let mut paths = "x>n0".to_string();
    for i in 1..=sections {
        elements += &format!("; j{i} 1; n{i} 0; R{i} R {i}; C{i} C 0.1");
        paths += &format!(" n{}>j{i}>n{i}>C{i} j{i}>R{i}", i - 1);
    }
    graph(&elements, &paths)
}

#[test]
fn kept_symbols_are_the_only_ones_and_the_numbers_are_exact() {
    // The second has more states than the budget allows in symbols.
    for (sections, flags) in [(4, ""), (40, " --budget 1000")] {
        let reply = ask(&ladder(sections), &format!("tf --input x --output n{sections}.e --keep R2,C3{flags}"));
        let values = random_values("R2 C3");
        let value_of = |name: String, otherwise: Field| values.get(&name).copied().unwrap_or(otherwise);
        let (mut effort, mut flow) = (Field::ONE, Field::ZERO);
        for i in (1..=sections).rev() {
            flow = flow + value_of(format!("C{i}"), Field::ONE / Field::new(10)) * values["s"] * effort;
            effort = effort + value_of(format!("R{i}"), Field::new(i as u64)) * flow;
        }
        assert_function(&reply, &values, Field::ONE / effort, sections);
    }
}

#[test]
fn a_kept_function_with_a_direct_part_and_hidden_modes_is_in_lowest_terms() {
    let signals = json!({"v": block("u", "(s + a)^2/(s + 2)^12"), "w": block("v", "1/(s + a)"), "y": "w + a*der(u)"});
    assert_closed_form(&through("a", signals, "--keep a"), "a", "(s + a)/(s + 2)^12 + a*s", 12);
}

#[test]
fn a_star_stays_in_proportion() {
    const ARMS: usize = 14;
    let elements = String::from_iter((1..=ARMS).map(|i| format!("; j{i} 1; R{i} R; C{i} C")));
    let paths = String::from_iter((1..=ARMS).map(|i| format!(" hub>j{i}>R{i} j{i}>C{i}")));
    let reply =
        ask(&graph(&format!("x Sf; hub 0; r R{elements}"), &format!("x>hub>r{paths}")), "tf --input x --output C3.e");
    let names = String::from_iter((1..=ARMS).map(|i| format!(" R{i} C{i}"))) + " r";
    let arms = String::from_iter((1..=ARMS).map(|i| format!(" + 1/(R{i} + 1/(C{i}*s))")));
    assert_closed_form(&reply, &names, &format!("1/(1/r{arms})/(R3*C3*s + 1)"), ARMS);
    assert!(items(&reply["definitions"]).len() < ARMS.pow(3) / 3);
}

#[test]
fn a_zero_cancels_a_lag_before_a_large_model_with_no_division() {
    const SECTIONS: usize = 9;
    let mut plant = ladder(SECTIONS);
    plant["elements"]["x"]["value"] = json!("lag");
    (plant["inputs"], plant["parameters"]) = (json!({"u": "0"}), json!({"a": 2, "b": 3}));
    plant["signals"] =
        json!({"lag": block("u", "1/(a*s + 1)"), "y": block(&format!("n{SECTIONS}.e"), "(a*s + 1)/(b*s + 1)")});
    let reply = ask(&plant, "tf --input u --output y");
    let values = random_values(&(String::from_iter((1..=SECTIONS).map(|i| format!("R{i} C{i} "))) + "a b"));
    let (mut effort, mut flow) = (Field::ONE, Field::ZERO);
    for i in (1..=SECTIONS).rev() {
        flow = flow + values[&format!("C{i}")] * values["s"] * effort;
        effort = effort + values[&format!("R{i}")] * flow;
    }
    assert_function(&reply, &values, value("1/(b*s + 1)", &values) / effort, SECTIONS + 1);
    assert_eq!((&reply["diagnostics"], &reply["hidden"][0]["from"]), (&json!([]), &json!("output")));
}

#[test]
fn high_powers_are_printed_in_order() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.bg.json");
    std::fs::write(&path, model("", "", "", json!({"y": "2*u^299 + 3*u^300 + u^251"})).to_string()).unwrap();
    assert_eq!(crate::product::succeed(&path, &["equations"]).unwrap()["signals"]["y"], "3*u^300 + 2*u^299 + u^251");
}
