//! What a kind of element says of itself, and what follows from that.

use super::{Kind, Role};
use crate::units::vocabulary::Aspect;

#[derive(Debug)]
pub struct Description {
    /// The type as a file writes it.
    pub name: &'static str,
    /// Whether a file may also write it with an M in front, as in `MTF`.
    pub may_be_modulated: bool,
    /// The first version of the file format that has it.
    pub format_version: u64,

    pub ports: Ports,
    pub class: Class,
    pub causal_rule: CausalRule,
    /// The displacement or momentum that a one-port store holds, or that a junction integrates.
    pub state: Option<Role>,

    /// `None` if it takes no `value`.
    pub value: Option<ValueUnit>,
    /// Its law where the value is an `inverse`. `None` if it takes no `inverse`.
    pub inverse_law: Option<&'static str>,
    /// `None` if it takes no `law`.
    pub example_law: Option<&'static str>,
    /// `None` if it takes no `energy`.
    pub example_energy: Option<&'static str>,
    /// `None` if it takes no `on`.
    pub example_condition: Option<&'static str>,
    /// The hint for a key that it lacks or does not take.
    pub key_hint: &'static str,

    /// The one before its name: "an Se".
    pub article: &'static str,
    /// As in "the resistor `R1`", where its domain is not known.
    pub noun: &'static str,
    pub glyph: Glyph,
    /// Its heading in the palette, and in the inspector where its domain is not known.
    pub title: &'static str,
    /// Its law, as the editor states it.
    pub law: &'static str,
    /// The key that places one in the editor.
    pub shortcut: Option<&'static str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ports {
    One,
    /// One, or one for each equation of its `law`.
    OnePerLaw,
    /// Port 1 points in and port 2 out, and the two carry the same power. They may be in different domains.
    InAndOut,
    /// Port 1 points in. Port 2 is thermal and points out, and its flow is the power that port 1 takes.
    InAndHeatOut,
    /// As many as it has bonds, and its variables always carry their port's number.
    Numbered,
    /// Any number of bonds, with no port numbers.
    Any,
}

/// What an element does with energy, and so how the audit counts it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// Its value is an input.
    Source,
    Resistor,
    Store,
    /// It neither supplies, stores nor dissipates.
    Lossless,
    /// A port or an instance, which is in a model but never in a graph.
    Hierarchy,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CausalRule {
    /// It sets the effort, or the flow, of its bond.
    Fixed(Role),
    /// It prefers integral causality.
    Integral,
    /// It takes either causality.
    Free,
    /// Its bonds share the effort, or the flow, and exactly one of them sets that.
    Junction(Role),
    /// An effort on one side is an effort on the other.
    Transformer,
    /// An effort on one side is a flow on the other.
    Gyrator,
}

/// What an element's `value` measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueUnit {
    /// This, on its first bond.
    Of(Aspect),
    /// The effort of port 1 `per` effort or flow of port 2. The `law` says so in a message.
    Ratio { per: Aspect, noun: &'static str, law: &'static str },
}

/// How an element is labelled in a drawing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Glyph {
    /// `R : R1`
    SymbolAndName,
    /// `0`, with its name as the caption.
    Symbol,
    Name,
    BoxedName,
}

impl Kind {
    /// The kinds that a graph can have, so neither ports nor instances.
    pub fn elements() -> impl Iterator<Item = Self> + Clone {
        <Self as strum::VariantArray>::VARIANTS.iter().copied().filter(|kind| !kind.is_hierarchy())
    }

    /// Reads a type in any letter case, and the modulated spellings such as `MTF`.
    pub fn from_name(name: &str) -> Option<Self> {
        let name = name.trim();
        let mut kinds = Self::elements().chain([Self::Port]);
        kinds.clone().find(|kind| kind.name().eq_ignore_ascii_case(name)).or_else(|| {
            let plain = name.strip_prefix(['M', 'm'])?;
            kinds.find(|kind| kind.description().may_be_modulated && kind.name().eq_ignore_ascii_case(plain))
        })
    }

    /// Every name that [`Self::from_name`] reads.
    pub fn spellings() -> &'static [&'static str] {
        use std::sync::LazyLock;
        static MODULATED: LazyLock<Vec<String>> = LazyLock::new(|| {
            let kinds = Kind::elements().filter(|kind| kind.description().may_be_modulated);
            kinds.map(|kind| format!("M{}", kind.name())).collect()
        });
        static ALL: LazyLock<Vec<&str>> = LazyLock::new(|| {
            let modulated = MODULATED.iter().map(String::as_str);
            Kind::elements().map(Kind::name).chain(modulated).chain([Kind::Port.name()]).collect()
        });
        &ALL
    }

    pub fn name(self) -> &'static str {
        self.description().name
    }

    /// "a C", "an Se", "a 1-junction".
    pub fn with_article(self) -> String {
        let Description { article, name, noun, .. } = self.description();
        format!("{article} {}", if self.is_junction() { noun } else { name })
    }

    pub fn class(self) -> Class {
        self.description().class
    }

    pub fn is_source(self) -> bool {
        self.class() == Class::Source
    }

    pub fn is_resistor(self) -> bool {
        self.class() == Class::Resistor
    }

    /// A resistor whose loss leaves the graph, since it has no heat port.
    pub fn is_plain_resistor(self) -> bool {
        self.is_resistor() && !self.has_heat_port()
    }

    pub fn is_store(self) -> bool {
        self.class() == Class::Store
    }

    /// A one-port store of displacement.
    pub fn is_capacitor(self) -> bool {
        self.is_store() && self.state() == Some(Role::Displacement)
    }

    /// A one-port store of momentum.
    pub fn is_inertia(self) -> bool {
        self.is_store() && self.state() == Some(Role::Momentum)
    }

    /// A store whose energy says which state each of its ports holds.
    pub fn is_multiport_store(self) -> bool {
        self.is_store() && self.state().is_none()
    }

    pub fn is_lossless(self) -> bool {
        self.class() == Class::Lossless
    }

    pub fn is_hierarchy(self) -> bool {
        self.class() == Class::Hierarchy
    }

    pub fn state(self) -> Option<Role> {
        self.description().state
    }

    /// What the law of a one-port store gives for its state: a capacitor's effort, or an inertia's flow.
    pub fn co_energy_variable(self) -> Option<Role> {
        self.is_capacitor().then_some(Role::Effort).or(self.is_inertia().then_some(Role::Flow))
    }

    pub fn causal_rule(self) -> CausalRule {
        self.description().causal_rule
    }

    /// The effort or flow that it sets, whatever it is bonded to.
    pub fn imposed(self) -> Option<Role> {
        if let CausalRule::Fixed(role) = self.causal_rule() { Some(role) } else { None }
    }

    /// The effort or flow that all bonds of a junction have.
    pub fn shared(self) -> Option<Role> {
        if let CausalRule::Junction(role) = self.causal_rule() { Some(role) } else { None }
    }

    pub fn is_junction(self) -> bool {
        self.shared().is_some()
    }

    pub fn ports(self) -> Ports {
        self.description().ports
    }

    /// How many bonds it takes with that many laws. `None` if it takes any number.
    pub fn port_count(self, law_count: usize) -> Option<usize> {
        match self.ports() {
            Ports::One => Some(1),
            Ports::OnePerLaw => Some(law_count.max(1)),
            Ports::InAndOut | Ports::InAndHeatOut => Some(2),
            Ports::Numbered | Ports::Any => None,
        }
    }

    /// Whether it has one bond, unless a list of laws gives it more.
    pub fn is_one_port(self) -> bool {
        self.port_count(0) == Some(1) && !self.is_hierarchy()
    }

    /// Whether it has one bond with that many laws, and that bond must point into it.
    pub fn is_passive_one_port(self, law_count: usize) -> bool {
        self.is_one_port() && !self.is_source() && self.port_count(law_count) == Some(1)
    }

    /// Whether it has one bond in and one out.
    pub fn is_two_port(self) -> bool {
        self.port_count(0) == Some(2)
    }

    /// Whether it passes the power of port 1 to port 2, as a transformer or a gyrator does.
    pub fn is_transducer(self) -> bool {
        self.ports() == Ports::InAndOut
    }

    pub fn has_heat_port(self) -> bool {
        self.ports() == Ports::InAndHeatOut
    }

    pub fn takes_value(self) -> bool {
        self.description().value.is_some()
    }

    /// Whether a number as its value declares a parameter. That of a source is an input.
    pub fn declares_parameter(self) -> bool {
        self.takes_value() && !self.is_source()
    }

    pub fn takes_inverse(self) -> bool {
        self.description().inverse_law.is_some()
    }

    pub fn takes_law(self) -> bool {
        self.description().example_law.is_some()
    }

    pub fn takes_energy(self) -> bool {
        self.description().example_energy.is_some()
    }

    pub fn takes_condition(self) -> bool {
        self.description().example_condition.is_some()
    }

    /// Whether it may have `modes`, each with any laws of its ports.
    pub fn takes_modes(self) -> bool {
        self.ports() == Ports::OnePerLaw || self.is_source()
    }

    /// What its `value` is on its first bond. `None` for a ratio between two bonds.
    pub fn value_aspect(self) -> Option<Aspect> {
        match self.description().value? {
            ValueUnit::Of(aspect) => Some(aspect),
            ValueUnit::Ratio { .. } => None,
        }
    }
}
