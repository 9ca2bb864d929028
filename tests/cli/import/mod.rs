//! `import`, against closed forms and against the programs whose files it reads.

mod code_models;
mod devices;
mod dialects;
mod peers;
mod scripts;
mod steep;

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::cases::judge;
use crate::oracle::Random;
use crate::product::{items, read_json, run, succeed};

struct Imported {
    _folder: TempDir,
    model: PathBuf,
    status: i32,
    said: String,
    dialect: Value,
}

fn import(name: &str, bytes: impl AsRef<[u8]>) -> Imported {
    let folder = TempDir::new().unwrap();
    let file = folder.path().join(name);
    std::fs::write(&file, bytes).unwrap();
    import_file(&file, &[])
}

fn import_file(file: &Path, flags: &[&str]) -> Imported {
    let folder = TempDir::new().unwrap();
    let model = folder.path().join("model.bg.json");
    let (status, reply) = run(file, &[&["import", "-o", model.to_str().unwrap()], flags].concat()).unwrap();
    let said = items(&reply["diagnostics"])
        .iter()
        .map(|diagnostic| format!("{}\n", diagnostic["message"].as_str().unwrap()))
        .collect();
    Imported { _folder: folder, model, status, said, dialect: reply["dialect"].clone() }
}

impl Imported {
    #[track_caller]
    fn ask(&self, command: &str) -> Value {
        assert_eq!(self.status, 0, "{}", self.said);
        succeed(&self.model, &Vec::from_iter(command.split(' '))).unwrap()
    }

    #[track_caller]
    fn assert_ends_at(&self, output: &str, expected: f64) {
        let found = self.ask(&format!("simulate --points 2 --output {output}"))["values"][output][1].as_f64().unwrap();
        assert!((found - expected).abs() <= 1e-6 * expected.abs(), "{found} is not {expected}");
    }
}

#[test]
fn every_written_netlist_holds() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases/netlists");
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let cases = Vec::from_iter(paths.filter(|path| path.to_string_lossy().ends_with(".expect.json")));
    assert!(!cases.is_empty());
    for case in cases.iter().map(|path| read_json(path)) {
        let name = case["netlist"].as_str().unwrap();
        let circuit = import_file(&folder.join(name), &[]);
        assert_eq!(circuit.status, i32::from(case["is_refused"] == true), "{name}: {}", circuit.said);
        for check in items(&case["checks"]).iter().filter(|_| circuit.status == 0) {
            assert_eq!(judge(&circuit.model, check, &mut Random(1)), Ok(()), "{name}");
        }
    }
}

#[test]
fn a_series_circuit_becomes_one_junction_and_keeps_every_node_s_voltage() {
    let circuit = import("rlc.cir", "RLC series circuit\nV1 a 0 SIN(0 1 1k)\nR1 a b 2.2k\nL1 b c 10mH\nC1 c 0 1u\n");
    let model = read_json(&circuit.model);
    assert_eq!((items(&model["bonds"]).len(), model["layout"]["positions"].as_object().unwrap().len()), (4, 5));
    assert_eq!([&model["name"], &model["elements"]["R1"]["value"]], ["RLC series circuit", "2.2 kohm"]);
    let function = circuit.ask("tf --input V1 --output v_b");
    assert_eq!(
        [&function["numerator"], &function["denominator"]],
        [&json!(["L1*C1", "0", "1"]), &json!(["L1*C1", "R1*C1", "1"])]
    );
}

#[test]
fn each_way_of_writing_a_netlist_gives_the_same_run() {
    let ltspice =
        b"* C:\\work\\rc.asc\r\nV1 N001 0 PULSE(0 2 0) Rser=400\r\nR1 N001 out 1k6\r\nC1 out 0 1\xb5 V=16 Irms=1\r\n\
                    .tran 2m\r\n.lib C:\\lib\\standard.dio\r\n.backanno\r\n.end\r\n";
    let lcapy =
        "V1 1 0_1 step 2; down\nR1 1 2 2e3; right\nW 2 out; right\nC1 2 0_2 1e-6; down\nW 0_1 0_2\nW 0_2 0\nP1 out 0\n";
    let scripted = "\u{feff}rc\n\nv1 IN 0 dc 2\nr1 in OUT .002MEG\nc1 out gnd 1000NF ic = 0\n.control\ntran 1u 2m uic\nplot v(out)\n.endc\n.END\nQ1 a b c\n";
    for (circuit, output) in
        [(import("rc.net", ltspice), "v_out"), (import("rc.sch", lcapy), "v_out"), (import("rc.sp", scripted), "v_OUT")]
    {
        let found = &circuit.ask(&format!("simulate --stop 2ms --points 2 --output {output}"))["values"][output][1];
        assert!((found.as_f64().unwrap() - 2.0 * (1.0 - (-1_f64).exp())).abs() < 1e-6, "{found}");
    }
}

#[test]
fn lcapy_s_own_conventions_hold_in_its_files() {
    let circuit = import("lcapy.net", "I1 1 0 step 2\nRa 1 2 R\nRb 2 0 r\nG1 3 0 2 0 5\nRc 3 0 2M\n");
    assert_eq!(circuit.ask("tf --input I1 --output v_2")["numerator"], json!(["r"]));
    assert_eq!(circuit.ask("tf --input I1 --output v_3 --set r=1 --set R=1")["numeric"]["dc_gain"], 1e7);
    assert!(import("bare.net", "I1 1 0 2\nR1 1 0 3\n").said.contains("SPICE and Lcapy read this line differently"));
}

#[test]
fn tied_stores_share_what_one_of_them_is_given() {
    let netlist = "*\n.param v_b={pow(2, 1)}\nC1 b 0 1 IC={v_b}\nC2 b 0 1 m=3\nR1 b 0 1\n.tran 1m 4 uic\n";
    import("shared.cir", netlist).assert_ends_at("v_b", 0.5 / 1_f64.exp());
    import("coil.net", "*\nL1 a 0 2\nR1 a 0 2\n.ic I(L1)=3\n.tran 1\n").assert_ends_at("v_a", -6.0 / 1_f64.exp());
    import("ramps.net", "*\nV1 a 0 PWL(0 0 1 1 +2 5)\nR1 a 0 2\n.tran 2\n").assert_ends_at("v_a", 3.0);
}

#[test]
fn values_that_are_left_as_symbols_stay_so() {
    let circuit = import("amplifier.sch", "V1 1 0\nR1 1 2\nC1 2 0 C\nE1 3 0 2 0 A\nR2 3 0 {2*R1}\n");
    let function = circuit.ask("tf --input V1 --output v_3");
    assert_eq!([&function["numerator"], &function["denominator"]], [&json!(["A"]), &json!(["R1*C", "1"])]);
}

#[test]
fn a_run_starts_as_spice_starts_it() {
    let divider =
        |more: &str| import("divider.cir", format!("* d\nV1 1 0 10\nR1 1 2 1k\nR2 2 0 1k\nC1 2 0 2u {more}\n"));
    let from = |start: f64| 5.0 + (start - 5.0) / 1_f64.exp();
    divider("\n.tran 1u 1m").assert_ends_at("v_2", 5.0);
    divider("\n.tran 1u 1m uic").assert_ends_at("v_2", from(0.0));
    divider("IC=3\n.param T=1m\n.tran 1u {T} uic").assert_ends_at("v_2", from(3.0));
    divider("\n.ic v(2)=7\n.tran 1u 1m").assert_ends_at("v_2", from(7.0));
    let ignored = divider("IC=3\n.tran 1u 1m");
    ignored.assert_ends_at("v_2", 5.0);
    assert!(ignored.said.contains("does not use the values of `IC=`"));
}

#[test]
fn what_cannot_be_read_is_refused_with_its_line() {
    for (line, cause) in [
        ("Z1 1 2 0 nmf", "a MESFET"),
        ("R2 1 0 1,5k", "one value"),
        ("R2 1 0 1k heat=0.01", "`heat`"),
        ("R2 1 0 1k ac=2k", "`ac`"),
        ("C2 1 0 {2*}", "not a whole expression"),
        ("r1 1 0 5", "another device has this name"),
        ("D1 1 0 none", "no `.model none D`"),
        ("X1 1 0 none", "no subcircuit `none`"),
        ("K1 L1 L2 0.5", "no inductor `L1`"),
        ("E1 2 0 9 0 5", "the node `9`"),
        ("F1 2 0 Vnone 5", "is not there"),
        ("V2 2 0 PWL(1 1 0 2)", "turn back"),
        ("V2 2 0 TRNOISE(1 1n)", "a random source"),
        ("R2 1 0 {agauss(1, 1, 1)}", "the function `agauss`"),
        ("L1 1 2 {1u*V(1)}\nL2 2 0 1\nK1 L1 L2 0.5", "a coupled inductance that varies"),
        ("T1 1 0 2 0 Z0=50", "lacks `TD` or `F`"),
        ("T1 1 0 2 0 Z0=50 TD=0", "must be positive"),
        ("T1 1 0 2 0 Z0=50 TD=1 V1=2", "its `V1`"),
        ("O1 1 0 2 0 cable\n.model cable LTRA(R=1 L=1 C=1 LEN=1)", "with losses"),
        ("A1 [1] [2] bridge\n.model bridge adc_bridge", "the code model `adc_bridge`"),
        ("A1 1 2 3 g\n.model g gain", "its connections"),
        ("A1 [1 1] 2 s\n.model s summer(in_gain=[1 2 3])", "its connections"),
        ("A1 1 %h 2 g\n.model g gain", "the port `%h`"),
        (".model l limit(out_lower_limit=1)\nA1 1 2 l", "`out_upper_limit`"),
        (".model f s_xfer(num_coeff=[1] den_coeff=[1 1] int_ic=[2])\nA1 1 2 f", "`int_ic`"),
        ("R2 1 0 {1/0}", "no finite value"),
        (".step param r 1 2 1", "several circuits"),
        (".temp 0 50", "several circuits"),
        (".options rseries=1", "`rseries`"),
        (".alter", "this command"),
        (".model d D(JTUN=1n)\nD1 1 0 d", "`JTUN`"),
        (".func f(x) {f(x)}\nR2 1 0 {f(1)}", "calls itself"),
        (".param a={2*a}\nR2 1 0 {a}", "depends on itself"),
        (".ic v(2)=0\nL1 2 0 1\nR2 1 2 1", "an inductor shorts the node `2`"),
        (".if (1)", "no `.endif`"),
        (".subckt a 1 2", "no `.ends`"),
        (".include none.lib", "no such file"),
    ] {
        let circuit = import("bad.cir", format!("title\nV1 1 0 1\nR1 1 0 1k\n{line}\n"));
        assert!(circuit.status == 1 && !circuit.model.exists(), "{line}");
        assert!(circuit.said.starts_with("line 4,") && circuit.said.contains(cause), "{line}: {}", circuit.said);
    }
    assert!(import("loop.cir", "t\nX1 1 0 a\n.subckt a p q\nX1 p q a\n.ends\n").said.contains("contains itself"));
    assert!(import("self.cir", "t\n.include self.cir\n").status == 1);
    assert!(import("late.cir", "t\nV1 a 0 1\nR1 a 0 1\n.op\n.end\nR2 a 0 1\n").said.starts_with("line 6,"));
    assert!(import("empty.cir", "").said.contains("no device"));
}

const GEARED: &str = "version: '0.1'\nroot: geared\nmodels:\n  /:\n    components: [V base/Se, N base/TF r=4, K base/GY R=7, b base/R r=2]\n    netlist: [V N.0, N.1 K.0, K.1 b]\n";

#[test]
fn bondgraphtools_has_the_reciprocal_modulus_and_the_opposite_gyrator() {
    // Its laws are e₁ = r·e₀ and e₀ = R·f₁, with f₁ counted into the gyrator.
    let gain = &import("geared.bg", GEARED).ask("tf --input V --output b.f")["numeric"]["dc_gain"];
    assert!((gain.as_f64().unwrap() + 4.0 / 7.0).abs() < 1e-12, "{gain}");
    for (from, to, cause) in [
        ("base/GY", "elec/BJT", "`K` is a `elec/BJT`"),
        ("K.1 b", "K.2 b", "`K.2` in the netlist names no port"),
        ("'0.1'", "0.2", "version 0.2"),
        ("b base/R r=2", "b /", "contains itself"),
        ("models", "things", "no BondGraphTools file"),
    ] {
        let graph = import("geared.bg", GEARED.replace(from, to));
        assert!(graph.status == 1 && graph.said.contains(cause), "{}", graph.said);
    }
}

/// As BondGraphTools saves `A + B = C` twice over, with a chemostat on A and a flowstat on C.
const REACTIONS: &str = "version: '0.1'\nmodels:\n  /:
    components: [A base/Se e=0, A base/0, B BioChem/Ce k=1 R=1 T=1, B base/0, C BioChem/Ce k=2 R=1 T=1, C base/0, C base/Sf f=0,
      r1 BioChem/Re r=1 R=1 T=1, AB base/1, r2 BioChem/Re r=3 R=1 T=1, AB base/1]
    netlist: [A A, B B, C C, C C, AB.inverting r1.0, A AB.non_inverting, B AB.non_inverting, r1.1 C,
      AB.inverting r2.0, A AB.non_inverting, B AB.non_inverting, r2.1 C]\n";

#[test]
fn a_saved_reaction_network_repeats_its_names() {
    let network = import("reactions.bg", REACTIONS);
    assert_eq!(network.status, 0, "{}", network.said);
    let mut model = read_json(&network.model);
    for species in ["B", "C"] {
        model["elements"][species]["initial"] = json!({"q": 3});
    }
    model["simulation"] = json!({"stop": 0.1});
    std::fs::write(&network.model, model.to_string()).unwrap();
    // B' = −4·(B − 2·C), with B + C = 6.
    network.assert_ends_at("B.q", 4.0 - (-1.2_f64).exp());
    let unclear = import("twins.bg", GEARED.replace("b base/R r=2", "b base/R r=2, b base/R r=3"));
    assert!(unclear.status == 1 && unclear.said.contains("do not tell them apart"), "{}", unclear.said);
}
