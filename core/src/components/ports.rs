//! Joins the bonds outside an instance to those inside, through its ports.

use halfarrow_model::diagnostic::{Code, Diagnostic, did_you_mean, excerpt, listed, nearest};
use halfarrow_model::names::{qualified, within};
use halfarrow_model::{Bond, Element, Kind, Role};
use halfarrow_symbolic::{names_in, normal_name};
use rustc_hash::FxHashMap;

use super::Expansion;
use super::expand::{Expander, Level};

/// The end of a bond that is on a port or an instance.
#[derive(Clone)]
pub(super) struct End {
    /// Its index in the flat model.
    pub bond: usize,
    /// Its index where it is written.
    pub index: usize,
    pub is_tip: bool,
    pub port: Option<String>,
}

/// A port as it is from inside.
pub(super) struct InnerPort {
    pub name: String,
    pub end: End,
    port: Element,
}

impl InnerPort {
    fn is_inward(&self) -> bool {
        !self.end.is_tip
    }
}

impl Expander {
    pub(super) fn inner_port(
        &mut self,
        level: &Level,
        name: &str,
        mut port: Element,
        ends: Vec<End>,
        earlier: &[InnerPort],
    ) -> Option<InnerPort> {
        let port_name = normal_name(name).into_owned();
        for (key, parameter) in std::mem::take(&mut port.initial) {
            let parameter = qualified(level.scope, &normal_name(parameter.text()));
            if key == "q" && self.flat.model.parameters.contains_key(&parameter) {
                self.positions.insert(parameter, qualified(level.scope, &port_name));
            } else {
                let message = format!("the `initial` of the port `{port_name}` must name a parameter as its `q`");
                let hint = "unless it is set, that parameter is the initial position of the 1-junction outside";
                self.report(level, name, &["initial"], Diagnostic::error(Code::Syntax, message).with_hint(hint));
            }
        }
        let (problem, hint) = match &ends[..] {
            [] => ("has no bond", "bond it to the graph, or remove it"),
            [end] if earlier.iter().all(|other| other.end.bond != end.bond) => {
                return Some(InnerPort { name: port_name, end: end.clone(), port });
            }
            [_] => ("is bonded straight to another port", "put a junction between them"),
            _ => ("has more than one bond", "bond it to a junction, and the others to that"),
        };
        let fault = Diagnostic::error(Code::PortCount, format!("the port `{port_name}` {problem}")).with_hint(hint);
        self.report(level, name, &[], fault);
        self.abandon(&qualified(level.scope, &port_name), ends);
        None
    }

    /// `inner_ports` is `None` for an instance that could not be written out.
    pub(super) fn join(&mut self, level: &Level, name: &str, mut ends: Vec<End>, inner_ports: Option<Vec<InnerPort>>) {
        let scope = qualified(level.scope, &normal_name(name));
        let Some(inner_ports) = inner_ports else { return self.abandon(&scope, ends) };
        let mut is_taken = vec![false; inner_ports.len()];
        let mut strays = Vec::new();
        // Those that name their port go first, and leave the others less to choose from.
        ends.sort_by_key(|end| end.port.is_none());
        for end in ends {
            match self.choose(&scope, &end, &inner_ports, &is_taken) {
                Ok(chosen) => {
                    is_taken[chosen] = true;
                    self.merge(&end, &inner_ports[chosen], &scope);
                }
                Err(fault) => {
                    let index = end.index.to_string();
                    let key = if end.is_tip { "to" } else { "from" };
                    self.report_at(level, name, &["bonds", &index, key], fault);
                    strays.push(end);
                }
            }
        }
        let mut lacking = Vec::new();
        for (inner_port, _) in inner_ports.into_iter().zip(is_taken).filter(|pair| !pair.1) {
            lacking.extend((!self.is_optional(&inner_port)).then(|| inner_port.name.clone()));
            match self.heater(&inner_port).filter(|_| inner_port.port.law.is_empty()) {
                Some(heater) => {
                    self.merged.insert(inner_port.end.bond);
                    self.flat.cooled.insert(heater);
                }
                None => self.terminate(inner_port.end, qualified(&scope, &inner_port.name), Some(inner_port.port)),
            }
        }
        if !lacking.is_empty() && strays.is_empty() {
            let message = format!("`{scope}` has no bond on {}", listed(&lacking));
            let hint = format!("add a bond with the end \"{name}.{}\"", lacking[0]);
            self.report(level, name, &[], Diagnostic::error(Code::PortCount, message).with_hint(hint));
        }
        self.abandon(&scope, strays);
    }

    fn choose(
        &self,
        scope: &str,
        end: &End,
        inner_ports: &[InnerPort],
        is_taken: &[bool],
    ) -> Result<usize, Diagnostic> {
        let number = end.index + 1;
        let names = inner_ports.iter().map(|inner_port| inner_port.name.as_str());
        let fault = |code, message: String| {
            let hint = if inner_ports.is_empty() {
                "it has none".into()
            } else {
                format!("its ports are {}", listed(names.clone()))
            };
            Err(Diagnostic::error(code, message).with_hint(hint))
        };
        let free = (0..inner_ports.len()).filter(|&at| !is_taken[at]);
        let chosen = match &end.port {
            Some(port) => match inner_ports.iter().position(|inner_port| inner_port.name == *port) {
                Some(at) if is_taken[at] => {
                    return fault(Code::PortCount, format!("two bonds are on `{scope}.{port}`"));
                }
                Some(at) => at,
                None => {
                    let meant = did_you_mean(nearest(port, names.clone()));
                    return fault(Code::UnknownName, format!("`{scope}` has no port `{}`{meant}", excerpt(port)));
                }
            },
            None => {
                let rank =
                    |&at: &usize| (inner_ports[at].is_inward() != end.is_tip, self.is_optional(&inner_ports[at]));
                let best = free.clone().map(|at| rank(&at)).min();
                match Vec::from_iter(free.filter(|at| Some(rank(at)) == best))[..] {
                    [only] => only,
                    [] => return fault(Code::PortCount, format!("`{scope}` has no port left for bond {number}")),
                    [first, ..] => {
                        let example = &inner_ports[first].name;
                        return fault(
                            Code::PortCount,
                            format!("bond {number} must name its port, as in `{scope}.{example}`"),
                        );
                    }
                }
            }
        };
        let inner_port = &inner_ports[chosen];
        if inner_port.is_inward() == end.is_tip {
            return Ok(chosen);
        }
        let (does, must) = if end.is_tip { ("into", "out") } else { ("out of", "in") };
        let message = format!("bond {number} points {does} `{scope}.{}`, and that port points {must}", inner_port.name);
        let hint = "turn the bond round. Where the signs must stay as they are, put a junction between";
        Err(Diagnostic::error(Code::BondDirection, message).with_hint(hint))
    }

    fn is_optional(&self, inner_port: &InnerPort) -> bool {
        !inner_port.port.law.is_empty() || self.heater(inner_port).is_some()
    }

    /// The RS whose heat the port gives off.
    fn heater(&self, inner_port: &InnerPort) -> Option<String> {
        let tail = &self.flat.model.bonds[inner_port.end.bond].from;
        let name = tail.strip_suffix(".2").unwrap_or(tail);
        (inner_port.end.is_tip && self.flat.model.elements.get(name)?.kind.has_heat_port()).then(|| name.into())
    }

    fn merge(&mut self, outer: &End, inner_port: &InnerPort, scope: &str) {
        let Bond { from, to, name } = self.flat.model.bonds[inner_port.end.bond].clone();
        let far = if inner_port.is_inward() { to } else { from };
        let is_one_domain =
            |far: &&mut Element| far.law_count() < 2 && (far.kind.is_one_port() || far.kind.is_junction());
        if let Some(element) = self.flat.model.elements.get_mut(&far).filter(is_one_domain) {
            element.domain = element.domain.or(inner_port.port.domain);
        }
        *self.end_mut(outer) = far;
        let inner = std::mem::take(&mut self.flat.routes[inner_port.end.bond]);
        let route = &mut self.flat.routes[outer.bond];
        route.names.extend([qualified(scope, &inner_port.name)].into_iter().chain(name).chain(inner.names));
        route.origins.extend(inner.origins);
        self.merged.insert(inner_port.end.bond);
    }

    fn end_mut(&mut self, end: &End) -> &mut String {
        let bond = &mut self.flat.model.bonds[end.bond];
        if end.is_tip { &mut bond.to } else { &mut bond.from }
    }

    /// Ends a bond in a source with an open port's law. With no law it only spares the far end a fault of its own.
    pub(super) fn terminate(&mut self, end: End, name: String, port: Option<Element>) {
        let mut source = port
            .filter(|port| !port.law.is_empty())
            .unwrap_or_else(|| Element { law: vec!["e = 0".into()], ..Element::new(Kind::Se) });
        source.kind = if names_in(&source.law[0]).iter().any(|read| read.0 == "e") { Kind::Se } else { Kind::Sf };
        self.end_mut(&end).clone_from(&name);
        self.flat.model.elements.insert(name, source);
    }

    fn abandon(&mut self, scope: &str, ends: Vec<End>) {
        for end in ends {
            let name = format!("{scope}.{}_{}", if end.is_tip { "to" } else { "from" }, end.index + 1);
            self.terminate(end, name, None);
        }
    }

    /// Gives each parameter that a port's `initial` names the position of the 1-junction outside that port.
    pub(super) fn take_positions(&mut self) {
        let Expansion { model, routes, set_in, .. } = &mut self.flat;
        let by_port = FxHashMap::from_iter(self.positions.iter().map(|(parameter, port)| (port, parameter)));
        for (bond, route) in model.bonds.iter().zip(routes) {
            for (port, &parameter) in route.names.iter().filter_map(|name| by_port.get_key_value(name)) {
                let scope = port.rsplit_once('.').map_or("", |pair| pair.0);
                let outside = if within(&bond.to, scope).is_some() { &bond.from } else { &bond.to };
                let junction = model.elements.get(outside).filter(|element| element.kind.shared() == Some(Role::Flow));
                if let Some(position) = junction.and_then(|junction| junction.initial.get("q")) {
                    model.parameters[parameter].value = Some(position.clone());
                    set_in.insert(parameter.clone(), outside.rsplit_once('.').map_or("", |pair| pair.0).into());
                }
            }
        }
    }

    pub(super) fn finish_bonds(&mut self) {
        let mut bonds = 0..;
        let mut routes = 0..;
        self.flat.model.bonds.retain(|_| bonds.next().is_some_and(|index| !self.merged.contains(&index)));
        self.flat.routes.retain(|_| routes.next().is_some_and(|index| !self.merged.contains(&index)));
        for name in &self.flat.cooled {
            self.flat.model.elements[name].kind = Kind::R;
        }
    }
}
