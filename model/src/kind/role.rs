//! The variables that an element or a bond can have.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::VariantArray)]
pub enum Role {
    Effort,
    Flow,
    Displacement,
    Momentum,
    Power,
    Energy,
}

impl Role {
    pub fn all() -> impl Iterator<Item = Self> + Clone {
        <Self as strum::VariantArray>::VARIANTS.iter().copied()
    }

    /// As it is written after the dot.
    pub fn name(self) -> &'static str {
        match self {
            Self::Effort => "e",
            Self::Flow => "f",
            Self::Displacement => "q",
            Self::Momentum => "p",
            Self::Power => "power",
            Self::Energy => "energy",
        }
    }

    pub fn noun(self) -> &'static str {
        match self {
            Self::Effort => "effort",
            Self::Flow => "flow",
            Self::Displacement => "displacement",
            Self::Momentum => "momentum",
            Self::Power => "power",
            Self::Energy => "energy",
        }
    }
}
