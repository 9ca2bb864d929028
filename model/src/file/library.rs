//! The components that ship inside the program. Each is a model file.

use std::sync::{Arc, OnceLock};

use crate::file::{Model, parse_model};

#[derive(Debug)]
pub struct Part {
    pub name: &'static str,
    pub group: &'static str,
    pub text: &'static str,
    model: OnceLock<Arc<Model>>,
}

macro_rules! parts {
    ($($group:literal: $($name:literal),*;)*) => {
        [$($(Part {
            name: $name,
            group: $group,
            text: include_str!(concat!("../../../library/", $name, ".bg.json")),
            model: OnceLock::new(),
        }),*),*]
    };
}

static PARTS: [Part; 43] = parts! {
    "mechanical": "spring-damper", "gear", "backlash", "belt", "lead-screw", "hard-stop", "coulomb-friction", "stribeck-friction";
    "electrical": "dc-motor", "diode", "switch", "h-bridge", "solenoid";
    "ideal": "ideal-diode", "thyristor", "ideal-op-amp", "pwm", "half-bridge", "three-phase-bridge", "dry-friction", "rigid-stop",
        "freewheel", "gearbox", "self-locking-gear";
    "fluid": "tank", "pipe", "volume", "orifice", "pump", "cylinder", "check-valve", "relief-valve", "pneumatic-chamber", "pneumatic-valve";
    "thermal": "thermal-mass", "conduction", "convection", "radiation";
    "signal": "sensor", "rate-limit", "dead-zone", "relay", "motion-profile";
};

/// By group.
pub fn all() -> &'static [Part] {
    &PARTS
}

/// In any letter case.
pub fn find(name: &str) -> Option<&'static Part> {
    PARTS.iter().find(|part| part.name.eq_ignore_ascii_case(name.trim()))
}

impl Part {
    pub fn model(&self) -> Arc<Model> {
        self.model.get_or_init(|| Arc::new(parse_model(self.text).0.expect("a test reads every part"))).clone()
    }

    /// Whether it is one of the ideal switching parts, which came with format 2.
    pub fn is_ideal(&self) -> bool {
        self.group == "ideal"
    }

    pub fn title(&self) -> String {
        self.model().name.clone().unwrap_or_else(|| self.name.into())
    }
}
