//! Marks a bond graph that was drawn from a schematic. Any graph that behaves the same is right.

mod behaviour;
mod laws;
mod terms;

use halfarrow_core::graph::{Graph, build_graph};
use halfarrow_model::diagnostic::{Code, listed};
use halfarrow_model::edit::network_of;
use halfarrow_model::schematic::Network;
use halfarrow_model::{Kind, Model};

use self::behaviour::{Behaviour, Drawn, Fit};
pub use self::terms::in_reference_terms;
use self::terms::{given_graph, with_values_of};
use super::{Mark, Verdict};

/// The solve is dense, and each bond's reversal is tried.
const MAX_BONDS: usize = 120;

/// The answer's elements go by the names of the parts of the reference's schematic, or else by those of its elements. The mark's
/// elements are those of the answer's graph.
pub fn mark_graph(reference: &Model, answer: &Model) -> Mark {
    let (given, expected) = given_graph(reference);
    let (graph, faults) = build_graph(&with_values_of(&given, &expected, answer), &[]);
    if graph.bonds.is_empty() {
        return Mark::new(Verdict::Unfinished, "Draw the graph, and give each element the name of its part.");
    }
    if let Some(fault) = faults.iter().find(|fault| fault.is_error()) {
        let at = graph.element_ids().filter(|&id| fault.elements.contains(&graph[id].name));
        return match fault.code {
            Code::PortCount => {
                Mark::new(Verdict::Unfinished, format!("The graph is not whole yet: {}.", fault.message.plain()))
            }
            _ => Mark::refused(fault),
        }
        .at(at, []);
    }
    if graph.bonds.len().max(expected.bonds.len()) > MAX_BONDS || !given.schematic_faults().is_empty() {
        return Mark::unread(&format!("the schematic has a fault, or a graph has more than {MAX_BONDS} bonds"), None);
    }
    let marking = Marking { network: network_of(&given), expected: Drawn::given(&expected), graph: &graph };
    marking.mark(&Drawn::answer(&graph, &marking.expected))
}

struct Marking<'a> {
    network: Network,
    expected: Drawn<'a>,
    graph: &'a Graph,
}

impl Marking<'_> {
    fn mark(&self, drawn: &Drawn) -> Mark {
        let misfits = match self.fit(drawn) {
            Fit::Same => return Mark::new(Verdict::Right, "Your graph behaves as the system does."),
            Fit::Reversed(names) => names,
            Fit::Other => Vec::new(),
        };
        let (text, names) = (self.misnamed(drawn))
            .or_else(|| self.misvalued(drawn))
            .or_else(|| self.reversed(&misfits))
            .or_else(|| self.with_one_bond_turned(drawn))
            .unwrap_or_else(|| self.misjoined(drawn));
        let is_meant = |&id: &halfarrow_core::graph::ElementId| names.contains(&drawn.names[id.0]);
        Mark::new(Verdict::Wrong, text).at(self.graph.element_ids().filter(is_meant), []).worth(self.credit(drawn))
    }

    /// A quarter each for the parts, their values, how they are joined, and the signs. The last two need all the parts.
    fn credit(&self, drawn: &Drawn) -> f64 {
        let present = Vec::from_iter(self.expected.parts().filter(|&(name, kind)| drawn.kind(name) == Some(kind)));
        let share = present.len() as f64 / self.expected.parts().count().max(drawn.parts().count()).max(1) as f64;
        let has_values = self.misvalued(drawn).is_none();
        let fit = |drawn: &Drawn| match self.fit(drawn) {
            Fit::Same => 2.0,
            Fit::Reversed(_) => 1.0,
            Fit::Other => f64::from(self.with_one_bond_turned(drawn).is_some()),
        };
        let values = present.iter().map(|&(name, kind)| (name, kind, self.expected.value(name)));
        let (ratios, others): (Vec<_>, Vec<_>) = values.partition(|part| matches!(part.1, Kind::TF | Kind::GY));
        let mended = others.iter().fold(drawn.clone(), |mended, &(name, _, value)| mended.with_value(name, value));
        // Which of a ratio and its inverse is right depends on the way round that it is drawn.
        let ratios = ratios.iter().filter(|_| !has_values);
        let trials = ratios
            .flat_map(|&(name, _, value)| [value, value.map(|it| it.inverse())].map(|it| mended.with_value(name, it)));
        let structure = if share < 1.0 { 0.0 } else { trials.map(|it| fit(&it)).fold(fit(&mended), f64::max) };
        (share * (1.0 + f64::from(has_values)) + structure).min(3.0) / 4.0
    }

    fn fit(&self, drawn: &Drawn) -> Fit {
        let is_same = |name: &str| self.expected.law(name).is_some_and(|law| Some(law) == drawn.law(name));
        let mut sources = self.expected.parts().chain(drawn.parts()).filter(|(_, kind)| kind.is_source());
        if !sources.all(|(name, _)| is_same(name)) {
            return Fit::Other;
        }
        // The parts that both have are the ports, and what else each has is seen through them.
        Behaviour::of(&self.expected, &is_same).fit(&Behaviour::of(drawn, &is_same), &|name| self.has_fixed_sign(name))
    }

    /// The sign of a passive part between two nodes is the student's to choose.
    fn has_fixed_sign(&self, name: &str) -> bool {
        let mut branches = self.network.branches.iter().filter(|branch| self.network.part_name(branch.part) == name);
        self.expected.kind(name).is_some_and(Kind::is_source) || branches.any(|branch| branch.minus.is_none())
    }

    /// As in "the spring `k`".
    fn called(&self, name: &str) -> String {
        let part = name.split('.').next().unwrap_or(name);
        let noun =
            self.network.parts.get(part).map(|part| part.symbol.title.to_lowercase()).filter(|noun| !noun.is_empty());
        format!("the {} `{part}`", noun.as_deref().unwrap_or("part"))
    }

    fn misnamed(&self, drawn: &Drawn) -> Option<(String, Vec<String>)> {
        let hint = |text: String, name: &str| Some((capitalised(text), vec![name.to_owned()]));
        let mut extra = drawn.parts().filter(|(name, _)| self.expected.kind(name).is_none());
        if let Some((name, _)) = self.expected.parts().find(|(name, _)| drawn.kind(name).is_none()) {
            let naming = extra.next().map_or(String::new(), |(other, _)| {
                format!(" If `{other}` is meant for a part, give it that part's name.")
            });
            return hint(format!("nothing in your graph stands for {}.{naming}", self.called(name)), name);
        }
        if let Some((name, _)) = extra.next() {
            return hint(format!("`{name}` stands for no part of the system."), name);
        }
        let (name, kind) = drawn.parts().find(|&(name, kind)| self.expected.kind(name) != Some(kind))?;
        let question = match self.expected.kind(name)? {
            Kind::Se | Kind::Sf => "Does it fix an effort or a flow?",
            Kind::TF | Kind::GY => "Does an effort on one side give an effort or a flow on the other?",
            _ => "Does it lose energy or store it, and if it stores it, by a displacement or by a momentum?",
        };
        hint(format!("{} does not behave as the {} that you drew. {question}", self.called(name), kind.name()), name)
    }

    fn misvalued(&self, drawn: &Drawn) -> Option<(String, Vec<String>)> {
        for (name, kind) in self.expected.parts() {
            let part = self.called(name);
            let (right, found) = match (self.expected.value(name), drawn.value(name)) {
                (Some(right), Some(found)) => (right, found),
                (None, Some(_)) => {
                    return Some((format!("The law that you gave is not that of {part}."), vec![name.to_owned()]));
                }
                (_, None) => continue,
            };
            // A two-port that is drawn the other way round has the other ratio, so only its effect tells.
            let is_mended_by = |value| self.fit(&drawn.with_value(name, value)) != Fit::Other;
            let text = match kind {
                Kind::TF | Kind::GY if !found.is_zero() && is_mended_by(found.inverse()) && !is_mended_by(found) => {
                    format!("The ratio of {part} is inverted. Which side has the greater effort?")
                }
                Kind::TF | Kind::GY
                    if [right, right.inverse()].iter().any(|&value| value == found || value == -found) =>
                {
                    continue;
                }
                _ if found == right => continue,
                _ if !found.is_zero() && found.inverse() == right => {
                    format!("The value of {part} is inverted. Look at what the law of a {} takes.", kind.name())
                }
                _ => format!("The value that you gave is not that of {part}."),
            };
            return Some((text, vec![name.to_owned()]));
        }
        None
    }

    fn reversed(&self, names: &[String]) -> Option<(String, Vec<String>)> {
        let text = format!(
            "The sign of {} is reversed beside the rest.{}",
            self.called(names.first()?),
            self.convention(&names[0])
        );
        Some((text, names.to_vec()))
    }

    fn with_one_bond_turned(&self, drawn: &Drawn) -> Option<(String, Vec<String>)> {
        let bond = (0..drawn.bonds.len()).find(|&bond| self.fit(&drawn.with_bond_turned(bond)) != Fit::Other)?;
        let names = drawn.parts_near(bond);
        let parts = Vec::from_iter(names.iter().map(|name| self.called(name))).join(" and ");
        let text = format!(
            "A sign is reversed near {parts}: a junction there adds what it should subtract.{}",
            self.convention(names.first()?)
        );
        Some((text, names))
    }

    fn convention(&self, name: &str) -> &'static str {
        match self.node_of(name).map(|node| node.quantities()[0].0) {
            Some("velocity") => " Velocities and forces are positive to the right and upward.",
            _ => "",
        }
    }

    fn node_of(&self, name: &str) -> Option<&halfarrow_model::schematic::Node> {
        Some(&self.network.nodes[*self.network.parts.get(name.split('.').next()?)?.nodes.first()?])
    }

    fn misjoined(&self, drawn: &Drawn) -> (String, Vec<String>) {
        let [expected, found] = [&self.expected, drawn].map(|drawn| Behaviour::of(drawn, &|_| true));
        let ports = Vec::from_iter(expected.ports.iter().filter(|port| found.ports.contains(port)));
        let pairs = ports.iter().enumerate().flat_map(|(place, &a)| ports[..place].iter().map(move |&b| [b, a]));
        let pairs = pairs.filter(|[a, b]| a.0.split('.').next() != b.0.split('.').next());
        let slips = pairs
            .map(|pair| (pair, expected.shared(pair), found.shared(pair)))
            .filter(|(_, right, drawn)| right != drawn);
        // The plainest slip is one junction in place of the other.
        let worst = slips.min_by_key(|&(_, right, drawn)| (right == [false; 2], drawn == [false; 2]));
        let Some(([a, b], right, here)) = worst else {
            let names = Vec::from_iter(expected.most_changed(&found));
            return (
                format!(
                    "The parts are right, but not how they are joined. Look at what lies around {}.",
                    listed(&names)
                ),
                names,
            );
        };
        let words = self.node_of(&a.0).map_or(["effort", "flow"], |node| {
            let [across, through] = node.quantities().map(|quantity| quantity.0);
            if node.junction() == Kind::Zero { [across, through] } else { [through, across] }
        });
        let word =
            |shared: [bool; 2]| shared.iter().position(|&is_shared| is_shared).map(|place| with_article(words[place]));
        let parts = format!("{} and {}", self.called(&a.0), self.called(&b.0));
        let lacking = [0, 1].map(|place| right[place] && !here[place]);
        let needless = [0, 1].map(|place| here[place] && !right[place]);
        let text = match (word(lacking), word(needless)) {
            (Some(right), Some(here)) => format!("{parts} share {right}, and here they share {here}."),
            (Some(right), None) => format!("{parts} share {right}, and here they do not."),
            (None, here) => {
                format!("here {parts} share {}, and in the system they do not.", here.unwrap_or_default())
            }
        };
        (capitalised(text), vec![a.0.clone(), b.0.clone()])
    }
}

fn with_article(noun: &str) -> String {
    format!("{} {noun}", if noun.starts_with(['a', 'e']) { "an" } else { "a" })
}

fn capitalised(mut text: String) -> String {
    text.get_mut(..1).into_iter().for_each(|first| first.make_ascii_uppercase());
    text
}
