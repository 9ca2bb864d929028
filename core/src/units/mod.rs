//! Quantities, units and domains.

use halfarrow_symbolic::Rational;

/// An exact value in SI units: `value·π^pi_power`, the power being there for `deg` and `rpm`.
#[derive(Clone, Debug, PartialEq)]
pub struct Quantity {
    pub value: Rational,
    pub pi_power: i32,
    /// `None` for a bare number, which may stand for any unit.
    pub unit: Option<Unit>,
}

/// What is left of a written unit once its value is in SI.
#[derive(Clone, Debug, PartialEq)]
pub struct Unit {
    /// The powers of kg, m, s, A, K, mol and cd.
    pub dimension: [num_rational::Rational32; 7],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Domain {
    Electrical,
    Translation,
    Rotation,
    Hydraulic,
    Acoustic,
    Magnetic,
    Chemical,
    Thermal,
    Pneumatic,
    Pseudo,
}
