//! The models that ship inside the program.

use crate::file::parse_model;

#[derive(Clone, Copy, Debug)]
pub struct Example {
    pub name: &'static str,
    /// The model file.
    pub text: &'static str,
}

macro_rules! examples {
    ($folder:literal: $($name:literal),* $(,)?) => {
        &[$(Example { name: $name, text: include_str!(concat!("../../", $folder, "/", $name, ".bg.json")) }),*]
    };
}

/// The simplest first.
pub fn all() -> &'static [Example] {
    examples!["examples":
        "mass-spring-damper",
        "series-rlc",
        "dc-motor",
        "quarter-car",
        "loudspeaker",
        "geared-inertias",
        "wheatstone-bridge",
        "draining-tank",
        "pendulum",
        "solenoid",
        "bouncing-ball",
        "thermostat",
        "radiative-cooling",
        "geared-drive",
        "hydraulic-cylinder",
        "pneumatic-chamber",
        "buck",
        "boost",
        "three-phase-rectifier",
        "clutch",
        "stick-slip",
        "hydraulic-ram",
        "servo-axis",
        "conveyor",
        "belt-stage",
    ]
}

/// Models with assignments, as a lecturer has them.
pub fn labs() -> &'static [Example] {
    examples!["labs": "lab-oscillator", "lab-charging", "lab-solvers", "lab-circuit", "lab-quarter-car"]
}

/// An example or a lab, by name in any letter case, with or without the file's ending.
pub fn find(name: &str) -> Option<&'static Example> {
    let name = name.strip_suffix(".bg.json").unwrap_or(name);
    all().iter().chain(labs()).find(|example| example.name.eq_ignore_ascii_case(name))
}

impl Example {
    /// The model's own `name`.
    pub fn title(&self) -> String {
        parse_model(self.text).0.and_then(|model| model.name).unwrap_or_else(|| self.name.to_owned())
    }
}
