//! The kinds of element.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Se,
    Sf,
    R,
    C,
    I,
    TF,
    GY,
    RS,
    IC,
    Zero,
    One,
    /// This and the next are only in a model, and never in a graph.
    Port,
    Component,
}

impl Kind {
    pub const ALL: [Self; 11] =
        [Self::Se, Self::Sf, Self::R, Self::C, Self::I, Self::TF, Self::GY, Self::RS, Self::IC, Self::Zero, Self::One];

    /// The type as a file writes it.
    pub fn name(self) -> &'static str {
        ["Se", "Sf", "R", "C", "I", "TF", "GY", "RS", "IC", "0", "1", "port", "component"][self as usize]
    }

    /// "a C", "an Se", "a 1-junction".
    pub fn with_article(self) -> String {
        match self {
            Self::Zero | Self::One => format!("a {}-junction", self.name()),
            Self::C | Self::TF | Self::GY | Self::Port | Self::Component => format!("a {}", self.name()),
            _ => format!("an {}", self.name()),
        }
    }

    /// Reads a type in any letter case, and the modulated spellings such as `MTF`.
    pub fn from_name(name: &str) -> Option<Self> {
        let name = name.trim();
        let (plain, kinds) = match name.strip_prefix(['M', 'm']) {
            Some(plain) => (plain, &[Self::Se, Self::Sf, Self::R, Self::TF, Self::GY][..]),
            None => (name, &Self::ALL[..]),
        };
        let port = name.eq_ignore_ascii_case("port").then_some(Self::Port);
        kinds.iter().copied().find(|kind| kind.name().eq_ignore_ascii_case(plain)).or(port)
    }

    pub fn is_junction(self) -> bool {
        matches!(self, Self::Zero | Self::One)
    }

    pub fn takes_inverse(self) -> bool {
        matches!(self, Self::R | Self::C | Self::I | Self::TF | Self::GY | Self::RS)
    }

    pub fn is_source(self) -> bool {
        matches!(self, Self::Se | Self::Sf)
    }

    pub fn is_store(self) -> bool {
        matches!(self, Self::C | Self::I | Self::IC)
    }
}
