//! Circuits whose diodes and op-amps strain the solver.

use super::import;
use crate::product::items;

#[test]
fn an_op_amp_s_gain_does_not_magnify_the_solver_s_error() {
    for gain in ["1e6", "1e9"] {
        let netlist = format!(
            "Differentiator\nV1 in 0 SIN(0 1 1k)\nC1 in m 100n\nR1 m out 1k\nE1 out 0 0 m {gain}\n.tran 1u 2m\n"
        );
        let circuit = import("slope.cir", netlist);
        let omega = 2e3 * std::f64::consts::PI;
        let reply = circuit.ask("simulate --output v_out --measure max(v_out)");
        for (t, v) in items(&reply["time"]).iter().zip(items(&reply["values"]["v_out"])).skip(1) {
            let expected = -1e-4 * omega * (omega * t.as_f64().unwrap()).cos();
            assert!(
                (v.as_f64().unwrap() - expected).abs() < 1e-5,
                "{v} is not {expected} at {t}, with a gain of {gain}"
            );
        }
        assert!(
            (reply["measures"]["max(v_out)"].as_f64().unwrap() - 1e-4 * omega).abs() < 1e-5,
            "{}",
            reply["measures"]
        );
    }
}

#[test]
fn a_balanced_amplifier_has_a_steady_state() {
    let netlist =
        "Instrumentation amplifier\nV1 a 0 2\nV2 b 0 2\nX1 a g1 o1 amp\nX2 b g2 o2 amp\nRg g1 g2 1k\nR1 o1 g1 10k
R2 o2 g2 10k\nR3 o1 m 10k\nR4 m out 10k\nR5 o2 p 10k\nR6 p 0 10k\nX3 p m out amp
.subckt amp p n o\nE1 y 0 p n 1e5\nR1 y x 1k\nC1 x 0 15.9u\nE2 o 0 x 0 1\n.ends\n.tran 1u 1n\n";
    // No current flows in Rg, so each input stage is a follower.
    import("balanced.cir", netlist).assert_ends_at("v_o1", 2.0 * 1e5 / (1.0 + 1e5));
}

#[test]
fn no_tolerance_leaves_a_diode_of_a_full_wave_rectifier_on_or_off_wrongly() {
    let netlist =
        "Supply\nV1 1 0 SIN(0 325 50)\nRp 1 2 10\nL1 2 0 10\nL2 a 0 50m\nL3 0 b 50m\nK1 L1 L2 0.999\nK2 L1 L3 0.999
K3 L2 L3 0.999\nD1 a p DM\nD2 b p DM\nC1 p 0 470u\nRL p 0 100\n.model DM D(IS=1e-9 N=1.8 RS=0.05)\n.tran 1u 30m\n";
    let circuit = import("supply.cir", netlist);
    for rtol in ["1e-7", "2.6e-7", "3.6e-7", "1e-6"] {
        let reply =
            circuit.ask(&format!("simulate --rtol {rtol} --points 3001 --output D1.f --output D2.f --output v_p"));
        let [first, second, level] = ["D1.f", "D2.f", "v_p"].map(|name| crate::blocks::numbers(&reply["values"][name]));
        // The two halves of the winding are in antiphase.
        assert!(first.iter().zip(&second).all(|(a, b)| a.min(*b) < 1e-6), "{rtol}");
        // From ngspice, with steps of 0.1 µs.
        assert!((level[3000] - 19.91172).abs() < 2e-3, "{} with {rtol}", level[3000]);
    }
}

#[test]
fn a_feedback_capacitor_is_the_state_whichever_is_written_first() {
    for capacitors in ["C1 in m 1n\nC2 m out 10n", "C2 m out 10n\nC1 in m 1n"] {
        let netlist = format!(
            "Charge amplifier\nV1 in 0 SIN(0 1 1k)\n{capacitors}\nR1 m out 100k\nE1 out 0 0 m 1e9\n.tran 1u 1.3m\n"
        );
        // The response from rest of −C1·s/(C2·s + 1/R).
        let omega = 2e3 * std::f64::consts::PI;
        let rate = 1e3;
        let t = 1.3e-3_f64;
        let wave = omega * (omega * t).sin() + rate * ((omega * t).cos() - (-rate * t).exp());
        import("charge.cir", netlist).assert_ends_at("v_out", -0.1 * omega * wave / (omega * omega + rate * rate));
    }
}

#[test]
fn a_peak_detector_stays_below_its_input() {
    for (drive, peak) in [("V1 o 0 SIN(0 10k 1k)", 1e4), ("V1 in 0 SIN(0 1 1k)\nE1 o 0 in out 1e6", 1.0)] {
        let netlist =
            format!("Peak detector\n{drive}\nD1 o out DD\nC1 out 0 1u\nR1 out 0 10k\n.model DD D\n.tran 1u 5m\n");
        let found = import("peak.cir", netlist).ask("simulate --measure max(v_out)")["measures"]["max(v_out)"].as_f64();
        assert!((0.9999..1.0).contains(&(found.unwrap() / peak)), "{found:?}");
    }
}

#[test]
fn an_offset_under_an_op_amp_s_gain_does_not_spoil_its_peaks() {
    let netlist = "Differentiator\nV1 in 0 SIN(2 1 1k)\nC1 in m 100n\nR1 m out 1k\nE1 out 0 0 m 1e9\n.tran 1u 5m\n";
    let reply = import("offset.cir", netlist).ask("simulate --measure max(v_out) --measure min(v_out)");
    for (measure, sign) in [("max(v_out)", 1.0), ("min(v_out)", -1.0)] {
        let error = reply["measures"][measure].as_f64().unwrap() - sign * 0.2 * std::f64::consts::PI;
        assert!(error.abs() < 1e-5, "{}", reply["measures"]);
    }
    assert!(items(&reply["diagnostics"]).is_empty());
}
