//! The flags of the commands that run a model.

use clap::builder::PossibleValuesParser;
use halfarrow_model::Simulation;
use halfarrow_sim::{Solver, StartFrom, parse_duration, parse_positive};
use halfarrow_workbench::options::RunOptions;

/// Each flag goes before the model's `simulation`.
#[derive(clap::Args)]
#[command(next_help_heading = "The run")]
pub struct RunArguments {
    /// When to stop, such as 3 or 20ms [default: once the model has settled or repeats itself]
    #[arg(long, value_name = "T", value_parser = parse_duration, allow_hyphen_values = true)]
    stop: Option<f64>,
    /// How many rows, equally spaced, both ends included [default: 501, and more where those would misrepresent a waveform]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(2..))]
    points: Option<u64>,
    /// Start from the initial values, from the steady state before t = 0, or on the periodic state
    #[arg(long, value_parser = PossibleValuesParser::new(Simulation::STARTS), ignore_case = true)]
    from: Option<String>,
    /// The period of the periodic state [default: that of the model's waveforms]
    #[arg(long, value_name = "T", value_parser = parse_duration, allow_hyphen_values = true)]
    period: Option<f64>,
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

impl From<RunArguments> for RunOptions {
    fn from(flags: RunArguments) -> Self {
        Self {
            stop: flags.stop,
            points: flags.points.map(|points| points.try_into().unwrap_or(usize::MAX)),
            from: flags.from.as_deref().and_then(StartFrom::from_name),
            period: flags.period,
            solver: flags.solver.as_deref().and_then(Solver::from_name),
            step: flags.step,
            max_step: flags.max_step,
            rtol: flags.rtol,
            atol: flags.atol.iter().rfind(|(state, _)| state.is_none()).map(|&(_, value)| value),
            state_atol: flags.atol.into_iter().filter_map(|(state, value)| Some((state?, value))).collect(),
            skips_event_location: flags.no_events,
            max_steps: flags.max_steps,
            max_events: flags.max_events,
        }
    }
}

fn tolerance(text: &str) -> Result<(Option<String>, f64), String> {
    let (state, value) = text.split_once('=').map_or((None, text), |(state, value)| (Some(state.trim().into()), value));
    Ok((state, parse_positive(value)?))
}
