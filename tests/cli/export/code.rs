//! Exported code is run, and must follow `simulate` from start to end.

use std::collections::HashMap;
use std::path::Path;

use tempfile::TempDir;

use super::check_all;
use super::reference::{Reference, Trajectory};
use crate::outside::call;
use crate::product::{Verdict, require, succeed};

#[test]
#[ignore = "needs Python with SciPy and Matplotlib"]
fn python_agrees() {
    let script = "import exported
run = exported.simulate()
for t, y in zip(run[0], run[2]): print('row', t, *y)
for name, t in exported.FIRINGS: print('event', t, name)
exported.simulate = lambda: run
exported.main()";
    check_all("python", "py", |model, folder, _| {
        let reference = Reference::of(model)?;
        let printed = call(folder, &["python", "-c", script])?;
        reference.judge(&Trajectory::read(&printed))?;
        reference.judge_summary(&printed)
    });
}

#[test]
#[ignore = "needs Octave"]
fn octave_agrees() {
    let script = "[t, x, y, fired] = exported();
fprintf(['row', repmat(' %.17g', 1, 1 + columns(y)), '\\n'], [t, y].');
if isstruct(fired), for firing = fired(:).', fprintf('event %.17g %s\\n', firing.time, firing.name); end, end";
    check_all("matlab", "m", |model, folder, _| {
        let reference = Reference::of(model)?;
        let octave = |script| call(folder, &["octave-cli", "--quiet", "--eval", script]);
        reference.judge(&Trajectory::read(&octave(script)?))?;
        // The summary takes a second run, and what writes it does not depend on the model.
        let has_summary = ["awkward-names.bg.json", "bouncing-ball.bg.json"].iter().any(|name| model.ends_with(name));
        if has_summary { reference.judge_summary(&octave("exported")?) } else { Ok(()) }
    });
}

const STRICT: [&str; 7] = ["cc", "-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-O1"];

/// Prints about 2,000 rows, and each firing under its event's number.
const DRIVER: &str = r#"#include "exported.c"
#include <stdio.h>
int main(void) {
    exported_model m;
    double y[EXPORTED_OUTPUTS + 1];
    unsigned long seen[EVENTS + 1] = {0};
    const long steps = ceil(STOP/EXPORTED_STEP - 1e-6);
    int status = 0;
    exported_init(&m);
    for (long k = 0;; k++) {
        const int is_last = k == steps || status != 0;
#if OWN_EVENTS
        for (int i = 0; i < OWN_EVENTS; i++) {
            for (; seen[i] < m.fired[i]; seen[i]++) printf("event %.17g %d\n", m.fired_at[i], i);
        }
#endif
        if (is_last || k % (steps/2000 + 1) == 0) {
            exported_outputs(&m, y);
            printf("row %.17g", m.t);
            for (int i = 0; i < EXPORTED_OUTPUTS; i++) printf(" %.17g", y[i]);
            printf("\n");
        }
        if (is_last) return status < 0;
        status = exported_step(&m, STOP/steps);
    }
}
"#;

#[test]
#[ignore = "needs a C compiler"]
fn c_agrees_and_allocates_nothing() {
    check_all("c", "c", |model, folder, file| {
        let reference = Reference::of(model)?;
        let trial = || call(folder, &[folder.join("trial").to_str().unwrap()]);
        call(folder, &[&STRICT[..], &["-c", file]].concat())?;
        let needed = call(folder, &["nm", "--undefined-only", "exported.o"])?;
        require!(!needed.contains("alloc") && !needed.contains("print"), "it calls {needed}");
        call(folder, &[&STRICT[..], &["-DEXPORTED_MAIN", file, "-o", "trial", "-lm"]].concat())?;
        reference.judge_summary(&trial()?)?;

        let settings =
            format!("#define STOP {:?}\n#define OWN_EVENTS {}\n", reference.stop, reference.event_names.len());
        std::fs::write(folder.join("driver.c"), settings + DRIVER).unwrap();
        call(folder, &["cc", "-O1", "driver.c", "-o", "trial", "-lm"])?;
        let mut found = Trajectory::read(&trial()?);
        for (name, _) in &mut found.firings {
            name.clone_from(&reference.event_names[name.parse::<usize>().unwrap()]);
        }
        reference.judge(&found)
    });
}

#[test]
#[ignore = "needs OpenModelica"]
fn modelica_agrees() {
    check_all("modelica", "mo", |model, folder, file| {
        let script = format!("loadFile(\"{file}\"); simulate(exported, outputFormat=\"csv\"); getErrorString();");
        std::fs::write(folder.join("run.mos"), script).unwrap();
        let said = call(folder, &["omc", "run.mos"])?;
        let table = std::fs::read_to_string(folder.join("exported_res.csv")).map_err(|_| said)?;
        let reference = Reference::of(model)?;
        reference.judge(&modelica_trajectory(&table, &reference)?)
    });
}

fn modelica_trajectory(table: &str, reference: &Reference) -> Verdict<Trajectory> {
    let mut lines = table.lines().map(|line| line.split(','));
    let columns = HashMap::<&str, usize>::from_iter(lines.next().unwrap().map(|name| name.trim_matches('"')).zip(0..));
    let rows = Vec::from_iter(lines.map(|line| Vec::from_iter(line.map(|cell| cell.parse::<f64>().unwrap()))));
    // A name that is taken gets a mark at its end. The one that has to give way is a signal, and not a variable.
    let column = |name: &str| {
        let plain = name.replace('.', "_");
        let found = columns.get(&*format!("{plain}_")).filter(|_| plain == name).or(columns.get(&*plain));
        found.copied().ok_or(format!("there is no column `{name}`"))
    };
    let outputs: Vec<usize> = reference.outputs.iter().map(|(name, _)| column(name)).collect::<Verdict<_>>()?;
    let mut found = Trajectory::default();
    for name in &reference.event_names {
        let count = column(&format!("{name}.fired"))?;
        let rises = rows.windows(2).filter(|pair| pair[1][count] > pair[0][count]);
        found.firings.extend(rises.map(|pair| (name.clone(), pair[1][0])));
    }
    // The events of t = 0 fire within a millionth of the run.
    let first = rows.iter().rposition(|row| row[0] <= 1.001e-6 * reference.stop).unwrap();
    found.rows.extend(rows[first..].iter().map(|row| (row[0], outputs.iter().map(|&column| row[column]).collect())));
    Ok(found)
}

fn motor_in(format: &str, file: &str) -> TempDir {
    let folder = TempDir::new().unwrap();
    succeed(Path::new("dc-motor"), &["export", "--to", format, "-o", folder.path().join(file).to_str().unwrap()])
        .unwrap();
    folder
}

#[test]
#[ignore = "needs Python with SymPy and python-control, and Octave"]
fn the_matrices_give_the_motor_s_function() {
    let script = "import control, sympy, motor
K, La, Ra, J, b, s = sympy.symbols('K La Ra J b s')
print(sympy.simplify(motor.symbolic()['G'][0, 0] - K/((La*s + Ra)*(J*s + b) + K**2)))
print('%.9f' % control.dcgain(control.ss(*motor.state_space()))[0, 0])";
    let gain = format!("{:.9}\n", 0.01 / (0.1 + 0.01 * 0.01));
    assert_eq!(call(motor_in("python", "motor.py").path(), &["python", "-c", script]).unwrap(), format!("0\n{gain}"));
    let script = "[t, x, y, A, B, C, D] = motor(); G = D - C*(A\\B); printf('%.9f\\n', G(1))";
    assert_eq!(call(motor_in("matlab", "motor.m").path(), &["octave-cli", "--quiet", "--eval", script]).unwrap(), gain);
}

#[test]
#[ignore = "needs a C compiler"]
fn a_c_program_sets_the_inputs_and_parameters() {
    let program = "#define MOTOR_HEADER\n#include \"motor.c\"\n#include <stdio.h>
int main(void) {
    motor_model m;
    double y[MOTOR_OUTPUTS];
    motor_init(&m);
    m.p.Ra = 2.0;
    motor_start(&m);
    m.follows_waveforms = 0;
    m.u.V = 6.0;
    while (m.t < 10.0) motor_step(&m, 0.01);
    motor_outputs(&m, y);
    return printf(\"%.9f\", y[0]) < 0;
}\n";
    let folder = motor_in("c", "motor.c");
    std::fs::write(folder.path().join("loop.c"), program).unwrap();
    call(folder.path(), &[&STRICT[..], &["loop.c", "motor.c", "-o", "loop", "-lm"]].concat()).unwrap();
    let speed = call(folder.path(), &[folder.path().join("loop").to_str().unwrap()]).unwrap();
    assert_eq!(speed, format!("{:.9}", 6.0 * 0.01 / (2.0 * 0.1 + 0.01 * 0.01)));
}

#[test]
#[ignore = "needs Python with SciPy and Matplotlib, Octave, and a C compiler"]
fn events_fire_in_order_and_the_start_follows_a_changed_parameter() {
    let digit = |digit: u8| format!("10*order + {digit}");
    let model = serde_json::json!({
        "parameters": {"current": 80},
        "signals": {"order": {"type": "mode"}, "blown": {"type": "mode"}},
        "events": {
            "alarm": {"when": "blown > 0.5", "set": {"order": digit(1)}},
            "fuse": {"when": "current*exp(-t) > 100", "set": {"blown": 1, "order": digit(2)}},
            "trip": {"when": "current*exp(-t) > 110", "set": {"order": digit(3)}},
        },
    });
    for (format, file, command) in [
        ("python", "fuse.py", &["python", "fuse.py"][..]),
        ("matlab", "out.m", &["octave-cli", "--quiet", "--eval", "out"]),
        ("c", "fuse.c", &["sh", "-c", "cc -DOUT_MAIN fuse.c -lm && ./a.out"]),
    ] {
        let text = super::export(model.clone(), format).2.unwrap();
        // The alarm that the fuse raises goes before the trip, which was due already.
        for (current, order) in [(80, 0), (105, 21), (120, 213)] {
            let folder = TempDir::new().unwrap();
            std::fs::write(folder.path().join(file), text.replace("current = 80", &format!("current = {current}")))
                .unwrap();
            let printed = call(folder.path(), command).unwrap();
            assert!(printed.contains(&format!("order = {order}\n")), "{format} at {current}: {printed}");
        }
    }
}
