//! A whole simulation: finds the starting point and the stop time, and then drives the run.

use halfarrow_core::graph::Graph;
use halfarrow_core::system::System;
use halfarrow_model::diagnostic::Diagnostic;

use crate::driver::{Start, check_settings, run_checked, set_initial_values};
use crate::instance::ModelInstance;
use crate::{Program, Progress, Run, Settings, StartFrom, steady, stop_time};

/// One run. For many with other parameter values, compile a [`Program`] once.
pub fn simulate(graph: &Graph, system: &System, settings: &Settings, progress: Progress) -> Run {
    Program::compile(graph, system).run(settings, progress)
}

impl Program<'_> {
    pub fn run(&self, settings: &Settings, progress: Progress) -> Run {
        let instance = check_settings(self, settings).and_then(|()| ModelInstance::new(self, &settings.parameters));
        match instance.map_err(|failure| vec![*failure]).and_then(|instance| find_start(instance, settings)) {
            Ok(start) => run_checked(&start, settings, progress),
            Err(diagnostics) => Run { diagnostics, ..Run::default() },
        }
    }
}

/// Brings a new instance to its initial values or its steady state, and chooses a stop time if the settings have none.
pub fn find_start<'p>(mut instance: ModelInstance<'p>, settings: &Settings) -> Result<Start<'p>, Vec<Diagnostic>> {
    let mut warnings = Vec::new();
    let outcome = set_initial_values(&mut instance, &mut warnings).and_then(|()| match settings.from {
        StartFrom::Steady => steady::settle(&mut instance, &mut warnings).map(drop),
        StartFrom::Initial => Ok(()),
    });
    if let Err(failure) = outcome {
        warnings.push(*failure);
        return Err(warnings);
    }
    let stop = settings.stop.unwrap_or_else(|| stop_time::choose_stop(&instance, settings.must_settle, &mut warnings));
    Ok(Start { instance, stop, warnings })
}
