//! Mismatches in words, each with its repair.

use halfarrow_model::diagnostic::{Code, Diagnostic};
use halfarrow_model::text::{Edit, Text};
use halfarrow_model::units::text::{aspect_text, unit_text};
use halfarrow_model::units::vocabulary::Aspect;
use halfarrow_model::units::{Dimension, Domain};
use halfarrow_model::{Kind, ValueUnit, text};
use halfarrow_symbolic::{Function, Tree};
use rustc_hash::FxHashSet;

use super::{Claim, Demand, Inference, Place, aspect_of};
use crate::graph::{ElementId, Law, Term};

impl Inference<'_> {
    /// The first conflict of each place, if it rests on a unit that was given.
    pub fn report_conflicts(&mut self) {
        let conflicts = std::mem::take(&mut self.solver.conflicts).into_iter().filter_map(|tag| self.claims.get(tag));
        let is_given =
            |claim: &&Claim| [&claim.found, &claim.needed].iter().any(|side| self.solver.reduce(side).is_given);
        let mut reported = FxHashSet::default();
        let mut faults = Vec::new();
        for claim in conflicts.filter(is_given).filter(|claim| reported.insert(claim.place)) {
            faults.push((matches!(claim.demand, Demand::Declared), self.conflict(claim)));
        }
        // A wrong parameter says all that there is to say of the laws inside its instance.
        let instance = |fault: &Diagnostic| Some(fault.elements.first()?.rsplit_once('.')?.0.to_owned());
        let blamed = FxHashSet::from_iter(faults.iter().filter(|fault| fault.0).filter_map(|fault| instance(&fault.1)));
        let is_within = |name: &String| name.match_indices('.').any(|(at, _)| blamed.contains(&name[..at]));
        faults.retain(|(is_declared, fault)| *is_declared || !fault.elements.first().is_some_and(is_within));
        self.diagnostics.extend(faults.into_iter().map(|fault| fault.1));
        self.claims = Vec::new();
    }

    pub fn report_added_temperatures(&mut self) {
        if !self.is_labelling {
            let message =
                format!("{} adds two temperatures in °C or °F: write the difference in K", self.subject(self.place));
            let hint = "°C and °F alone are absolute, so 5 °C is 278.15 K. A rise of five degrees is `5[K]`.";
            self.diagnostics.push(self.mismatch(self.place, message).with_hint(hint));
        }
    }

    /// For a value that is the reciprocal of what is `needed`.
    pub fn reciprocal_message(&self, id: ElementId, needed: Dimension) -> Option<Diagnostic> {
        let element = &self.graph[id];
        let aspect = element.kind.value_aspect()?;
        let domain = aspect.domains(needed).next()?;
        let found = with_article(aspect.reciprocal_word(domain)?);
        let takes = format!("{} takes {}", element.kind.with_article(), with_article(aspect.word(Some(domain))));
        let name = &element.name;
        let (message, hint) = if element.is_inverse() {
            let word = with_article(aspect.word(Some(domain)));
            (format!("`{name}` has {word}, which is no inverse"), text![Edit::UseValue, format!(", or give {found}.")])
        } else {
            let message = match self.value_formula(id)? {
                Tree::Leaf(Term::Parameter(id)) => format!("`{0}` is {found}; {takes}, 1/{0}", self.graph[*id].name),
                _ => format!("the value of `{name}` is {found}; {takes}"),
            };
            (message, text![Edit::UseInverse, format!(" on `{name}`.")])
        };
        Some(self.mismatch(Place::Element(id), message).with_hint(hint))
    }

    fn conflict(&self, claim: &Claim) -> Diagnostic {
        let found = self.solver.reduce(&claim.found);
        let needed = self.solver.reduce(&claim.needed);
        let subject = self.subject(claim.place);
        let factor = unit_text(found.known / needed.known, false);
        if !found.unknowns.is_empty() {
            let message = format!("the units in {subject} disagree by a factor of {factor}");
            return self.mismatch(claim.place, message).with_hint(MISSING_FACTOR);
        }
        let found = found.known;
        let needed = needed.known;
        let aspect = match claim.place {
            Place::Initial(variable) => aspect_of(variable.role).filter(|_| matches!(claim.demand, Demand::Key(_))),
            _ => None,
        };
        let [a, b] = [found, needed].map(|dimension| match aspect {
            Some(aspect) => aspect_text(aspect, dimension),
            None if dimension == Dimension::NONE => "a pure number".into(),
            None => unit_text(dimension, false),
        });
        let (message, hint) = match (claim.demand, claim.place) {
            (Demand::Value, Place::Element(id)) => return self.wrong_value(id, found, needed),
            (Demand::Declared, _) => {
                let hint = "correct its unit. A bare number is taken in SI.";
                let [a, b] = [a, b].map(|unit| if unit == "a pure number" { unit } else { format!("in {unit}") });
                (format!("{subject} is {a}, but must be {b}"), hint)
            }
            (Demand::Sum, _) => (format!("{subject} adds {a} and {b}"), MISSING_FACTOR),
            (Demand::Exponent, _) => (format!("{subject} has an exponent in {a}"), MAKE_PURE),
            (Demand::Argument(function), _) => (
                format!("{subject} gives `{}` an argument in {a}, where it takes a pure number", function.name()),
                MAKE_PURE,
            ),
            (Demand::Arguments(function), _) if function >= Function::Less => {
                (format!("{subject} compares {a} with {b}"), MISSING_FACTOR)
            }
            (Demand::Arguments(function), _) => {
                (format!("{subject} mixes {a} and {b} in `{}`", function.name()), MISSING_FACTOR)
            }
            (Demand::Sides, _) => (format!("{subject} has {a} on the left and {b} on the right"), MISSING_FACTOR),
            (Demand::Energy, _) => (format!("{subject} is in {a}, but its bond stores {b}"), MISSING_FACTOR),
            (Demand::Power, Place::Element(id)) => {
                let message = format!("`{}` takes in {a} and passes on {b}, which must be equal", self.graph[id].name);
                let hint = "a TF or GY keeps effort times flow, so it cannot join a pseudo bond to a true one. \
                            An RS turns power into heat flow.";
                return Diagnostic::error(Code::UnitMismatch, message).naming([&self.graph[id].name]).with_hint(hint);
            }
            (Demand::Key(_), Place::Initial(_)) => (
                format!("{subject} is in {a}, but must be in {b}"),
                "`q` and `p` are the displacement and momentum, `e` and `f` the effort and flow. Check the key and unit.",
            ),
            (Demand::Key(key), _) => (format!("the {key} in {subject} is in {a}, but must be in {b}"), MISSING_FACTOR),
            (Demand::Value | Demand::Power, _) => (format!("{subject} is in {a}, but must be in {b}"), MISSING_FACTOR),
        };
        self.mismatch(claim.place, message).with_hint(hint)
    }

    fn wrong_value(&self, id: ElementId, found: Dimension, needed: Dimension) -> Diagnostic {
        let element = &self.graph[id];
        let name = &element.name;
        let kind = element.kind.with_article();
        let is_reciprocal = found * needed == Dimension::NONE;
        if let Some(repair) = self.reciprocal_message(id, needed).filter(|_| is_reciprocal) {
            return repair;
        }
        let (key, swap, power) =
            if element.is_inverse() { ("inverse", Edit::UseValue, -1.0) } else { ("value", Edit::UseInverse, 1.0) };
        let [a, b] = [found, needed].map(|dimension| unit_text(dimension.pow(power), false));
        let aspect = match element.kind.description().value.expect("only a value is asked to suit its bonds") {
            ValueUnit::Of(aspect) => aspect,
            ValueUnit::Ratio { law, .. } => {
                let repair = if is_reciprocal { text![": ", swap] } else { Text::default() };
                let message = text![format!("the {key} of `{name}` is in {a}, but its bonds need {b}"), repair];
                let hint = format!("{kind} has {law}, where port 1 is the bond that points in.");
                return self.mismatch(Place::Element(id), message).with_hint(hint);
            }
        };
        let domain = aspect.domains(needed).next();
        let described =
            |aspect: Aspect, domain| format!("{} ({})", with_article(aspect.word(Some(domain))), aspect.unit(domain));
        // A volt is a voltage, and not a magnetic circuit's rate of flux.
        let usual =
            aspect.domains(found).find(|&candidate| candidate != Domain::Magnetic).map(|candidate| (aspect, candidate));
        let electrical = Aspect::ALL.into_iter().find(|other| other.dimension(Domain::Electrical) == Some(found));
        let has = match usual.or(electrical.map(|other| (other, Domain::Electrical))) {
            Some((aspect, domain)) if !element.is_inverse() => described(aspect, domain),
            _ => format!("{} in {a}", with_article(key)),
        };
        let takes = match domain {
            Some(domain) if !element.is_inverse() => described(aspect, domain),
            Some(domain) => format!("an inverse in {}", aspect.reciprocal_unit(domain)),
            None => format!("{} in {b}", with_article(key)),
        };
        let witness = self.witnesses[self.groups.group(element.ports[0])].map(|witness| &self.graph[witness].name);
        let beside = witness.map_or_else(|| "here".into(), |witness| format!("joined to `{witness}`"));
        let message = format!("`{name}` has {has}, but {kind} {beside} takes {takes}");
        let fits = |kind: Kind| kind.value_aspect().zip(domain).and_then(|(a, b)| a.dimension(b)) == Some(found);
        let hint = match Kind::elements().find(|&kind| fits(kind)) {
            Some(other) => {
                format!("that is the unit of {} here. Change the type or the unit.", other.with_article()).into()
            }
            None if element.is_inverse() => "correct the unit.".into(),
            None if aspect.domains(found).next().is_some() => {
                "junctions keep to one domain. Join two domains with a TF or a GY, or correct the unit.".into()
            }
            None => text![
                format!("the value is out by a factor in {}. ", unit_text(needed / found, false)),
                "If effort times flow is not meant to be a power here, add ",
                Edit::PseudoDomain,
                "."
            ],
        };
        self.mismatch(Place::Element(id), message).naming(witness).with_hint(hint)
    }

    pub fn subject(&self, place: Place) -> String {
        let graph = self.graph;
        match place {
            Place::Parameter(id) => format!("parameter `{}`", graph[id].name),
            Place::Input(id) => format!("input `{}`", graph[id].name),
            Place::Element(id) => format!("the {} of `{}`", law_key(&graph[id].law), graph[id].name),
            Place::Initial(variable) => format!("the initial `{}`", graph.variable_name(variable)),
            Place::Signal(id) => format!("signal `{}`", graph[id].name),
            Place::Event(index) => format!("event `{}`", graph.events[index].name),
            Place::Assumption(index) => format!("assumption `{}`", graph.assumptions[index].name),
            Place::Output(index) => format!("output `{}`", graph.outputs[index].name),
        }
    }

    pub fn mismatch(&self, place: Place, message: impl Into<Text>) -> Diagnostic {
        let graph = self.graph;
        let error = Diagnostic::error(Code::UnitMismatch, message);
        let (section, name, key) = match place {
            Place::Parameter(id) => ("parameters", &graph[id].name, None),
            Place::Input(id) => ("inputs", &graph[id].name, None),
            Place::Element(id) => ("elements", &graph[id].name, Some(law_key(&graph[id].law))),
            Place::Initial(variable) => ("elements", &graph[variable.element].name, Some("initial")),
            Place::Signal(id) => ("signals", &graph[id].name, None),
            Place::Event(index) => ("events", &graph.events[index].name, None),
            Place::Assumption(index) => ("assumptions", &graph.assumptions[index].name, None),
            Place::Output(_) => return error,
        };
        error.naming([name]).at([section, name].into_iter().chain(key))
    }
}

const MISSING_FACTOR: &str = "look for a missing factor, or a parameter with the wrong unit.";
const MAKE_PURE: &str = "divide it by a quantity in the same unit.";

fn law_key(law: &Law) -> &'static str {
    match law {
        Law::Value(Tree::Reciprocal(_)) => "inverse",
        Law::None | Law::Value(_) => "value",
        Law::Equations(_) => "law",
        Law::Energy(_) => "energy",
        Law::Modes(modes) if modes.is_commanded => "on",
        Law::Modes(_) => "modes",
    }
}

fn with_article(word: &str) -> String {
    format!("{} {word}", if word.starts_with(['a', 'e', 'i', 'o']) { "an" } else { "a" })
}
