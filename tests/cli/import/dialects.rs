//! What each program means by the same words.

use tempfile::TempDir;

use super::{Imported, import, import_file};
use crate::product::items;

fn import_as(dialect: &str, text: &str) -> Imported {
    let folder = TempDir::new().unwrap();
    let file = folder.path().join("circuit.net");
    std::fs::write(&file, text).unwrap();
    import_file(&file, &["--dialect", dialect])
}

/// Each formula is a behavioural source, where V(n) is −2 and V(h) is 0.3.
fn assert_formulas(dialect: &str, formulas: &[(&str, f64)]) {
    let sources = formulas.iter().enumerate().map(|(place, (formula, _))| format!("B{place} o{place} 0 V={formula}\n"));
    let netlist =
        format!("*\nV1 n 0 -2\nV2 h 0 0.3\n{}.func half(x) {{x/2}}\n.tran 1m 1\n", String::from_iter(sources));
    let reply = import_as(dialect, &netlist).ask("simulate --points 2");
    for (place, (formula, expected)) in formulas.iter().enumerate() {
        let found = reply["values"][format!("v_o{place}")][1].as_f64().unwrap();
        assert!((found - expected).abs() < 1e-9, "{formula} is {found} in {dialect}, not {expected}");
    }
}

#[test]
fn ngspice_s_formulas_have_its_values() {
    assert_formulas(
        "ngspice",
        &[
            ("V(n)**3", 8.0),
            ("-V(n)^2", -4.0),
            ("2^3^2", 64.0),
            ("pwr(V(n), 3)", -8.0),
            ("V(h) ? 1 : V(n) < 0 ? 2 : 3", 1.0),
            ("nint(2.5) + 10*!V(h)", 2.0),
            ("u(V(n) + 2)", 0.5),
            ("pwl(V(n), 0, 0, 1, 3, 2, 4)", -6.0),
            ("half(V(h) - V(n)) * time + V(h)*V(n)", 0.55),
            ("ddt(time*time) + ceil(V(h))", 3.0),
        ],
    );
}

#[test]
fn ltspice_s_formulas_have_those_of_its_manual() {
    assert_formulas(
        "ltspice",
        &[
            ("V(n)**3", -8.0),
            ("V(n)**1.5", 0.0),
            ("V(h)^2", 1.0),
            ("pwr(V(n), 3)", 8.0),
            ("if(V(h), 1, 2)", 2.0),
            ("limit(1, 5, V(n))", 1.0),
            ("limit(V(n), 5, 1)", 1.0),
            ("u(V(n) + 2) + inv(V(h))", 1.0),
            ("table(V(n), 0, 7, 1, 3)", 7.0),
            ("sqrt(V(n))", 0.0),
            ("idt(V(n), 5)", 3.0),
            ("delay(time, 0.25)", 0.75),
        ],
    );
}

#[test]
fn the_dialect_is_found_and_said() {
    for (name, text, dialect) in [
        ("a.cir", "RC\nV1 a 0 1\nR1 a 0 1\n.tran 1m 1\n", "ngspice"),
        ("a.net", "V1 a 0 PULSE(0 1 1m)\nR1 a 0 1\n", "ngspice"),
        ("a.net", "* C:\\rc.asc\nV1 a 0 1\nR1 a 0 1\n.op\n", "LTspice"),
        ("a.cir", "RC\nV1 a 0 1 Rser=1\nR1 a 0 1\n.op\n", "LTspice"),
        ("a.cir", "RC\nV1 a 0 1\nR1 a 0 4k7\n.op\n", "LTspice"),
        ("a.net", "V1 1 0 2; down\nR1 1 0 3\n", "Lcapy"),
    ] {
        assert_eq!(import(name, text).dialect, dialect, "{text}");
    }
    let unsure = import("a.cir", "*\nV1 a 0 3 Rser=1\nB1 b 0 V=V(a)^2\n.op\n");
    assert!(unsure.status == 1 && unsure.said.contains("exclusive or"), "{}", unsure.said);
    let untitled = import("a.cir", "V1 a 0 1\nR1 a 0 1\n.op\n.end\n");
    assert!(untitled.status == 1 && untitled.said.contains("for the title"), "{}", untitled.said);
}

#[test]
fn ltspice_s_devices_are_those_of_its_manual() {
    let ltspice = |lines: &str| import_as("ltspice", &format!("*\n{lines}\n"));
    ltspice("I1 0 a 1\nL1 a 0 1 Rser=6 m=3\n.tran 1").assert_ends_at("v_a", 2.0);
    ltspice("I1 0 a 1\nL1 a 0 1\n.tran 1").assert_ends_at("v_a", 1e-3);
    ltspice("C1 a 0 1 IC=2\nR1 a 0 1\n.tran 1").assert_ends_at("v_a", 2.0 / 1_f64.exp());
    ltspice("V1 a 0 8\nR1 a 0 1\n.tran 5u startup").assert_ends_at("v_a", 2.0);
    ltspice("I1 a 0 1\nD1 a 0 z\n.model z D(Ron=1 Vfwd=1 Vrev=5 Rrev=2)\n.tran 1").assert_ends_at("v_a", -7.0);
    ltspice("I1 0 a 1\nC1 a 0 Q=x+x**3\n.tran 10 uic").assert_ends_at("v_a", 2.0);
    ltspice("V1 a 0 1\nE1 b 0 a 0 Laplace=1/(s+1)^2\n.tran 1 uic").assert_ends_at("v_b", 1.0 - 2.0 / 1_f64.exp());
    // Halfway, a smooth switch has the geometric mean of its resistances.
    ltspice("V1 c 0 1\nI1 0 a 1\nS1 a 0 c 0 s\n.model s SW(Ron=1 Roff=1e4 Vt=1 Vh=-.5)\n.tran 1")
        .assert_ends_at("v_a", 100.0);
}

#[test]
fn lcapy_s_parts_are_its_own() {
    let value = |text: &str, output: &str| {
        let reply = import("a.sch", text).ask(&format!("simulate --stop 2 --points 2 --output {output}"));
        reply["values"][output][1].as_f64().unwrap()
    };
    for (text, output, expected) in [
        ("V1 a 0 4\nR1 a A 1\nR2 A 0 3\n", "v_A", 3.0),
        ("V1 1 0 3\nGY1 2 0 1 0 2\nR1 2 0 4\n", "v_2", -6.0),
        ("V1 1 0 3\nTF1 2 0 1 0 10 2\nR1 2 0 4\n", "v_2", 15.0),
        ("V1 1 0 step 1\nR1 1 2 1\nCPE1 2 0 2 1\n", "v_2", 1.0 - (-1_f64).exp()),
        ("V1 1 0 2\nSW1 1 2 nc 1\nR1 2 0 1\nC1 2 0 1\n", "v_2", 2.0 / 1_f64.exp()),
        ("V1 1 0 2\nE1 2 0 opamp 1 0 10 1 3\nR1 2 0 4\n", "v_2", 12.0),
    ] {
        assert!((value(text, output) - expected).abs() < 1e-6, "{text}");
    }
    assert!(import("a.sch", "V1 1 0 1\nCPE1 1 0 2 0.5\n").said.contains("fractional power"));
}

#[test]
fn a_run_warns_if_a_parameter_that_shaped_the_graph_is_changed() {
    let circuit = import("a.cir", "*\n.param l=0\nV1 a 0 1\nL1 a b {l}\nR1 b 0 1\n.tran 1m 1\n");
    let warnings = |command: &str| items(&circuit.ask(command)["diagnostics"]).len();
    assert_eq!([warnings("simulate"), warnings("simulate --set l=1")], [0, 1]);
}
