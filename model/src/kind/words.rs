//! What an element is called in its domain: a C in translation is a spring.

use super::{Kind, Role};
use crate::units::Domain;
use crate::units::vocabulary::Aspect;

impl Kind {
    /// As in "the damper `b`". `domain` is that of its first bond.
    pub fn noun_in(self, domain: Option<Domain>) -> String {
        self.own_noun(domain).unwrap_or_else(|| self.description().noun.into())
    }

    /// Its heading.
    pub fn title_in(self, domain: Option<Domain>) -> String {
        let capitalised = |noun: String| noun[..1].to_uppercase() + &noun[1..];
        self.own_noun(domain).map_or_else(|| self.description().title.into(), capitalised)
    }

    /// A junction's is in the domain's words.
    pub fn law_in(self, domain: Option<Domain>) -> String {
        let [shared, summed] = match self.shared().filter(|_| domain.is_some_and(|domain| domain != Domain::Pseudo)) {
            Some(Role::Effort) => [Aspect::Effort, Aspect::Flow],
            Some(_) => [Aspect::Flow, Aspect::Effort],
            None => return self.description().law.into(),
        };
        format!("one {}, and a balance of {}", shared.word(domain), summed.word(domain))
    }

    /// What it is in the commonest domains.
    pub fn examples(self) -> Vec<String> {
        use Domain::*;
        let domains =
            [Electrical, Translation, Rotation, Hydraulic, Thermal].into_iter().filter(|_| self.is_one_port());
        domains.filter_map(|domain| self.own_noun(Some(domain))).collect()
    }

    fn own_noun(self, domain: Option<Domain>) -> Option<String> {
        let domain = domain.filter(|&domain| domain != Domain::Pseudo)?;
        let aspect = self.value_aspect()?;
        if self.is_source() {
            return Some(format!("{} source", aspect.word(Some(domain))));
        }
        let [resistor, compliance, inertia] = one_ports(domain);
        let noun = match aspect {
            Aspect::Resistance => resistor,
            Aspect::Compliance => compliance,
            _ => inertia,
        }?;
        match self.has_heat_port() {
            true => (domain != Domain::Electrical).then(|| format!("{noun} with a heat port")),
            false => Some(noun.into()),
        }
    }
}

/// The R, C and I. Some domains have no I.
fn one_ports(domain: Domain) -> [Option<&'static str>; 3] {
    let nouns: &[_] = match domain {
        Domain::Electrical => &["resistor", "capacitor", "inductor"],
        Domain::Translation => &["damper", "spring", "mass"],
        Domain::Rotation => &["rotary damper", "torsion spring", "rotating inertia"],
        Domain::Hydraulic => &["flow resistance", "fluid capacitance", "fluid inertia"],
        Domain::Acoustic => &["acoustic resistance", "acoustic compliance", "acoustic mass"],
        Domain::Magnetic => &["magnetic loss", "permeance"],
        Domain::Chemical => &["reaction resistance", "store of substance"],
        Domain::Thermal => &["thermal resistance", "heat capacity"],
        Domain::Pneumatic => &["flow resistance", "gas volume"],
        Domain::Pseudo => &[],
    };
    std::array::from_fn(|index| nouns.get(index).copied())
}
