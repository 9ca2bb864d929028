//! Runs one cycle of a periodic motion.

use halfarrow_model::diagnostic::{Code, Diagnostic};

use super::Driver;
use crate::instance::ModelInstance;
use crate::instance::switching::time_resolution;
use crate::solver::{Integrator, Interpolant};
use crate::{Failure, Run, Settings};

/// So tight that the difference between two nearby cycles has six good figures.
const RTOL: f64 = 1e-12;
const MAX_STEPS: usize = 2_000_000;

pub struct CycleEnd<'p> {
    /// Just before the instant at the end, which belongs to the next cycle. Its time is set back to zero.
    pub instance: ModelInstance<'p>,
    /// Whether the states jumped on the way.
    pub has_jumps: bool,
}

/// `observe` is shown each step, with the fraction of it that counts. With `resolves_waveform`, the steps are short
/// enough to integrate over.
pub fn run_cycle<'p>(
    start: ModelInstance<'p>,
    period: f64,
    resolves_waveform: bool,
    mut observe: impl FnMut(&mut ModelInstance<'p>, &mut Integrator<'p>, f64),
) -> Result<CycleEnd<'p>, Failure> {
    let settings = Settings { rtol: RTOL, points: 1, max_steps: MAX_STEPS, ..Settings::default() };
    let mut driver = Driver::new(start, &settings, Run { stop: period, ..Run::default() })?;
    driver.integrator.options.is_sampled = resolves_waveform;
    let mut end = None;
    let mut has_jumps = false;
    while end.is_none() {
        if driver.is_over {
            let error = Diagnostic::error(Code::NoSteadyState, "an event ends the run, so it has no periodic state");
            return Err(error.into());
        }
        let outcome = driver.step(period, |driver, end_theta| {
            observe(&mut driver.instance, &mut driver.integrator, end_theta);
            has_jumps = driver.jump_count > 0;
            if driver.time >= period - time_resolution(period) {
                driver.integrator.load(&mut driver.instance, end_theta, Interpolant::Plain);
                end = Some(driver.instance.without_mode());
            }
        });
        outcome.or_else(|failure| if end.is_some() { Ok(()) } else { Err(failure) })?;
    }
    let mut instance = end.expect("the loop has ended")?;
    instance.load(0.0, &[]);
    instance.stats = Default::default();
    Ok(CycleEnd { instance, has_jumps })
}

/// Makes the jump with which a cycle begins. A run of whole cycles has the same one at its end, and must count it once.
pub fn pass_first_jump(start: &mut ModelInstance, period: f64) -> Result<(), Failure> {
    let settings = Settings { points: 1, ..Settings::default() };
    let driver = Driver::new(start.clone(), &settings, Run { stop: period, ..Run::default() })?;
    // An event would act again.
    if driver.recorder.run.events.is_empty() {
        start.load(0.0, driver.instance.without_mode()?.integrals());
    }
    Ok(())
}
