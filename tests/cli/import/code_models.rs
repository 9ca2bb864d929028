//! XSPICE's analog code models, against closed forms.

use serde_json::json;

use super::{Imported, import};

/// Node `a` has 2 V, `b` has 3 V and `r` has the time in seconds. `Vb` carries −3 A.
fn block(ports: &str, model: &str) -> Imported {
    let sources = "Va a 0 2\nVb b 0 3\nRb b 0 1\nVr r 0 PWL(0 0 2 2)\nRo o 0 4";
    import("block.cir", format!("*\n{sources}\nA1 {ports} it\n.model it {model}\n.tran 1m 1\n"))
}

#[test]
fn ports_are_voltages_or_currents() {
    let gain = "gain(in_offset=1 gain=-2 out_offset=0.5)";
    block("a o", gain).assert_ends_at("v_o", -5.5);
    block("%vd(b a) %vd(0 o)", gain).assert_ends_at("v_o", 3.5);
    block("%vnam Vb %i(o)", gain).assert_ends_at("v_o", -18.0);
    block("%id(a o) x", gain).assert_ends_at("v_x", -2.5);
}

#[test]
fn arithmetic_has_its_offsets_gains_and_limits() {
    block("[a b] o", "summer(in_offset=[1 0] in_gain = [2 {-1/3}] out_gain=3 out_offset=1)")
        .assert_ends_at("v_o", 16.0);
    block("[a %vd(b a) b] o", "mult(in_gain=[1 5 1])").assert_ends_at("v_o", 30.0);
    block("a b o", "divide(den_offset=-7 num_gain=3)").assert_ends_at("v_o", -1.5);
    block("a b o", "divide(den_offset=-3.25 den_lower_limit=0.5)").assert_ends_at("v_o", -4.0);
    block("a o", "limit(gain=1e6 out_lower_limit=-1 out_upper_limit=5)").assert_ends_at("v_o", 5.0);
    // A parabola cuts a quarter of its reach off the corner.
    block("a o", "limit(out_lower_limit=0 out_upper_limit=2 limit_range=0.1 fraction=true)")
        .assert_ends_at("v_o", 1.95);
    block("a o", "pwl(x_array=[0 2 3] y_array=[0 4 4] input_domain=0.2)").assert_ends_at("v_o", 3.9);
    block("b o", "pwl(x_array=[0 1 2] y_array=[0 4 5])").assert_ends_at("v_o", 6.0);
    block("b o", "pwl(x_array=[0 1 2] y_array=[0 4 5] limit=TRUE)").assert_ends_at("v_o", 5.0);
}

#[test]
fn states_start_as_given_and_not_at_the_operating_point() {
    block("a o", "int(gain=3 out_ic=1 out_lower_limit=-9 out_upper_limit=9)").assert_ends_at("v_o", 7.0);
    // It rises to its limit, stays until the input turns at 0.5 s, and then falls by 8·0.5²/2.
    block("r o", "int(in_offset=-0.5 gain=-8 out_lower_limit=-9 out_upper_limit=0.25)").assert_ends_at("v_o", -0.75);
    block("r o", "d_dt(gain=3 out_offset=1 out_lower_limit=-9 out_upper_limit=9)").assert_ends_at("v_o", 4.0);
    let lag = block("a o", "s_xfer(gain=3 num_coeff=[1] den_coeff=[1 1] int_ic=[0] denormalized_freq=2)");
    lag.assert_ends_at("v_o", 6.0 * (1.0 - (-2_f64).exp()));
    assert_eq!(lag.ask("tf --input Va --output v_o")["numeric"]["dc_gain"], json!(3.0));
    block("a o", "s_xfer(num_coeff=[2 0] den_coeff=[1 1])").assert_ends_at("v_o", 4.0 / 1_f64.exp());
}

#[test]
fn an_oscillator_s_phase_is_the_integral_of_its_frequency() {
    let table = "cntl_array=[0 4] freq_array=[1 2] out_low=1 out_high=3";
    block("r o", &format!("sine({table})")).assert_ends_at("v_o", 2.0 + 0.5_f64.sqrt());
    block("r o", &format!("triangle({table} duty_cycle=0.25)")).assert_ends_at("v_o", 2.0);
    block("b o", &format!("triangle({table} duty_cycle=0.25)")).assert_ends_at("v_o", 1.0 + 2.0 / 3.0);
}

#[test]
fn an_analog_switch_passes_between_its_resistances() {
    let values = "cntl_off=1 cntl_on=5 r_on=1 r_off=16";
    let divided = |resistance: f64| 3.0 * 4.0 / (4.0 + resistance);
    block("a (b o)", &format!("aswitch({values})")).assert_ends_at("v_o", divided(8.0));
    block("a %gd(b o)", &format!("aswitch({values} log=false)")).assert_ends_at("v_o", divided(12.25));
    block("0 (b o)", &format!("aswitch({values} limit=true)")).assert_ends_at("v_o", divided(16.0));
    let cubic = 16_f64.powf(1.0 - 5.0 / 32.0);
    block("%gd a 0 %gd b o", &format!("pswitch({values})")).assert_ends_at("v_o", divided(cubic));
}
