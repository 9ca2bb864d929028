//! The frequency response.

use halfarrow_analysis::frequency::{Features, Response, Sample, frequency_response};
use halfarrow_analysis::linear::{Purpose, sampling_warning};
use halfarrow_analysis::locus::{PADE_ORDER, Poles};
use halfarrow_analysis::records::FrequencyResponse;
use halfarrow_analysis::transfer::find_input;
use halfarrow_core::graph::{InputId, LoopFunction};
use halfarrow_draw::chart::{Chart, bode_chart, end_units, margin_chart, nyquist_chart};
use halfarrow_draw::ink::Theme;
use halfarrow_draw::picture::Picture;
use halfarrow_model::diagnostic::{Code, Diagnostic, Severity, Spelling};
use halfarrow_model::text;
use halfarrow_symbolic::normal_name;
use serde::{Deserialize, Serialize};

use super::transfer::{Found, Transfer};
use crate::compiled::{Compiled, Derived};
use crate::job::{Answer, Drawable, Faults, Job, Readable, Work, require};
use crate::options::{Ends, Symbols, View, budget};

/// So many of a model's loops are tried, and so many places in each.
const MAX_LOOPS: usize = 4;

/// Gives the frequency response, with its peak and bandwidth, and the gain and phase margins of its loop.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Bode {
    /// Any but a matrix or the initial values.
    pub ends: Ends,
    pub frequencies: Frequencies,
    pub view: View,
    pub chart: BodeChart,
    /// The most multiplications to spend on the matrices.
    pub budget: Option<usize>,
}

/// Where a frequency response is given.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Frequencies {
    /// Over a range that covers the poles and zeros, closely enough to draw.
    #[default]
    Sweep,
    /// At round numbers in that range, few enough for a table.
    Round,
    /// In rad/s.
    At(Vec<f64>),
}

/// What the picture of a frequency response shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum BodeChart {
    /// For a loop gain, it has the margins too.
    #[default]
    Bode,
    /// The loop gain with its margins marked. That is the response itself, unless it is inside a closed loop.
    Margins,
    /// Also of the loop gain.
    Nyquist,
}

pub struct BodeAnswer {
    pub features: Features,
    /// At the frequencies that were asked for.
    pub samples: Vec<Sample>,
    /// What the chart shows.
    pub curve: Vec<Sample>,
    response: Response,
    /// Where the chart is of another function than the response.
    charted_loop: Option<(Response, Features)>,
    units: [Option<String>; 2],
    chart: BodeChart,
}

impl Job for Bode {
    type Answer = BodeAnswer;

    fn perform(&self, model: &Compiled, work: &mut Work) -> Result<BodeAnswer, Faults> {
        let Responses { response, loop_gain, units } = self.responses(model, work)?;
        let mut features = response.features()?;
        let mut charted_loop = None;
        match loop_gain {
            LoopGain::Itself => {}
            LoopGain::None => features.margins = None,
            LoopGain::Other(gain) => {
                let of_loop = gain.features()?;
                features.margins.clone_from(&of_loop.margins);
                charted_loop = (self.chart != BodeChart::Bode).then_some((*gain, of_loop));
            }
        }
        if let Some(margins) = features.margins.as_mut().filter(|margins| margins.cut.is_some()) {
            margins.is_unstable = self.is_unstable(model);
            charted_loop.iter_mut().for_each(|(_, of_loop)| of_loop.margins = Some(margins.clone()));
        }
        let sweep = response.sweep()?;
        let samples = match &self.frequencies {
            Frequencies::Sweep => sweep.clone(),
            Frequencies::Round => {
                let samples = response.at(&round_frequencies(&sweep))?.into_iter();
                samples.filter(|sample| sample.magnitude().is_finite()).collect()
            }
            Frequencies::At(omegas) => {
                require("a frequency", omegas.iter().copied(), 0.0..=f64::MAX)?;
                response.at(omegas)?
            }
        };
        work.report(response.warnings(&samples));
        let charted = charted_loop.as_ref().map_or(&response, |charted| &charted.0);
        let (curve, chart) = match self.chart {
            BodeChart::Nyquist => (charted.widest_sweep()?, self.chart),
            BodeChart::Margins => (charted.sweep()?, self.chart),
            BodeChart::Bode if matches!(response.of_loop, Some((LoopFunction::Gain, _))) => (sweep, BodeChart::Margins),
            BodeChart::Bode => (sweep, self.chart),
        };
        let units = if charted_loop.is_some() { [None, None] } else { units };
        Ok(BodeAnswer { features, samples, curve, response, charted_loop, units, chart })
    }
}

struct Responses {
    response: Response,
    loop_gain: LoopGain,
    units: [Option<String>; 2],
}

/// What the margins are taken from.
enum LoopGain {
    Itself,
    Other(Box<Response>),
    None,
}

impl Bode {
    fn responses(&self, model: &Compiled, work: &mut Work) -> Result<Responses, Faults> {
        let one_only = || Diagnostic::error(Code::Unsupported, "a frequency response is from one input to one output");
        match &self.ends {
            Ends::One { input, output } => {
                let derived = work.solve(model, self.ends.outputs())?;
                let graph = derived.graph();
                let system = self.view.system(&derived, (self.ends.inputs(), Purpose::Functions), work)?;
                let input = normal_name(input.trim());
                let response = frequency_response(graph, &system, &input, output, budget(self.budget))?;
                let loop_gain =
                    self.enclosing_loop(model, &graph.control_loops(InputId(find_input(graph, &input)?)), work);
                Ok(Responses { response, loop_gain, units: end_units(graph, &derived.analysis.units, &input) })
            }
            Ends::Loop { function, .. } => {
                let derived = work.solve(model, self.ends.outputs())?;
                let mut of_loop = |function| self.of_loop(&self.view, &derived, function, work);
                let loop_gain = match function {
                    LoopFunction::Gain => LoopGain::Itself,
                    _ => LoopGain::Other(Box::new(of_loop(LoopFunction::Gain)?)),
                };
                Ok(Responses { response: of_loop(*function)?, loop_gain, units: [None, None] })
            }
            Ends::Impedance(_) | Ends::Admittance(_) => {
                let symbols = Symbols { budget: self.budget, ..Symbols::default() };
                let job = Transfer { ends: self.ends.clone(), view: self.view.clone(), symbols, ..Transfer::default() };
                let answer = job.perform(model, work)?;
                let Found::Function(function) = &answer.found else { return Err(one_only().into()) };
                Ok(Responses { response: Response::of(function)?, loop_gain: LoopGain::None, units: answer.units })
            }
            Ends::Several { .. } | Ends::Initial(_) => Err(one_only().into()),
        }
    }

    /// The margins do not show a pole that the loop gain cancels, or one of another loop.
    fn is_unstable(&self, model: &Compiled) -> Option<bool> {
        let derived = model.derive(self.ends.outputs());
        let view = self.view_of_loops().or_usual_point(&derived, &[]);
        let system = view.system_with_samples(&derived, (&[], Purpose::Matrices), &mut Work::unwatched()).ok()?;
        Some(Poles::of(derived.graph(), &system, PADE_ORDER, budget(self.budget)).ok()?.0.is_unstable())
    }

    /// The point is the response's own, though a loop has no input to find.
    fn view_of_loops(&self) -> View {
        let free = if self.view.free.is_empty() { self.ends.inputs() } else { &self.view.free };
        View { free: free.into(), ..self.view.clone() }
    }

    /// Each loop is cut at the first of its cuts that is closed at the operating point. Of loops in a row, it gives the one with the
    /// least phase margin.
    fn enclosing_loop(&self, model: &Compiled, loops: &[Vec<String>], work: &mut Work) -> LoopGain {
        let view = self.view_of_loops();
        let mut gains = Vec::new();
        for cuts in loops.iter().take(MAX_LOOPS) {
            for cut in cuts.iter().take(MAX_LOOPS) {
                let derived = model.derive(std::slice::from_ref(cut));
                match derived.analysis.system.as_ref().map(|_| self.of_loop(&view, &derived, LoopFunction::Gain, work))
                {
                    Some(Ok(gain)) if !gain.is_zero() => {
                        gains.push(gain);
                        break;
                    }
                    Some(Err(Faults(faults))) => {
                        work.report(faults.into_iter().take(1).map(|fault| Diagnostic {
                            severity: Severity::Warning,
                            message: text![format!("the loop through `{cut}` has no margins, since "), fault.message],
                            ..fault
                        }));
                        return LoopGain::None;
                    }
                    _ => {}
                }
            }
        }
        let margin =
            |gain: &Response| gain.features().ok().and_then(|found| found.margins?.phase).map_or(360.0, |it| it.amount);
        let least = gains.into_iter().min_by(|a, b| margin(a).total_cmp(&margin(b)));
        least.map_or(LoopGain::Itself, |gain| LoopGain::Other(Box::new(gain)))
    }

    /// `derived` has the cut as its output.
    fn of_loop(
        &self,
        view: &View,
        derived: &Derived,
        function: LoopFunction,
        work: &mut Work,
    ) -> Result<Response, Faults> {
        let budget = budget(self.budget);
        let opened = view.cut_system(derived, LoopFunction::Gain, work)?;
        let mut response = match Response::of_sampled_loop(&opened.0, &opened.1, function, budget)? {
            Some((response, warning)) => {
                work.report_new(warning);
                response
            }
            None => {
                let (graph, system) =
                    if function == LoopFunction::Gain { opened } else { view.cut_system(derived, function, work)? };
                work.report_new(sampling_warning(&system));
                frequency_response(
                    &graph,
                    &system,
                    &graph.inputs[graph.inputs.len() - 1].name,
                    &graph.outputs[0].name,
                    budget,
                )?
            }
        };
        response.of_loop = Some((function, derived.graph().outputs[0].name.trim().into()));
        Ok(response)
    }
}

/// 1, 2 and 5 in each decade of the sweep, or over many decades only their ends.
fn round_frequencies(sweep: &[Sample]) -> Vec<f64> {
    let [low, high] = [sweep.first(), sweep.last()].map(|end| end.map_or(0.0, |end| end.omega.log10()));
    let digits: &[f64] = if high - low > 8.0 { &[1.0] } else { &[1.0, 2.0, 5.0] };
    let decade = |power: i32| digits.iter().map(move |digit| digit * 10_f64.powi(power));
    (low.round() as i32..=high.round() as i32).flat_map(decade).filter(|omega| omega.log10() < high + 0.01).collect()
}

impl BodeAnswer {
    /// Whether the chart marks the margins, and says them in its caption.
    pub fn marks_margins(&self) -> bool {
        self.chart == BodeChart::Margins
    }

    pub fn chart(&self, title: &str) -> Chart {
        let draw = match self.chart {
            BodeChart::Bode => bode_chart,
            BodeChart::Margins => margin_chart,
            BodeChart::Nyquist => nyquist_chart,
        };
        let (response, features) =
            self.charted_loop.as_ref().map_or((&self.response, &self.features), |of| (&of.0, &of.1));
        draw(title, response, features, &self.curve, self.units.each_ref().map(Option::as_deref))
    }
}

impl Answer for BodeAnswer {
    type Record = FrequencyResponse;

    fn into_record(self, _: Spelling) -> Result<FrequencyResponse, Diagnostic> {
        Ok(self.response.record(&self.features, &self.samples))
    }
}

impl Readable for BodeAnswer {
    fn text(&self, _: Spelling) -> String {
        self.response.text(&self.features, &self.samples)
    }
}

impl Drawable for BodeAnswer {
    fn picture(&self, title: &str) -> Result<Picture, Diagnostic> {
        Ok(self.chart(title).picture(Theme::Light))
    }
}
