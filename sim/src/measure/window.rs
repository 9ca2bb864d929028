//! The options of measures in numbers, for one run.

use halfarrow_model::diagnostic::{Code, Diagnostic};
use halfarrow_model::text;

use super::{Amount, Measure};
use crate::driver::set_initial_values;
use crate::instance::ModelInstance;
use crate::numeric::rounded;
use crate::periodic::common_period;
use crate::{Failure, Program, Settings, StartFrom};

/// The part of a run that a measure is taken over. Times are in seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Window {
    pub from: f64,
    /// Infinite for one that ends with the run.
    pub to: f64,
    pub band: f64,
    /// That of the fundamental, and 0 for a measure that has none.
    pub period: f64,
}

impl Window {
    pub const WHOLE: Self = Self { from: 0.0, to: f64::INFINITY, band: 0.02, period: 0.0 };

    /// The stop time that it needs, where the model alone would be given `chosen`.
    pub(crate) fn stop_for(&self, chosen: f64) -> f64 {
        let stop = if self.from < chosen { chosen } else { self.from + chosen };
        // The second period shows whether the first repeats.
        stop.max(self.from + 2.0 * self.period)
    }
}

impl Program<'_> {
    /// The settings with the measures' windows. If each of those has an end, the run need go no further. `None` if no
    /// measure has options.
    pub(crate) fn with_windows(&self, settings: &Settings) -> Result<Option<Settings>, Failure> {
        let measures = || self.measures.iter().map(|pair| &pair.0);
        if measures().all(|measure| measure.amounts().next().is_none() && !measure.statistic.is_of_harmonics()) {
            return Ok(None);
        }
        let mut instance = ModelInstance::new(self, &settings.parameters)?;
        set_initial_values(&mut instance, &mut Vec::new())?;
        let window = |measure: &Measure| Ok((measure.name.clone(), window_of(measure, &mut instance, settings)?));
        let windows: Vec<(String, Window)> = measures().map(window).collect::<Result<_, Failure>>()?;
        let last = windows.iter().map(|pair| pair.1.to).reduce(f64::max).filter(|last| last.is_finite());
        Ok(Some(Settings { stop: settings.stop.or(last), windows, ..settings.clone() }))
    }

    pub(crate) fn output_index(&self, expression: &str) -> usize {
        self.graph.outputs.iter().position(|output| output.name == expression).expect("it is an output")
    }
}

fn window_of(measure: &Measure, instance: &mut ModelInstance, settings: &Settings) -> Result<Window, Failure> {
    let program = instance.program;
    let name = measure.quoted();
    let mut number = |key: &str, amount: &Option<Amount>| match amount {
        None => Ok(None),
        Some(Amount::Number(number, _)) => Ok(Some(*number)),
        Some(Amount::Expression(text)) => {
            let output = program.output_index(text);
            if program.system.arena.varies(program.system.outputs[output]) {
                let message = format!("in {name}, `{key}=` may read only parameters");
                return Err(Failure::from(Diagnostic::error(Code::UnknownName, message)));
            }
            Ok(Some(instance.values(&program.outputs)[output]))
        }
    };
    let from = number("from", &measure.from)?.unwrap_or(Window::WHOLE.from);
    let to = number("to", &measure.to)?.unwrap_or(Window::WHOLE.to);
    let band = number("band", &measure.band)?.unwrap_or(Window::WHOLE.band);
    let given = number("period", &measure.period)?;
    let fault = if !(0.0..to).contains(&from) {
        format!("its window, from {} s to {} s, holds no part of a run", rounded(from, 6), rounded(to, 6))
    } else if !(band > 0.0 && band < 1.0) {
        format!("the band is a fraction of the change, between 0 and 1, and not {}", rounded(band, 6))
    } else if given.is_some_and(|period| !(1e-90..1e90).contains(&period)) {
        "the period must be above zero".into()
    } else {
        let period = match given {
            None if measure.statistic.is_of_harmonics() => own_period(instance, settings, &name)?,
            given => given.unwrap_or(0.0),
        };
        return Ok(Window { from, to, band, period });
    };
    Err(Diagnostic::error(Code::OutOfRange, format!("in {name}, {fault}")).into())
}

fn own_period(instance: &ModelInstance, settings: &Settings, name: &str) -> Result<f64, Failure> {
    let given = settings.period.filter(|_| settings.from == StartFrom::Periodic);
    common_period(&mut instance.clone(), given).map_err(|fault| {
        let error = Diagnostic::error(fault.code, text![format!("{name} needs a fundamental, but "), &fault.message]);
        error.with_hint("give one in the measure, as `fundamental=50Hz` or `period=20ms`").into()
    })
}
