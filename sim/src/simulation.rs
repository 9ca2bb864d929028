//! A whole simulation: finds the starting point and the stop time, and then drives the run.

use halfarrow_core::graph::Graph;
use halfarrow_core::system::System;
use halfarrow_model::diagnostic::{Code, Diagnostic};

use crate::driver::cycle::pass_first_jump;
use crate::driver::{Start, check_settings, run_checked, set_initial_values};
use crate::instance::ModelInstance;
use crate::{Failure, Program, Progress, Run, Settings, StartFrom, periodic, steady, stop_time};

/// One run. For many with other parameter values, compile a [`Program`] once.
pub fn simulate(graph: &Graph, system: &System, settings: &Settings, progress: Progress) -> Run {
    Program::compile(graph, system).run(settings, progress)
}

impl Program<'_> {
    /// A law with a jump is run as it is written. If it turns out to stick, the run is repeated with modes for it.
    pub fn run(&self, settings: &Settings, progress: Progress) -> Run {
        let windowed = match self.with_windows(settings) {
            Ok(windowed) => windowed,
            Err(failure) => return Run { diagnostics: vec![*failure], ..Run::default() },
        };
        let settings = windowed.as_ref().unwrap_or(settings);
        let run = self.run_as_written(settings, progress);
        match run.diagnostics.iter().find_map(|fault| self.remedy_for(fault)) {
            Some(sticking) => sticking.run_as_written(settings, progress),
            None => run,
        }
    }

    /// The program with sticking laws, if those may be what chattered.
    pub(crate) fn remedy_for(&self, fault: &Diagnostic) -> Option<&Program<'_>> {
        (fault.code == Code::Chatter).then(|| self.with_sticking_laws()).flatten()
    }

    fn run_as_written(&self, settings: &Settings, progress: Progress) -> Run {
        let in_groups = check_settings(self, settings).ok().and_then(|()| self.run_in_groups(settings, progress));
        in_groups.unwrap_or_else(|| self.run_whole(settings, progress))
    }

    pub(crate) fn run_whole(&self, settings: &Settings, progress: Progress) -> Run {
        let instance = check_settings(self, settings).and_then(|()| ModelInstance::new(self, &settings.parameters));
        match instance.map_err(|failure| vec![*failure]).and_then(|instance| find_start(instance, settings)) {
            Ok(start) => run_checked(&start, settings, progress),
            Err(diagnostics) => Run { diagnostics, ..Run::default() },
        }
    }
}

/// Brings a new instance to its initial values, or its steady or periodic state, and chooses a stop time if the settings have none.
pub fn find_start<'p>(mut instance: ModelInstance<'p>, settings: &Settings) -> Result<Start<'p>, Vec<Diagnostic>> {
    let mut warnings = Vec::new();
    let stop = prepare(&mut instance, settings, &mut warnings).and_then(|()| match settings.stop {
        Some(stop) => Ok(stop),
        None => stop_time::choose_stop(&instance, settings.must_settle, &mut warnings)
            .map(|chosen| settings.windows.iter().map(|pair| pair.1.stop_for(chosen)).fold(chosen, f64::max)),
    });
    match stop {
        Ok(stop) => Ok(Start { instance, stop, warnings }),
        Err(failure) => Err([warnings, vec![*failure]].concat()),
    }
}

/// Gives a new instance its values from just before the start.
pub fn prepare(
    instance: &mut ModelInstance,
    settings: &Settings,
    warnings: &mut Vec<Diagnostic>,
) -> Result<(), Failure> {
    set_initial_values(instance, warnings)?;
    match settings.from {
        StartFrom::Initial => {}
        StartFrom::Steady if instance.program.system.has_switches => {
            *instance = steady::settle_switches(instance)?.without_mode()?
        }
        StartFrom::Steady => _ = steady::settle(instance, warnings)?,
        StartFrom::Periodic => {
            let cycle = periodic::find_cycle(instance, settings.period)?;
            warnings.extend(cycle.instability());
            *instance = cycle.start;
            pass_first_jump(instance, cycle.period)?;
        }
    }
    Ok(())
}
