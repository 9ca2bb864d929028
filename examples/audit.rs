//! Audits the energy of each model file that it is given, or else of the built-in DC motor.
//!
//!     cargo run --example audit -- labs/lab-charging.bg.json

use std::process::ExitCode;

use halfarrow::{Error, ErrorKind, Model, RunOptions};

fn main() -> ExitCode {
    let mut models = Vec::from_iter(std::env::args().skip(1).map(|path| (Model::load(&path), path)));
    if models.is_empty() {
        models.push((Model::example("dc-motor"), "dc-motor".into()));
    }
    let mut all_pass = true;
    for (model, name) in models {
        println!("{name}");
        all_pass &= model.and_then(|model| audit(&model)).unwrap_or_else(|error| {
            match error.kind() {
                ErrorKind::MissingValue => println!("  It is only in symbols, so it cannot be run."),
                _ => println!("  {error}"),
            }
            false
        });
    }
    ExitCode::from(u8::from(!all_pass))
}

fn audit(model: &Model) -> Result<bool, Error> {
    let audit = model.audit(&RunOptions::new())?;
    for element in &audit.elements {
        println!("  {:12.4e} J into {}", element.energy, element.name);
    }
    println!("  {:12.4e} J are not accounted for", audit.residual);
    audit.faults.iter().for_each(|fault| println!("  {fault}"));
    Ok(audit.passes())
}
