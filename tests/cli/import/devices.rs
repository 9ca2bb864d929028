//! SPICE's devices and commands, against closed forms.

use super::{Imported, import};

fn ngspice(lines: &str) -> Imported {
    import("circuit.cir", format!("*\n{lines}\n.tran 1m 1\n"))
}

/// kT/q
fn thermal_voltage(celsius: f64) -> f64 {
    8.617_330_3e-5 * (273.15 + celsius)
}

#[test]
fn a_polynomial_s_terms_come_in_spice_s_order() {
    let circuit = ngspice("V1 a 0 2\nV2 b 0 3\nE1 o 0 POLY(2) (a,0) (b,0) 1 10 100 1k 10k 100k 0 1meg");
    circuit.assert_ends_at("v_o", 1.0 + 20.0 + 300.0 + 4e3 + 6e4 + 9e5 + 12e6);
    ngspice("V1 a 0 2\nR1 a 0 1\nF1 0 o POLY(1) V1 0 1 3\nR2 o 0 1").assert_ends_at("v_o", 10.0);
}

#[test]
fn a_table_has_ngspice_s_round_corners() {
    let table = |input: f64| ngspice(&format!("V1 a 0 {input}\nE1 o 0 TABLE {{V(a)}} = (0,0) (1,2) (3,2)"));
    table(0.5).assert_ends_at("v_o", 1.0);
    table(1.0).assert_ends_at("v_o", 2.0 - 2.0 * 0.1 / 4.0);
    table(9.0).assert_ends_at("v_o", 2.0);
}

#[test]
fn temperature_moves_resistors_and_diodes() {
    ngspice("I1 0 a 1\nR1 a 0 2 tc=0.01, -1e-4\n.temp 37").assert_ends_at("v_a", 2.0 * 1.09);
    ngspice("I1 0 a 1\nR1 a 0 hot 2 dtemp=5\n.model hot R tc1=0.1").assert_ends_at("v_a", 3.0);
    let ratio = 373.15 / 300.15_f64;
    let slope = thermal_voltage(100.0);
    let saturation = 1e-14 * ratio.powi(3) * ((ratio - 1.0) * 1.11 / slope).exp();
    ngspice("I1 0 a 1m\nD1 a 0 d\n.model d D\n.options temp=100")
        .assert_ends_at("v_a", slope * (1e-3 / saturation).ln_1p());
}

#[test]
fn a_diode_breaks_down_at_its_rating_and_stores_its_charge() {
    ngspice("I1 0 a 5m\nD1 0 a z\n.model z D(BV=6.2 IBV=5m)").assert_ends_at("v_a", 6.2);
    // With M = ½, the charge in reverse is 2·Cjo·Vj·(√(1 + v/Vj) − 1).
    import("a.cir", "*\nI1 0 a 2\nD1 0 a d\n.model d D(CJO=1)\n.tran 1m 1 uic\n").assert_ends_at("v_a", 3.0);
}

#[test]
fn copies_and_conditions_shape_an_instance() {
    let part = ".subckt load a big=0\n.if (big > 0)\nR1 a 0 12\n.else\nR1 a 0 6\n.endif\n.ends";
    ngspice(&format!("I1 0 a 1\nX1 a load m=3\n{part}")).assert_ends_at("v_a", 2.0);
    ngspice(&format!("I1 0 a 1 m=2\nX1 a load params: big = 1\n{part}")).assert_ends_at("v_a", 24.0);
}

#[test]
fn a_current_throws_a_switch_that_holds_within_its_hysteresis() {
    let switch = |corners: &str| {
        ngspice(&format!(
            "I1 0 c PWL({corners})\nVc c 0 0\nI2 0 a 1\nW1 a 0 Vc w\n.model w CSW(IT=1 IH=0.5 RON=2 ROFF=9)"
        ))
    };
    switch("0 0 0.5 2 1 0.7").assert_ends_at("v_a", 2.0);
    switch("0 0 0.5 1.4 1 0.7").assert_ends_at("v_a", 9.0);
}

#[test]
fn one_line_defines_several_functions_and_parameters() {
    ngspice(".param f(x, y)={2*x + y}, b = 3 * 2 g(x)='x/b'\nV1 a 0 {g(f(b, 6))}").assert_ends_at("v_a", 3.0);
}

#[test]
fn waveforms_repeat_and_modulate() {
    ngspice("V1 a 0 PWL(0 0 0.2 1 0.5 4) r=0.2 td=0.1").assert_ends_at("v_a", 2.0);
    let angle = std::f64::consts::TAU;
    ngspice("V1 a 0 SFFM(1 2 0.1 3 0.25)").assert_ends_at("v_a", 1.0 + 2.0 * (0.1 * angle + 3.0).sin());
    ngspice("V1 a 0 AM(2 1 0.25 0.1)").assert_ends_at("v_a", 4.0 * (0.1 * angle).sin());
}

#[test]
fn transistors_have_their_gains() {
    ngspice("I1 0 b 10u\nV1 s 0 9\nR1 s c 1k\nQ1 c b 0 q\n.model q NPN(BF=200)").assert_ends_at("v_c", 7.0);
    ngspice("I1 b 0 10u\nV1 s 0 -9\nR1 s c 1k\nQ1 c b 0 q\n.model q PNP(BF=200)").assert_ends_at("v_c", -7.0);
    ngspice("V2 g 0 -1\nV1 s 0 9\nR1 s d 1k\nJ1 d g 0 j\n.model j NJF(VTO=-3 BETA=1m)").assert_ends_at("v_d", 5.0);
}
