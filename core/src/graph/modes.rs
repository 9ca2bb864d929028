//! Elements with modes: each mode has a law, and conditions on which the element leaves it.

use halfarrow_model::diagnostic::{Code, Diagnostic, did_you_mean, excerpt, listed, nearest};
use halfarrow_model::names::within;
use halfarrow_symbolic::{Function, Tree, is_name, normal_name};

use super::build::Builder;
use super::resolve::Scope;
use super::site::Site;
use super::*;

/// The most that [`Mode`] can count.
const MAX_MODES: usize = 256;

/// The mode of a whole model: for each of [`GraphData::switched`], an index into its modes.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Mode(pub Vec<u8>);

#[derive(Clone, Debug)]
pub struct Modes {
    /// A run looks for its first mode from the first of these.
    pub all: Vec<ElementMode>,
    /// Whether it follows a condition, as an `Sw` does. Otherwise it takes the mode in which its laws hold, as a diode does.
    pub is_commanded: bool,
}

#[derive(Clone, Debug)]
pub struct ElementMode {
    pub name: String,
    /// The two sides of each law.
    pub laws: Vec<[Formula; 2]>,
    /// Each mode that may follow, and the condition for it. The first that holds counts.
    pub exits: Vec<(u8, Formula)>,
    pub restitution: Option<Formula>,
}

impl Modes {
    pub fn formulas(&self) -> impl Iterator<Item = &Formula> {
        self.all.iter().flat_map(|mode| {
            mode.laws.iter().flatten().chain(mode.exits.iter().map(|(_, when)| when)).chain(&mode.restitution)
        })
    }
}

impl GraphData {
    /// Each element that has modes, in file order.
    pub fn switches(&self) -> impl Iterator<Item = (ElementId, &Modes)> {
        self.switched.iter().map(|&id| (id, self.modes(id).expect("it is switched")))
    }

    pub fn modes(&self, id: ElementId) -> Option<&Modes> {
        if let Law::Modes(modes) = &self[id].law { Some(modes) } else { None }
    }

    pub fn element_mode(&self, id: ElementId, mode: &Mode) -> Option<&ElementMode> {
        Some(&self.modes(id)?.all[usize::from(mode.0[self.switched.binary_search(&id).ok()?])])
    }

    /// The parameters that the switches read. The equations of a mode leave out those that are zero.
    pub fn switch_parameters(&self) -> Vec<ParameterId> {
        let terms = self.switches().flat_map(|(_, modes)| modes.formulas()).flat_map(Formula::leaves);
        let mut read =
            Vec::from_iter(terms.filter_map(|term| if let Term::Parameter(id) = term { Some(*id) } else { None }));
        read.sort_unstable();
        read.dedup();
        read
    }

    /// With every element in its first mode.
    pub fn first_mode(&self) -> Mode {
        Mode(vec![0; self.switched.len()])
    }

    /// What users call the switch at this place in [`Self::switched`]: the outermost instance that has no other.
    pub fn switch_name(&self, place: usize) -> &str {
        let name = &self[self.switched[place]].name;
        // The elements of an instance stand together.
        let neighbours = [place.checked_sub(1), Some(place + 1)].map(|other| self.switched.get(other?));
        let is_alone =
            |instance: &&str| neighbours.iter().flatten().all(|&&other| within(&self[other].name, instance).is_none());
        name.match_indices('.').map(|(at, _)| &name[..at]).find(is_alone).unwrap_or(name)
    }

    /// Each switch's name, and that of its mode.
    pub fn mode_names<'a>(&'a self, mode: &'a Mode) -> impl Iterator<Item = (&'a str, &'a str)> {
        let names = self.switches().zip(&mode.0).map(|((_, modes), &index)| &modes.all[usize::from(index)].name[..]);
        names.enumerate().map(|(place, name)| (self.switch_name(place), name))
    }

    /// As in `S=on,D=off`.
    pub fn mode_text(&self, mode: &Mode) -> String {
        Vec::from_iter(self.mode_names(mode).map(|(switch, name)| format!("{switch}={name}"))).join(",")
    }

    /// Reads what [`Self::mode_text`] writes. A switch that is left out is in its first mode.
    pub fn read_mode(&self, text: &str) -> Result<Mode, Diagnostic> {
        let switch_names = || (0..self.switched.len()).map(|place| self.switch_name(place));
        if self.switched.is_empty() {
            return Err(Diagnostic::error(Code::UnknownName, "the model has no ideal switch, so it has only one mode"));
        }
        let mut chosen = vec![None; self.switched.len()];
        for choice in text.split([',', ';']).map(str::trim).filter(|choice| !choice.is_empty()) {
            let Some((switch, name)) = choice.split_once('=').map(|(a, b)| (normal_name(a), normal_name(b))) else {
                let error =
                    Diagnostic::error(Code::Syntax, format!("`{}` is not a switch and its mode", excerpt(choice)));
                return Err(
                    error.with_hint(format!("write a mode as in `{}`", excerpt(&self.mode_text(&self.first_mode()))))
                );
            };
            let is_meant =
                |&place: &usize| self.switch_name(place) == switch || self[self.switched[place]].name == switch;
            let Some(place) = (0..self.switched.len()).find(is_meant) else {
                let meant = did_you_mean(nearest(&switch, switch_names()));
                let error =
                    Diagnostic::error(Code::UnknownName, format!("`{}` is not a switch{meant}", excerpt(&switch)));
                return Err(error.with_hint(format!("the switches are {}", listed(switch_names()))));
            };
            let names =
                || self.modes(self.switched[place]).into_iter().flat_map(|modes| &modes.all).map(|mode| &mode.name);
            let index = names().position(|known| *known == name);
            let Some(index) = index.or_else(|| names().position(|known| known.eq_ignore_ascii_case(&name))) else {
                let error =
                    Diagnostic::error(Code::UnknownName, format!("`{switch}` has no mode `{}`", excerpt(&name)));
                return Err(error.with_hint(format!("its modes are {}", listed(names()))));
            };
            if chosen[place].replace(index as u8).is_some() {
                return Err(Diagnostic::error(Code::DuplicateName, format!("`{switch}` is given two modes")));
            }
        }
        Ok(Mode(chosen.into_iter().map(Option::unwrap_or_default).collect()))
    }
}

impl Builder<'_> {
    /// The two modes of an `Sw`.
    pub(super) fn commanded_modes(&mut self, id: ElementId, condition: &str) -> Option<Modes> {
        let condition = self.formula(condition, self.written(id).0.key("on"), Scope::Law(id))?;
        let mode = |name: &str, role, exit| ElementMode {
            name: name.into(),
            laws: vec![[Tree::Leaf(Term::Variable(Variable { element: id, role, port: 0 })), number(0)]],
            exits: vec![exit],
            restitution: None,
        };
        let negated = Tree::Call(Function::Not, vec![condition.clone()]);
        let all = vec![mode("off", Role::Flow, (1, condition)), mode("on", Role::Effort, (0, negated))];
        Some(Modes { all, is_commanded: true })
    }

    pub(super) fn written_modes(&mut self, id: ElementId) -> Option<Modes> {
        let (site, element) = self.written(id);
        let site = site.key("modes");
        if element.modes.len() > MAX_MODES {
            self.report(site.error_within(Code::Limit, format!("there are more than {MAX_MODES} modes")));
            return None;
        }
        let all =
            Vec::from_iter(element.modes.iter().map(|(name, mode)| self.written_mode(id, site.key(name), name, mode)));
        Some(Modes { all: all.into_iter().collect::<Option<_>>()?, is_commanded: false })
    }

    fn written_mode(
        &mut self,
        id: ElementId,
        site: Site,
        name: &str,
        mode: &halfarrow_model::Mode,
    ) -> Option<ElementMode> {
        let element = self.written(id).1;
        let wanted = element.law_count().max(1);
        let fault = if !is_name(&normal_name(name)) {
            Some(site.error_within(Code::Syntax, format!("`{}` cannot be a name", excerpt(name))).at_key())
        } else if mode.law.is_empty() {
            Some(site.error_within(Code::MissingValue, format!("`{name}` has no `law`")))
        } else if mode.law.len() != wanted {
            let cause = format!("`{name}` does not have one law for each of the element's {wanted} ports");
            Some(site.key("law").error_within(Code::PortCount, cause))
        } else if mode.restitution.is_some() && wanted > 1 {
            Some(site.key("restitution").error_within(Code::UnknownKey, "only a one-port takes a `restitution`"))
        } else {
            None
        };
        if let Some(fault) = fault {
            self.report(fault);
            return None;
        }
        let laws = Vec::from_iter((0..wanted).map(|index| self.one_law(id, site, &mode.law, index)));
        let exits = Vec::from_iter(mode.until.iter().map(|(target, when)| {
            let site = site.key("until").key(target);
            let when = self.formula(when.text(), site, Scope::Law(id));
            let index = element.modes.get_index_of(target).filter(|_| target != name);
            if index.is_none() {
                let others = element.modes.keys().filter(|other| *other != name);
                let error = site.error_within(Code::UnknownName, format!("`{}` is not another mode", excerpt(target)));
                self.report(error.at_key().with_hint(format!("`{name}` can lead to {}", listed(others))));
            }
            Some((index? as u8, when?))
        }));
        let restitution = self.optional(mode.restitution.as_ref(), site.key("restitution"), Scope::Law(id));
        Some(ElementMode {
            name: normal_name(name).into(),
            laws: laws.into_iter().collect::<Option<_>>()?,
            exits: exits.into_iter().collect::<Option<_>>()?,
            restitution,
        })
    }
}

pub(crate) fn number(value: i32) -> Formula {
    let value = halfarrow_symbolic::Rational::from_integer(value.into());
    Tree::Leaf(Term::Quantity(halfarrow_model::units::Quantity { value, pi_power: 0, unit: None }))
}
