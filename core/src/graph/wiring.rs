//! Joins bonds to elements, and gives each bond its port.

use halfarrow_model::diagnostic::{Code, Diagnostic, did_you_mean, excerpt, listed};
use halfarrow_symbolic::normal_name;

use super::build::{Builder, Owner};
use super::site::Site;
use super::*;

/// One end of a bond, and the port number that it was written with, counted from 1.
#[derive(Clone, Copy)]
struct End {
    bond: BondId,
    port: Option<usize>,
}

impl Builder<'_> {
    pub(super) fn wire(&mut self) {
        let mut ends = vec![Vec::new(); self.graph.elements.len()];
        for (index, written) in self.model.bonds.iter().enumerate() {
            let place = index.to_string();
            let site = Site::new("bonds", &place);
            let number = index + 1;
            let from = self.end(&written.from, site.key("from"), number);
            let to = self.end(&written.to, site.key("to"), number);
            let name = written.name.as_deref().map(|name| normal_name(name).into_owned());
            let bond = match (from, to) {
                (Some((from, from_port)), Some((to, to_port))) if from != to => {
                    let bond = BondId(self.graph.bonds.len());
                    ends[from.0].push(End { bond, port: from_port });
                    ends[to.0].push(End { bond, port: to_port });
                    self.graph.bonds.push(Bond {
                        from,
                        to,
                        name: name.clone(),
                        number,
                        is_turned: false,
                        domain: None,
                    });
                    Owner::Bond(bond)
                }
                _ => {
                    if let (Some((id, _)), Some(_)) = (from, to) {
                        let name = &self.graph[id].name;
                        let diagnostic = site.error(Code::PortCount, format!("bond {number} joins `{name}` to itself"));
                        self.report(diagnostic.naming([name]).with_hint("a bond joins two different elements"));
                    }
                    for (id, _) in from.into_iter().chain(to) {
                        self.names.is_wired[id.0] = false;
                    }
                    Owner::LostBond
                }
            };
            let others = self.expansion.into_iter().flat_map(|expansion| expansion.routes[index].names.clone());
            for name in name.into_iter().chain(others) {
                self.declare_bond(name, bond, site.key("name"));
            }
        }
        for bond in self.graph.bond_ids() {
            self.orient(bond, &ends);
        }
        for (index, ends) in ends.into_iter().enumerate() {
            let id = ElementId(index);
            let ports = self.ports(id, &ends);
            // An IC takes any number of bonds, so its count does not show that it has lost one.
            self.names.is_wired[index] =
                ports.is_ok() && (self.names.is_wired[index] || self.graph[id].kind.ports() != Ports::Numbered);
            self.graph.elements[index].ports = ports.unwrap_or_else(|fault| {
                fault.into_iter().for_each(|fault| self.report(*fault));
                let mut ports: Vec<BondId> = ends.iter().map(|end| end.bond).collect();
                ports.sort_by_key(|&bond| self.graph[bond].to != id);
                ports
            });
        }
    }

    fn end(&mut self, written: &str, site: Site, number: usize) -> Option<(ElementId, Option<usize>)> {
        let (name, port) = match written.rsplit_once('.').filter(|_| self.expansion.is_some()) {
            Some((name, port)) if self.names.owners.contains_key(name) => (name, Some(port.trim())),
            Some(_) => (written, None),
            None => halfarrow_model::Bond::split_end(written),
        };
        let name = normal_name(name);
        // An element whose name has a dot is refused for that, and not again at each of its bonds.
        let whole = port.and_then(|_| self.names.owners.get(&*normal_name(written)));
        let port = port.filter(|_| whole.is_none());
        let Some(&Owner::Element(id)) = whole.or(self.names.owners.get(&*name)) else {
            let meant = self.suggest(&name, self.graph.elements.iter().map(|element| &element.name));
            let message =
                format!("bond {number} names `{}`, which is not an element{}", excerpt(&name), did_you_mean(meant));
            if let Some(&Owner::Element(meant)) = meant.and_then(|meant| self.names.owners.get(meant)) {
                self.names.is_wired[meant.0] = false;
            }
            self.report(site.error(Code::UnknownName, message).with_hint("each end of a bond is a key of `elements`"));
            return None;
        };
        let Some(port) = port else { return Some((id, None)) };
        let parsed = port.parse().ok().filter(|&port| port > 0 && !self.graph[id].kind.is_junction());
        if parsed.is_none() {
            let hint = match self.graph[id].kind.is_junction() {
                true => format!("a junction has no numbered ports: write `{name}`"),
                false => format!("ports are numbered from 1, as in `{name}.1`"),
            };
            let message = format!("bond {number} names `{}`, which is not a port of `{name}`", excerpt(written));
            self.report(site.error(Code::UnknownName, message).naming([name]).with_hint(hint));
            self.names.is_wired[id.0] = false;
        }
        Some((id, parsed))
    }

    fn declare_bond(&mut self, name: String, bond: Owner, site: Site) {
        self.check_spelling(&name, site);
        let other = match self.names.owners.get(&name) {
            None => {
                self.names.owners.insert(name, bond);
                return;
            }
            Some(Owner::Element(_)) => "an element",
            Some(_) => "an earlier bond",
        };
        let diagnostic = site.error(Code::DuplicateName, format!("a bond has the name `{name}`, and so has {other}"));
        self.report(diagnostic.with_hint(format!("rename one of them, so that `{name}.e` has one meaning")));
    }

    /// Makes the bond of a one-port R, C or I point into it. Only a junction takes a bond either way with no change
    /// in what it means; anywhere else, turning the bond would guess at a sign.
    fn orient(&mut self, id: BondId, ends: &[Vec<End>]) {
        let Bond { from, to, number, .. } = self.graph[id];
        if !self.is_passive_one_port(from) || ends[from.0].len() != 1 {
            return;
        }
        let element = self.graph[from].name.clone();
        let other = self.graph[to].name.clone();
        let kind = self.graph[from].kind.name();
        let path = ["bonds".into(), (number - 1).to_string()];
        if self.graph[to].kind.is_junction() {
            let bond = &mut self.graph.bonds[id.0];
            (bond.from, bond.to, bond.is_turned) = (to, from, true);
            let message = format!("bond {number} points out of the {kind} `{element}`, so it was turned round");
            let hint = format!("power is positive into an R, C or I: write [\"{other}\", \"{element}\"]");
            self.report(Diagnostic::warning(Code::BondTurned, message).at(path).naming([element]).with_hint(hint));
            return;
        }
        // One with too many bonds is reported for that.
        if self.is_passive_one_port(to) && ends[to.0].len() != 1 {
            return;
        }
        let between = format!("put a junction between them, with a bond from it to `{element}`");
        let hint = if self.graph[to].kind.is_source() {
            format!("write [\"{other}\", \"{element}\"], or {between}")
        } else if self.is_passive_one_port(to) {
            "put a junction between them, with a bond from it to each: 0 if they share an effort, 1 if a flow".into()
        } else {
            between
        };
        let message =
            format!("bond {number} points out of the {kind} `{element}`, which takes power in, onto `{other}`");
        self.report(Diagnostic::error(Code::BondDirection, message).at(path).naming([element, other]).with_hint(hint));
    }

    fn is_passive_one_port(&self, id: ElementId) -> bool {
        self.graph[id].kind.is_passive_one_port(self.names.law_counts[id.0])
    }

    /// How many bonds the element takes, unless its bonds decide that.
    pub(super) fn port_count(&self, id: ElementId) -> Option<usize> {
        self.graph[id].kind.port_count(self.names.law_counts[id.0])
    }

    /// The element's bonds by port. The fault is `None` where it follows from one that is reported already: an element
    /// that lost a bond to a misspelling is not also blamed for lacking it.
    fn ports(&self, id: ElementId, ends: &[End]) -> Result<Vec<BondId>, Option<Box<Diagnostic>>> {
        let Element { name, kind, .. } = &self.graph[id];
        let fault = |code, message: String, hint: &str| {
            Err(self.names.is_wired[id.0].then(|| Box::new(self.written(id).0.error(code, message).with_hint(hint))))
        };
        let count = self.port_count(id).unwrap_or(ends.len());
        let neighbours = || listed(ends.iter().map(|end| &self.graph[self.graph[end.bond].other_end(id)].name));
        if ends.is_empty() {
            return fault(Code::PortCount, format!("`{name}` has no bond"), "bond it to the graph, or remove it");
        }
        if ends.len() != count {
            let (reason, hint) = match kind.ports() {
                Ports::OnePerLaw if count > 1 => (format!("it has {count} laws"), "give one law for each bond"),
                Ports::InAndOut | Ports::InAndHeatOut => (
                    format!("{} takes two", kind.with_article()),
                    "it needs one bond in and one out; a junction joins more",
                ),
                Ports::One | Ports::OnePerLaw | Ports::Numbered | Ports::Any => (
                    format!("{} takes one", kind.with_article()),
                    "bond it to a junction, and the others to that: 1 if they share its flow, 0 if its effort",
                ),
            };
            let has = if ends.len() == 1 { "one bond".into() } else { format!("{} bonds", ends.len()) };
            return fault(Code::PortCount, format!("`{name}` has {has}, with {}, but {reason}", neighbours()), hint);
        }
        if kind.is_junction() {
            return Ok(ends.iter().map(|end| end.bond).collect());
        }
        let mut ports = vec![None; count];
        for (bond, port) in ends.iter().filter_map(|end| Some((end.bond, end.port?))) {
            let message = match ports.get_mut(port - 1).map(|slot| slot.replace(bond)) {
                Some(None) => continue,
                Some(Some(other)) => {
                    format!(
                        "bonds {} and {} are both on `{name}.{port}`",
                        self.graph[other].number, self.graph[bond].number
                    )
                }
                None => format!("bond {} is on `{name}.{port}`, but the last port is {count}", self.graph[bond].number),
            };
            return fault(Code::PortCount, message, "ports are numbered from 1 with no gaps, and each takes one bond");
        }
        let points_in = |bond: BondId| self.graph[bond].to == id;
        let is_through = count == 2 && points_in(ends[0].bond) != points_in(ends[1].bond);
        let is_two_port = kind.is_two_port();
        if is_two_port && !is_through {
            let way = if points_in(ends[0].bond) { "into" } else { "out of" };
            let message = format!("both bonds of `{name}`, with {}, point {way} it", neighbours());
            return fault(Code::BondDirection, message, "turn one round: port 1 points in, and port 2 points out");
        }
        let mut unnumbered: Vec<BondId> = ends.iter().filter(|end| end.port.is_none()).map(|end| end.bond).collect();
        if unnumbered.len() > 1 && !is_through {
            let message = format!("the bonds of `{name}` do not say which port each is on");
            return fault(
                Code::PortCount,
                message,
                &format!("write their ends as \"{name}.1\", \"{name}.2\" and so on"),
            );
        }
        unnumbered.sort_by_key(|&bond| points_in(bond));
        let ports: Vec<BondId> = ports.into_iter().filter_map(|port| port.or_else(|| unnumbered.pop())).collect();
        if is_two_port && !points_in(ports[0]) {
            let message = format!("the bond on `{name}.1` points out of it, and that on `{name}.2` points in");
            return fault(Code::BondDirection, message, "port 1 points in and port 2 out: swap or drop the numbers");
        }
        Ok(ports)
    }
}
