//! Forms, delays, hidden modes, stability and sensitivity.

use super::*;
use crate::oracle::polynomial_at;

fn delay(input: &str, time: &str) -> Value {
    json!({"type": "delay", "input": input, "time": time})
}

fn polynomial(coefficients: &Value, values: &Values) -> Field {
    polynomial_at(&Vec::from_iter(texts(coefficients).into_iter().map(|text| value(text, values))), values["s"])
}

fn product(factors: &Value, values: &Values) -> Field {
    let power =
        |factor: &Value| polynomial(&factor["coefficients"], values).pow(Field::new(factor["power"].as_u64().unwrap()));
    items(factors).iter().fold(Field::ONE, |product, factor| product * power(factor))
}

#[test]
fn every_form_is_the_same_function() {
    let signals = json!({"v": block("u", "K*(a*s + 1)/(s*(b*s + 1)^2)"), "y": block("v", "(s + c)/(s^2 + a*s + c)")});
    let names = "K a b c";
    let wanted = "K*(a*s + 1)*(s + c)/(s*(b*s + 1)^2*(s^2 + a*s + c))";
    for form in ["collected", "factored", "expanded", "shared"] {
        let reply = through(names, signals.clone(), &format!("--form {form}"));
        assert_closed_form(&reply, names, wanted, 5);
        assert!(form != "expanded" || !reply["denominator"].to_string().contains('('));
    }
    let reply = through(names, signals, "--form factored");
    let factors = &reply["factors"];
    let values = defined(&reply, &random_values(names));
    let [top, bottom] = ["numerator", "denominator"].map(|side| product(&factors[side], &values));
    assert!(value(texts(&factors["gain"])[0], &values) * top / bottom == value(wanted, &values));
    assert_eq!([items(&factors["numerator"]).len(), items(&factors["denominator"]).len()], [2, 3]);
}

#[test]
fn an_impedance_is_the_same_from_any_source_and_bond() {
    for (source, path) in [("Se", "x>n"), ("Se", "n>x"), ("Sf", "x>n"), ("Sf", "n>x")] {
        let circuit = graph(&format!("x {source}; n 0; C C 2; j 1; R R 3; L I 5"), &format!("{path} n>C n>j>R j>L"));
        let [impedance, admittance] = ["tf --impedance x", "tf --admittance x"].map(|command| ask(&circuit, command));
        assert_closed_form(&impedance, "R L C", "1/(C*s + 1/(R + L*s))", 2);
        assert_closed_form(&admittance, "R L C", "C*s + 1/(R + L*s)", 1);
        crate::linear::assert_close(
            &json!([impedance["numeric"]["dc_gain"], admittance["numeric"]["poles"]]),
            &[3.0, -0.6, 0.0],
        );
    }
}

#[test]
fn the_matrix_has_a_row_for_each_output() {
    let tee = graph("V Se; j 1; R R; n 0; C C; Q Sf", "V>j>R j>n>C Q>n");
    let reply = ask(&tee, "tf --output n.e --output j.f");
    assert_eq!((&reply["inputs"], &reply["outputs"]), (&json!(["V", "Q"]), &json!(["n.e", "j.f"])));
    for (row, tops) in items(&reply["matrix"]).iter().zip([["1", "R"], ["C*s", "-1"]]) {
        (0..2).for_each(|column| assert_closed_form(&row[column], "R C", &format!("{}/(R*C*s + 1)", tops[column]), 1));
    }
    assert_eq!(ask(&tee, "tf --input Q")["outputs"], json!(["C.q"]));
}

#[test]
fn a_delay_is_a_factor_wherever_every_path_has_it() {
    let lag = |input| block(input, "1/(a*s + 1)");
    let cases = [
        (json!({"v": delay("u", "T"), "w": lag("v"), "y": delay("w", "2*U")}), "1/(a*s + 1)", "T + 2*U"),
        (json!({"v": delay("u", "T"), "w": delay("u", "T"), "z": lag("v"), "y": "z + w"}), "1/(a*s + 1) + 1", "T"),
        (json!({"v": delay("u", "T"), "w": lag("v"), "y": "der(w) + der(v)"}), "s/(a*s + 1) + s", "T"),
    ];
    for (signals, rational, time) in cases {
        let reply = through("a T U", signals, "");
        let values = random_values("a T U");
        assert_closed_form(&reply, "a T U", rational, 1);
        assert!(value(texts(&reply["delay"])[0], &values) == value(time, &values));
        assert_eq!((&reply["pade"], &reply["diagnostics"]), (&Value::Null, &json!([])));
    }
}

#[test]
fn any_other_delay_is_an_approximant_that_says_so() {
    let approximants = [
        "(2 - T*s)/(2 + T*s)",
        "(12 - 6*T*s + (T*s)^2)/(12 + 6*T*s + (T*s)^2)",
        "(120 - 60*T*s + 12*(T*s)^2 - (T*s)^3)/(120 + 60*T*s + 12*(T*s)^2 + (T*s)^3)",
    ];
    for (approximant, order) in approximants.into_iter().zip(1..) {
        let cases = [
            (
                json!({"v": delay("u", "U"), "w": delay("v - y", "T"), "y": block("w", "a/s")}),
                "1/(1 + s/(a*P))",
                order + 1,
            ),
            (json!({"v": delay("u", "U"), "w": delay("v", "T"), "y": "v - der(w)"}), "1 - s*P", order),
            (json!({"v": delay("u", "U"), "w": delay("v - a*y", "T"), "y": "w"}), "P/(1 + a*P)", order),
        ];
        for (signals, wanted, degree) in cases {
            let reply = through("a T U", signals, &format!("--pade {order}"));
            assert_closed_form(&reply, "a T", &wanted.replace('P', &format!("({approximant})")), degree);
            assert_eq!((&reply["delay"], &reply["pade"]), (&json!("U"), &json!({"order": order, "delays": ["w"]})));
            assert_eq!(reply["diagnostics"][0]["code"], "approximate");
        }
    }
}

#[test]
fn a_pid_has_its_textbook_function() {
    let pid = json!({"y": {"type": "pid", "input": "u", "kp": "P", "ki": "I", "kd": "D", "filter": "T"}});
    assert_closed_form(&through("P I D T", pid, ""), "P I D T", "P + I/s + D*s/(T*s + 1)", 2);
}

#[test]
fn hidden_modes_are_laid_to_the_input_or_the_output() {
    let zero = "(s + a)/(s + b)";
    let pole = "1/(s + a)";
    let cases = [
        (json!({"v": block("u", zero), "y": block("v", pole)}), "input"),
        (json!({"v": block("u", pole), "y": block("v", zero)}), "output"),
        (json!({"v": block("u", pole), "w": block("u", pole), "y": "v + w"}), "both"),
        (json!({"v": block("idle", pole), "y": "u + v"}), "input"),
        (json!({"v": block("u", pole), "y": "u"}), "output"),
        (json!({"v": block("idle", pole), "y": "u"}), "both"),
    ];
    for (signals, from) in cases {
        let reply = through("a b", signals, "");
        let values = random_values("a b");
        let [hidden] = items(&reply["hidden"]) else { panic!("{reply}") };
        assert_eq!((&hidden["from"], &hidden["count"], &reply["hidden_modes"]), (&json!(from), &json!(1), &json!(1)));
        assert!(product(&hidden["factors"], &values) == value("s + a", &values));
    }
}

#[test]
fn the_routh_conditions_hold_exactly_where_the_poles_are_stable() {
    // n equal lags in a loop of gain K turn unstable at K = sec(π/n)^n.
    for order in 3..=5 {
        let limit = (std::f64::consts::PI / f64::from(order)).cos().powi(-order);
        for (gain, is_stable) in [(0.999 * limit, true), (1.001 * limit, false)] {
            let signals = json!({"y": block("K*(u - y)", &format!("1/(T*s + 1)^{order}"))});
            let routh = &through("K T", signals, &format!("--routh --set K={gain} --set T=3"))["routh"];
            assert_eq!(
                items(&routh["conditions"]).iter().all(|condition| condition["holds"] == true),
                is_stable,
                "{routh}"
            );
            assert!(routh["always_hold"].as_i64() >= Some(order.into()));
        }
    }
    let routh = |function| through("K T", json!({"y": block("u", function)}), "--routh")["routh"].clone();
    assert_eq!(routh("1/((T*s + 1)^3 + K)")["conditions"], json!([{"condition": "8 > K", "holds": null}]));
    assert_eq!(routh("1/(s^2 + K)")["never_stable"], true);
    assert_eq!(
        routh("1/(s*(T*s + K))"),
        json!({"definitions": [], "conditions": [], "always_hold": 1, "never_stable": false, "at_origin": 1})
    );
}

#[test]
fn the_sensitivity_of_a_loop_to_its_gain_is_one_over_the_return_difference() {
    let mut loop_ = model("A a T", "", "", json!({"v": delay("u", "T"), "y": block("K*(v - y)", "1/(s*(s + a))")}));
    loop_["parameters"]["K"] = json!("3*A^2");
    let reply = ask(&loop_, "tf --input u --output y --sensitivity K,A,T");
    let values = random_values("K a");
    let difference = "(1 + K/(s*(s + a)))";
    for (name, wanted, order) in
        [("K", format!("1/{difference}"), 2), ("A", format!("2/{difference}"), 2), ("T", "-T*s".into(), 0)]
    {
        let mut sensitivity = reply["sensitivities"][name].clone();
        sensitivity["definitions"] = reply["definitions"].clone();
        let values = if name == "T" { random_values("T") } else { values.clone() };
        assert_function(&sensitivity, &values, value(&wanted, &values), order);
    }
}

#[test]
fn the_figures_of_a_second_order_are_those_of_its_poles() {
    let reply = ask(&graph("V Se; j 1; R R 3; L I 2; C C 0.125", "V>j>R j>L j>C"), "tf --input V --output C.q");
    let figures = ["dc_gain", "natural_frequency", "damping_ratio"].map(|key| &reply["symbolic"][key]["value"]);
    crate::linear::assert_close(&json!(figures), &[0.125, 2.0, 0.375]);
    assert_eq!(through("a", json!({"y": block("u", "1/(s^2 - a)")}), "")["symbolic"]["natural_frequency"], Value::Null);
}

#[test]
fn the_characteristic_polynomial_keeps_hidden_modes() {
    let twins = model("a", "", "", json!({"v": block("u", "1/(s + a)"), "w": block("u", "1/(s + a)")}));
    assert_eq!(ask(&twins, "equations --characteristic")["characteristic"], json!(["1", "2*a", "a^2"]));
}

#[test]
fn the_rate_of_the_energy_is_the_supply_less_the_losses() {
    let elements = "F Se; j 1; m I; b R e = c*f^3; spring C e = k*q + k3*q^3";
    let reply = ask(&model("c k k3", elements, "F>j>m j>b j>spring", json!({})), "equations --energy");
    let values = defined(&reply, &random_values("F m c k k3 m.p spring.q"));
    let wanted = [("H", "m.p^2/(2*m) + k*spring.q^2/2 + k3*spring.q^4/4"), ("rate", "F*m.p/m - c*(m.p/m)^4")];
    wanted
        .iter()
        .for_each(|(key, wanted)| assert!(value(texts(&reply["energy"][key])[0], &values) == value(wanted, &values)));
}

#[test]
fn the_routh_verdict_names_a_parameter_that_is_zero() {
    let at_zero = |flags: &str| {
        let signals = json!({"y": block("u", "1/(m*s^2 + (b + c)*s + 1)")});
        through("m b c", signals, &format!("--routh --set m=1 {flags}"))["routh"]["at_zero"].clone()
    };
    assert_eq!(at_zero("--set b=1 --set c=1"), Value::Null);
    assert_eq!(at_zero("--set b=0 --set c=1"), json!({"parameters": ["b"], "fails": false}));
    assert_eq!(at_zero("--set b=0 --set c=0"), json!({"parameters": ["b", "c"], "fails": true}));
}

#[test]
fn numbers_and_signs_stand_where_a_textbook_has_them() {
    let of = |names, function, flags| through(names, json!({"y": block("u", function)}), flags);
    let figure = |reply: &Value, key: &str| reply["symbolic"][key]["expression"].clone();
    let pendulum = of("J b k", "1/(J*s^2 + b*s + 9.8*k)", "");
    assert_eq!(pendulum["denominator"], json!(["J", "b", "9.8*k"]));
    assert_eq!(figure(&pendulum, "damping_ratio"), "b/(2*sqrt(9.8*J*k))");
    assert_eq!(of("T", "1/(5*T*s + 1)", "")["denominator"], json!(["5*T", "1"]));
    for flags in ["", "--set T=1 --set d=0.5"] {
        assert_eq!(figure(&of("T d", "1/(T*s + 1 - d)", flags), "time_constant"), "T/(1 - d)");
    }
    let heavy = of("m b", "1/((m + 0.1)*s^2 + b*s + 3)", "");
    assert_eq!(figure(&heavy, "damping_ratio"), "b/(2*sqrt(3*(m + 0.1)))");
    let kept = of("r", "1/((r^2 + 0.123456789)*s^2 + 0.7)", "--keep r");
    assert_eq!(figure(&kept, "natural_frequency"), "sqrt(0.7/(r^2 + 0.123456789))");
    let large = ask(
        &model("a b c d", "V Se; j 1; R R (a + b + c + d)^200; C C", "V>j>R j>C", json!({})),
        "tf --input V --output C.q",
    );
    assert_eq!((&large["numerator"], &large["denominator"][1]), (&json!(["C"]), &json!("1")));
}
