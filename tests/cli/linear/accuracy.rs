//! High orders, extreme values, and results that cannot be trusted.

use std::f64::consts::PI;

use halfarrow_analysis::numeric::Complex64;
use serde_json::{Value, json};

use super::{ask, assert_close, assert_roots, codes, function, graph, numbers};

/// A series resistance and inductance, then a capacitance and any resistance to ground.
type Section = (f64, f64, f64, Option<f64>);

fn ladder(sections: &[Section]) -> Value {
    let mut elements = "u Se 1".to_string();
    let mut paths = "u>a1".to_string();
    for (i, (r, l, c, leak)) in (1..).zip(sections) {
        elements += &format!("; a{i} 1; n{i} 0; R{i} R {r:e}; L{i} I {l:e}; C{i} C {c:e}");
        paths += &format!(" a{i}>R{i} a{i}>L{i} a{i}>n{i}>C{i}");
        if let Some(leak) = leak {
            (elements, paths) = (format!("{elements}; G{i} R {leak:e}"), format!("{paths} n{i}>G{i}"));
        }
        if i < sections.len() {
            paths += &format!(" n{i}>a{}", i + 1);
        }
    }
    graph(&elements, &paths)
}

/// Compares `bode` with the voltage dividers along the ladder, and its phase with the angles of the roots.
fn assert_response(sections: &[Section], node: usize, omegas: &[f64], [poles, zeros]: [&[Complex64]; 2]) {
    let flags: String = omegas.iter().map(|omega| format!(" --omega {omega:e}")).collect();
    let reply = ask(&ladder(sections), &format!("bode --input u --output C{node}.e{flags}"));
    let magnitude = |&omega: &f64| {
        let s = Complex64::new(0.0, omega);
        let mut beyond = Complex64::ZERO;
        let mut gain = 1.0;
        for (index, &(r, l, c, leak)) in sections.iter().enumerate().rev() {
            let shunt = (beyond + s * c + leak.map_or(0.0, f64::recip)).inv();
            beyond = (shunt + r + s * l).inv();
            gain *= if index < node { (shunt * beyond).norm() } else { 1.0 };
        }
        gain
    };
    let angle = |roots: &[Complex64], omega: f64| -> f64 {
        let of = |root: Complex64| (omega - root.im).atan2(-root.re).to_degrees();
        roots.iter().map(|&root| of(root) + if root.im > 0.0 { of(root.conj()) } else { 0.0 }).sum()
    };
    assert_close(&reply["magnitude"], &Vec::from_iter(omegas.iter().map(magnitude)));
    for (phase, &omega) in numbers(&reply["phase"]).into_iter().zip(omegas) {
        assert!((phase - angle(zeros, omega) + angle(poles, omega)).abs() < 1e-6, "{phase} at {omega}");
    }
    assert_eq!(codes(&reply), [""; 0]);
}

/// Of `count` sections with L = C = 1, open at the far end: s² + r·s + ω² = 0, with ω = 2·sin((2k − 1)π/(4·count + 2)).
fn uniform_poles(count: u32, r: f64) -> Vec<Complex64> {
    let pair = |k: u32| {
        let omega = 2.0 * (f64::from(2 * k - 1) * PI / f64::from(4 * count + 2)).sin();
        let offset = Complex64::from(r * r / 4.0 - omega * omega).sqrt();
        [offset - r / 2.0, -offset - r / 2.0].into_iter().filter(|root| root.im >= 0.0)
    };
    (1..=count).flat_map(pair).collect()
}

#[test]
fn the_ladder_at_order_200_has_its_closed_forms() {
    let sections = [(0.1, 1.0, 1.0, None); 100];
    // Where a node stands still, what lies beyond it rings as a shorter ladder.
    let poles = uniform_poles(100, 0.1);
    let zeros = uniform_poles(51, 0.1);
    let reply = ask(&ladder(&sections), "tf --input u --output C49.e");
    assert_roots(&reply["numeric"]["poles"], poles.clone());
    assert_roots(&reply["numeric"]["zeros"], zeros.clone());
    assert_close(&reply["numeric"]["dc_gain"], &[1.0]);
    assert_response(&sections, 49, &[1e-3, 0.7, 1.99, 30.0], [&poles, &zeros]);
}

#[test]
fn the_ladder_at_order_200_is_controllable_from_its_end() {
    let reply = ask(&ladder(&[(0.1, 1.0, 1.0, None); 100]), "linearize --output C67.e");
    assert_roots(&reply["eigenvalues"], uniform_poles(100, 0.1));
    assert_eq!((&reply["stability"], &reply["controllable"]), (&json!("asymptotic"), &json!(true)));
    // 201 = 3·67, so every third mode has a node at the 67th section.
    assert_roots(&reply["unobservable"], uniform_poles(33, 0.1));
}

#[test]
fn past_2000_states_the_answer_is_the_limit() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, ladder(&[(0.1, 1.0, 1.0, None); 1001]).to_string()).unwrap();
    let (status, reply) = crate::product::run(file.path(), &["linearize"]).unwrap();
    assert_eq!((status, codes(&reply)), (1, vec!["limit"]));
}

#[test]
fn the_faintest_damping_is_told_from_none() {
    for (r, verdict) in [(1e-30, "asymptotic"), (0.0, "marginal"), (-1e-30, "unstable")] {
        let reply = ask(&ladder(&[(r, 1.0, 1.0, None); 8]), "linearize");
        assert_roots(&reply["eigenvalues"], uniform_poles(8, r));
        assert_eq!(reply["stability"], verdict);
    }
}

#[test]
fn values_from_a_trillionth_to_a_trillion_lose_nothing() {
    let sections = [
        (1e-12, 1e-12, 1e12, Some(1e12)),
        (1e-12, 1e-12, 1e-12, Some(1e12)),
        (1e-3, 1e12, 1e12, Some(1e12)),
        (1e-9, 1e-6, 1e-9, Some(1e9)),
        (1e12, 1e3, 1e-12, Some(1e12)),
        (1.0, 1e12, 1e-6, Some(1e12)),
        (1e-12, 1e-9, 1e6, Some(1e-3)),
    ];
    // The roots of the ladder's polynomials, expanded exactly by SymPy and solved by mpmath at 300 digits.
    let poles = [
        (-5.0000050200000e-16, 9.9999987500024e-13),
        (-9.9999999999900e-04, 0.0),
        (-9.9996839403916e-01, 0.0),
        (-5.0000000000000e-01, 8.6602540378444e-01),
        (-1.0000316079618e00, 0.0),
        (-5.0099950050100e-01, 3.1622776601700e07),
        (-5.0050000000050e-04, 3.1622776601700e07),
        (-9.9999999899900e08, 0.0),
        (-1.0000000000000e00, 1.0000000000000e12),
    ];
    let zeros = [
        (-9.9999999999900e-04, 0.0),
        (-9.9996839403916e-01, 0.0),
        (-1.0000316079618e00, 0.0),
        (-5.0099950050100e-01, 3.1622776601700e07),
        (-5.0050000000050e-04, 3.1622776601700e07),
        (-9.9999999899900e08, 0.0),
    ];
    let [poles, zeros] =
        [&poles[..], &zeros].map(|roots| Vec::from_iter(roots.iter().map(|&(re, im)| Complex64::new(re, im))));
    let reply = ask(&ladder(&sections), "tf --input u --output C3.e");
    assert_roots(&reply["numeric"]["poles"], poles.clone());
    assert_roots(&reply["numeric"]["zeros"], zeros.clone());
    assert_roots(&ask(&ladder(&sections), "linearize")["eigenvalues"], poles.clone());
    assert_response(&sections, 3, &Vec::from_iter((-14..14).map(|power| 3.0 * 10_f64.powi(power))), [&poles, &zeros]);
}

#[test]
fn a_leak_that_rounding_would_hide_sets_the_slow_pole() {
    let model = graph("u Sf 0; a 0; C1 C 1; j 1; r R 1e-12; b 0; C2 C 3; leak R 1e12", "u>a>C1 a>j>r j>b>C2 b>leak");
    let reply = ask(&model, "linearize --sample 4e12");
    assert_close(&reply["eigenvalues"], &[-0.25e-12, 0.0, -4e12 / 3.0, 0.0]);
    assert_close(&json!([reply["modes"][0]["energy"]["C1"], reply["modes"][1]["energy"]["C1"]]), &[0.25, 0.75]);
    assert_close(&reply["A"], &[0.25, 0.25, 0.75, 0.75].map(|share| share * (-1_f64).exp()));
}

#[test]
fn a_result_that_rests_on_rounding_has_a_warning() {
    for command in ["tf --input u --output y", "bode --input u --output y", "linearize"] {
        assert_eq!(codes(&ask(&function("1/(s + sqrt(2) - 1.41421356237)"), command)), ["ill-conditioned"]);
        assert_eq!(codes(&ask(&function("1/(s + sqrt(2) - 1.4142)"), command)), [""; 0]);
    }
    // No float holds this damping, and the poles must not pass for undamped ones.
    assert_eq!(codes(&ask(&function("1/(s^2 + 1e-400*s + 1)"), "linearize")), ["ill-conditioned"]);
    let resonance = |omega: &str| ask(&function("1/(s^2 + 2)"), &format!("bode --input u --output y --omega {omega}"));
    assert_eq!(codes(&resonance("1.41421356237")), ["ill-conditioned"]);
    assert_eq!(codes(&resonance("1.4142")), [""; 0]);
}
