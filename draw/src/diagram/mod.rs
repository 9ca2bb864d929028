//! The contents of a model's drawing, without positions.

mod findings;

use std::collections::HashMap;
use std::sync::Arc;

pub use findings::Findings;
use halfarrow_core::graph::Graph;
use halfarrow_model::names::{drawn_as, within};
use halfarrow_model::units::Domain;
use halfarrow_model::{Bond, Element, Glyph, Kind, Model, has_plain_value};
use kurbo::{Point, Size};

use crate::ink::{Flag, Ink};
use crate::math::{Typeset, Typesetter};
use crate::plain::shortened;

/// The size of an element's label.
pub const LABEL_SIZE: f64 = 21.0;
/// The size of captions and of notes on bonds.
pub const TEXT_SIZE: f64 = 11.5;
/// The width of the band of the run's greatest power.
pub const WIDEST: f64 = 22.0;

#[derive(Clone, Debug, Default)]
pub struct Diagram {
    /// The model's elements, in its order.
    pub nodes: Vec<Node>,
    /// The bonds whose ends both exist.
    pub links: Vec<Link>,
    /// From the node that is read to the node that it modulates.
    pub modulations: Vec<(usize, usize)>,
    pub notes: Vec<(Point, String)>,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub name: String,
    pub kind: Kind,
    /// `R : b`, or a junction's digit.
    pub label: Arc<Typeset>,
    /// Small text beside the label: an element's value or law, or a junction's name.
    pub caption: String,
    pub flag: Option<Flag>,
    /// The flag and its label.
    pub gauge: Option<(Gauge, String)>,
}

#[derive(Clone, Debug)]
pub struct Link {
    /// Its index in the model's bonds.
    pub bond: usize,
    pub from: usize,
    pub to: usize,
    pub bends: Vec<Point>,
    pub stroke: Option<End>,
    /// What is special about the stroke.
    pub flag: Option<Flag>,
    pub domain: Option<Domain>,
    /// Its name, its number, or both.
    pub label: String,
    /// The flow of power, and its label.
    pub flow: Option<(Flow, String)>,
}

/// What is shown on a graph besides the model and its analysis. Bonds go by their indices in the model.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Overlay {
    pub bonds: HashMap<usize, (Flow, String)>,
    pub elements: HashMap<String, (Gauge, String)>,
    /// Where the audit fails.
    pub unbalanced: Vec<String>,
    /// A lesson's strokes. They replace those of the analysis, and the bonds are then numbered.
    pub strokes: Option<HashMap<usize, End>>,
    /// The strokes of the switches' present mode, each with whether it is of a store in derivative causality.
    pub mode_strokes: HashMap<usize, (End, bool)>,
}

/// A bond's power, as a band with marks that point and move the way that it flows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Flow {
    pub width: f64,
    /// How far the marks have come along the half arrow.
    pub travel: f64,
    /// Whether the power is against the half arrow.
    pub is_reversed: bool,
}

/// What is behind an element's label. Amounts are from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Gauge {
    Level(f64),
    Loss(f64),
    Tint(Ink),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    From,
    To,
}

/// A bond's ends as written, and which of the bonds with those ends it is. Unlike an index, it outlasts other edits.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct BondKey {
    pub from: String,
    pub to: String,
    pub index: usize,
}

/// By bond of the model.
pub fn bond_keys(model: &Model) -> Vec<BondKey> {
    model.bond_keys().map(|(from, to, index)| BondKey { from, to, index }).collect()
}

/// By element: the position that the file gives it.
pub fn given_positions(model: &Model) -> Vec<Option<Point>> {
    model.elements.keys().map(|name| model.layout.positions.get(name).map(|&[x, y]| Point::new(x, y))).collect()
}

impl Diagram {
    /// `findings` may be those of an earlier version of the model: what they do not cover is drawn plain.
    pub fn new(model: &Model, findings: &Findings, typesetter: &mut Typesetter) -> Self {
        let node = |(name, element): (&String, &Element)| {
            let is_modulated = findings.modulators.contains_key(name);
            Node {
                name: name.clone(),
                kind: element.kind,
                label: label(name, element, is_modulated, typesetter),
                caption: caption(name, element),
                flag: findings.flags.get(name).copied(),
                gauge: None,
            }
        };
        let nodes: Vec<Node> = model.elements.iter().map(node).collect();

        let index_of = |end: &str| model.elements.get_index_of(Bond::split_end(end).0);
        let bends: HashMap<_, _> =
            model.layout.bends.iter().map(|bend| ((&bend.from, &bend.to, bend.index), &bend.points)).collect();
        let link = |(bond, key): (usize, &BondKey)| {
            let found = findings.bonds.get(key).copied().unwrap_or_default();
            let bends = bends.get(&(&key.from, &key.to, key.index)).copied().into_iter().flatten();
            let mut link = Link {
                bond,
                from: index_of(&key.from)?,
                to: index_of(&key.to)?,
                bends: bends.map(|&[x, y]| Point::new(x, y)).collect(),
                stroke: found.stroke,
                flag: found.flag,
                domain: found.domain,
                label: bond_label(model, &model.bonds[bond]),
                flow: None,
            };
            // The half arrow must show the sign that the equations use.
            if found.is_turned {
                (link.from, link.to) = (link.to, link.from);
                link.bends.reverse();
            }
            Some(link)
        };
        let links = bond_keys(model).iter().enumerate().filter_map(link).collect();

        let modulations = nodes.iter().enumerate().flat_map(|(to, node)| {
            let read = findings.modulators.get(&node.name).into_iter().flatten();
            read.filter_map(move |name| Some((index_of(name)?, to)))
        });
        let notes = model.layout.notes.iter().map(|note| (Point::new(note.at[0], note.at[1]), note.text.clone()));
        Self { modulations: modulations.collect(), nodes, links, notes: notes.collect() }
    }

    pub fn apply_overlay(&mut self, overlay: &Overlay) {
        for link in &mut self.links {
            link.flow = overlay.bonds.get(&link.bond).cloned();
            if let Some(&(end, is_derivative)) = overlay.mode_strokes.get(&link.bond) {
                (link.stroke, link.flag) = (Some(end), is_derivative.then_some(Flag::Derivative));
            }
            if let Some(strokes) = &overlay.strokes {
                (link.stroke, link.flag) = (strokes.get(&link.bond).copied(), None);
            }
        }
        for (index, node) in self.nodes.iter_mut().enumerate() {
            node.gauge = overlay.elements.get(&node.name).cloned();
            let unbalanced = overlay.unbalanced.contains(&node.name).then_some(Flag::Unbalanced);
            if !overlay.mode_strokes.is_empty() {
                let mut links = self.links.iter().filter(|link| link.from == index || link.to == index);
                let is_dependent = node.kind.is_store() && links.any(|link| link.flag == Some(Flag::Derivative));
                node.flag = is_dependent.then_some(Flag::Derivative);
            }
            node.flag = node.flag.max(unbalanced).filter(|_| overlay.strokes.is_none());
        }
    }

    /// Labels each bond with its place in the file, counted from 1 as messages count it.
    pub fn number_bonds(&mut self) {
        for link in &mut self.links {
            link.label = format!("{} {}", link.bond + 1, link.label).trim_end().to_owned();
        }
    }
}

impl Overlay {
    /// The part of this overlay of the flat graph that is visible in the instance `scope`. The model itself is "".
    pub fn seen_from(&self, graph: &Graph, scope: &str) -> Self {
        fn bonds<T: Clone>(all: &HashMap<usize, T>, graph: &Graph, scope: &str) -> HashMap<usize, T> {
            all.iter()
                .filter_map(|(index, reading)| Some((graph.bond_within(index + 1, scope)?, reading.clone())))
                .collect()
        }
        let elements =
            self.elements.iter().filter_map(|(name, reading)| Some((within(name, scope)?.into(), reading.clone())));
        Self {
            bonds: bonds(&self.bonds, graph, scope),
            elements: elements.collect(),
            unbalanced: self.unbalanced.iter().filter_map(|name| Some(drawn_as(name, scope)?.into())).collect(),
            mode_strokes: bonds(&self.mode_strokes, graph, scope),
            strokes: self.strokes.as_ref().map(|strokes| bonds(strokes, graph, scope)),
        }
    }
}

/// Its name, or else those of the instances' ports that it is on. `in` and `out` are plain from the half arrow.
fn bond_label(model: &Model, bond: &Bond) -> String {
    let ports = [&bond.from, &bond.to].into_iter().filter_map(|end| {
        let (element, port) = Bond::split_end(end);
        port.filter(|port| {
            !matches!(*port, "in" | "out")
                && model.elements.get(element).is_some_and(|element| element.kind == Kind::Component)
        })
    });
    bond.name.clone().unwrap_or_else(|| Vec::from_iter(ports).join(" – "))
}

impl Node {
    pub fn label_size(&self) -> Size {
        Size::new((self.label.size.width * LABEL_SIZE + 12.0).max(26.0), 30.0)
    }

    /// The room to keep free for it.
    pub(crate) fn footprint(&self) -> Size {
        let label = self.label_size();
        let caption = text_size(&self.caption);
        Size::new(label.width.max(caption.width), label.height + caption.height)
    }
}

/// An element's symbol as LaTeX: `\mathbf{MTF}`.
pub fn symbol(kind: Kind, is_modulated: bool) -> String {
    format!(r"\mathbf{{{}{}}}", if is_modulated && kind != Kind::Sw { "M" } else { "" }, kind.name())
}

fn label(name: &str, element: &Element, is_modulated: bool, typesetter: &mut Typesetter) -> Arc<Typeset> {
    let kind = element.kind;
    let symbol = symbol(kind, is_modulated);
    let typeset_name = halfarrow_symbolic::latex_name(name);
    let named = match kind.description().glyph {
        Glyph::Symbol => None,
        Glyph::BoxedName => Some(format!(r"\;{typeset_name}\;")),
        Glyph::Name => Some(typeset_name),
        Glyph::SymbolAndName if element.is_inverse && has_plain_value(element) => {
            Some(format!(r"{symbol}\,{{:}}\,1/{typeset_name}"))
        }
        Glyph::SymbolAndName => Some(format!(r"{symbol}\,{{:}}\,{typeset_name}")),
    };
    named.and_then(|latex| typesetter.set(&latex)).or_else(|| typesetter.set(&symbol)).unwrap_or_default()
}

fn caption(name: &str, element: &Element) -> String {
    let text = match element.kind.description().glyph {
        Glyph::Symbol => name.to_owned(),
        Glyph::BoxedName => element.component().to_owned(),
        Glyph::Name => element.kind.name().to_owned(),
        Glyph::SymbolAndName => match (&element.value, &element.energy) {
            (Some(value), _) if element.is_inverse && !has_plain_value(element) => reciprocal(value.text()),
            (Some(value), _) => value.text().to_owned(),
            (None, Some(energy)) => format!("E = {energy}"),
            (None, None) if let Some(condition) = &element.on => condition.text().to_owned(),
            (None, None) if !element.modes.is_empty() => Vec::from_iter(element.modes.keys().cloned()).join(" | "),
            (None, None) => element.law.join("; "),
        },
    };
    typeset_caption(&text)
}

pub fn reciprocal(text: &str) -> String {
    if halfarrow_symbolic::is_name(text) { format!("1/{text}") } else { format!("1/({text})") }
}

pub fn typeset_caption(text: &str) -> String {
    const LONGEST: usize = 30;
    let text = text.replace("**", "^").replace('*', "·").replace(char::is_control, " ");
    shortened(&with_superscripts(&text), LONGEST)
}

/// `m^2` as m², where the power is one digit.
fn with_superscripts(text: &str) -> String {
    let mut pieces = text.split('^');
    let mut result = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let digit = piece.chars().next().and_then(|first| "⁰¹²³⁴⁵⁶⁷⁸⁹".chars().nth(first.to_digit(10)? as usize));
        match digit.filter(|_| !piece[1..].starts_with(|next: char| next.is_alphanumeric() || next == '.')) {
            Some(digit) => result.extend([digit].into_iter().chain(piece[1..].chars())),
            None => result.extend(['^'].into_iter().chain(piece.chars())),
        }
    }
    result
}

/// An estimate, since each back end has its own text font.
pub(crate) fn text_size(text: &str) -> Size {
    let ems = text.chars().map(|character| match character {
        'm' | 'w' | 'M' | 'W' => 0.92,
        ' ' | '.' | '·' | 'i' | 'l' | 'j' => 0.28,
        _ => 0.59,
    });
    Size::new(TEXT_SIZE * ems.sum::<f64>(), 1.2 * TEXT_SIZE)
}
