//! The variables that each element has.

use halfarrow_model::diagnostic::Code;

use super::build::Builder;
use super::*;

impl Builder<'_> {
    /// The variable written `member` after the element's name, if it has one.
    pub(super) fn variable(&self, element: ElementId, member: &str) -> Option<Variable> {
        use Role::*;
        let (role, number) = split_member(member)?;
        let kind = self.graph[element].kind;
        let is_cooled = || self.expansion.is_some_and(|all| all.cooled.contains(&self.graph[element].name));
        let number = number.filter(|&number| !(number == 1 && matches!(role, Effort | Flow) && is_cooled()));
        let has_it = match (number, self.numbered_ports(element)) {
            (None, _) if role == Energy => kind.is_store(),
            (None, None) if kind.state() == Some(role) => true,
            (None, None) => kind.shared().map_or(matches!(role, Effort | Flow | Power), |shared| shared == role),
            (Some(number), Some(count)) if number <= count => match role {
                Effort | Flow => true,
                Displacement | Momentum => {
                    kind.is_multiport_store() && self.port_state(element, number - 1).is_none_or(|state| state == role)
                }
                Power | Energy => false,
            },
            _ => false,
        };
        has_it.then(|| Variable { element, role, port: number.map_or(0, |number| number - 1) })
    }

    /// The element's variables, as a hint lists them.
    pub(super) fn variable_list(&self, element: ElementId) -> String {
        self.list_of(element, &Vec::from_iter(Role::all()))
    }

    /// Those that its law reads by their bare names.
    pub(super) fn law_variable_list(&self, element: ElementId) -> String {
        self.list_of(element, &[Role::Effort, Role::Flow, Role::Displacement, Role::Momentum])
    }

    fn list_of(&self, element: ElementId, roles: &[Role]) -> String {
        const MAX_PORTS: usize = 3;
        let count = self.numbered_ports(element).unwrap_or(0);
        let numbers = (1..=count.min(MAX_PORTS)).map(|number| number.to_string()).chain([String::new()]);
        let members = numbers.flat_map(|number| roles.iter().map(move |role| format!("{}{number}", role.name())));
        let members: Vec<String> = members.filter(|member| self.variable(element, member).is_some()).collect();
        format!("`{}`{}", members.join("`, `"), if count > MAX_PORTS { " and so on" } else { "" })
    }

    /// How many ports the element has, if its variables carry their numbers.
    pub(super) fn numbered_ports(&self, element: ElementId) -> Option<usize> {
        match self.graph[element].kind.ports() {
            // Until its bonds are right, there is no telling how many ports it is meant to have.
            Ports::Numbered if !self.names.is_wired[element.0] => Some(usize::MAX),
            Ports::Numbered => Some(self.graph[element].ports.len()),
            Ports::One | Ports::OnePerLaw | Ports::InAndOut | Ports::InAndHeatOut | Ports::Any => {
                self.port_count(element).filter(|&count| count > 1)
            }
        }
    }

    /// Whether the port holds a displacement or a momentum, where it holds either and that is known.
    pub(super) fn port_state(&self, element: ElementId, port: usize) -> Option<Role> {
        self.graph[element].kind.state().or_else(|| *self.names.port_states.get(&element)?.get(port)?)
    }

    /// A port of an `IC` is a C port if its energy reads `q`, and an I port if it reads `p`.
    pub(super) fn find_port_states(&mut self) {
        for id in self.graph.element_ids() {
            let (site, element) = self.written(id);
            let has_ports = element.kind.is_multiport_store() && self.names.is_wired[id.0];
            let Some(energy) = element.energy.as_ref().filter(|_| has_ports) else { continue };
            let site = site.key("energy");
            let name = self.graph[id].name.clone();
            let mut reads = vec![[false; 2]; self.graph[id].ports.len()];
            let Some(names) = self.names_read(energy.text(), site) else { continue };
            for (read, span) in names {
                let member = read.strip_prefix(&name).and_then(|rest| rest.strip_prefix('.')).unwrap_or(&read);
                let Some((role @ (Role::Displacement | Role::Momentum), Some(number))) = split_member(member) else {
                    continue;
                };
                if let Some(port) = reads.get_mut(number - 1) {
                    port[usize::from(role == Role::Momentum)] = true;
                } else if !self.names.values.contains_key(&read) && self.names.is_wired[id.0] {
                    let message = format!("the `energy` of `{name}` reads `{member}`, but port {number} has no bond");
                    let hint = format!("add a bond that ends at \"{name}.{number}\"");
                    self.report(site.error(Code::PortCount, message).in_text(span).with_hint(hint));
                    self.names.is_wired[id.0] = false;
                }
            }
            let states = reads.iter().zip(1..).map(|(&[q, p], number)| {
                if q != p {
                    return Some(if q { Role::Displacement } else { Role::Momentum });
                }
                let which = if q { format!("both `q{number}` and") } else { format!("neither `q{number}` nor") };
                let message = format!("the `energy` of `{name}` reads {which} `p{number}`");
                let hint = "each port is a C port, whose `q` it reads, or an I port, whose `p` it reads";
                self.report(site.error(Code::PortCount, message).with_hint(hint));
                None
            });
            let states = states.collect();
            self.names.port_states.insert(id, states);
        }
    }
}

/// `e2` is the effort of port 2.
pub(super) fn split_member(member: &str) -> Option<(Role, Option<usize>)> {
    let (word, digits) = member.split_at(member.find(|next: char| next.is_ascii_digit()).unwrap_or(member.len()));
    let role = Role::all().find(|role| role.name() == word)?;
    match digits {
        "" => Some((role, None)),
        _ if digits.starts_with('0') => None,
        _ => Some((role, Some(digits.parse().ok()?))),
    }
}

impl GraphData {
    /// Those that are worth offering as outputs.
    pub fn variables_of(&self, element: ElementId) -> Vec<Variable> {
        use Role::{Displacement, Effort, Energy, Flow, Momentum, Power};
        let kind = self[element].kind;
        let ports = self[element].ports.len();
        let roles: &[Role] = match (kind.shared(), kind.state()) {
            (Some(shared), Some(state)) => &[shared, state],
            (None, Some(state)) => &[Effort, Flow, state, Power, Energy],
            _ if kind.is_multiport_store() => &[Effort, Flow, Displacement, Momentum],
            _ if kind.is_one_port() && ports < 2 => &[Effort, Flow, Power],
            _ => &[Effort, Flow],
        };
        // A port of a multiport store has the one state that its energy reads.
        let exists = |variable: &Variable| match (kind.is_multiport_store(), variable.role, &self[element].law) {
            (true, Displacement | Momentum, Law::Energy(energy)) => {
                energy.leaves().into_iter().any(|term| matches!(term, Term::Variable(read) if read == variable))
            }
            (true, Displacement | Momentum, _) => false,
            _ => true,
        };
        let ports = 0..if kind.is_junction() { 1 } else { ports.max(1) };
        ports.flat_map(|port| roles.iter().map(move |&role| Variable { element, role, port })).filter(exists).collect()
    }
}
