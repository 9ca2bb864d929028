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

#[test]
fn a_store_that_varies_multiplies_the_rate_by_its_value() {
    let from_rest = |lines: &str| import("a.cir", format!("*\n{lines}\n.tran 1m 1 uic\n"));
    // (1 + v)·v' = 4 gives v + v²/2 = 4.
    from_rest("I1 0 a 4\nC1 a 0 C='1 + V(a)'").assert_ends_at("v_a", 2.0);
    // (1 + t)·v' = 1, where a conserved charge would give v = 1/2.
    from_rest("I1 0 a 1\nC1 a 0 {time + 0.5}\nC2 a 0 0.5").assert_ends_at("v_a", 2_f64.ln());
    from_rest("V1 a 0 4\nVm a b 0\nL1 b 0 L={1 + I(Vm)}\nH1 o 0 Vm 1").assert_ends_at("v_o", 2.0);
    ngspice("V1 a 0 PWL(0 0 2 6)\nVm a b 0\nC1 b 0 {2*V(b)}\nH1 o 0 Vm 1").assert_ends_at("v_o", 18.0);
}

#[test]
fn a_line_delays_and_reflects_a_step() {
    // A quarter of the step sets out. The far end returns a half of each wave, and so does the near end.
    let line = |device: &str, more: &str, stop: f64| {
        let source = "V1 s 0 PULSE(2 6 0 1m)\nR1 s a 150\nR2 b 0 150";
        import("line.cir", format!("*\n{source}\n{device}\n{more}\n.tran 1m {stop}\n"))
    };
    let model = "O1 a 0 b 0 cable\n.model cable LTRA(L=25 C=10m LEN=2)";
    for device in ["T1 a 0 b 0 Z0=50 TD=1", "T1 a 0 b 0 ZO=50 F=2 NL=2", model] {
        line(device, "", 0.9).assert_ends_at("v_b", 1.0);
        line(device, "", 3.5).assert_ends_at("v_b", 1.0 + 1.5 + 1.5 / 4.0);
    }
    // Holding a node elsewhere leaves the line full of its steady waves.
    line(model, "C1 c 0 1\nR3 c 0 1\n.ic v(c)=1", 1.5).assert_ends_at("v_b", 2.5);
}

#[test]
fn a_held_start_does_not_empty_a_filter_in_silence() {
    let held = |input: f64| {
        ngspice(&format!("V1 a 0 {input}\nE1 o 0 LAPLACE {{V(a)}} {{1/(1 + s)}}\nC1 c 0 1\nR1 c 0 1\n.ic v(c)=1"))
    };
    held(0.0).assert_ends_at("v_c", 1.0 / 1_f64.exp());
    assert!(held(1.0).status == 1 && held(1.0).said.contains("can only start from rest"));
}

#[test]
fn a_model_gives_its_resistors_their_temperature() {
    ngspice("I1 0 a 1\nR1 a 0 hot 2\n.model hot RES(TC1=0.1 T_ABS=37)\n.temp 100").assert_ends_at("v_a", 4.0);
    ngspice("I1 0 a 1\nR1 a 0 hot 2\n.model hot RES(TC1=0.1 T_REL_GLOBAL=5)\n.temp 32").assert_ends_at("v_a", 4.0);
}

#[test]
fn an_integral_is_held_at_the_operating_point_and_stays_linear() {
    let circuit = ngspice("V1 a 0 2\nB1 b 0 V=idt(V(a), 3)\nR1 b c 1\nC1 c 0 1");
    // From 3 V, a ramp of 2 V/s through a lag of 1 s.
    circuit.assert_ends_at("v_c", 3.0 + 2.0 / 1_f64.exp());
    assert_eq!(circuit.ask("tf --input V1 --output v_b")["denominator"], serde_json::json!(["1", "0"]));
}

#[test]
fn a_mosfet_follows_the_square_law_on_both_sides_of_saturation() {
    let drawn = |kind: &str, sign: f64, drain: f64| {
        let [gate, drain, threshold] = [3.0 * sign, drain * sign, sign];
        let model = format!(".model it {kind}(VTO={threshold} KP=1m+ LAMBDA=0.1)");
        ngspice(&format!("Vg g 0 {gate}\nVd d 0 {drain}\nM1 d g 0 0 it W=4u L=2u\nH1 o 0 Vd -1k\n{model}"))
    };
    drawn("NMOS", 1.0, 5.0).assert_ends_at("v_o", 4.0 * 1.5);
    drawn("NMOS", 1.0, 1.0).assert_ends_at("v_o", 3.0 * 1.1);
    drawn("PMOS", -1.0, 5.0).assert_ends_at("v_o", -4.0 * 1.5);
}

#[test]
fn the_greatest_of_one_value_is_that_value() {
    ngspice(".param r = 'max(3)'\nI1 0 a 2\nR1 a 0 'r'").assert_ends_at("v_a", 6.0);
}
