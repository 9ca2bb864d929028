use halfarrow_analysis::equations::Notation;
use halfarrow_core::graph::{BondId, ElementId};
use halfarrow_core::{Analysis, analyse};
use halfarrow_model::{Kind, Model, examples, parse_model};
use halfarrow_symbolic::{Expr, Substitution};

use super::*;

fn example(name: &str) -> Model {
    parse_model(examples::find(name).unwrap().text).0.unwrap()
}

fn equations(model: &Model, text: &str) -> (Verdict, String) {
    let Analysis { graph, system, .. } = analyse(model, &[]);
    let (marks, whole) = mark_equations(model, &graph, &system.unwrap(), text);
    let first_fault = marks.iter().find(|mark| mark.verdict != Verdict::Right).unwrap_or(&whole);
    (whole.verdict, first_fault.text.clone())
}

fn function(model: &Model, ends: [&str; 2], text: &str) -> (Verdict, String) {
    let Analysis { graph, system, .. } = analyse(model, &[ends[1].into()]);
    let mark = match Vocabulary::new(model, &graph).read_function(text) {
        Ok(read) => mark_transfer_function(&graph, &system.unwrap(), ends, &read[0].meaning),
        Err(why) => Mark::unread(&why, None),
    };
    (mark.verdict, mark.text)
}

/// Derived by hand from the physics: in energy variables, and in efforts and flows. A bar marks a sign to get wrong.
#[rustfmt::skip]
const BY_HAND: &[(&str, &str, &str)] = &[
    ("mass-spring-damper",
        "dp_m/dt = F |- k*q_spring - (b/m)*p_m; dq_spring/dt = p_m/m",
        "m.f' = (F - b*m.f |- spring.e)/m; spring.e' = k*m.f"),
    ("series-rlc",
        "p3' = V - R/L*p3 |- q4/C; q4' = p3/L",
        "der(i) = (V |- R*i - vC)/L; der(vC) = i/C"),
    ("dc-motor",
        "der(La.p) = V - (Ra*J*La.p + K*La*J.p)/(La*J); der(J.p) = (K/La)*La.p |- (b/J)*J.p",
        "der(loop.f) = (V - Ra*loop.f |- K*shaft.f)/La; der(shaft.f) = (K*loop.f - b*shaft.f)/J"),
    ("quarter-car",
        "tyre.q' = road - mw.p/mw; mw.p' = kt*tyre.q - ks*spring.q |- b*(mw.p/mw - mb.p/mb)
         spring.q' = mw.p/mw - mb.p/mb; mb.p' = ks*spring.q + b*(mw.p/mw - mb.p/mb)",
        "tyre.e' = kt*(road - mw.f); mw.f' = (tyre.e - spring.e + b*(mb.f - mw.f))/mw
         spring.e' = ks*(mw.f |- mb.f); mb.f' = (spring.e - b*(mb.f - mw.f))/mb"),
    ("loudspeaker",
        "Le.p' = V - Re*Le.p/Le |- Bl*Mms.p/Mms; Mms.p' = Bl*Le.p/Le - Cms.q/Cms - Rms*Mms.p/Mms; Cms.q' = Mms.p/Mms",
        "Le.f' = (V - Re*Le.f - Bl*Mms.f)/Le; Mms.f' = (Bl*Le.f |- Cms.e - Rms*Mms.f)/Mms; Cms.e' = Mms.f/Cms"),
    ("geared-inertias",
        "J2.p' = (n*T |- b*J2.p/J2)/(1 + n^2*J1/J2)",
        "J1.f' = (T |- b*J1.f/n^2)/(J1 + J2/n^2)"),
    ("wheatstone-bridge", "", ""),
    ("draining-tank",
        "tank.q' = Q |- Cd*a*sqrt(2*g)*sqrt(tank.q/A)",
        "tank.e' = rho*g/A*(Q |- Cd*a*(2*tank.e/rho)^0.5)"),
    ("pendulum",
        "J.p' = -b*J.p/(m*l^2) |- m*g*l*sin(theta); theta' = J.p/(m*l^2)",
        "J.f' = -b*J.f/(m*l^2) |- 2*(g/l)*sin(theta/2)*cos(theta/2); theta' = J.f"),
    ("solenoid",
        "coil.p1' = V - R*coil.p1*d/(L0*(d + coil.q2)); coil.q2' = m.p/m; spring.q' = m.p/m
         m.p' = coil.p1^2/(2*L0*d*(1 + coil.q2/d)^2) |- k*spring.q - b*m.p/m",
        "coil.f1' = (V - R*coil.f1 |- coil.f1*L0*m.f/d)/(L0*(1 + coil.q2/d)); coil.q2' = m.f; spring.e' = k*m.f
         m.f' = (coil.f1^2*L0/(2*d) - spring.e - b*m.f)/m"),
    ("bouncing-ball", "m.p' = 0 |- m*g; ball.q' = m.p/m", "m.f' = 0 |- g; height' = m.f"),
    ("thermostat",
        "block.q' = P*(1 - hot.y) |- (block.q/block - room)/loss",
        "temperature' = (P - P*hot.y |- (temperature - room)/loss)/block"),
    ("radiative-cooling",
        "ball.C.q' = glow.eps*glow.sigma*glow.A*(walls^4 |- (ball.C.q/ball.C)^4)",
        "ball.T' = glow.eps*glow.sigma*glow.A*(walls^4 |- ball.T^4)/ball.C"),
    ("hydraulic-cylinder",
        "oil.fluid.q' = Q - ram.A*m.p/m |- relief.leak*pressure - relief.Q*ramp(pressure - relief.p0)/(relief.rise*relief.p0)
         m.p' = ram.A*oil.beta/oil.V*oil.fluid.q - b*m.p/m - end.force; end.spring.q' = m.p/m; ram.piston.q' = m.p/m",
        ""),
    ("pneumatic-chamber",
        "chamber.gas.q' = ramp(valve.opening)*valve.C*valve.rho0*sqrt(293.15/valve.T)*clamp(1000*(supply - pressure), -valve.high, valve.high)*sqrt(1 - (clamp(valve.r - valve.b, 0, 0.999 - valve.b)/(1 - valve.b))^2)
         m.p' = chamber.A*(pressure - chamber.pa) |- k*spring.q - b*m.p/m; spring.q' = m.p/m; chamber.piston.q' = m.p/m",
        ""),
    ("servo-axis",
        "motor.L.p' = drive |- motor.R*motor.L.p/motor.L - motor.K*motor.J.p/motor.J
         motor.J.p' = (motor.K*motor.L.p/motor.L - (motor.b + b*(lead/(2*pi))^2)*motor.J.p/motor.J - force*lead/(2*pi))/(1 + m*(lead/(2*pi))^2/motor.J)
         buffer.spring.q' = lead/(2*pi)*motor.J.p/motor.J; table.q' = lead/(2*pi)*motor.J.p/motor.J",
        ""),
    ("belt-stage",
        "motor.L.p' = drive - motor.R*current - motor.K*motor.speed; motor.rotor.q' = motor.J.p/motor.J; carriage.q' = m.p/m
         motor.J.p' = motor.K*current - motor.b*motor.speed - belt.r*(k*belt.spring.q + belt.b*(belt.r*motor.speed - m.p/m))
         belt.spring.q' = belt.r*motor.speed - m.p/m; m.p' = k*belt.spring.q + belt.b*(belt.r*motor.speed - m.p/m) - b*m.p/m
         copper.C.q' = motor.R*(motor.L.p/motor.L)^2 |- air.h*air.A*(copper.C.q/copper.C - air.Ta)",
        ""),
    ("conveyor",
        "J.p' = torque - belt.r*(belt.k*belt.spring.q + belt.b*(belt.r*J.p/J - m.p/m)); belt.spring.q' = belt.r*J.p/J - m.p/m
         m.p' = belt.k*belt.spring.q + belt.b*(belt.r*J.p/J - m.p/m) |- b*m.p/m
         torque.x1' = 20*(wanted/belt.r - J.p/J) + (torque - 15*(wanted/belt.r - J.p/J) - torque.x1)/Tt",
        ""),
];

/// The gear's loss is solved numerically, so the motor's speed has no equation that could be written down.
#[rustfmt::skip]
const IN_PART: &[(&str, &str)] = &[
    ("geared-drive",
        "motor.L.p' = V - motor.R*motor.L.p/motor.L |- motor.K*motor.J.p/motor.J
         play.faces.spring.q' = motor.J.p/(motor.J*gear.n) - J.p/J; J.p' = play.faces.force - b*J.p/J"),
];

/// The others have no one set of strokes or equations to practise.
fn unswitched_examples() -> impl Iterator<Item = &'static examples::Example> {
    examples::all().iter().filter(|known| analyse(&example(known.name), &[]).graph.switched.is_empty())
}

#[test]
fn state_equations_by_hand_pass_on_every_example_and_a_wrong_sign_does_not() {
    assert_eq!(BY_HAND.len() + IN_PART.len(), unswitched_examples().count());
    for &(name, answer) in IN_PART {
        let verdicts =
            [answer.replace('|', ""), answer.replace("|-", "+")].map(|text| equations(&example(name), &text));
        assert!(verdicts[0].0 == Verdict::Unfinished && verdicts[1].0 == Verdict::Wrong, "{name}: {verdicts:?}");
    }
    for &(name, energy, power) in BY_HAND {
        let model = example(name);
        for answer in [energy, power].into_iter().filter(|answer| answer.is_empty() == energy.is_empty()) {
            let (verdict, text) = equations(&model, &answer.replace('|', ""));
            assert_eq!(verdict, Verdict::Right, "{name}: {text}");
            if !answer.is_empty() {
                let (verdict, text) = equations(&model, &answer.replace("|-", "+"));
                assert!(verdict == Verdict::Wrong && text.contains("sign"), "{name}: {text}");
            }
        }
    }
}

#[test]
fn a_wrong_state_equation_is_told_where_it_fails() {
    let model = example("dc-motor");
    for (answer, verdict, words) in [
        ("La.p' = V - Ra*La.p/La", Verdict::Wrong, "the term in `J.p` is missing"),
        ("La.p' = V - La.p/La - K*J.p/J", Verdict::Wrong, "the term in `La.p` should involve `Ra`"),
        ("La.p' = V - Ra*La.p*La - K*J.p/J", Verdict::Wrong, "has `La` on the wrong side of the fraction"),
        ("J.f' = (K*La.f - b*J.f + V)/J", Verdict::Wrong, "the term in `V` should not be there"),
        ("J.f' = (2*K*La.f - b*J.f)/J", Verdict::Wrong, "off by a numerical factor"),
        ("J.p' = b*J.f - K*La.f", Verdict::Wrong, "every term has the wrong sign"),
        ("J.p' = K.e2 - b.e", Verdict::Wrong, "`K.e2` is not a state"),
        ("J.p' = der(J.p)", Verdict::Wrong, "is not a state"),
        ("J.f' = La.f - 10*J.f", Verdict::Unfinished, "the model has 2 states"),
        ("J.f' = La.f - 10*J.f; La.f' = 24 - 2*La.f - 0.02*J.f", Verdict::Right, "right"),
        ("J.f' = La.f - 10.001*J.f", Verdict::Unfinished, "the model has 2 states"),
        ("J.f' = La.f - 10.2*J.f", Verdict::Wrong, "off by a numerical factor"),
        ("J.f' = La.f - 10*J.f + 0.001", Verdict::Wrong, "a constant term"),
        ("J.f' = La.f - 10*J.f; J.p' = K*La.f - b*J.f", Verdict::Wrong, "tied to each other"),
        ("J.p' = K*La.f -", Verdict::Unmarked, "cannot be marked"),
        ("J.p' = K*La.f - bb*J.f", Verdict::Unmarked, "`bb`"),
        ("La di/dt + Ra i + K ω = V; J.f = speed; K i - b ω = Jω'.", Verdict::Right, "right"),
        ("La di/dt - Ra i + K ω = V", Verdict::Wrong, "has the wrong sign"),
        ("p6' = e5 - e7 = K f3 - b f6", Verdict::Unfinished, "the model has 2 states"),
        ("J.p = 3", Verdict::Unmarked, "does not start with the rate of a state"),
        ("", Verdict::Unfinished, "2 states"),
    ] {
        let found = equations(&model, answer);
        assert!(found.0 == verdict && found.1.contains(words), "{answer}: {found:?}");
    }
}

#[test]
fn laws_that_agree_only_in_part_of_their_range_differ() {
    let text = r#"{"halfarrow": 1, "parameters": {"k": 2}, "bonds": [["n", "C"], ["n", "R"]], "elements": {
        "n": {"type": 0}, "C": {"type": "C"}, "R": {"type": "R", "law": "f = k*sign(e)*sqrt(abs(e)) + ramp(e - 5000)"}}}"#;
    let model = parse_model(text).0.unwrap();
    let verdict = |right: &str| equations(&model, &format!("C.q' = {right}")).0;
    assert_eq!(verdict("-k*C.e/sqrt(abs(C.e)) - max(C.e, 5000) + 5000"), Verdict::Right);
    assert_eq!(verdict("-k*sqrt(C.e) - ramp(C.e - 5000)"), Verdict::Wrong);
    assert_eq!(verdict("-k*sign(C.e)*sqrt(abs(C.e))"), Verdict::Wrong);
}

#[test]
fn transfer_functions_by_hand_pass_on_every_linear_example_and_a_wrong_sign_does_not() {
    let by_hand = [
        ("mass-spring-damper", ["F", "x"], "(1/m)/(s^2 |+ b/m*s + k/m)"),
        ("series-rlc", ["V", "vC"], "G(s) = (1/(s*C))/(R + s*L |+ 1/(s*C))"),
        ("dc-motor", ["V", "speed"], "K/((La*s + Ra)*(J*s + b) |+ K^2)"),
        (
            "quarter-car",
            ["road", "body.f"],
            "kt*(b*s |+ ks)/((mw*s^2 + b*s + ks + kt)*(mb*s^2 + b*s + ks) - (b*s + ks)^2)",
        ),
        ("loudspeaker", ["V", "current"], "1/(Re + Le*s |+ Bl^2/(Mms*s + Rms + 1/(Cms*s)))"),
        ("geared-inertias", ["T", "speed"], "n/((J2 + n^2*J1)*s |+ b)"),
        (
            "wheatstone-bridge",
            ["V", "reading"],
            "(R4/(R3 + R4) - R2/(R1 + R2))*Rm/(Rm |+ R1*R2/(R1 + R2) + R3*R4/(R3 + R4))",
        ),
    ];
    for (name, ends, answer) in by_hand {
        assert_eq!(function(&example(name), ends, &answer.replace('|', "")).0, Verdict::Right, "{name}");
        assert_eq!(function(&example(name), ends, &answer.replace("|+", "-")).0, Verdict::Wrong, "{name}");
    }
    for other in examples::all().iter().filter(|example| by_hand.iter().all(|row| row.0 != example.name)) {
        let model = example(other.name);
        let Some(input) = analyse(&model, &[]).graph.inputs.first().map(|input| input.name.clone()) else { continue };
        let (verdict, text) = function(&model, [&input, &model.simulation.outputs[0]], "1/s");
        assert!(
            verdict == Verdict::Unmarked && ["linear", "switches"].iter().any(|word| text.contains(word)),
            "{}: {text}",
            other.name
        );
    }
}

#[test]
fn a_wrong_transfer_function_is_told_where_it_fails() {
    let model = example("mass-spring-damper");
    for (answer, words) in [
        ("0.5/(s^2 + 6*s + 25)", "right, at this model's values"),
        ("-1/(m*s^2 + b*s + k)", "The sign is wrong"),
        ("m*s^2 + b*s + k", "upside down"),
        ("1/(m*s^2 - b*s + k)", "The term in s of the denominator has the wrong sign."),
        ("1/(m*s^2 + b*s + 1/k)", "The constant term of the denominator has `k` on the wrong side"),
        ("1/(m*s^2 + k)", "The term in s of the denominator is missing."),
        ("k/(m*s^2 + b*s + k)", "The constant term of the numerator should not involve `k`."),
        ("1/(b*s + k)", "degree 2 in s, and yours has degree 1"),
        ("1/(M*s^2 + b*s + k)", "did you mean `m`?"),
        ("X(s)/F(s) = 1/(ms^2 + b s + k)", "is right."),
        ("0.5/(s^2 + 6.02 s + 25)", "right, but for rounding"),
        ("0.5/(s^2 + 6.1 s + 25)", "off by a numerical factor"),
        ("1/(s - s)", "ratio of polynomials"),
    ] {
        let found = function(&model, ["F", "x"], answer);
        assert!(found.1.contains(words), "{answer}: {found:?}");
    }
}

/// Every assignment is tried, or in a large graph all within two strokes of ours. Those that pass are the ones that a plain count of each element's strokes allows.
#[test]
fn just_the_valid_strokes_pass_on_every_example() {
    for example in unswitched_examples() {
        let Analysis { graph, system, causality, .. } = analyse(&parse_model(example.text).0.unwrap(), &[]);
        let system = system.unwrap();
        let mut preferred = 0;
        let count = graph.bonds.len();
        let all = 1_u32 << graph.bonds.len();
        let ours: u32 =
            graph.bond_ids().map(|id| u32::from(causality.strokes[id.0] == Some(graph[id].to)) << id.0).sum();
        for choice in (0..all).filter(|choice| count <= 13 || (choice ^ ours).count_ones() <= 2) {
            let end = |bond: BondId| if choice >> bond.0 & 1 == 1 { graph[bond].to } else { graph[bond].from };
            let strokes = Vec::from_iter(graph.bond_ids().map(|bond| Some(end(bond))));
            let is_lawful = |id: ElementId| {
                let near = graph[id].ports.iter().filter(|&&bond| end(bond) == id).count();
                let all = graph[id].ports.len();
                match graph[id].kind {
                    Kind::Se => near == 0,
                    Kind::Sf | Kind::Zero | Kind::TF => near == 1,
                    Kind::One => near == all - 1,
                    Kind::GY => near != 1,
                    Kind::RS => end(graph[id].ports[1]) == id,
                    _ => true,
                }
            };
            let mark = mark_strokes(&graph, &system, &causality, &strokes);
            assert_eq!(
                mark.verdict == Verdict::Right,
                graph.element_ids().all(is_lawful),
                "{}: {mark:?}",
                example.name
            );
            preferred += usize::from(mark.text == "The causality is right.");
        }
        // Either inertia may be the state, and the bridge has a valid causality for each of its 8 spanning trees
        // that hold the source.
        let expected = [("geared-inertias", 2), ("wheatstone-bridge", 8)].into_iter().find(|row| row.0 == example.name);
        assert_eq!(preferred, expected.map_or(1, |row| row.1), "{}", example.name);
    }
}

#[test]
fn wrong_strokes_are_told_where_they_fail() {
    let Analysis { graph, system, causality, .. } = analyse(&example("quarter-car"), &[]);
    let mark = |strokes: &[_]| mark_strokes(&graph, system.as_ref().unwrap(), &causality, strokes);
    let mut strokes = causality.strokes.clone();
    strokes[2] = None;
    assert_eq!((mark(&strokes).verdict, mark(&strokes).bonds), (Verdict::Unfinished, vec![BondId(2)]));
    strokes[2] = Some(graph.bonds[2].from);
    assert!(mark(&strokes).text.starts_with("The 0-junction `contact` has two efforts imposed, by bonds 2 and 3."));
}

#[test]
fn stores_that_a_loop_of_junctions_ties_cannot_all_integrate() {
    // Three capacitors in a ring: their voltages sum to zero.
    let text = r#"{"halfarrow": 1, "elements": {"a": {"type": 0}, "b": {"type": 0}, "c": {"type": 0},
        "x": {"type": 1}, "y": {"type": 1}, "z": {"type": 1}, "R": {"type": "R"},
        "C1": {"type": "C"}, "C2": {"type": "C"}, "C3": {"type": "C"}},
        "bonds": [["a", "x"], ["x", "b"], ["b", "y"], ["y", "c"], ["c", "z"], ["z", "a"],
                  ["x", "C1"], ["y", "C2"], ["z", "C3"], ["a", "R"]]}"#;
    let Analysis { graph, system, causality, .. } = analyse(&parse_model(text).0.unwrap(), &[]);
    let round =
        graph.bonds.iter().enumerate().map(|(index, bond)| if (6..9).contains(&index) { bond.from } else { bond.to });
    let mark = mark_strokes(&graph, &system.unwrap(), &causality, &Vec::from_iter(round.map(Some)));
    assert!(mark.verdict == Verdict::Wrong && mark.text.contains("`C1`, `C2` and `C3`"), "{mark:?}");
}

#[test]
fn the_steps_place_each_stroke_once_and_from_earlier_ones() {
    for example in examples::all() {
        let Analysis { graph, causality, .. } = analyse(&parse_model(example.text).0.unwrap(), &[]);
        let mut placed = vec![None; graph.bonds.len()];
        for step in stroke_steps(&graph, &causality) {
            assert!(step.because.iter().all(|bond| placed[bond.0].is_some()), "{step:?}");
            assert_eq!(placed[step.bond.0].replace(step.stroke), None);
        }
        assert_eq!(placed, causality.strokes);
    }
}

#[test]
fn a_derivation_goes_from_the_junction_law_to_the_result() {
    let graph = analyse(&example("dc-motor"), &[]).graph;
    let steps = &derivations(&graph, None)[1].steps;
    let laws = steps.iter().flat_map(|step| step.laws(Notation::Text)).map(ToString::to_string);
    let mut laws = Vec::from_iter(laws);
    assert_eq!(laws[0], "e6 = e5 - e7");
    laws.sort();
    let by_hand = ["e5 = K*f4", "e6 = e5 - e7", "e7 = b*f7", "f3 = La.p/La", "f4 = f3", "f6 = J.p/J", "f7 = f6"];
    assert_eq!(laws, by_hand);
    assert_eq!(steps[1].bonds, [4, 5, 6].map(BondId));
}

/// With the solved variables put in, each line is the rate of its state.
#[test]
fn every_line_of_every_derivation_is_true() {
    let cases = ["basics", "structure", "nonlinear", "derivation"]
        .iter()
        .flat_map(|group| std::fs::read_dir(format!("{}/../tests/cases/{group}", env!("CARGO_MANIFEST_DIR"))).unwrap());
    let paths = cases.map(|entry| entry.unwrap().path()).filter(|path| path.to_string_lossy().ends_with(".bg.json"));
    let texts = paths.map(|path| std::fs::read_to_string(path).unwrap());
    let mut lines = 0;
    for text in texts.chain(examples::all().iter().map(|example| example.text.to_owned())) {
        let Some(Analysis { graph, system: Some(_), .. }) = parse_model(&text).0.map(|model| analyse(&model, &[]))
        else {
            continue;
        };
        assert!(derivations(&graph, None).iter().all(|derivation| derivation.steps.len() > 1), "{text}");
        let (system, moves) = halfarrow_core::derive::trace(&graph, None).unwrap();
        let mut arena = system.arena.clone();
        for (state, step) in system
            .states()
            .iter()
            .zip(&moves)
            .flat_map(|(state, state_moves)| state_moves.iter().map(move |step| (state, step)))
        {
            let solved = |name: &str| -> Option<Expr> {
                let rate = system.states().iter().find(|state| name == format!("der({})", arena.name(state.symbol)));
                let pair = || system.bonds.get(name.strip_prefix(['e', 'f'])?.parse::<usize>().ok()? - 1);
                let of_bond = || pair().map(|pair| if name.starts_with('e') { pair.effort } else { pair.flow });
                rate.map(|state| state.rate).or_else(of_bond)
            };
            let read = arena.variables(&[step.so_far]);
            let known = Vec::from_iter(read.iter().filter_map(|&symbol| Some((symbol, solved(arena.name(symbol))?))));
            let line = Substitution::new(&arena, known).apply(&mut arena, step.so_far);
            // Signals and what is solved numerically have no value to put in.
            if system.implicit.is_empty()
                && arena.variables(&[line]).iter().all(|variable| is_solved(&system, *variable))
            {
                assert!(practice::are_equal(&mut arena, line, state.rate), "{}: {text}", arena.text(step.so_far));
                lines += 1;
            }
        }
    }
    assert!(lines > 500, "{lines}");
}

fn is_solved(system: &halfarrow_core::system::System, symbol: halfarrow_symbolic::Symbol) -> bool {
    let inputs = system.inputs.iter().flat_map(|input| input.symbols.iter().copied());
    system.states().iter().map(|state| state.symbol).chain(inputs).chain([system.time]).any(|known| known == symbol)
}
