//! Whether a run's results hold when it is done more finely.

use halfarrow_core::diagnostic::{Code, Diagnostic, listed};
use serde::Serialize;

use crate::numeric::{largest, rounded};
use crate::{Program, Progress, Run, Settings, Stats};

/// The part of an output's range to which the first run must be right.
const WANTED: f64 = 1e-4;
/// A smaller change, as a part of an output's size, is rounding and shows no order.
const ROUNDING: f64 = 1e-12;
/// Up to this many steps, the runs are compared at every one.
const MOST_ROWS: f64 = 20_000.0;

/// It has no outputs if a run failed or was cancelled.
#[derive(Clone, Debug, Default)]
pub struct Convergence {
    /// The run that was asked for, and then two finer ones.
    pub levels: Vec<Level>,
    pub outputs: Vec<OutputChange>,
    /// The stop time that was given or chosen.
    pub stop: f64,
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Level {
    /// For a fixed-step method.
    pub step: Option<f64>,
    /// For the others.
    pub rtol: Option<f64>,
    pub stats: Stats,
}

#[derive(Clone, Debug, Serialize)]
pub struct OutputChange {
    #[serde(skip)]
    pub name: String,
    /// In the finest run. For an output that is constant, its size.
    pub range: f64,
    /// The largest difference at any row, from the first run to the second and from the second to the third.
    pub changes: [f64; 2],
    /// The power of the step with which the change shrinks. For a method that chooses its steps, of the mean step.
    pub order: Option<f64>,
    /// The first run's, if the changes go on shrinking as they do. `None` where they do not shrink.
    pub error: Option<f64>,
}

impl Program<'_> {
    /// Runs at steps of h, h/2 and h/4, or at tolerances that are ten and a hundred times tighter.
    pub fn converge(&self, settings: &Settings, progress: Progress) -> Convergence {
        let (mut result, mut runs, mut settings) = (Convergence::default(), Vec::new(), settings.clone());
        let is_fixed = settings.solver.fixed_order().is_some();
        if !is_fixed && settings.rtol < 1e-12 {
            let message = format!("`rtol` is {:?}, which cannot be made a hundred times tighter", settings.rtol);
            result.diagnostics.push(Diagnostic::error(Code::Limit, message).with_hint("start from 1e-12 or more"));
            return result;
        }
        // Rows at the ends of steps show the method's error, and not that of its interpolant.
        if let (true, Some(stop), Some(step)) = (is_fixed, settings.stop, settings.step)
            && (1.0..=MOST_ROWS).contains(&(stop / step).round())
            && (stop / step - (stop / step).round()).abs() < 1e-6
        {
            settings.points = (stop / step).round() as usize + 1;
        }
        for (done, share) in [(0.0, 1.0 / 7.0), (1.0 / 7.0, 2.0 / 7.0), (3.0 / 7.0, 4.0 / 7.0)] {
            let run = self.run(&settings, &mut |fraction| progress(done + share * fraction));
            let news = run.diagnostics.iter().filter(|diagnostic| runs.is_empty() || diagnostic.is_error());
            result.diagnostics.extend(news.cloned());
            let (step, rtol) = (settings.step.filter(|_| is_fixed), (!is_fixed).then_some(settings.rtol));
            result.levels.push(Level { step, rtol, stats: run.stats.clone() });
            result.stop = run.stop;
            if run.has_failed() || run.is_cancelled {
                return result;
            }
            settings = finer(Settings { stop: Some(run.stop), ..settings });
            runs.push(run);
        }
        let steps = |level: usize| runs[level].stats.accepted_steps as f64;
        let refinement = if is_fixed { 2.0 } else { steps(1) / steps(0) };
        result.outputs = (0..runs[0].outputs.len()).map(|output| compare(&runs, output, refinement)).collect();
        result
    }
}

impl Convergence {
    pub fn has_converged(&self) -> bool {
        !self.outputs.is_empty() && self.outputs.iter().all(OutputChange::is_right)
    }

    /// A table of the runs: each one's number, method, setting and steps.
    pub fn level_rows(&self) -> Vec<[String; 4]> {
        let level = |(level, number): (&Level, usize)| {
            let methods: Vec<&str> = level.stats.methods.iter().map(|method| method.name()).collect();
            let step = level.step.map(|step| format!("step {} s", rounded(step, 6)));
            let setting = step.or(level.rtol.map(|rtol| format!("rtol {rtol:e}"))).unwrap_or_default();
            [number.to_string(), methods.join("+"), setting, format!("{} steps", level.stats.accepted_steps)]
        };
        self.levels.iter().zip(1..).map(level).collect()
    }

    /// A table of the outputs, with its header first.
    pub fn change_rows(&self) -> Vec<[String; 6]> {
        let row = |output: &OutputChange| {
            let [first, second] = output.changes.map(|change| rounded(change, 3));
            let order = output.order.map_or("–".into(), |order| format!("{order:.2}"));
            let error = output.error.map_or("–".into(), |error| rounded(error, 2));
            [output.name.clone(), rounded(output.range, 4), first, second, order, error]
        };
        let header = ["output", "range", "1 → 2", "2 → 3", "order", "error of 1"].map(String::from);
        std::iter::once(header).chain(self.outputs.iter().map(row)).collect()
    }

    /// What the changes mean, in a sentence or two.
    pub fn verdict(&self) -> String {
        if self.has_converged() {
            return "The first run is right to 0.01 % of each output's range.".into();
        }
        let unsettled: Vec<&String> =
            self.outputs.iter().filter(|own| own.error.is_none()).map(|own| &own.name).collect();
        if !unsettled.is_empty() {
            return format!(
                "The changes in {} do not shrink. The runs are still too coarse, or the motion is chaotic, or a jump \
                 falls on either side of a row.",
                listed(unsettled)
            );
        }
        let Some(worst) = self.outputs.iter().max_by(|a, b| a.share().total_cmp(&b.share())) else {
            return String::new();
        };
        // With a margin, since the estimate is one.
        let gain = 0.5 * WANTED / worst.share();
        let advice = match (self.levels[0].step, self.levels[0].rtol, worst.order) {
            (Some(step), _, Some(order)) if order > 0.5 => {
                format!(" A step of about {} s would make that 0.01 %.", rounded(step * gain.powf(order.recip()), 1))
            }
            (_, Some(rtol), _) => format!(" An `rtol` of about {} would make that 0.01 %.", rounded(rtol * gain, 1)),
            _ => String::new(),
        };
        let percent = rounded(100.0 * worst.share(), 2);
        format!("The first run is off by about {percent} % of the range of `{}`.{advice}", worst.name)
    }
}

impl OutputChange {
    /// The error as a part of the range.
    fn share(&self) -> f64 {
        self.error.map_or(f64::INFINITY, |error| if error == 0.0 { 0.0 } else { error / self.range })
    }

    fn is_right(&self) -> bool {
        self.share() <= WANTED
    }
}

fn finer(mut settings: Settings) -> Settings {
    if settings.solver.fixed_order().is_some() {
        settings.step = settings.step.map(|step| 0.5 * step);
    } else {
        let tolerances = settings.state_atol.iter_mut().map(|pair| &mut pair.1).chain(&mut settings.atol);
        // Through its digits, so that a tenth of 1e-7 reads 1e-8.
        let tenth = |value: f64| format!("{:.12e}", 0.1 * value).parse().unwrap_or(0.1 * value);
        tolerances.chain([&mut settings.rtol]).for_each(|tolerance| *tolerance = tenth(*tolerance));
    }
    settings
}

fn compare(runs: &[Run], output: usize, refinement: f64) -> OutputChange {
    let changes = [0, 1].map(|level| {
        let [coarse, fine] = [level, level + 1].map(|level| &runs[level].outputs[output].values);
        // An event may stop each run at a time of its own, so the last rows go together.
        let shared = coarse.len().min(fine.len()) - 1;
        let pairs = coarse.iter().zip(fine).take(shared).chain(coarse.last().zip(fine.last()));
        largest(pairs.map(|(coarse, fine)| coarse - fine))
    });
    let values = runs[2].outputs[output].values.iter().copied();
    let size = largest(values.clone());
    let swing = values.clone().fold(f64::MIN, f64::max) - values.fold(f64::MAX, f64::min);
    let range = if swing > 1e3 * ROUNDING * size { swing } else { size };
    let (shrinking, total) = (changes[0] / changes[1], changes[0] + changes[1]);
    let is_clear = changes.iter().all(|&change| change > ROUNDING * size);
    OutputChange {
        name: runs[0].outputs[output].name.clone(),
        range,
        changes,
        order: (is_clear && refinement > 1.1).then(|| shrinking.ln() / refinement.ln()),
        // The sum of a geometric series. Changes far below what matters need not be regular.
        error: match shrinking {
            1.2.. => Some(changes[0] / (1.0 - shrinking.recip())),
            _ => (total <= 0.01 * WANTED * range).then_some(total),
        },
    }
}
