//! A run as an owned value, which its holder steps, pauses, gives new inputs and asks for any variable.

use std::sync::Arc;

use elsa::sync::FrozenMap;
use halfarrow_core::graph::{Graph, InputId, Mode};
use halfarrow_core::system::{RunSystem, System};
use halfarrow_core::with_run_outputs;
use halfarrow_model::diagnostic::{Code, Diagnostic, did_you_mean, excerpt, nearest};
use self_cell::self_cell;

use crate::driver::{Driver, Start, check_settings};
use crate::instance::ModelInstance;
use crate::numeric::at_time;
use crate::simulation::find_start;
use crate::{Firing, Program, Progress, Run, Settings};

type Faults = Vec<Diagnostic>;

struct Equations {
    graph: Graph,
    system: RunSystem,
}

self_cell!(
    struct Compiled {
        owner: Equations,
        #[covariant]
        dependent: Program,
    }
);

struct Drivers<'p> {
    current: Driver<'p>,
    saved: Vec<Driver<'p>>,
}

self_cell!(
    struct Running {
        owner: Arc<Compiled>,
        #[not_covariant]
        dependent: Drivers,
    }
);

/// Compiled once, for any number of simulators on any threads.
#[derive(Clone)]
pub struct CompiledModel(Arc<Compiled>);

/// Its steps are those of any run, but it cannot go back to check them against a second one.
pub struct Simulator {
    running: Running,
    /// The settings' stop time, which here only sets the time scale.
    span: f64,
}

/// An expression of the model's variables, ready to be read.
pub struct Probe {
    name: String,
    /// For each mode in which it has been read, the equations with it as their output.
    systems: FrozenMap<Option<Mode>, Box<RunSystem>>,
}

/// A point that a simulator can return to.
#[derive(Clone, Copy, Debug)]
pub struct Checkpoint(usize);

impl CompiledModel {
    pub fn new(graph: Graph, system: &System) -> Self {
        let system = system.for_runs().clone().with_settable_inputs(&graph);
        let equations = Equations { graph, system };
        Self(Arc::new(Compiled::new(equations, |equations| {
            Program::measuring(&equations.graph, &equations.system, &[])
        })))
    }

    /// A simulator at t = 0. `inputs` are held from before the start, and the others follow their waveforms.
    pub fn start(&self, settings: &Settings, inputs: &[(&str, f64)]) -> Result<Simulator, Faults> {
        let span = settings.stop.unwrap_or(0.0);
        let settings = Settings { stop: Some(settings.stop.unwrap_or(1.0)), max_steps: usize::MAX, ..settings.clone() };
        let running = Running::try_new(self.0.clone(), |compiled| {
            let equations = compiled.borrow_owner();
            // It cannot start again when a law turns out to stick.
            let program = compiled.borrow_dependent();
            let program = program.with_sticking_laws().unwrap_or(program);
            let mut instance = check_settings(program, &settings)
                .and_then(|()| ModelInstance::new(program, &settings.parameters))
                .map_err(single)?;
            let system = instance.program.system;
            let is_set = |input: usize| system.input_override(InputId(input))[0];
            (0..system.inputs.len()).for_each(|input| instance.set_symbol(is_set(input), 0.0));
            inputs.iter().try_for_each(|&(name, value)| equations.set_input(&mut instance, name, value))?;
            let mut unset = equations.graph.inputs.iter().enumerate();
            if let Some((_, input)) =
                unset.find(|(index, input)| input.waveform.is_none() && instance.symbol(is_set(*index)) == 0.0)
            {
                return Err(vec![Diagnostic::error(
                    Code::MissingValue,
                    format!("a run needs numbers, and `{}` has no value", input.name),
                )]);
            }
            let Start { instance, stop, warnings, .. } = find_start(instance, &settings)?;
            let settings = Settings {
                points: 1,
                is_checked: false,
                adds_rows: false,
                audit: false,
                record_bonds: false,
                ..settings
            };
            let current = Driver::new(instance, &settings, Run { stop, diagnostics: warnings, ..Run::default() })
                .map_err(single)?;
            Ok(Drivers { current, saved: vec![] })
        })?;
        Ok(Simulator { running, span })
    }
}

impl Equations {
    fn set_input(&self, instance: &mut ModelInstance, name: &str, value: f64) -> Result<(), Faults> {
        let names = || self.graph.inputs.iter().map(|input| &input.name[..]);
        let Some(input) = names().position(|input| input == name) else {
            let message = format!("`{}` is not an input{}", excerpt(name), did_you_mean(nearest(name, names())));
            return Err(vec![Diagnostic::error(Code::UnknownName, message)]);
        };
        if !value.is_finite() {
            return Err(vec![Diagnostic::error(
                Code::NotFinite,
                format!("`{name}` must be a finite number, not {value}"),
            )]);
        }
        instance
            .program
            .system
            .input_override(InputId(input))
            .into_iter()
            .zip([1.0, value])
            .for_each(|(symbol, value)| instance.set_symbol(symbol, value));
        Ok(())
    }
}

impl Simulator {
    pub fn time(&self) -> f64 {
        self.running.with_dependent(|_, drivers| drivers.current.time)
    }

    /// Whether an event has stopped the run.
    pub fn is_over(&self) -> bool {
        self.running.with_dependent(|_, drivers| drivers.current.is_over)
    }

    /// Goes on to `time`, and through all that happens then. It pauses sooner if `progress` says so, or an event stops
    /// it.
    pub fn advance_to(&mut self, time: f64, progress: Progress) -> Result<(), Faults> {
        if !(self.time()..=1e90).contains(&time) {
            let message = format!("a run that is at {} cannot go on to t = {time} s", at_time(self.time()));
            return Err(vec![Diagnostic::error(Code::OutOfRange, message)]);
        }
        let longer = (time > self.span).then_some(2.0 * time);
        self.span = longer.unwrap_or(self.span);
        self.running
            .with_dependent_mut(|_, Drivers { current, .. }| {
                current.take_new_inputs()?;
                longer.into_iter().for_each(|span| current.set_span(span));
                current.advance(time, progress).map(drop)
            })
            .map_err(single)
    }

    /// From now on the input holds this value. Inputs that are set together jump together.
    pub fn set_input(&mut self, name: &str, value: f64) -> Result<(), Faults> {
        self.running.with_dependent_mut(|compiled, Drivers { current, .. }| {
            current.prepare_for_new_inputs();
            compiled.borrow_owner().set_input(&mut current.instance, name, value)
        })
    }

    /// Any variable, signal or expression. A junction's position has a memory, so it must be among the model's outputs.
    pub fn probe(&self, expression: &str) -> Result<Probe, Faults> {
        let Equations { graph, system, .. } = self.running.borrow_owner().borrow_owner();
        let observed = with_run_outputs(graph, system, &[expression.into()])?.system;
        let state_name =
            |system: &RunSystem, state: usize| system.arena.name(system.integrals[state].symbol).to_owned();
        let known = Vec::from_iter((0..system.order).map(|state| state_name(system, state)));
        if let Some(name) =
            (0..observed.order).map(|state| state_name(&observed, state)).find(|name| !known.contains(name))
        {
            let error =
                Diagnostic::error(Code::UnknownName, format!("`{name}` has not been integrated since the start"));
            return Err(vec![error.with_hint("make it an output before the run starts")]);
        }
        let systems = FrozenMap::new();
        systems.insert(None, Box::new(observed));
        Ok(Probe { name: expression.into(), systems })
    }

    pub fn read(&mut self, probe: &Probe) -> Result<f64, Faults> {
        let value = self.running.with_dependent_mut(|_, Drivers { current, .. }| {
            current.take_new_inputs().map_err(single)?;
            let Program { graph, system, .. } = current.instance.program;
            let observed = match probe.systems.get(&system.mode) {
                Some(known) => known,
                None => {
                    let observed = with_run_outputs(graph, system, std::slice::from_ref(&probe.name))?.system;
                    probe.systems.insert(system.mode.clone(), Box::new(observed))
                }
            };
            Ok::<_, Faults>(current.instance.output_of(observed))
        })?;
        let fault = || {
            Diagnostic::error(
                Code::NotFinite,
                format!("at {}, `{}` has no finite value", at_time(self.time()), excerpt(&probe.name)),
            )
        };
        Some(value).filter(|value| value.is_finite()).ok_or_else(|| vec![fault()])
    }

    /// The events and warnings since this was last asked.
    pub fn take_news(&mut self) -> (Vec<Firing>, Vec<Diagnostic>) {
        self.running.with_dependent_mut(|_, drivers| {
            let run = &mut drivers.current.recorder.run;
            (std::mem::take(&mut run.events), std::mem::take(&mut run.diagnostics))
        })
    }

    pub fn save(&mut self) -> Checkpoint {
        self.running.with_dependent_mut(|_, Drivers { current, saved }| {
            saved.push(current.clone());
            Checkpoint(saved.len() - 1)
        })
    }

    /// Also forgets the checkpoints that were saved after that one. False if it is among those.
    pub fn restore(&mut self, Checkpoint(index): Checkpoint) -> bool {
        self.span = 0.0_f64
            .max(self.running.with_dependent(|_, drivers| drivers.saved.get(index).map_or(self.span, Driver::span)));
        self.running.with_dependent_mut(|_, Drivers { current, saved }| {
            saved.truncate(index + 1);
            saved.get(index).map(|driver| current.clone_from(driver)).is_some()
        })
    }
}

#[expect(clippy::boxed_local)]
fn single(failure: Box<Diagnostic>) -> Faults {
    vec![*failure]
}
