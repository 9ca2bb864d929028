//! ngspice's `.control` scripts. One ampere flows through `R1`, so `v_a` shows its resistance.

use super::{Imported, import};

const CIRCUIT: &str = "*\n.param load=2\n.csparam twice={2*load}\nI1 0 a 1\nR1 a 0 {load} tc1=0.1\n.tran 1m 1";

/// `|` parts the lines, of which the first is line 8.
fn scripted(lines: &str) -> Imported {
    with_parts(lines, "")
}

fn with_parts(lines: &str, parts: &str) -> Imported {
    import("script.cir", format!("{CIRCUIT}\n.control\n{}\n.endc\n{parts}\n", lines.replace(" | ", "\n")))
}

#[test]
fn the_model_is_the_circuit_at_the_first_transient() {
    for (script, resistance) in [
        ("alter R1 = 3k | run | alter R1 = 5 | run", 3e3),
        ("alter r1 7 | op | alter @R1[resistance]=2*4 | tran 1m 1", 8.0),
        ("alter R1 temp 37 | run", 4.0),
        ("alter I1 dc 3 | run", 6.0),
        ("alter @i1[pwl] = [ 0 0 2 8 ] | alter @i1[sin] = [ 1 2 0.25 ] | run", 6.0),
        ("alterparam load = 5 | run", 2.0),
        ("alterparam load = 5 | reset | run", 5.0),
        ("alterparam load = 5 | reset | alter R1 twice | run", 10.0),
        ("option temp=47 | run", 6.0),
        ("set heat = 37 | set temp = $heat | run", 4.0),
        ("alter R1 9 | set temp=47 | reset | run", 2.0),
        ("set stop = 0.5 | alter @i1[pwl] = [ 0 0 1 6 ] | tran 1m $stop", 6.0),
    ] {
        println!("{script}");
        scripted(script).assert_ends_at("v_a", resistance);
    }
    import("hidden.cir", format!("{CIRCUIT}\n*# alter R1 = 3\n*# a remark\n")).assert_ends_at("v_a", 3.0);
}

#[test]
fn models_instances_and_gains_are_altered() {
    let parts = "I2 0 b 1\nR2 b 0 film\n.model film R(R=3)\nE1 c 0 a 0 10\nI3 0 d 1\nX1 d part\n\
                 .subckt part p size=1\nR1 p 0 {size}\n.ends";
    with_parts("altermod film r = 4 | run", parts).assert_ends_at("v_b", 4.0);
    with_parts("altermod @R2[r] = 5 | run", parts).assert_ends_at("v_b", 5.0);
    with_parts("alter E1 gain = -3 | run", parts).assert_ends_at("v_c", -6.0);
    with_parts("alterparam part size=6 | reset | run", parts).assert_ends_at("v_d", 6.0);
}

#[test]
fn variables_branches_and_loops_are_followed() {
    for (script, resistance) in [
        ("foreach x 3 4 | foreach y 5k 6k | alter R1 = $x*$y | run | end | end", 15e3),
        ("foreach x 3 4 | alter R1 {$x}k | end | run", 4e3),
        ("let r = 1 | while r le 20 | let r = r*3 | end | alter R1 r | run", 27.0),
        ("let r = 1 | dowhile 0 | let r = r + 1 | end | repeat 3 | let r = r^2 | end | alter R1 $&r | run", 256.0),
        ("let n = 0 | repeat | let n = n + 1 | if n < 5 | continue | end | break | end | alter R1 n | run", 5.0),
        ("if twice eq 4 & 1 | alter R1 3 | else | alter R1 4 | end | run", 3.0),
        ("compose rs values 3 4k 5 | alter R1 = rs[length(rs) - 2] - (-2)^3 | run", 4008.0),
        ("compose rs values 3 4 | foreach r $&rs | alter R1 $r | run | end", 3.0),
        ("let r = 3 | op | if v(a) > 1 | echo high | let seen = 1 | end | alter R1 r | run", 3.0),
    ] {
        println!("{script}");
        scripted(script).assert_ends_at("v_a", resistance);
    }
}

#[test]
fn a_change_that_cannot_be_known_is_refused_with_its_line() {
    for (script, line, cause) in [
        ("op | alter R1 = v(a) | run", 9, "hangs on a result"),
        ("let r = sgauss(0) | alter R1 $&r | run", 9, "a random number"),
        ("op | if v(a) > 1 | alter R1 3 | end | run", 10, "hangs on a result"),
        ("let r = 3 | op | while v(a) > r | let r = 4 | end | alter R1 r | run", 13, "hangs on a result"),
        ("op | foreach r 3 4 | if v(a) > 1 | break | end | alter R1 $r | end | run", 13, "hangs on a result"),
        ("op | let r = 3 | op | alter R1 r | run", 11, "an unknown variable"),
        ("alter R9 3 | run", 8, "no device `r9`"),
        ("alterparam none=3 | run", 8, "no parameter `none`"),
        ("alter I1 PULSE(0 1 0) | run", 8, "write `alter"),
        ("source other.cir | run", 8, "this command"),
        ("if 1 | run", 8, "no `end`"),
        ("while 1 | end | run", 8, "100,000 steps"),
    ] {
        let circuit = scripted(script);
        assert_eq!(circuit.status, 1, "{script}");
        assert!(
            circuit.said.starts_with(&format!("line {line},")) && circuit.said.contains(cause),
            "{script}: {}",
            circuit.said
        );
    }
}
