use std::path::Path;

use halfarrow_analysis::numeric::Complex64;
use serde_json::{Value, json};

use super::{ask, codes, graph, numbers};
use crate::outside::call;
use crate::product::{binary, seeds};

#[test]
#[ignore = "needs Python with python-control"]
fn the_margins_and_loci_of_random_loops_are_those_of_python_control() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/loops");
    // In batches, so that no call nears its time limit.
    for batch in Vec::from_iter(seeds(0..200)).chunks(25) {
        let [first, end] = [batch[0], batch[batch.len() - 1] + 1].map(|seed| seed.to_string());
        let printed = call(&folder, &["python", "compare.py", binary().to_str().unwrap(), &first, &end]).unwrap();
        assert_eq!(
            printed,
            format!(
                "{} loops agree
",
                batch.len()
            )
        );
    }
}

/// A force on a mass and a damper, which starts in motion. `signals` must define `force`.
fn driven_mass(signals: Value) -> Value {
    let mut model = graph("F Se force; j 1; m I 1; b R 0.5", "F>j>m j>b");
    model["elements"]["m"]["initial"] = json!({"p": 1});
    model["parameters"] = json!({"g": 1});
    model["signals"] = signals;
    model
}

fn pid(input: &str, kp: f64, period: f64) -> Value {
    json!({"type": "pid", "input": input, "kp": kp, "period": period})
}

fn delay(input: &str, time: f64) -> Value {
    json!({"type": "delay", "input": input, "time": time})
}

/// Each has the factor `g` at its cut, and comes with how many multipliers it has.
fn sampled_loops() -> Vec<(&'static str, Value, &'static str, usize)> {
    let hold = |input: &str, period: f64| json!({"type": "sample", "input": input, "period": period});
    let lag = |input: &str| json!({"type": "transfer", "input": input, "value": "1/(0.2*s + 1)"});
    let cascade = |outer: &str, inner: &str, period: f64| {
        driven_mass(json!({"speed": pid(outer, 1.5, 0.3), "u": pid("speed - j.f", 3.0, period), "force": inner}))
    };
    let mut divider = graph("V Se u; j 1; C1 C 1; n 0; C2 C 2; R R 0.5", "V>j>C1 j>n>C2 n>R");
    divider["elements"]["C1"]["initial"] = json!({"q": 1});
    divider["parameters"] = json!({"g": 1});
    divider["signals"] = json!({"y": lag("n.e"), "u": pid("-g*y", 2.0, 0.2)});
    let mut unstable = driven_mass(json!({"x": delay("j.q", 0.13), "u": pid("-x - 2*j.f", 2.0, 0.1), "force": "g*u"}));
    unstable["elements"]["b"]["value"] = json!(-0.5);
    vec![
        ("the slow loop of two", cascade("-g*j.q", "u", 0.1), "j.q", 2),
        ("the fast loop of two", cascade("-j.q", "g*u", 0.1), "u", 2),
        ("periods of 3 to 2", cascade("-j.q", "g*u", 0.2), "u", 2),
        ("more fast samples than directions", cascade("-j.q", "g*u", 0.015), "u", 2),
        (
            "a delay of two periods",
            driven_mass(json!({"u": pid("-g*j.q", 0.5, 0.1), "force": delay("u", 0.2)})),
            "u",
            4,
        ),
        (
            "a delay between two samples",
            driven_mass(json!({"y": hold("j.q", 0.1), "late": delay("y", 0.1), "force": pid("-g*late", 0.5, 0.1)})),
            "y",
            3,
        ),
        ("samples in a row", driven_mass(json!({"force": pid("-g*y", 0.5, 0.1), "y": hold("j.q", 0.1)})), "y", 2),
        (
            "a delay before a filter",
            driven_mass(json!({"late": delay("j.q", 0.25), "y": lag("late"), "force": pid("-g*y", 0.4, 0.1)})),
            "late",
            6,
        ),
        (
            "a function of z",
            driven_mass(
                json!({"force": {"type": "transfer", "input": "-g*j.q", "value": "3*(z - 0.9)/(z - 0.5)", "period": 0.1}}),
            ),
            "force",
            3,
        ),
        ("an unstable plant that is read both late and at once", unstable, "u", 4),
        // The jump reads the old value, which is a third variable.
        ("stores that jump at each sample", divider, "y", 3),
    ]
}

fn multipliers(model: &Value, gain: f64) -> (f64, Vec<Complex64>) {
    let reply = ask(model, &format!("linearize --set g={gain}"));
    let roots = numbers(&reply["multipliers"]).chunks(2).map(|pair| Complex64::new(pair[0], pair[1])).collect();
    (reply["period"].as_f64().unwrap(), roots)
}

/// By the theorem of Cayley and Hamilton, their polynomial takes any run to zero.
#[test]
fn the_multipliers_are_those_of_a_run() {
    for (name, model, _, count) in sampled_loops() {
        let (period, roots) = multipliers(&model, 1.0);
        assert_eq!(roots.len(), count, "{name}: {roots:?}");
        let state = if model["elements"]["m"].is_null() { "y" } else { "j.q" };
        let run = ask(&model, &format!("simulate --stop {} --points 15 --rtol 1e-11 --output {state}", 14.0 * period));
        let mut left = Vec::from_iter(numbers(&run["values"][state]).into_iter().skip(4).map(Complex64::from));
        let largest = |values: &[Complex64]| values.iter().map(|value| value.norm()).fold(0.0, f64::max);
        let size = largest(&left);
        for root in roots {
            left = left.windows(2).map(|pair| pair[1] - root * pair[0]).collect();
        }
        assert!(left.len() > 3 && largest(&left) < 1e-8 * size, "{name}: {left:?}");
    }
}

#[test]
fn the_gain_margin_puts_a_multiplier_on_the_unit_circle() {
    for (name, model, cut, _) in sampled_loops() {
        let reply = ask(&model, &format!("bode --cut {cut}"));
        assert_eq!(codes(&reply), [""; 0], "{name}");
        let [ratio, omega] = ["ratio", "omega"].map(|key| reply["gain_margin"][key].as_f64().expect(name));
        let (period, roots) = multipliers(&model, ratio);
        let on_circle = Complex64::cis(omega * period);
        assert!(
            roots.iter().any(|root| (root - on_circle).norm() < 1e-6),
            "{name}: {on_circle} is not among {roots:?}"
        );
    }
}

#[test]
fn the_sensitivities_of_a_loop_follow_from_its_gain() {
    let continuous = json!({"type": "pid", "input": "-j.q", "kp": 0.5});
    for controller in [continuous, pid("-j.q", 0.5, 0.1)] {
        let model = driven_mass(json!({"u": controller, "force": delay("u", 0.25)}));
        let [gain, sensitivity, complementary] = ["gain", "sensitivity", "complementary"].map(|function| {
            let reply = ask(&model, &format!("bode --cut u --loop {function} --omega 0.7"));
            let [size, phase] = ["magnitude", "phase"].map(|key| numbers(&reply[key])[0]);
            (Complex64::from_polar(size, phase.to_radians()), reply["phase_margin"].clone())
        });
        assert!(
            (sensitivity.0 * (1.0 + gain.0) - 1.0).norm() < 1e-9
                && (sensitivity.0 + complementary.0 - 1.0).norm() < 1e-9
        );
        assert!(gain.1.is_object() && gain.1 == sensitivity.1 && gain.1 == complementary.1);
    }
}
