//! Results as plain values that can be serialised. Expressions are exact, and in the notation that was asked for.
//! Numbers are in SI, and a complex one is `[re, im]`.

use halfarrow_core::system::At;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

/// Expressions by name.
pub type Expressions = IndexMap<String, String>;
/// Names for shared subexpressions, each free to read those before it.
pub type Definitions = Vec<(String, String)>;

/// A model's state equations, and whatever else they read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Equations {
    /// That of the ideal switches, as in `S=on,D=off`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mode: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub exits: Vec<Exit>,
    pub states: Vec<String>,
    pub inputs: Vec<String>,
    pub definitions: Definitions,
    /// By state, its rate.
    pub derivatives: Vec<String>,
    /// The stores' variables that are no states.
    pub dependent: Expressions,
    pub signals: Expressions,
    pub outputs: Expressions,
    pub implicit: Vec<Implicit>,
    pub held: IndexMap<String, Held>,
    pub delayed: IndexMap<String, Delayed>,
    /// Those that have no closed form.
    pub integrals: IndexMap<String, Integral>,
    #[serde(flatten)]
    pub state_space: Option<StateSpace>,
    /// The polynomial's coefficients, the highest power of s first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub characteristic: Option<Vec<String>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub routh: Option<Routh>,
    #[serde(flatten)]
    pub operating_point: Option<OperatingPoint>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub energy: Option<EnergyBalance>,
}

/// A way out of a mode.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Exit {
    pub switch: String,
    /// The mode that the switch then takes.
    pub to: String,
    pub when: String,
}

/// Values that must be solved for numerically.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Implicit {
    pub unknowns: Vec<String>,
    /// As many expressions, which are zero at the solution.
    pub residuals: Vec<String>,
    pub elements: Vec<String>,
}

/// A value that is constant between instants.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Held {
    /// Only events change it.
    Mode {
        initial: String,
    },
    Sample {
        input: String,
        period: String,
    },
}

/// What `input` was a `time` ago, and `initial` until then.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Delayed {
    pub input: String,
    pub time: String,
    pub initial: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Integral {
    pub integrand: String,
    pub variable: String,
    pub upper: String,
}

/// By name: `A`, `B`, `C` and `D`, `B_rate` and `D_rate` where the inputs' rates enter, and any offsets. Each is by rows.
pub type Matrices<Entry> = IndexMap<String, Vec<Vec<Entry>>>;

/// The matrices in symbols.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct StateSpace {
    /// The outputs that `C` and `D` give.
    pub y: Vec<String>,
    #[serde(flatten, deserialize_with = "matrices")]
    pub matrices: Matrices<String>,
}

/// Flattened beside other keys, which are passed over.
fn matrices<'de, D: serde::Deserializer<'de>, Entry: Deserialize<'de>>(from: D) -> Result<Matrices<Entry>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Value<Entry> {
        Matrix(Vec<Vec<Entry>>),
        Other(serde::de::IgnoredAny),
    }
    let all = IndexMap::<String, Value<Entry>>::deserialize(from)?.into_iter();
    Ok(all
        .filter_map(|(name, value)| if let Value::Matrix(rows) = value { Some((name, rows)) } else { None })
        .collect())
}

/// The Routh–Hurwitz conditions for all roots but those at the origin to be stable.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Routh {
    pub definitions: Definitions,
    pub conditions: Vec<Condition>,
    /// How many more hold for all positive parameters.
    pub always_hold: usize,
    pub never_stable: bool,
    /// How many roots are at the origin.
    pub at_origin: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub at_zero: Option<AtZero>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Condition {
    /// An inequality.
    pub condition: String,
    /// At the model's values, if it has them.
    pub holds: Option<bool>,
}

/// The parameters that are taken as positive, but are 0 in the model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AtZero {
    pub parameters: Vec<String>,
    /// Whether that breaks a condition that holds for all positive parameters.
    pub fails: bool,
}

/// The point that small signals are taken about.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct OperatingPoint {
    pub at: At,
    /// The symbols of the point that the expressions read, with their values.
    pub point: IndexMap<String, Option<f64>>,
}

/// The stored energy and its rate, and then their terms by element.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct EnergyBalance {
    #[serde(rename = "H")]
    pub total: String,
    pub rate: String,
    pub stored: Expressions,
    pub supplied: Expressions,
    pub dissipated: Expressions,
    /// The power that a modulated store gains by no bond.
    pub modulation: Expressions,
}

/// A transfer function in lowest terms.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TransferFunction {
    pub input: String,
    pub output: String,
    #[serde(flatten)]
    pub function: Rational,
    pub definitions: Definitions,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pade: Option<Pade>,
    #[serde(flatten)]
    pub operating_point: Option<OperatingPoint>,
    /// The DC gain, and the figures of a standard first-order or second-order form.
    pub symbolic: IndexMap<String, Figure>,
    /// How many of the model's modes are not poles.
    pub hidden_modes: usize,
    pub hidden: Vec<Hidden>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub routh: Option<Routh>,
    /// By parameter k: (k/G)·dG/dk.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub sensitivities: IndexMap<String, Rational>,
    /// Where every parameter that matters has a value.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub numeric: Option<PolesAndZeros>,
}

/// A ratio of polynomials, whose coefficients go from the highest power of s.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Rational {
    pub numerator: Vec<String>,
    pub denominator: Vec<String>,
    /// The T of a factor exp(−s·T).
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub delay: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub factors: Option<Factors>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Factors {
    pub gain: String,
    pub numerator: Vec<Factor>,
    pub denominator: Vec<Factor>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Factor {
    pub coefficients: Vec<String>,
    pub power: usize,
}

/// The delays that Padé approximants stand for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Pade {
    pub order: usize,
    pub delays: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Figure {
    pub expression: String,
    pub value: Option<f64>,
}

/// Modes that are no poles of a transfer function.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Hidden {
    pub count: usize,
    pub from: HiddenFrom,
    pub states: Vec<String>,
    pub factors: Option<Vec<Factor>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum HiddenFrom {
    /// Not controllable.
    Input,
    /// Not observable.
    Output,
    Both,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PolesAndZeros {
    pub poles: Vec<[f64; 2]>,
    pub zeros: Vec<[f64; 2]>,
    /// `None` if it is infinite.
    pub dc_gain: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TransferMatrix {
    pub inputs: Vec<String>,
    pub outputs: Vec<String>,
    /// By output, and then by input.
    pub matrix: Vec<Vec<TransferFunction>>,
}

/// The matrices in numbers, with the modes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Linearization {
    pub states: Vec<String>,
    pub inputs: Vec<String>,
    pub outputs: Vec<String>,
    /// By state, where it is known.
    pub point: IndexMap<String, Option<f64>>,
    /// In continuous time, the slowest first.
    pub eigenvalues: Vec<[f64; 2]>,
    /// The transmission zeros of the minimal realisation, unless finding them is past the limit of work.
    pub zeros: Option<Vec<[f64; 2]>>,
    /// The inputs that were found from wanted outputs.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub found: IndexMap<String, f64>,
    /// The period of the zero-order hold, where the matrices are those of one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sample: Option<f64>,
    /// That of the ideal switches, as in `S=on,D=off`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mode: Option<String>,
    /// Of the periodic state, or of a sampled loop.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub period: Option<f64>,
    /// Its Floquet multipliers, the largest first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub multipliers: Option<Vec<[f64; 2]>>,
    #[serde(flatten)]
    pub matrices: Matrices<f64>,
    pub modes: Vec<Mode>,
    /// `None` for a loop with samples or delays whose true poles cannot be found.
    pub stability: Option<Stability>,
    pub controllable: bool,
    /// The eigenvalues that the inputs cannot move, unless finding them is past the limit of work.
    pub uncontrollable: Option<Vec<[f64; 2]>>,
    pub observable: bool,
    pub unobservable: Option<Vec<[f64; 2]>>,
}

/// A real eigenvalue, or the upper one of a pair.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Mode {
    pub eigenvalue: [f64; 2],
    pub multiplicity: usize,
    pub omega: f64,
    pub damping: Option<f64>,
    pub time_constant: Option<f64>,
    /// By store, its share.
    pub energy: IndexMap<String, f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stability {
    Asymptotic,
    Marginal,
    Unstable,
}

/// A frequency response. Frequencies are in rad/s, and what is infinite or absent is `None`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FrequencyResponse {
    pub input: String,
    pub output: String,
    pub omega: Vec<f64>,
    pub magnitude: Vec<Option<f64>>,
    pub decibels: Vec<Option<f64>>,
    /// In degrees, unwrapped.
    pub phase: Vec<Option<f64>>,
    pub dc_gain: Option<f64>,
    pub peak: Option<Peak>,
    pub bandwidth: Option<f64>,
    /// The ends of the band that passes.
    pub band: Option<(f64, Option<f64>)>,
    /// Where the loop that the margins belong to was cut. With `None`, they are those of a unity feedback round this response.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cut: Option<String>,
    /// That loop's period, if it was analysed as sampled.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub period: Option<f64>,
    /// Whether a pole of the closed model grows, where there is a `cut` and that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub closed_loop_unstable: Option<bool>,
    pub gain_margin: Option<GainMargin>,
    pub phase_margin: Option<PhaseMargin>,
    pub unstable_poles: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Peak {
    pub magnitude: Option<f64>,
    pub omega: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct GainMargin {
    pub ratio: Option<f64>,
    pub decibels: Option<f64>,
    pub omega: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PhaseMargin {
    pub degrees: f64,
    pub omega: f64,
}

/// The poles as one parameter varies.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Locus {
    pub parameter: String,
    /// Of a sampled loop, whose poles are in z. It is that at the first value.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub period: Option<f64>,
    /// In rising order.
    pub values: Vec<f64>,
    /// By value. A pole keeps its place from one list to the next.
    pub poles: Vec<Vec<[f64; 2]>>,
    pub crossings: Vec<Crossing>,
    /// The ranges of values in which no pole grows.
    pub stable: Vec<[f64; 2]>,
}

/// Where stability changes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Crossing {
    pub value: f64,
    /// The frequency of the pole that crosses, in rad/s. `None` if it passes through infinity.
    pub omega: Option<f64>,
}

pub(crate) fn pairs(roots: &[num_complex::Complex64]) -> Vec<[f64; 2]> {
    roots.iter().map(|root| [root.re, root.im]).collect()
}
