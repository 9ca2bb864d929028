//! Each domain's words and units for the variables of a bond and the values of one-ports.

use super::dimension::*;
use super::{Dimension, Domain};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aspect {
    Effort,
    Flow,
    Displacement,
    Momentum,
    Resistance,
    Compliance,
    Inertance,
}

impl Aspect {
    pub const ALL: [Self; 7] = {
        use Aspect::*;
        [Effort, Flow, Displacement, Momentum, Resistance, Compliance, Inertance]
    };

    /// The powers of effort, flow and time that it is made of.
    pub fn powers(self) -> [f64; 3] {
        match self {
            Self::Effort => [1.0, 0.0, 0.0],
            Self::Flow => [0.0, 1.0, 0.0],
            Self::Displacement => [0.0, 1.0, 1.0],
            Self::Momentum => [1.0, 0.0, 1.0],
            Self::Resistance => [1.0, -1.0, 0.0],
            Self::Compliance => [-1.0, 1.0, 1.0],
            Self::Inertance => [1.0, -1.0, 1.0],
        }
    }

    pub fn dimension(self, domain: Domain) -> Option<Dimension> {
        let (effort, flow) = match domain {
            Domain::Electrical => (VOLT, AMPERE),
            Domain::Translation => (NEWTON, SPEED),
            Domain::Rotation => (JOULE, HERTZ),
            Domain::Hydraulic | Domain::Acoustic => (PASCAL, VOLUME_FLOW),
            Domain::Magnetic => (AMPERE, VOLT),
            Domain::Chemical => (JOULE / MOLE, MOLE / SECOND),
            Domain::Thermal => (KELVIN, WATT),
            Domain::Pneumatic => (PASCAL, KILOGRAM / SECOND),
            Domain::Pseudo => return None,
        };
        let [efforts, flows, times] = self.powers();
        Some(effort.pow(efforts) * flow.pow(flows) * SECOND.pow(times))
    }

    /// The domains in which it has this dimension, the commonest first.
    pub fn domains(self, dimension: Dimension) -> impl Iterator<Item = Domain> {
        Domain::ALL.into_iter().filter(move |&domain| self.dimension(domain) == Some(dimension))
    }

    pub fn word(self, domain: Option<Domain>) -> &'static str {
        entries(domain.unwrap_or(Domain::Pseudo))[self as usize].0
    }

    /// Its SI unit as that domain's engineers write it.
    pub fn unit(self, domain: Domain) -> &'static str {
        entries(domain)[self as usize].1
    }

    /// The unit of its reciprocal: `N·m/rad` for `rad/(N·m)`.
    pub fn reciprocal_unit(self, domain: Domain) -> String {
        let (above, below) = match self.unit(domain) {
            "Ω" => return "S".into(),
            "S" => return "Ω".into(),
            "" => return String::new(),
            unit => unit.split_once('/').unwrap_or((unit, "1")),
        };
        let below = below.trim_matches(['(', ')']);
        if above.contains('·') { format!("{below}/({above})") } else { format!("{below}/{above}") }
    }

    /// The word for its reciprocal, where people mistake one for the other.
    pub fn reciprocal_word(self, domain: Domain) -> Option<&'static str> {
        Some(match (self, domain) {
            (Self::Resistance, Domain::Translation | Domain::Rotation) => "mobility",
            (Self::Resistance, Domain::Thermal) => "thermal conductance",
            (Self::Resistance, _) => "conductance",
            (Self::Compliance, Domain::Electrical) => "elastance",
            (Self::Compliance, Domain::Magnetic) => "reluctance",
            (Self::Compliance, Domain::Thermal) => "inverse heat capacity",
            (Self::Compliance, _) => "stiffness",
            (Self::Inertance, Domain::Electrical) => "inverse inductance",
            (Self::Inertance, _) => "inverse inertia",
            _ => return None,
        })
    }
}

/// Words and units, in the order of [`Aspect`].
#[rustfmt::skip]
fn entries(domain: Domain) -> &'static [(&'static str, &'static str); 7] {
    match domain {
        Domain::Electrical => &[
            ("voltage", "V"), ("current", "A"), ("charge", "C"), ("flux linkage", "Wb"),
            ("resistance", "Ω"), ("capacitance", "F"), ("inductance", "H"),
        ],
        Domain::Translation => &[
            ("force", "N"), ("velocity", "m/s"), ("displacement", "m"), ("momentum", "N·s"),
            ("damping coefficient", "N·s/m"), ("compliance", "m/N"), ("mass", "kg"),
        ],
        Domain::Rotation => &[
            ("torque", "N·m"), ("angular velocity", "rad/s"), ("angle", "rad"), ("angular momentum", "N·m·s"),
            ("rotary damping coefficient", "N·m·s/rad"), ("torsional compliance", "rad/(N·m)"),
            ("moment of inertia", "kg·m²"),
        ],
        Domain::Hydraulic => &[
            ("pressure", "Pa"), ("volume flow", "m³/s"), ("volume", "m³"), ("pressure momentum", "Pa·s"),
            ("hydraulic resistance", "Pa·s/m³"), ("hydraulic capacitance", "m³/Pa"), ("fluid inertance", "kg/m⁴"),
        ],
        Domain::Acoustic => &[
            ("sound pressure", "Pa"), ("volume velocity", "m³/s"), ("volume displacement", "m³"),
            ("pressure momentum", "Pa·s"),
            ("acoustic resistance", "Pa·s/m³"), ("acoustic compliance", "m³/Pa"), ("acoustic mass", "kg/m⁴"),
        ],
        Domain::Magnetic => &[
            ("magnetomotive force", "A"), ("rate of flux", "Wb/s"), ("magnetic flux", "Wb"), ("momentum", "A·s"),
            ("magnetic resistance", "S"), ("permeance", "H"), ("inertance", "F"),
        ],
        Domain::Chemical => &[
            ("chemical potential", "J/mol"), ("molar flow", "mol/s"), ("amount of substance", "mol"),
            ("momentum", "J·s/mol"),
            ("reaction resistance", "J·s/mol²"), ("chemical capacitance", "mol²/J"), ("inertance", "J·s²/mol²"),
        ],
        Domain::Thermal => &[
            ("temperature", "K"), ("heat flow", "W"), ("heat", "J"), ("momentum", "K·s"),
            ("thermal resistance", "K/W"), ("heat capacity", "J/K"), ("inertance", "K·s/W"),
        ],
        Domain::Pneumatic => &[
            ("pressure", "Pa"), ("mass flow", "kg/s"), ("mass", "kg"), ("pressure momentum", "Pa·s"),
            ("pneumatic resistance", "Pa·s/kg"), ("pneumatic capacitance", "kg/Pa"), ("inertance", "Pa·s²/kg"),
        ],
        Domain::Pseudo => &[
            ("effort", ""), ("flow", ""), ("displacement", ""), ("momentum", ""),
            ("resistance", ""), ("compliance", ""), ("inertance", ""),
        ],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_unit_reads_back_as_its_dimension() {
        for domain in Domain::ALL.into_iter().filter(|&domain| domain != Domain::Pseudo) {
            for aspect in Aspect::ALL {
                let read = crate::units::parse_quantity(&format!("1 {}", aspect.unit(domain))).unwrap().unwrap();
                let inverse = crate::units::parse_quantity(&format!("1 {}", aspect.reciprocal_unit(domain)));
                assert_eq!(
                    inverse.unwrap().unwrap().unit.map(|unit| unit.dimension.pow(-1.0)),
                    aspect.dimension(domain)
                );
                assert_eq!(read.unit.map(|unit| unit.dimension), aspect.dimension(domain), "{domain:?} {aspect:?}");
            }
        }
    }
}
