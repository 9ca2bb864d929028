//! What the commands that run a model share: their flags and the progress bar.

use std::io::{self, Write};
use std::time::{Duration, Instant};

use clap::builder::PossibleValuesParser;
use halfarrow_model::diagnostic::{Code, Diagnostic};
use halfarrow_model::{Model, Simulation};
use halfarrow_sim::{Program, Progress, Run, Settings, Solver, StartFrom, parse_duration, parse_positive, rounded};
use indicatif::{ProgressBar, ProgressStyle};

use crate::load::Solved;
use crate::report::{Outcome, Report};

/// Each flag goes before the model's `simulation`.
#[derive(clap::Args)]
#[command(next_help_heading = "The run")]
pub struct RunArguments {
    /// When to stop, such as 3 or 20ms [default: once the model has settled or repeats itself]
    #[arg(long, value_name = "T", value_parser = parse_duration, allow_hyphen_values = true)]
    pub stop: Option<f64>,
    /// How many rows, equally spaced, both ends included [default: 501, and more where those would misrepresent a waveform]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(2..))]
    points: Option<u64>,
    /// Start from the initial values, or from the steady state before t = 0
    #[arg(long, value_parser = PossibleValuesParser::new(Simulation::STARTS), ignore_case = true)]
    from: Option<String>,
    /// The method; euler, backward-euler, trapezoid and rk4 need --step [default: auto]
    #[arg(long, value_parser = PossibleValuesParser::new(Simulation::SOLVERS), ignore_case = true)]
    solver: Option<String>,
    /// The step of a fixed-step method
    #[arg(long, value_name = "H", value_parser = parse_duration, allow_hyphen_values = true)]
    step: Option<f64>,
    /// The longest step of the other methods
    #[arg(long, value_name = "H", value_parser = parse_duration, allow_hyphen_values = true)]
    max_step: Option<f64>,
    /// The relative tolerance [default: 1e-7]
    #[arg(long, value_parser = parse_positive, allow_hyphen_values = true)]
    rtol: Option<f64>,
    /// The absolute tolerance of all states, or of one; may be repeated [default: from each state's change]
    #[arg(long, value_name = "[STATE=]VALUE", value_parser = tolerance, allow_hyphen_values = true)]
    atol: Vec<(Option<String>, f64)>,
    /// Do not locate events and switching points, to show what location is for
    #[arg(long)]
    no_events: bool,
    /// The most steps to take [default: 500000000]
    #[arg(long, value_name = "N")]
    max_steps: Option<usize>,
    /// The most events and switching points to locate [default: 100000000]
    #[arg(long, value_name = "N")]
    max_events: Option<usize>,
}

impl RunArguments {
    /// With no warning for a flag that the solver has no use for.
    pub fn as_given(&self, model: &Model) -> Outcome<Settings> {
        let file = Settings::from_model(&model.simulation)?;
        let mut settings = Settings {
            stop: self.stop.or(file.stop),
            points: self.points.map_or(file.points, |points| points.try_into().unwrap_or(usize::MAX)),
            adds_rows: self.points.is_none() && file.adds_rows,
            from: match &self.from {
                Some(word) if word.eq_ignore_ascii_case("steady") => StartFrom::Steady,
                Some(_) => StartFrom::Initial,
                None => file.from,
            },
            solver: self.solver.as_deref().and_then(Solver::from_name).unwrap_or(file.solver),
            step: self.step.or(file.step),
            max_step: self.max_step,
            rtol: self.rtol.unwrap_or(file.rtol),
            locate_events: !self.no_events,
            max_steps: self.max_steps.unwrap_or(file.max_steps),
            max_events: self.max_events.unwrap_or(file.max_events),
            ..file
        };
        if let Some(&(_, value)) = self.atol.iter().rfind(|pair| pair.0.is_none()) {
            (settings.atol, settings.state_atol) = (Some(value), vec![]);
        }
        settings.state_atol.extend(self.atol.iter().filter_map(|(name, value)| Some((name.clone()?, *value))));
        Ok(settings)
    }

    pub fn settings(&self, model: &Model, report: &mut Report) -> Outcome<Settings> {
        let settings = self.as_given(model)?;
        let name = settings.solver.name();
        let is_fixed = settings.solver.fixed_order().is_some();
        let idle = match (is_fixed, self.step, self.max_step) {
            (false, Some(_), _) => Some(("--step", "use `--max-step`, or a fixed-step method such as `--solver rk4`")),
            (true, _, Some(_)) => Some(("--max-step", "its steps are those of `--step`")),
            _ => None,
        };
        report.add(idle.map(|(flag, hint)| {
            Diagnostic::warning(Code::Unsupported, format!("`{flag}` has no effect on the solver `{name}`"))
                .with_hint(hint)
        }));
        Ok(settings)
    }
}

pub fn compile(Solved { graph, system, .. }: &Solved) -> Program<'_> {
    Program::compile(graph, system)
}

/// The run's diagnostics go to the report. A run that has no row stops the command.
pub fn simulate(program: &Program, settings: &Settings, report: &mut Report) -> Outcome<Run> {
    let mut run = with_progress(|progress| program.run(settings, progress));
    report.add(std::mem::take(&mut run.diagnostics));
    if run.time.is_empty() {
        report.stop_on_errors()?;
    }
    record_settings(settings, run.stop, report)?;
    Ok(run)
}

/// The bar draws only on a terminal, and only once the work has proved to be long.
pub fn with_progress<T>(work: impl FnOnce(Progress) -> T) -> T {
    let started = Instant::now();
    let mut bar = None;
    let result = work(&mut |fraction| {
        if started.elapsed() > Duration::from_millis(500) {
            bar.get_or_insert_with(|| progress_bar(1000)).set_position((1000.0 * fraction) as u64);
        }
        true
    });
    bar.inspect(ProgressBar::finish_and_clear);
    result
}

pub fn progress_bar(length: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {percent} %, {eta} left").expect("the template is valid");
    ProgressBar::new(length).with_style(style)
}

/// JSON gets all that is needed to repeat the run. People are told only of a stop time that was chosen for them.
pub fn record_settings(settings: &Settings, stop: f64, report: &mut Report) -> Outcome {
    if report.is_json() {
        report.field("version", env!("CARGO_PKG_VERSION"))?;
        report.field("settings", Settings { stop: Some(stop), ..settings.clone() })?;
    } else if settings.stop.is_none() {
        let stop = rounded(stop, 4);
        let _ = writeln!(io::stderr(), "note: no stop time was given, so {stop} s was chosen; --stop sets one");
    }
    Ok(())
}

fn tolerance(text: &str) -> Result<(Option<String>, f64), String> {
    let (state, value) = text.split_once('=').map_or((None, text), |(state, value)| (Some(state.trim().into()), value));
    Ok((state, parse_positive(value)?))
}
