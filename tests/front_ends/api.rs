//! Each command beside its request, with a closed form to show that both are right.

use halfarrow::jobs::*;
use halfarrow::{Element, ErrorKind, Model, RunOptions};
use serde_json::{Value, json};

use crate::{Bench, RLC};

/// The capacitor's voltage, with poles at −1 and −2.
fn voltage(time: f64) -> f64 {
    (1.0 - (-time).exp()).powi(2)
}

#[track_caller]
fn assert_near(found: &Value, expected: f64) {
    assert!((found.as_f64().unwrap() - expected).abs() < 1e-5 * expected.abs(), "{found} is not {expected}");
}

fn names(names: &[&str]) -> Vec<String> {
    names.iter().map(ToString::to_string).collect()
}

fn parsed<T: std::str::FromStr<Err = String>>(text: &str) -> Vec<T> {
    vec![text.parse().unwrap()]
}

#[test]
fn results_in_symbols() {
    let bench = Bench::new();
    assert_eq!(
        bench.agree("check --explain", &Check { explain: true, ..Check::default() })["states"],
        json!(["L.p", "C.q"])
    );
    assert_eq!(bench.ask(&Check::default()).text(), bench.print("check"));

    let view = View { states: States::Power, ..View::default() };
    let symbols = Symbols { keep: Some(names(&["R"])), routh: true, ..Symbols::default() };
    let job = Equations { view, symbols, matrices: true, energy: true, explain: true, ..Equations::default() };
    let words = "equations --states power --keep R --routh --matrices --energy --explain";
    assert_eq!(bench.agree(words, &job)["characteristic"], json!(["1", "R", "2"]));
    assert_eq!(bench.ask(&job).text(), bench.print(words));

    let ends = Ends::one("V", "C.e");
    let job = Transfer { ends, form: Some(Form::Factored), sensitivities: names(&["R"]), ..Transfer::default() };
    let function = bench.agree("tf --input V --output C.e --form factored --sensitivity R", &job);
    assert_eq!(function["denominator"], json!(["L*C", "R*C", "1"]));
    let job = Transfer { ends: Ends::Admittance("V".into()), ..Transfer::default() };
    assert_eq!(bench.agree("tf --admittance V", &job)["numerator"], json!(["C", "0"]));
    assert_eq!(bench.agree("tf", &Transfer::default())["outputs"], json!(["L.p", "C.q"]));
}

#[test]
fn linear_analysis_in_numbers() {
    let bench = Bench::new();
    let job = Linearize { outputs: names(&["C.e"]), sample: Some(0.1), ..Linearize::default() };
    assert_near(&bench.agree("linearize --output C.e --sample 0.1", &job)["B"][1][0], 0.5 * voltage(0.1));

    let frequencies = Frequencies::At(vec![0.0, 2.0]);
    let job = Bode { ends: Ends::one("V", "C.e"), frequencies, chart: BodeChart::Nyquist, ..Bode::default() };
    let words = "bode --input V --output C.e --omega 0 --omega 2";
    assert_near(&bench.agree(words, &job)["magnitude"][1], 0.1_f64.sqrt());
    bench.print(&format!("{words} --plot plot.svg --chart nyquist"));
    assert!(bench.ask(&job).plot(Format::Svg).unwrap().0 == std::fs::read(bench.path("plot.svg")).unwrap());
}

#[test]
fn runs_and_audits() {
    let bench = Bench::new();
    let run = RunOptions { solver: Some(Solver::Rk4), step: Some(0.01), ..RunOptions::new().points(6) };
    let job = Simulate { measures: parsed("max(C.e)"), run, ..Simulate::default() };
    let record = bench.agree("simulate --solver rk4 --step 0.01 --points 6 --measure max(C.e)", &job);
    assert_near(&record["values"]["C.e"][1], voltage(1.0));
    assert_near(&record["measures"]["max(C.e)"], voltage(5.0));

    let job = Energy {
        efficiency: Some(["V", "C"].map(String::from)),
        between: Some([0.5, 1.5]),
        history: true,
        methods: true,
        run: RunOptions::new().points(3),
        ..Energy::default()
    };
    let record = bench.agree("energy --efficiency V C --between 0.5 1.5 --history --methods --points 3", &job);
    assert_near(&record["efficiency"], (voltage(0.5) + voltage(1.5)) / 2.0);
    assert_near(&record["between"]["givers"][0]["energy"], 0.5 * (voltage(1.5) - voltage(0.5)));
    assert_eq!(bench.agree("converge", &Converge::default())["converged"], true);
}

#[test]
fn studies_and_fits() {
    let bench = Bench::new();
    let measures = parsed("final(C.e)");
    let job = Sweep { ranges: parsed("V=1:3:3"), measures: measures.clone(), ..Sweep::default() };
    let record = bench.agree("sweep --vary V=1:3:3 --measure final(C.e)", &job);
    assert_near(&record["runs"][2]["measures"]["final(C.e)"], 3.0 * voltage(5.0));

    let tolerances = parsed("V=10%");
    let job =
        MonteCarlo { tolerances, runs: 4, seed: 7, samples: true, measures: measures.clone(), ..Default::default() };
    let record = bench.agree("monte-carlo --tolerance V=10% --runs 4 --seed 7 --samples --measure final(C.e)", &job);
    let run = &record["runs"][3];
    assert_near(&run["measures"]["final(C.e)"], run["set"]["V"].as_f64().unwrap() * voltage(5.0));

    let job = Sensitivity { parameters: names(&["V"]), measures, ..Sensitivity::default() };
    let record = bench.agree("sensitivity --parameter V --measure final(C.e)", &job);
    assert_near(&record["measures"]["final(C.e)"]["parameters"][0]["relative"], 1.0);

    let rows = (0..10).map(f64::from).map(|time| format!("{time},{}\n", 2.0 * voltage(time)));
    let data = DataFile { name: "log.csv".into(), bytes: format!("t,CH1\n{}", String::from_iter(rows)).into() };
    std::fs::write(bench.path("log.csv"), &data.bytes).unwrap();
    let job = Fit { data, free: parsed("V"), columns: vec![("C.e".into(), "CH1".into())], ..Fit::default() };
    assert_near(&bench.agree("fit log.csv --column C.e=CH1 --free V", &job)["parameters"]["V"]["value"], 2.0);
}

#[test]
fn a_netlist_is_imported_and_compared() {
    let bench = Bench::new();
    std::fs::write(bench.path("rlc.cir"), "Title\nV in 0 1\nR1 in a 3\nL1 a b 1\nC b 0 0.5\n.end\n").unwrap();
    let (mut imported, _) = Model::import(bench.path("rlc.cir"), Some(Dialect::Ngspice)).unwrap();
    let mut candidate = |name: &str, resistance| {
        std::fs::write(bench.path(name), imported.set("R1", resistance).unwrap().to_json().unwrap()).unwrap();
        imported.as_candidate(name).unwrap()
    };
    let job =
        Compare { candidates: vec![candidate("right.json", 3), candidate("wrong.json", 4)], ..Compare::default() };
    let files = &bench.agree("compare right.json wrong.json", &job)["files"];
    assert_eq!([&files[0]["same"], &files[1]["same"]], [true, false]);
    assert_eq!(bench.ask(&job).faults[0].code, "different");
}

#[test]
fn a_number_out_of_range_is_an_error() {
    let model = Bench::new().model;
    let ends = Ends::one("V", "C.e");
    let symbols = Symbols { pade_order: Some(usize::MAX), ..Symbols::default() };
    let errors = [
        model.ask(&Bode { ends, frequencies: Frequencies::At(vec![f64::NAN]), ..Bode::default() }).err(),
        model.ask(&Transfer { symbols, ..Transfer::default() }).err(),
        model.ask(&Linearize { sample: Some(-1.0), ..Linearize::default() }).err(),
        model.ask(&Energy { between: Some([-1.0, 1.0]), ..Energy::default() }).err(),
        model.ask(&Energy { tolerance: Some(f64::NAN), ..Energy::default() }).err(),
        model.ask(&Compare { tolerance: Some(1.0), ..Compare::default() }).err(),
    ];
    assert_eq!(errors.map(|error| error.unwrap().diagnostics()[0].code), ["out-of-range"; 6]);
}

#[test]
fn a_failure_is_an_error_and_an_attempt_keeps_what_there_is() {
    let model = Bench::new().model;
    let job = Simulate { outputs: names(&["sqrt(2 - t)"]), ..Simulate::default() };
    assert_eq!(model.ask(&job).err().unwrap().kind(), ErrorKind::Run);
    let end = *model.attempt(&job, |_| true).0.unwrap().record().unwrap().time.last().unwrap();
    assert!((1.9..=2.0).contains(&end), "{end}");

    let mut shorted = Model::from_json(RLC).unwrap();
    shorted.add("I1", Element::flow_source(1)).add("I2", Element::flow_source(2)).bond("I1", "i").bond("I2", "i");
    let shorted = shorted.compile().unwrap();
    assert_eq!(shorted.ask(&job).err().unwrap().kind(), ErrorKind::IllPosed);
    assert!(shorted.ask(&Export::default()).unwrap().record().unwrap().bytes.ends_with(b"</svg>\n"));
}
