use halfarrow_core::analyse;
use halfarrow_model::{examples, parse_model};

use super::*;

fn vocabulary(example: &str) -> Vocabulary {
    let model = parse_model(examples::find(example).unwrap().text).0.unwrap();
    Vocabulary::new(&model, &analyse(&model, &[]).graph)
}

fn packed(text: &str) -> String {
    text.replace(' ', "").replace('−', "-")
}

#[test]
fn names_and_products_are_read_as_a_student_means_them() {
    for (example, typed, meant) in [
        ("quarter-car", "p4/I4", "mw.p/mw"),
        ("quarter-car", "q2/C_tyre", "tyre.q/(1/(kt))"),
        ("quarter-car", "q_{spring}/spring", "spring.q/(1/(ks))"),
        ("quarter-car", "k_s x_spring + b(v_mw − v_mb)", "ks*spring.q+b*(mw.f-mb.f)"),
        ("quarter-car", "k2q2", "(1/(1/(kt)))*tyre.q"),
        ("quarter-car", "Sf1 - wheel", "road-wheel.f"),
        ("quarter-car", "2m_b[road(t) + 1]", "2*mb*(road+1)"),
        ("series-rlc", "1/(LCs² + RCs + 1)", "1/(L*C*s²+R*C*s+1)"),
        ("series-rlc", "1/LCs^2 + 1/Cs", "1/(L*C*s^2)+1/(C*s)"),
        ("series-rlc", "s^2L - 3e-2 s", "s^2*L-3e-2*s"),
        ("series-rlc", "V - Ri - v_C", "V-R*i-vC"),
        ("series-rlc", "e^(-2s)/s^-1", "exp(-2*s)/s^-1"),
        ("series-rlc", "Rsin(2πt)", "R*sin(2*pi*t)"),
        ("series-rlc", "λ/L + q/C", "L.p/L+C.q/C"),
        ("dc-motor", "R_a i_a + Kω_J.", "Ra*La.f+K*J.f"),
    ] {
        let read = vocabulary(example).read(typed).map(|read| packed(&read.meaning));
        assert_eq!(read, Ok(meant.into()), "{typed}");
    }
}

#[test]
fn what_could_mean_two_things_is_refused() {
    for (example, typed, words) in [
        ("series-rlc", "1/R C", "above or below the line"),
        ("series-rlc", "V/s(s + 1)", "above or below the line"),
        ("series-rlc", "1/2L", "above or below the line"),
        ("series-rlc", "R/Li", "add brackets"),
        ("series-rlc", "2 3", "two numbers"),
        ("series-rlc", "0,5*R", "write decimals with a point"),
        ("series-rlc", "VC", "could be `V*C` or `C.e`"),
        ("geared-inertias", "ω_2", "could be `J1.f` or `J2.f`"),
        ("quarter-car", "p/mw", "could be `mw.p` or `mb.p`"),
        ("quarter-car", "kz", "nothing is named `kz`"),
    ] {
        let why = vocabulary(example).read(typed).unwrap_err();
        assert!(why.contains(words), "{typed}: {why}");
    }
    assert!(vocabulary("series-rlc").read(&"R".repeat(5000)).unwrap_err().contains("more than"));
}

#[test]
fn a_rate_is_written_in_any_usual_way() {
    let names = vocabulary("series-rlc");
    for left in ["p3'", "dp3/dt", "d/dt p_3", "der(L.p)", "p3_dot", "p3dot", "pdot3", "ṗ3", "p\u{307}_L", "p'", "p'(t)"]
    {
        assert_eq!(names.read_equation(&format!("{left} = V")).map(|it| it.state), Ok("L.p".into()), "{left}");
    }
    let scaled = names.read_equation("L di/dt = V - Ri").unwrap();
    assert_eq!([scaled.state, scaled.latex], ["i", r"L\,\dot{i} = V-R\,i"]);
    assert!(names.read_equation("q'' = V").is_err() && names.read_equation("R' = V").is_err());
    assert_eq!(equations_in("1) a' = max(b, c), b' = 0,5\n\n(2) c' = a;"), ["a' = max(b, c)", "b' = 0,5", "c' = a"]);
}

#[test]
fn an_answer_is_typeset_in_the_students_own_order() {
    let read = vocabulary("series-rlc").read_equation("p3' = -R*p3/I3 + V - q4/(2C)").unwrap();
    assert_eq!(read.latex, r"\dot{p}_{3} = -\frac{R\,p_{3}}{I_{3}} + V-\frac{q_{4}}{2\,C}");
    halfarrow_draw::math::typeset(&read.latex).unwrap();
}
