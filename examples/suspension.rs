//! Builds a mass on a spring and a damper, prints its equations, and finds the least damping that does not overshoot.
//!
//!     cargo run --example suspension

use halfarrow::{Element, Error, Model, RunOptions};

fn main() -> Result<(), Error> {
    let mut model = Model::new();
    model
        .parameter("k", "50 N/m")
        .add("F", Element::effort_source("10 N"))
        .add("body", Element::one_junction())
        .add("m", Element::inertia("2 kg"))
        .add("spring", Element::capacitor("1/k"))
        .add("b", Element::resistor("4 N*s/m"))
        .bond("F", "body")
        .bond("body", "m")
        .bond("body", "spring")
        .bond("body", "b")
        .signal("x", "spring.q");
    println!("{}\n{}", model.equations()?, model.transfer_function("F", "x")?);

    for damping in (4..=40).step_by(4) {
        let run = model.set("b", damping)?.run(&["x"], &RunOptions::new().stop(5.0))?;
        let peak = run.values("x").into_iter().flatten().fold(0.0, |peak: f64, &x| peak.max(x));
        // At rest the spring holds the whole force.
        let overshoot = (peak / (10.0 / 50.0) - 1.0).max(0.0);
        println!("b = {damping:2} N·s/m overshoots by {:4.1} %", 100.0 * overshoot);
        if overshoot < 1e-4 {
            break;
        }
    }
    Ok(())
}
