//! What a shape's colour means, and the colour itself in each theme.

use halfarrow_model::units::Domain;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ink {
    Label,
    Caption,
    Bond(Option<Domain>),
    Flag(Flag),
    /// The band of a bond's power.
    Band(Option<Domain>),
    /// What an element stores or loses. On a drawing a hue stands for a domain, so it has its domain's. This and the
    /// following variants have an opacity, from 0 to 255.
    Gauge(Option<Domain>, u8),
    Supplied(u8),
    Stored(u8),
    Lost(u8),
    Unbalanced(u8),
    Active(u8),
}

/// Where several apply, the greatest is shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Flag {
    Loop,
    Derivative,
    Unbalanced,
    Error,
    Conflict,
    /// It needs more bonds, which is no mistake while a graph is being drawn.
    Unfinished,
}

impl Flag {
    pub fn word(self) -> Option<&'static str> {
        match self {
            Self::Loop => Some("loop"),
            Self::Derivative => Some("derivative"),
            Self::Unbalanced => Some("audit fails"),
            Self::Error => Some("error"),
            Self::Conflict => Some("conflict"),
            Self::Unfinished => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Theme {
    Light,
    Dark,
}

impl Theme {
    pub fn paper(self) -> [u8; 3] {
        pick(self, 0xffffff, 0x15171c)
    }

    /// A colour blended with the background.
    pub fn tint(self, colour: [u8; 3], strength: f64) -> [u8; 3] {
        mixed(colour, self.paper(), strength)
    }
}

impl Ink {
    #[must_use]
    pub fn without_domain(self) -> Self {
        match self {
            Self::Bond(_) => Self::Bond(None),
            Self::Band(_) => Self::Band(None),
            Self::Gauge(_, strength) => Self::Gauge(None, strength),
            other => other,
        }
    }

    /// In sRGB. A flag never relies on its colour alone: it also has a word or a dashed outline.
    pub fn colour(self, theme: Theme) -> [u8; 3] {
        let faded = |colour, strength: u8| theme.tint(colour, f64::from(strength) / 255.0);
        match self {
            Self::Label => pick(theme, 0x16191f, 0xeceef2),
            Self::Caption | Self::Flag(Flag::Unfinished) => pick(theme, 0x667080, 0x9aa4b4),
            Self::Bond(None) => pick(theme, 0x2b303a, 0xd0d5dd),
            Self::Bond(Some(domain)) => domain_colour(domain, theme),
            Self::Flag(Flag::Derivative | Flag::Loop) => pick(theme, 0x7b45c2, 0xc3a1ff),
            Self::Flag(Flag::Conflict | Flag::Error | Flag::Unbalanced) => pick(theme, 0xcc2233, 0xff7b82),
            Self::Band(domain) => theme.tint(Self::Bond(domain).colour(theme), 0.27),
            Self::Gauge(domain, strength) => faded(Self::Bond(domain).colour(theme), strength),
            Self::Supplied(strength) => faded(Self::Caption.colour(theme), strength),
            Self::Stored(strength) => faded(pick(theme, 0x0b62c4, 0x5aa5fa), strength),
            Self::Lost(strength) => faded(pick(theme, 0xd96a00, 0xe8862a), strength),
            Self::Unbalanced(strength) => faded(Self::Flag(Flag::Error).colour(theme), strength),
            Self::Active(strength) => {
                let [low, high] = [pick(theme, 0xf1f2f5, 0x23262d), pick(theme, 0xb07cf0, 0x7c45c8)];
                mixed(high, low, (f64::from(strength) / 255.0).powf(1.5))
            }
        }
    }
}

/// Any two differ along blue–yellow and in lightness, which red–green blindness spares.
fn domain_colour(domain: Domain, theme: Theme) -> [u8; 3] {
    match domain {
        Domain::Electrical => pick(theme, 0x0b62c4, 0x6cb2ff),
        Domain::Translation => pick(theme, 0x36866d, 0x9cebd8),
        Domain::Rotation => pick(theme, 0xb86200, 0xf5a94e),
        Domain::Hydraulic => pick(theme, 0x3b01d9, 0x9873fe),
        Domain::Acoustic => pick(theme, 0x0380b0, 0x97defe),
        Domain::Magnetic => pick(theme, 0xb30985, 0xb37b97),
        Domain::Chemical => pick(theme, 0x7a6d35, 0xf3de3d),
        Domain::Thermal => pick(theme, 0x770e01, 0xc77664),
        Domain::Pneumatic => pick(theme, 0x293958, 0x7f88c3),
        Domain::Pseudo => pick(theme, 0x4e4039, 0xe8dca4),
    }
}

pub const SERIES_COLOURS: usize = 7;

/// For the curves of a plot, in turn. There is no green, and colours of like hue differ in lightness.
pub fn series_colour(index: usize, theme: Theme) -> [u8; 3] {
    const LIGHT: [u32; SERIES_COLOURS] = [0x0b62c4, 0xe08a00, 0x22262e, 0x62bbee, 0xcc6aa5, 0x85490a, 0xa3a8b0];
    const DARK: [u32; SERIES_COLOURS] = [0x5aa5fa, 0xf5a94e, 0xeceef2, 0xa5e3f7, 0xe58fc2, 0xb07535, 0x858c98];
    pick(theme, LIGHT[index % SERIES_COLOURS], DARK[index % SERIES_COLOURS])
}

pub const LAYERS_OF_A_KIND: usize = 4;
pub const JUMP_LAYER: usize = 2 * LAYERS_OF_A_KIND;

/// For stacked energy: cool ones for stores, then warm ones for losses, and then that of jumps.
pub fn layer_colour(index: usize, theme: Theme) -> [u8; 3] {
    const LIGHT: [u32; JUMP_LAYER + 1] =
        [0x4d90dc, 0xa9d3f5, 0x2c5f9e, 0x7cc4cf, 0xf2a950, 0xc9702a, 0xf9d9a0, 0x96562c, 0xd98fbd];
    const DARK: [u32; JUMP_LAYER + 1] =
        [0x3d7cc4, 0x8bbfe8, 0x27528a, 0x4f9ea8, 0xd98c32, 0xa35619, 0xe8c584, 0x75421f, 0xb56f9b];
    pick(theme, LIGHT[index.min(JUMP_LAYER)], DARK[index.min(JUMP_LAYER)])
}

fn mixed(over: [u8; 3], under: [u8; 3], strength: f64) -> [u8; 3] {
    std::array::from_fn(|at| (strength * f64::from(over[at]) + (1.0 - strength) * f64::from(under[at])).round() as u8)
}

fn pick(theme: Theme, light: u32, dark: u32) -> [u8; 3] {
    let [_, red, green, blue] = if theme == Theme::Light { light } else { dark }.to_be_bytes();
    [red, green, blue]
}
