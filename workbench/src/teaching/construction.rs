//! The lesson that takes a schematic to its bond graph: what to say at each step, and where to look.

use halfarrow_model::diagnostic::listed;
use halfarrow_model::edit::Simplification;
use halfarrow_model::schematic::{self, Network, Node, Schematic, Stage};
use halfarrow_model::{Kind, Model};

#[derive(Clone, Debug)]
pub struct ConstructionStep {
    /// A few words, for a list of the steps.
    pub title: String,
    pub text: String,
    /// The graph so far.
    pub model: Model,
    pub has_directions: bool,
    /// The elements that the step is about.
    pub lit: Vec<String>,
}

pub fn construction_steps(model: &Model, schematic: &Schematic) -> Vec<ConstructionStep> {
    let network = Network::new(model, schematic);
    let mut steps: Vec<ConstructionStep> = Vec::new();
    for schematic::Step { stage, model } in schematic::steps(model, schematic) {
        let before = steps.last().map_or(&model, |step| &step.model);
        let nodes = Vec::from_iter(network.nodes.iter().filter(|node| before.elements.contains_key(&node.name)));
        let (title, text, lit) = match &stage {
            Stage::Nodes => ("A junction for each node".into(), of_nodes(&nodes), Vec::new()),
            Stage::Elements => ("The elements between them".into(), of_elements(&nodes), Vec::new()),
            Stage::Directions => ("The directions of power".into(), DIRECTIONS.into(), Vec::new()),
            Stage::Reference => {
                let references = Vec::from_iter(nodes.iter().filter(|node| node.is_reference));
                let lit = references.iter().flat_map(|node| neighbours(before, &node.name)).collect();
                ("The reference goes".into(), of_references(&references), lit)
            }
            Stage::Simplified(rule) => of_rule(rule, before),
        };
        let has_directions = !matches!(stage, Stage::Nodes | Stage::Elements);
        steps.push(ConstructionStep { title, text, model, has_directions, lit });
    }
    steps
}

const DIRECTIONS: &str = "Give each bond its half arrow. Power goes out of a source and into an R, C or I. Past each part it \
    goes from one node to the other, so that the part gets their difference.";

/// One for each domain.
fn by_domain<'a>(nodes: &[&'a Node]) -> Vec<Vec<&'a Node>> {
    let mut domains = indexmap::IndexMap::<_, Vec<_>>::new();
    nodes.iter().for_each(|&node| domains.entry(node.domain).or_default().push(node));
    domains.into_values().collect()
}

fn of_nodes(nodes: &[&Node]) -> String {
    let sentence = |nodes: Vec<&Node>| {
        let names = listed(nodes.iter().map(|node| &node.name));
        let zero = nodes.iter().find(|node| node.is_reference);
        let zero =
            zero.map_or(String::new(), |node| format!(" `{}` is that of the {}.", node.name, node.reference_noun()));
        format!(
            "Draw a {}-junction for each {}: {names}.{zero}",
            nodes[0].junction().name(),
            nodes[0].quantities()[0].0
        )
    };
    Vec::from_iter(by_domain(nodes).into_iter().map(sentence)).join(" ")
}

fn of_elements(nodes: &[&Node]) -> String {
    let sentence = |nodes: Vec<&Node>| {
        let [(across, _), (through, _)] = nodes[0].quantities();
        let other = if nodes[0].junction() == Kind::Zero { 1 } else { 0 };
        format!(
            "A part that lies between two nodes has one {through} and the difference in {across}, so it goes on a {other}-junction between theirs."
        )
    };
    let mut sentences = Vec::from_iter(by_domain(nodes).into_iter().map(sentence));
    sentences.push("A part with one terminal, such as a mass or a tank, is bonded straight to its node.".into());
    if nodes.iter().any(|node| node.is_reference) {
        sentences.push("A source of zero holds the reference.".into());
    }
    sentences.join(" ")
}

fn of_references(nodes: &[&&Node]) -> String {
    let sentence = |node: &&&Node| {
        let quantity = node.quantities()[0].0;
        format!(
            "The {quantity} of the {} is zero, so its bonds carry no power. Remove `{}` with its bonds.",
            node.reference_noun(),
            node.name
        )
    };
    Vec::from_iter(nodes.iter().map(sentence)).join(" ")
}

fn of_rule(rule: &Simplification, before: &Model) -> (String, String, Vec<String>) {
    let digit = |name: &str| before.elements[name].kind.name();
    match rule {
        Simplification::Merged { kept, lost } => {
            let common = if before.elements[kept].kind == Kind::Zero { "effort" } else { "flow" };
            let text = format!(
                "Two junctions of one type that share a bond become one. The {}-junctions `{kept}` and `{lost}` have the same {common}.",
                digit(kept)
            );
            (format!("Merge `{lost}` into `{kept}`"), text, vec![kept.clone()])
        }
        Simplification::Bridged(name) => {
            let ends = neighbours(before, name);
            let text = format!(
                "A junction with one bond in and one bond out only passes power on, and becomes a bond. The {}-junction `{name}` goes, and {} are bonded directly.",
                digit(name),
                listed(&ends)
            );
            (format!("Replace `{name}` by a bond"), text, ends)
        }
        Simplification::Shared([first, second]) => {
            let text = format!(
                "Two junctions that form the same difference need form it only once. `{first}` keeps it, and `{second}` changes type to pass it on to both parts."
            );
            (format!("Share the difference of `{first}` and `{second}`"), text, vec![first.clone(), second.clone()])
        }
    }
}

fn neighbours(model: &Model, name: &str) -> Vec<String> {
    let ends = model.bonds.iter().map(|bond| [&bond.from, &bond.to].map(|end| halfarrow_model::Bond::split_end(end).0));
    ends.filter(|ends| ends.contains(&name)).map(|[from, to]| if from == name { to } else { from }.to_owned()).collect()
}
