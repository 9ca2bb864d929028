//! One number from a run, such as `overshoot(shaft.f)`. It is taken from the steps, independently of the rows.

mod parse;
mod window;

use halfarrow_model::units::Unit;

pub use self::window::Window;

#[derive(Clone, Debug, PartialEq)]
pub struct Measure {
    /// As it was typed.
    pub name: String,
    pub statistic: Statistic,
    /// The expression that is measured.
    pub output: String,
    pub from: Option<Amount>,
    pub to: Option<Amount>,
    /// In place of the final value.
    pub target: Option<Amount>,
    /// For a settling time, as a fraction of the change.
    pub band: Option<Amount>,
    /// Of the fundamental, in place of the model's own.
    pub period: Option<Amount>,
    /// The number of the harmonic, or for distortion the highest that counts.
    pub harmonic: Option<u32>,
}

/// The value of one of a measure's options.
#[derive(Clone, Debug, PartialEq)]
pub enum Amount {
    /// In SI, with the unit that it was typed in.
    Number(f64, Option<Unit>),
    Expression(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Statistic {
    Final,
    Max,
    Min,
    Ripple,
    Mean,
    Rms,
    Integral,
    /// As a fraction.
    Overshoot,
    /// From 10 % to 90 %.
    RiseTime,
    SettlingTime,
    /// The amplitude of one.
    Harmonic,
    /// That of a harmonic, against a sine that starts at t = 0.
    Phase,
    /// Total harmonic distortion, as a fraction of the fundamental.
    Thd,
}

impl Statistic {
    pub const ALL: [(&str, Self); 13] = [
        ("final", Self::Final),
        ("max", Self::Max),
        ("min", Self::Min),
        ("ripple", Self::Ripple),
        ("mean", Self::Mean),
        ("rms", Self::Rms),
        ("integral", Self::Integral),
        ("overshoot", Self::Overshoot),
        ("rise_time", Self::RiseTime),
        ("settling_time", Self::SettlingTime),
        ("harmonic", Self::Harmonic),
        ("phase", Self::Phase),
        ("thd", Self::Thd),
    ];

    pub(crate) fn is_of_the_change(self) -> bool {
        matches!(self, Self::Overshoot | Self::RiseTime | Self::SettlingTime)
    }

    pub(crate) fn is_of_harmonics(self) -> bool {
        matches!(self, Self::Harmonic | Self::Phase | Self::Thd)
    }
}

impl Measure {
    /// With no options.
    pub fn plain(name: &str, statistic: Statistic, output: &str) -> Self {
        let (name, output) = (name.into(), output.trim().into());
        Self { name, statistic, output, from: None, to: None, target: None, band: None, period: None, harmonic: None }
    }

    /// Each option that may be an expression, with its key.
    pub(crate) fn amounts(&self) -> impl Iterator<Item = (&'static str, &Amount)> {
        let Self { from, to, target, band, period, .. } = self;
        let all = [("from", from), ("to", to), ("target", target), ("band", band), ("period", period)];
        all.into_iter().filter_map(|(key, amount)| Some((key, amount.as_ref()?)))
    }

    /// All that must be outputs of the run.
    pub(crate) fn expressions(&self) -> impl Iterator<Item = &String> {
        [&self.output].into_iter().chain(self.amounts().filter_map(|(_, amount)| amount.expression()))
    }

    /// Whether it needs more of a run than its last row.
    pub(crate) fn follows_waveform(&self) -> bool {
        self.statistic != Statistic::Final || self.to.is_some()
    }

    /// Whether a stop time that is chosen for it must let the model settle, or repeat itself, to the last digits.
    pub(crate) fn must_settle(&self) -> bool {
        self.to.is_none() && (self.statistic.is_of_the_change() || self.statistic.is_of_harmonics())
    }

    /// Whether the stop time that suits a plot suits it too.
    pub fn takes_usual_stop(&self) -> bool {
        !self.must_settle() && self.from.is_none() && self.to.is_none()
    }

    /// Whether the two can share a stop time that is chosen, with no effect on either's value.
    pub(crate) fn shares_stop_with(&self, other: &Self) -> bool {
        match (&self.to, &other.to) {
            (None, None) => self.must_settle() == other.must_settle() && self.from == other.from,
            (first, second) => first.is_some() && second.is_some(),
        }
    }

    /// From that of its output.
    pub fn unit(&self, of_output: Option<String>) -> Option<String> {
        match self.statistic {
            Statistic::Overshoot | Statistic::Thd => None,
            Statistic::RiseTime | Statistic::SettlingTime => Some("s".into()),
            Statistic::Phase => Some("rad".into()),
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

    /// For messages.
    pub(crate) fn quoted(&self) -> String {
        format!("`{}`", halfarrow_model::diagnostic::excerpt(&self.name))
    }
}

impl Amount {
    pub(crate) fn expression(&self) -> Option<&String> {
        match self {
            Self::Number(..) => None,
            Self::Expression(text) => Some(text),
        }
    }
}
