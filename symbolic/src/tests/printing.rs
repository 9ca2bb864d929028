use super::Bench;
use crate::{Definitions, Expr, Notation, Printer, Probe, latex_name};

fn printed(text: &str, notation: Notation) -> String {
    let mut bench = Bench::default();
    let expr = bench.read(text);
    Printer::default().print(&bench.arena, expr, notation)
}

#[test]
fn text_reads_like_a_textbook() {
    for (written, expected) in [
        ("k + s*b + s^2*m", "m*s^2 + b*s + k"),
        ("-x*b/m + F", "F - b*x/m"),
        ("a*b^-1*c^-2", "a/(b*c^2)"),
        ("1/(1/k)", "k"),
        ("-k*(x - y)", "k*(y - x)"),
        ("(-a - b)/c", "-(a + b)/c"),
        ("x/(-a - b)", "-x/(a + b)"),
        ("R10 + R2 + R1", "R1 + R2 + R10"),
        ("x^0.5*k", "k*sqrt(x)"),
        ("x^(-1/2)", "1/sqrt(x)"),
        ("x^(2/3) + y^1.5", "x^(2/3) + y^1.5"),
        ("0.5*m*x^2", "m*x^2/2"),
        ("981/100*m", "9.81*m"),
        ("x/3 + 1/10", "x/3 + 0.1"),
        ("0.0000047*x + 2000000000", "4.7e-6*x + 2e9"),
        ("1/1024", "1/1024"),
        ("(-2)^x", "(-2)^x"),
        ("(x^a)^b", "(x^a)^b"),
        ("x^(a^b)", "x^(a^b)"),
        ("abs(x)*x*c", "c*x*abs(x)"),
        ("if(not (x < 1 or y >= 2), a, b)", "if(not (x < 1 or y >= 2), a, b)"),
    ] {
        assert_eq!(printed(written, Notation::Text), expected);
    }
}

#[test]
fn latex_reads_like_a_textbook() {
    for (written, expected) in [
        ("V - Ra*La.p/La", r"V - \frac{R_{a}}{L_{a}}\,p_{L_{a}}"),
        ("x/(R1 + R2)", r"\frac{x}{R_{1} + R_{2}}"),
        ("sqrt(2*g*x)", r"\sqrt{2\,g\,x}"),
        ("sin(omega*x)^2", r"\sin^{2}\left(\omega\,x\right)"),
        ("4.7e-6*abs(x)", r"4.7 \times 10^{-6}\,\left|x\right|"),
        ("3*2^x", r"3 \cdot 2^{x}"),
    ] {
        assert_eq!(printed(written, Notation::Latex), expected);
    }
}

#[test]
fn names_are_typeset_and_harmless() {
    for (name, expected) in [
        ("R1", "R_{1}"),
        ("ω", r"\omega"),
        ("µ", r"\mu"),
        ("tau2", r"\tau_{2}"),
        ("k_spring", r"k_{\mathrm{spring}}"),
        ("ms", "m_{s}"),
        ("mus", r"m_{\mathrm{us}}"),
        ("Vout2", r"V_{\mathrm{out2}}"),
        ("Rth", r"R_{\mathrm{th}}"),
        ("bus", r"\mathrm{bus}"),
        ("rod", r"\mathrm{rod}"),
        ("K.e2", "e_{2,K}"),
        ("der(J.p)", r"\dot{p}_{J}"),
        ("der(der(V))", r"\ddot{V}"),
        ("Δp", r"{\Delta}p"),
        ("_a__", r"\mathrm{\_a\_\_}"),
        (r"\input{x}%", r"\text{\textbackslash{}input\{x\}\%}"),
    ] {
        assert_eq!(latex_name(name), expected);
    }
}

#[test]
fn the_order_does_not_depend_on_when_symbols_were_made() {
    let text = "K^2 + b*Ra + s*(Ra*J + b*La) + La*J*s^2 - sin(a + c)*cos(c)/(c + a)";
    let [forwards, backwards] = ["a + b + c + s + J + K + La + Ra", "Ra + La + K + J + s + c + b + a"].map(|first| {
        let mut bench = Bench::default();
        bench.read(first);
        let expr = bench.read(text);
        bench.arena.text(expr)
    });
    assert_eq!(forwards, backwards);
}

/// Each level reads the last two, so written out it has about 1.6ⁿ leaves.
fn recurrence(bench: &mut Bench, levels: usize) -> Expr {
    let mut older = bench.read("w1");
    let mut newer = bench.read("x");
    let (a, b) = (bench.read("a"), bench.read("b"));
    for _ in 0..levels {
        (older, newer) = (newer, bench.arena.dot([(a, newer), (b, older)]));
    }
    newer
}

#[test]
fn definitions_keep_the_output_linear_and_read_back() {
    let mut bench = Bench::default();
    let original = recurrence(&mut bench, 2000);
    let mut roots = [original];
    let definitions = Definitions::extract(&mut bench.arena, &mut roots, ["z3"]);
    let mut length = 0;
    for &(symbol, value) in &definitions.entries {
        let name = bench.arena.name(symbol).to_string();
        let text = bench.arena.text(value);
        assert!(!name.starts_with(['w', 'z']), "{name} looks like a name of the model");
        length += text.len();
        let value = bench.read(&text);
        assert_eq!(bench.names.insert(name, value), None);
    }
    assert!(length < 2000 * 100, "{length} characters");
    let read_back = bench.read(&bench.arena.text(roots[0]));
    let mut probe = Probe::new(1);
    assert_eq!(probe.value(&bench.arena, read_back), probe.value(&bench.arena, original));
}

#[test]
fn a_deep_expression_prints_without_recursion() {
    let mut bench = Bench::default();
    let x = bench.read("x");
    let deep = (0..50_000).fold(x, |inner, _| bench.arena.call(crate::Function::Sin, &[inner]));
    assert_eq!(bench.arena.text(deep).len(), 50_000 * "sin()".len() + 1);
}
