use halfarrow_model::diagnostic::Code;
use insta::assert_snapshot;
use serde_json::json;

use super::{Extras, Notation, equations_with, state_equations};
use crate::fixtures::{assert_typesets, example, ladder, model, solved};
use crate::linear::SYMBOLIC_BUDGET;

fn text(model: &str) -> String {
    let (graph, system) = solved(model, &[]);
    let equations = state_equations(&graph, &system);
    assert_typesets(&equations.sections(Notation::Latex));
    equations.text()
}

fn matrices() -> Extras {
    Extras { matrices: true, ..Extras::default() }
}

#[test]
fn textbook_models() {
    let names = ["dc-motor", "quarter-car", "geared-inertias", "draining-tank", "pendulum", "solenoid"];
    assert_snapshot!(names.map(|name| format!("== {name}\n{}", text(example(name)))).join("\n"));
}

#[test]
fn matrices_in_text_and_latex() {
    let (graph, system) = solved(example("dc-motor"), &[]);
    let equations = equations_with(&graph, &system, matrices(), SYMBOLIC_BUDGET).unwrap();
    assert_typesets(&equations.sections(Notation::Latex));
    assert_snapshot!(equations.text() + "\n" + &equations.latex());
}

#[test]
fn an_input_rate_has_its_own_matrix() {
    let divider = model("V Se; j 1; C1 C; out 0; C2 C; R R", "V>j>C1 j>out>C2 out>R", json!({}));
    let (graph, system) = solved(&divider, &["out.e + 5"]);
    let object =
        json!(equations_with(&graph, &system, matrices(), SYMBOLIC_BUDGET).unwrap().record(Notation::Text).unwrap());
    assert_eq!(object["A"], json!([["-1/(R*(C1 + C2))"]]));
    assert_eq!(object["B"], json!([["C1/(R*(C1 + C2))"]]));
    assert_eq!(object["B_rate"], json!([["C1*C2/(C1 + C2)"]]));
    assert_eq!((&object["C"], &object["D"]), (&json!([["-1/C1"]]), &json!([["1"]])));
    assert_eq!(object["y_offset"], json!([["5"]]));
}

#[test]
fn a_nonlinear_model_has_no_matrices() {
    let friction = model("F Se; j 1; m I; dry R e = sign(f)", "F>j>m j>dry", json!({}));
    let (graph, system) = solved(&friction, &[]);
    let refusal = equations_with(&graph, &system, matrices(), SYMBOLIC_BUDGET).unwrap_err();
    assert_eq!((refusal.code, refusal.elements), (Code::Nonlinear, vec!["dry".to_string()]));
}

#[test]
fn unknowns_and_held_values_are_shown_with_what_defines_them() {
    let signals = json!({"signals": {
        "reading": {"type": "sample", "input": "C.e", "period": 0.1},
        "gear": {"type": "mode", "initial": 1},
    }});
    let circuit = model("V Se; j 1; C C; lamp R e = f + tanh(f)", "V>j>C j>lamp", signals);
    assert_snapshot!(text(&circuit));
    let (graph, system) = solved(&circuit, &[]);
    let object = json!(state_equations(&graph, &system).record(Notation::Text).unwrap());
    assert_eq!(object["implicit"][0]["unknowns"], object["derivatives"]);
    assert_eq!(object["held"]["reading"], json!({"input": "C.q/C", "period": "0.1"}));
}

#[test]
fn a_model_with_no_state_says_so() {
    let divider = model("V Se; j 1; R1 R; R2 R", "V>j>R1 j>R2", json!({"signals": {"out": "R2.e"}}));
    assert_eq!(text(&divider), "The model has no state.\n\nSignals\n  out = R2*V/(R1 + R2)\n");
    let bare = text(&model("V Se; j 1; R1 R; R2 R", "V>j>R1 j>R2", json!({})));
    assert!(bare.contains("R1.e = R1*V/(R1 + R2)\n  R1.f = V/(R1 + R2)"), "{bare}");
}

#[test]
fn every_function_and_odd_name_typesets() {
    let call = |function: &halfarrow_symbolic::Function| match (function.name(), function.arity()) {
        ("not", _) => "if(not Größe_.q > 1, 1, 2)".into(),
        (name, arity) if *function < halfarrow_symbolic::Function::Less => {
            format!("{name}({})^2", ["Größe_.q", "质量", "µ_1"][..arity].join(", "))
        }
        (name, _) => format!("if((Größe_.q > 0) {name} (质量 > t), 1, 2)"),
    };
    let all: Vec<String> = halfarrow_symbolic::Function::ALL.iter().map(call).collect();
    let rest = json!({"parameters": {"质量": 1, "µ_1": 2}, "signals": {"__": all.join(" + ")}});
    assert!(text(&model("Ω Sf; Größe_ C", "Ω>Größe_", rest)).contains("atan2(Größe_.q, 质量)^2"));
}

#[test]
fn a_long_resistive_ladder_prints_in_proportion_to_its_length() {
    let length = |sections: usize| {
        let resistive = ladder(sections).replace(r#""type":"C""#, r#""type":"R""#);
        let (graph, system) = solved(&resistive.replace(r#""type":"I""#, r#""type":"R""#), &["u.f", "n1.e"]);
        let object = json!(state_equations(&graph, &system).record(Notation::Text).unwrap());
        assert_eq!(object["implicit"], json!([]));
        object["definitions"].to_string().len()
    };
    let short = length(100);
    let long = length(400);
    assert!(long < 6 * short, "{short} and {long} characters");
}
