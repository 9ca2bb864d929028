//! Exported code is run, and must end where `simulate` does.

use std::collections::HashMap;
use std::path::Path;

use tempfile::TempDir;

use super::check_all;
use crate::outside::call;
use crate::product::{Verdict, items, require, succeed};

/// Within this part of each output's greatest size.
const TOLERANCE: f64 = 1e-4;

fn agrees(model: &Path, found: impl Fn(&str) -> Option<f64>) -> Verdict {
    let reply = succeed(model, &["simulate"])?;
    for (name, values) in reply["values"].as_object().unwrap() {
        let values = Vec::from_iter(items(values).iter().map(|value| value.as_f64().unwrap()));
        let (due, size) = (values[values.len() - 1], values.iter().fold(0.0, |most: f64, value| most.max(value.abs())));
        require!(
            found(name).is_some_and(|own| (own - due).abs() <= TOLERANCE * size),
            "`{name}` is {:?}, not {due}",
            found(name)
        );
    }
    Ok(())
}

fn prints_the_same(model: &Path, printed: &str) -> Verdict {
    let finals = HashMap::<&str, &str>::from_iter(printed.lines().filter_map(|line| line.rsplit_once(" = ")));
    agrees(model, |name| finals.get(name)?.parse().ok())
}

#[test]
#[ignore = "needs Python with SciPy and Matplotlib"]
fn python_agrees() {
    check_all("python", "py", |model, folder, file| prints_the_same(model, &call(folder, &["python", file])?));
}

#[test]
#[ignore = "needs Octave"]
fn octave_agrees() {
    check_all("matlab", "m", |model, folder, _| {
        prints_the_same(model, &call(folder, &["octave-cli", "--quiet", "--eval", "exported"])?)
    });
}

const STRICT: [&str; 7] = ["cc", "-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-O1"];

#[test]
#[ignore = "needs a C compiler"]
fn c_agrees_and_allocates_nothing() {
    check_all("c", "c", |model, folder, file| {
        call(folder, &[&STRICT[..], &["-c", file]].concat())?;
        let needed = call(folder, &["nm", "--undefined-only", "exported.o"])?;
        require!(!needed.contains("alloc") && !needed.contains("print"), "it calls {needed}");
        call(folder, &[&STRICT[..], &["-DEXPORTED_MAIN", file, "-o", "trial", "-lm"]].concat())?;
        prints_the_same(model, &call(folder, &[folder.join("trial").to_str().unwrap()])?)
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
        let [names, values] = [table.lines().next(), table.lines().last()].map(|line| line.unwrap().split(','));
        let finals = HashMap::<&str, &str>::from_iter(names.map(|name| name.trim_matches('"')).zip(values));
        // A name that is taken gets a mark at its end. The one that has to give way is a signal, and not a variable.
        agrees(model, |name| {
            let plain = name.replace('.', "_");
            finals.get(&*format!("{plain}_")).filter(|_| plain == name).or(finals.get(&*plain))?.parse().ok()
        })
    });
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
