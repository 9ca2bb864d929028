//! The flags that choose the states, the mode and the operating point of an analysis.

use halfarrow_core::system::{At, States};
use halfarrow_sim::{parse_duration, parse_time};
use halfarrow_workbench::options::View;

#[derive(clap::Args)]
pub struct ViewArguments {
    /// Take small signals about `initial` values, the `steady` state before t = 0, the mean of the `periodic` state, or a time in a run
    #[arg(long, value_name = "POINT", value_parser = point, allow_hyphen_values = true)]
    at: Option<At>,
    /// Take the steady state in which this output has this value, such as "speed = 100 rad/s"; may be repeated
    #[arg(long, value_name = "Y=VALUE", allow_hyphen_values = true)]
    want: Vec<String>,
    /// An input to find for that, one for each --want [default: the analysis's inputs]
    #[arg(long, value_name = "U", requires = "want", value_delimiter = ',')]
    free: Vec<String>,
    /// The mode of the ideal switches, such as S=on,D=off
    #[arg(long, value_name = "SWITCH=MODE,…")]
    mode: Option<String>,
    /// The period of the periodic state [default: that of the model's waveforms]
    #[arg(long, value_name = "T", value_parser = parse_duration, allow_hyphen_values = true)]
    period: Option<f64>,
    /// The stores' states: displacements and momenta, or efforts and flows
    #[arg(long, ignore_case = true, default_value = "energy")]
    states: Variables,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Variables {
    Energy,
    Power,
}

impl From<ViewArguments> for View {
    fn from(ViewArguments { at, want, free, mode, period, states }: ViewArguments) -> Self {
        let states = match states {
            Variables::Energy => States::Energy,
            Variables::Power => States::Power,
        };
        Self { states, at, mode, period, want, free }
    }
}

pub fn point(text: &str) -> Result<At, String> {
    match &text.trim().to_lowercase()[..] {
        "initial" => Ok(At::Initial),
        "steady" => Ok(At::Steady),
        "periodic" => Ok(At::Periodic),
        word if word.starts_with(char::is_alphabetic) => {
            Err("it must be `initial`, `steady`, `periodic` or a time".into())
        }
        _ => parse_time(text).map(At::Time),
    }
}
