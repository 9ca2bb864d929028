//! The physical domains, and their words for each variable.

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

impl Domain {
    pub const ALL: [Self; 10] = {
        use Domain::*;
        [Electrical, Translation, Rotation, Hydraulic, Acoustic, Magnetic, Chemical, Thermal, Pneumatic, Pseudo]
    };

    /// As the model file spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Electrical => "electrical",
            Self::Translation => "translation",
            Self::Rotation => "rotation",
            Self::Hydraulic => "hydraulic",
            Self::Acoustic => "acoustic",
            Self::Magnetic => "magnetic",
            Self::Chemical => "chemical",
            Self::Thermal => "thermal",
            Self::Pneumatic => "pneumatic",
            Self::Pseudo => "pseudo",
        }
    }

    /// Whether effort times flow is something other than a power.
    pub fn is_pseudo(self) -> bool {
        matches!(self, Self::Thermal | Self::Pneumatic | Self::Pseudo)
    }
}
