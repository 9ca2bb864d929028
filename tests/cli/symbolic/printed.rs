//! What people are shown. `INSTA_UPDATE=always` writes the snapshots, to be read before they are committed.

use std::path::Path;
use std::process::Command;

/// Each command is run in `folder`, and must end with a status that `is_expected`.
fn transcript(folder: &str, commands: &[&str], is_expected: impl Fn(i32, &str) -> bool) -> String {
    let one = |words: &&str| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_halfarrow"));
        command.current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).env("NO_COLOR", "1");
        let output = command.args(words.split(' ')).output().unwrap();
        let [out, said] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(is_expected(output.status.code().unwrap(), &said), "{words}: {said}");
        format!("$ halfarrow {words}\n{}{said}", if folder.contains("broken") { "" } else { &out })
    };
    Vec::from_iter(commands.iter().map(one)).join("\n")
}

#[test]
fn textbook_results() {
    let results: [(&str, &[&str]); 16] = [
        ("dc-motor", &["tf dc-motor --input V --output speed", "tf dc-motor --input V --output speed --latex"]),
        ("dc-motor-states", &["equations dc-motor --states power --matrices --routh"]),
        ("dc-motor-kept", &["tf dc-motor --input V --output shaft.q --keep J --form factored"]),
        ("dc-motor-energy", &["equations dc-motor --states power --energy"]),
        (
            "mass-spring-damper",
            &["tf mass-spring-damper --input F --output x --sensitivity k", "tf mass-spring-damper --latex"],
        ),
        ("series-rlc", &["tf series-rlc --input V --output vC", "tf series-rlc --impedance V"]),
        ("quarter-car", &["tf quarter-car --input road --output body.f --form factored"]),
        ("wheatstone-bridge", &["tf wheatstone-bridge --input V --output reading"]),
        ("buffered-filters", &["tf buffered-filters.bg.json --input V --output C2.e --form factored"]),
        ("scope-probe", &["tf scope-probe.bg.json --input V --output scope.e"]),
        (
            "pid-on-a-mass",
            &[
                "tf pid-on-a-mass.bg.json --input r --output x --routh",
                "tf pid-on-a-mass.bg.json --input r --output x --routh --keep Ki --latex",
            ],
        ),
        (
            "dead-time",
            &[
                "tf transport-lag.bg.json --input u --output room.e",
                "tf dead-time.bg.json --input r --output room.e --pade 1 --routh",
            ],
        ),
        ("tank", &["tf tank.bg.json --input Q --output A.e --at steady --states power"]),
        (
            "solenoid",
            &["equations solenoid --states power", "tf solenoid --input V --output x --at steady --states power"],
        ),
        (
            "hardening-spring",
            &[
                "equations hardening-spring.bg.json --states power",
                "tf hardening-spring.bg.json --input F --output spring.q --at steady",
            ],
        ),
        ("double-pendulum", &["equations double-pendulum.bg.json --states power"]),
    ];
    for (name, commands) in results {
        insta::with_settings!({snapshot_path => "../../textbook/snapshots", prepend_module_to_snapshot => false, omit_expression => true}, {
            insta::assert_snapshot!(name, transcript("tests/textbook", commands, |status, _| status == 0));
        });
    }
}

#[test]
fn refusals_and_warnings_are_explained() {
    let commands = [
        "tf two-parts.bg.json --input V --output L.f",
        "tf two-parts.bg.json --input Q --output tank.e --at initial",
        "tf two-parts.bg.json --input Q --output tank.e --at steady --keep tank",
        "tf two-parts.bg.json --impedance u",
        "tf two-parts.bg.json --input Q --output L.f --at steady --sensitivity L",
        "tf two-parts.bg.json --keep tnak",
        "tf two-parts.bg.json --keep hole",
        "tf friction-at-rest.bg.json --input F --output body.f --at initial",
        "tf sampled.bg.json --input u --output C.e",
        "tf sampled.bg.json --input u --output C.e --at initial",
        "tf sampled.bg.json --input u --output total --at initial",
        "tf sampled.bg.json --input u --output echo",
        "tf neutral.bg.json --input u --output y",
        "equations no-input.bg.json --states power",
        "equations no-input.bg.json --keep L",
        "tf no-input.bg.json",
        "tf no-output.bg.json",
        "tf shared-pole.bg.json --input x --output v+w",
        "tf sixth-order.bg.json --input u --output y --routh",
        "tf quarter-car --input road --output body.f --budget 10",
        "tf quarter-car --input road --output body.f --keep b --budget 10",
        "tf sixth-order.bg.json --input u --output z --form expanded --budget 2000",
        "tf series-rlc --plot matrix.svg",
    ];
    insta::with_settings!({snapshot_path => "../../broken/snapshots", prepend_module_to_snapshot => false, omit_expression => true}, {
        let is_expected = |status, said: &str| !said.is_empty() && status == i32::from(said.contains("error["));
        insta::assert_snapshot!("analysis", transcript("tests/broken/analysis", &commands, is_expected));
    });
}
