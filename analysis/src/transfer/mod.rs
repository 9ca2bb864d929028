//! Transfer functions: exact in the parameters, in lowest terms, with poles and zeros at the file's values.

mod channel;
mod exact;
mod factors;
mod hidden;
mod impedance;
mod initial;
mod lowest;
mod matrix;
mod quotient;
mod record;
mod routh;
mod sensitivity;
mod show;
mod standard;
#[cfg(test)]
mod tests;
mod tidy;
mod twins;
mod workspace;

pub(crate) use channel::Channel;
pub use exact::{ExactFunction, values_in_numbers};
use halfarrow_core::graph::{Graph, LoopFunction};
use halfarrow_model::diagnostic::{Code, Diagnostic, listed};
use halfarrow_model::text;
use halfarrow_model::text::OptionId;
use halfarrow_symbolic::{Arena, Evaluator, Expr, Substitution};
pub use hidden::Hidden;
pub use impedance::{admittance, impedance};
pub use initial::with_initial_impulse;
use lowest::{Ratio, Reduced};
pub use matrix::{TransferMatrix, transfer_matrix, with_usual_outputs};
pub use num_complex::Complex64;
use quotient::Quotient;
pub(crate) use routh::Routh;
use standard::Figure;
pub(crate) use workspace::Workspace;
pub use workspace::in_s;

use crate::linear::{
    Obstacle, PADE_ORDER, SYMBOLIC_BUDGET, Values, keep_symbols, parameter, separate_delays, slow_sampling,
};
use crate::numeric::{Factored, Failure, StepResponse, factor_channel, step_response};
use crate::printing::{Naming, Page};
use crate::system::AnalysisSystem;

const WANTED: &str = "transfer function";
/// Above this order, a model with numbers for most of its parameters is quicker by interpolation.
const INTERPOLATED_ORDER: usize = 10;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Options {
    pub form: Form,
    /// The limit on symbolic work, in multiplications.
    pub budget: usize,
    /// For a delay that is no factor of the function.
    pub pade_order: usize,
    /// Whether to give the Routh–Hurwitz conditions on the denominator.
    pub routh: bool,
    /// The parameters to give the function's sensitivity to.
    pub sensitivities: Vec<String>,
}

/// How a transfer function is written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Form {
    /// By powers of s, and with shared subexpressions if it is too long otherwise.
    #[default]
    Collected,
    Factored,
    /// Term by term, or not at all.
    Expanded,
    /// Never multiplied out, unless it takes that to cancel a factor.
    Shared,
}

#[derive(Clone, Debug)]
pub struct TransferFunction {
    pub input: String,
    pub output: String,
    /// How many of the model's modes are not poles, because the input cannot move them or the output cannot see them.
    pub hidden_modes: usize,
    pub hidden: Vec<Hidden>,
    /// Where every parameter that matters has a value. It lacks the factor of a delay.
    pub numeric: Option<Factored>,
    /// The time in that factor, in seconds, or 0.
    pub delay: f64,
    /// The parameters that matter and have none.
    pub missing_values: Vec<String>,
    pub warnings: Vec<Diagnostic>,
    meaning: Meaning,
    way: Method,
    page: Page,
    function: Quotient,
    figures: Vec<Figure>,
    /// By entry of `hidden`, its polynomial in s.
    hidden_shown: Vec<Option<Expr>>,
    routh: Option<Routh>,
    sensitivities: Vec<(String, Quotient)>,
    /// The delays that are Padé approximants.
    approximated: Vec<String>,
    pade_order: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Meaning {
    Transfer,
    Impedance,
    Admittance,
    /// With where it was cut.
    Loop(LoopFunction, String),
    /// The transform of the response from the initial values.
    Initial,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Method {
    /// The output over the input.
    Forward,
    Inverse,
}

impl Default for Options {
    fn default() -> Self {
        let budget = SYMBOLIC_BUDGET;
        let pade_order = PADE_ORDER;
        Self { form: Form::default(), budget, pade_order, routh: false, sensitivities: Vec::new() }
    }
}

/// From the input of that name to an output that was asked for when the model was analysed. Other inputs are zero.
pub fn transfer_function(
    graph: &Graph,
    system: &AnalysisSystem,
    input: &str,
    output: &str,
) -> Result<TransferFunction, Diagnostic> {
    transfer_function_with(graph, system, input, output, &Options::default())
}

pub fn transfer_function_with(
    graph: &Graph,
    system: &AnalysisSystem,
    input: &str,
    output: &str,
    options: &Options,
) -> Result<TransferFunction, Diagnostic> {
    let (input, output) = find_ends(graph, input, output)?;
    find(graph, system, input, output, Method::Forward, options).map_err(|fault| {
        let is_linear = |(candidate, _): (AnalysisSystem, _)| {
            Channel::find(&mut candidate.arena.clone(), graph, &candidate, input, output, options.budget).is_ok()
        };
        match fault.code == Code::Nonlinear && keep_symbols(graph, system, &[]).is_ok_and(is_linear) {
            true => fault.with_hint(text![
                "it is linear at the model's own values: put them in with ",
                OptionId::Numbers.if_offered(text![OptionId::Numbers, " or "]),
                OptionId::Keep
            ]),
            false => fault,
        }
    })
}

impl TransferFunction {
    /// Says what it is, where its graph was made by [`Graph::cut`].
    #[must_use]
    pub fn of_loop(self, function: LoopFunction, cut: &str) -> Self {
        Self { meaning: Meaning::Loop(function, cut.into()), ..self }
    }

    /// The same for [`with_initial_impulse`]. A transform has no gain, and what the impulse cannot move is just at rest.
    #[must_use]
    pub fn of_initial_values(self) -> Self {
        Self { meaning: Meaning::Initial, figures: Vec::new(), hidden: Vec::new(), ..self }
    }

    pub fn is_initial_response(&self) -> bool {
        self.meaning == Meaning::Initial
    }

    /// What it is of, for a title.
    pub fn subject(&self) -> String {
        match &self.meaning {
            Meaning::Loop(function, cut) => format!("{} at {cut}", function.name()),
            _ => format!("{} → {}", self.names()[1], self.names()[0]),
        }
    }

    /// The response to a unit step, or that from the initial values. It lacks the delay.
    pub fn time_response(&self) -> Option<StepResponse> {
        let mut function = self.numeric.clone()?;
        if self.is_initial_response() {
            function = function.times_s();
        }
        step_response(&function)
    }

    /// The name of what is above the line, and of what is below: for an impedance, the effort and the flow.
    pub fn names(&self) -> [&String; 2] {
        if self.way == Method::Forward { [&self.output, &self.input] } else { [&self.input, &self.output] }
    }

    /// Whether a Padé approximant stands for a delay.
    pub fn is_approximate(&self) -> bool {
        !self.approximated.is_empty()
    }

    /// The coefficients above and below the line from s⁰ up, and the time of a delay, in the system's parameters.
    pub fn into_parts(self) -> (Arena, [Vec<Expr>; 2], Option<Expr>) {
        let Page { mut arena, definitions, .. } = self.page;
        let Quotient { ratio, delay, .. } = self.function;
        let mut spelt_out = Substitution::default();
        for (symbol, value) in definitions.entries {
            let value = spelt_out.apply(&mut arena, value);
            spelt_out.insert(&arena, symbol, value);
        }
        let mut side =
            |side: Vec<Expr>| side.into_iter().map(|coefficient| spelt_out.apply(&mut arena, coefficient)).collect();
        let sides = [side(ratio.numerator), side(ratio.denominator)];
        (arena, sides, delay)
    }
}

fn find(
    graph: &Graph,
    system: &AnalysisSystem,
    input: usize,
    output: usize,
    way: Method,
    options: &Options,
) -> Result<TransferFunction, Diagnostic> {
    let &Options { form, budget, pade_order, .. } = options;
    let varied: Vec<_> =
        options.sensitivities.iter().map(|name| parameter(graph, system, name)).collect::<Result<_, _>>()?;
    let undelayed = (!system.delays.is_empty()).then(|| separate_delays(graph, system, input, output, pade_order));
    let undelayed = undelayed.transpose()?;
    let system = undelayed.as_ref().map_or(system, |undelayed| &undelayed.system);
    let mut warnings = Vec::from_iter(undelayed.iter().filter_map(|undelayed| undelayed.warning.clone()));
    let mut delay = undelayed.as_ref().and_then(|undelayed| undelayed.factor);

    let mut arena = system.arena.clone();
    let whole = Channel::with_twins(&mut arena, graph, system, input, output, budget)?;
    let channel = whole.clone().without_twins(&mut arena, system);
    let work = &mut Workspace::new(&mut arena, system, budget);
    let Reduced { mut ratio, is_fragile } = reduced(work, graph, &channel, form)?;
    warnings.extend(is_fragile.then(|| {
        let message =
            "a factor was divided out of shared coefficients, which are exact but lose digits in floating point";
        Diagnostic::warning(Code::IllConditioned, message)
            .with_hint(text![OptionId::Keep, " puts the numbers in exactly"])
    }));
    let mut hidden = if whole.a.len() < system.order { work.hidden_by_structure(input, output) } else { Vec::new() };
    hidden.extend(work.hidden_by_cancelling(&whole, &ratio.denominator));
    let hidden_modes = system.order + 1 - ratio.denominator.len();
    let (mut numeric, mut missing_values) = in_numbers(work.arena, graph, system, &channel, &mut warnings);
    let input = graph.inputs[input].name.clone();
    let output = graph.outputs[output].name.clone();
    if ratio.is_zero() && (way == Method::Inverse || !varied.is_empty()) {
        let lacking = if way == Method::Inverse { "inverse" } else { "relative sensitivity" };
        let message = format!("`{input}` has no effect on `{output}`, and a function of zero has no {lacking}");
        return Err(Diagnostic::error(Code::Singular, message).naming([input]));
    }
    if way == Method::Inverse {
        ratio = work.inverse(ratio);
        (numeric, delay) = (numeric.and_then(Factored::reciprocal), delay.map(|time| work.arena.neg(time)));
    }

    work.turn_differences(&mut ratio);
    let factors = (form == Form::Factored && !ratio.is_zero()).then(|| {
        let blocks = work.blocks_of_channel(&channel);
        work.factored(&ratio, &blocks)
    });
    let mut figures = work.standard_figures(&ratio);
    let mut routh = options.routh.then(|| work.routh(&ratio.denominator)).transpose()?;
    let mut sensitivities = Vec::new();
    for symbol in varied {
        let found = work.sensitivity(&ratio, delay, symbol, form).ok_or_else(|| too_large(graph, system, form))?;
        // Its denominator is the product of the function's two sides, and reads best as that.
        let sides = [ratio.numerator.clone(), ratio.denominator.clone()];
        let is_short = sides.iter().all(|side| side.len() <= 8) && form == Form::Collected;
        let factors = ((is_short || form == Form::Factored) && !found.is_zero()).then(|| work.factored(&found, &sides));
        sensitivities.push((work.arena.name(symbol).to_owned(), Quotient::new(found, factors, None)));
    }
    let hidden_shown = hidden.iter().map(|hidden| hidden.polynomial(work)).collect();
    let exact = delay.map_or(Expr::ZERO, |time| Values::new(work.arena, system).exact(work.arena, time));
    let seconds = Evaluator::default().value(work.arena, exact);
    let unknown = work.arena.symbols(&[exact]).into_iter().map(|symbol| work.arena.name(symbol).to_owned());
    missing_values.extend(Vec::from_iter(unknown.filter(|name| !missing_values.contains(name))));
    let numeric = numeric.filter(|_| seconds.is_finite());
    let mut function = Quotient::new(ratio, factors, delay);
    let s = work.s;

    let mut shown = Vec::new();
    let mut unshown = Vec::new();
    for quotient in std::iter::once(&mut function).chain(sensitivities.iter_mut().map(|sensitivity| &mut sensitivity.1))
    {
        let [seen, unseen] = quotient.expressions();
        shown.extend(seen);
        unshown.extend(unseen);
    }
    shown
        .extend(figures.iter_mut().map(|figure| &mut figure.expr).chain(routh.iter_mut().flat_map(Routh::expressions)));
    let naming = match form {
        Form::Collected | Form::Factored => Naming::WhereLong,
        Form::Expanded => Naming::Never,
        Form::Shared => Naming::Always,
    };
    let mut page = Page::with(arena, graph, system, naming, shown, unshown);
    function.arrange(&mut page, graph, s, form);
    sensitivities.iter_mut().for_each(|sensitivity| sensitivity.1.arrange(&mut page, graph, s, form));
    Ok(TransferFunction {
        input,
        output,
        hidden_modes,
        hidden,
        numeric,
        delay: seconds,
        missing_values,
        warnings,
        meaning: Meaning::Transfer,
        way,
        page,
        function,
        figures,
        hidden_shown,
        routh,
        sensitivities,
        approximated: undelayed.map(|undelayed| undelayed.approximated).unwrap_or_default(),
        pade_order,
    })
}

fn reduced(work: &mut Workspace, graph: &Graph, channel: &Channel, form: Form) -> Result<Reduced, Diagnostic> {
    let system = work.system;
    if system.has_numbers()
        && channel.a.len() > INTERPOLATED_ORDER
        && let Some(ratio) = work.interpolated(channel)
    {
        return Ok(Reduced { ratio, is_fragile: false });
    }
    let whole = channel.ratio(work.arena, work.budget).ok_or_else(|| too_large(graph, system, Form::Shared))?;
    work.lowest_terms(whole, form, |work| work.blocks_of_channel(channel)).ok_or_else(|| too_large(graph, system, form))
}

fn too_large(graph: &Graph, system: &AnalysisSystem, form: Form) -> Diagnostic {
    let limit = Obstacle::Budget.diagnostic(graph, system, WANTED, None);
    let message = "the transfer function has too many terms to be expanded".into();
    if form == Form::Expanded { Diagnostic { message, ..limit } } else { limit }
}

/// The poles and zeros, or else the values that they need.
fn in_numbers(
    arena: &mut Arena,
    graph: &Graph,
    system: &AnalysisSystem,
    channel: &Channel,
    warnings: &mut Vec<Diagnostic>,
) -> (Option<Factored>, Vec<String>) {
    match factor_channel(arena, system, &channel.a, [&channel.b, &channel.c, &channel.d]) {
        Ok(found) => {
            warnings.extend(found.warning());
            warnings.extend(slow_sampling(system, &found.poles));
            (Some(found), Vec::new())
        }
        Err(Failure::Missing(names))
            if system.point().is_none()
                || names.iter().all(|name| graph.parameters.iter().any(|parameter| parameter.name == *name)) =>
        {
            (None, names)
        }
        // The operating point needs every value.
        Err(Failure::Missing(_)) => {
            let parameters =
                graph.parameters.iter().filter(|parameter| parameter.value.is_none()).map(|parameter| &parameter.name);
            let inputs = graph.inputs.iter().filter(|input| input.waveform.is_none()).map(|input| &input.name);
            (None, parameters.chain(inputs).cloned().collect())
        }
        Err(Failure::NotFinite) => {
            warnings.push(
                Diagnostic::warning(Code::NotFinite, "the poles and zeros cannot be computed at the model's values")
                    .with_hint("look for a value of zero that the equations divide by, or one of extreme size"),
            );
            (None, Vec::new())
        }
    }
}

/// The indices of an input and an output.
pub(crate) fn find_ends(graph: &Graph, input: &str, output: &str) -> Result<(usize, usize), Diagnostic> {
    let to = graph.outputs.iter().position(|known| known.name == output);
    let to = to.ok_or_else(|| Diagnostic::error(Code::UnknownName, format!("`{output}` is not among the outputs")));
    Ok((find_input(graph, input)?, to?))
}

pub fn find_input(graph: &Graph, name: &str) -> Result<usize, Diagnostic> {
    let name = &*halfarrow_symbolic::normal_name(name);
    graph.inputs.iter().position(|known| known.name == name).ok_or_else(|| unknown_input(graph, name))
}

fn no_inputs() -> Diagnostic {
    Diagnostic::error(Code::UnknownName, "the model has no input, so it has no transfer function").with_hint(text![
        "add a source, or an entry under `inputs`; `equations` with ",
        OptionId::Characteristic,
        " needs neither"
    ])
}

fn unknown_input(graph: &Graph, name: &str) -> Diagnostic {
    let is_source = graph.elements.iter().any(|element| element.name == name && element.kind.is_source());
    let message = if is_source {
        format!("`{name}` is not an input, because its value reads other variables or signals")
    } else {
        format!("the model has no input `{name}`")
    };
    Diagnostic::error(Code::UnknownName, message).with_hint(match graph.inputs.len() {
        0 => "the model has no inputs at all: add a source, or an entry under `inputs`".into(),
        1 => format!("its input is `{}`", graph.inputs[0].name),
        _ => format!("its inputs are {}", listed(graph.inputs.iter().map(|input| &input.name))),
    })
}
