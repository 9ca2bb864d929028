//! One number from a whole run, such as `overshoot(shaft.f)`. It is taken from the steps, independently of the rows.

use std::str::FromStr;

use halfarrow_model::diagnostic::{did_you_mean, excerpt, listed, nearest};

#[derive(Clone, Debug, PartialEq)]
pub struct Measure {
    /// As it was typed.
    pub name: String,
    pub statistic: Statistic,
    /// The expression that is measured.
    pub output: String,
}

/// The last three are of the change from the first value to the final one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Statistic {
    Final,
    Max,
    Min,
    Mean,
    Rms,
    Integral,
    /// As a fraction.
    Overshoot,
    /// From 10 % to 90 %.
    RiseTime,
    /// To within 2 %.
    SettlingTime,
}

const STATISTICS: [(&str, Statistic); 9] = [
    ("final", Statistic::Final),
    ("max", Statistic::Max),
    ("min", Statistic::Min),
    ("mean", Statistic::Mean),
    ("rms", Statistic::Rms),
    ("integral", Statistic::Integral),
    ("overshoot", Statistic::Overshoot),
    ("rise_time", Statistic::RiseTime),
    ("settling_time", Statistic::SettlingTime),
];

impl FromStr for Measure {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let names = STATISTICS.map(|pair| pair.0);
        let choices = || format!("the measures are {}", names.join(", "));
        let call = text.trim().strip_suffix(')').and_then(|call| call.split_once('('));
        let Some((word, output)) = call.filter(|call| !call.1.trim().is_empty() && is_one_argument(call.1)) else {
            return Err(format!("write one measure of one expression, such as `max(C.e)`; {}", choices()));
        };
        let spelt = word.trim().to_lowercase().replace([' ', '-'], "_");
        let Some(&(_, statistic)) = STATISTICS.iter().find(|pair| pair.0 == spelt) else {
            let meant = nearest(&spelt, names)
                .map_or_else(|| format!("; {}", choices()), |suggestion| did_you_mean(Some(suggestion)));
            return Err(format!("{} is not a measure{meant}", listed([excerpt(word.trim())])));
        };
        Ok(Self { name: text.into(), statistic, output: output.trim().into() })
    }
}

/// Not so in `max(a) - min(b)` or `max(a, b)`.
fn is_one_argument(text: &str) -> bool {
    let deeper = |depth: usize, character| match character {
        '(' => Some(depth + 1),
        ')' => depth.checked_sub(1),
        ',' if depth == 0 => None,
        _ => Some(depth),
    };
    text.chars().try_fold(0, deeper).is_some()
}

impl Statistic {
    pub(crate) fn is_of_the_change(self) -> bool {
        matches!(self, Self::Overshoot | Self::RiseTime | Self::SettlingTime)
    }
}

impl Measure {
    /// From that of its output.
    pub fn unit(&self, of_output: Option<String>) -> Option<String> {
        match self.statistic {
            Statistic::Overshoot => None,
            Statistic::RiseTime | Statistic::SettlingTime => Some("s".into()),
            Statistic::Integral => of_output.map(|unit| match &unit[..] {
                "1" => "s".into(),
                "W" => "J".into(),
                "A" => "C".into(),
                _ if unit.contains('/') => unit.strip_suffix("/s").map_or_else(|| format!("s·{unit}"), String::from),
                _ => format!("{unit}·s"),
            }),
            _ => of_output,
        }
    }
}
