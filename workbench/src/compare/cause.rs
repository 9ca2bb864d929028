//! Why a model differs from the reference. A cause is given only if mending it makes the two the same.

use halfarrow_core::graph::{Formula, Graph, Term, build_graph, set_values};
use halfarrow_model::words::{figure, rounded};
use halfarrow_model::{Kind, Model, Value, has_plain_value};

use crate::values::{constant, element_value};

/// Each junction and bond takes a derivation.
const MAX_BONDS: usize = 40;
const MAX_VALUES: usize = 200;
const MAX_NAMED: usize = 4;
const ROUNDING: f64 = 0.01;
/// A value that is put in has been through floating point.
const FLOATING: f64 = 1e-9;

pub(super) enum Cause {
    Rounding(String),
    Slip(String),
}

/// A value that is not the reference's.
struct Other {
    name: String,
    given: f64,
    right: f64,
}

/// `agrees` tells whether a model is the same as the reference, with at least this tolerance.
pub(super) fn find(
    reference: &Graph,
    model: &Model,
    is_linear: bool,
    agrees: &dyn Fn(&Model, f64) -> bool,
) -> Option<Cause> {
    let model = &Model { schematic: None, ..model.clone() };
    let (graph, _) = build_graph(model, &[]);
    let is_small = [reference, &graph].iter().all(|it| it.parameters.len().max(it.elements.len()) <= MAX_VALUES);
    let of_values = [other_parameters, other_elements].into_iter().filter(|_| is_small).find_map(|find| {
        let (others, mended) = find(reference, &graph, model);
        (!others.is_empty() && agrees(&mended, FLOATING)).then(|| in_words(&others))
    });
    of_values.or_else(|| {
        is_linear.then_some(())?;
        let mut changes = single_changes(model).take_while(|_| model.bonds.len() <= MAX_BONDS);
        let change = changes
            .find(|(changed, _)| agrees(changed, FLOATING))
            .map(|(_, words)| format!("it would be the same if {words}"));
        change
            .or_else(|| agrees(model, ROUNDING).then(|| "no coefficient is off by more than 1 %".into()))
            .map(Cause::Slip)
    })
}

fn in_words(others: &[Other]) -> Cause {
    let is_rounded = |it: &Other| {
        (it.given - it.right).abs() <= ROUNDING * it.right.abs() || rounded(it.right, 2).parse() == Ok(it.given)
    };
    let each = |it: &Other| {
        let Other { name, given, right } = it;
        let decades = (given / right).abs().log10();
        match () {
            () if figure(*given) == figure(*right) => {
                format!("`{name}` is off by {:.0e} of its {}", (given / right - 1.0).abs(), figure(*right))
            }
            () if is_rounded(it) => format!("`{name}` is {} for {}", figure(*given), figure(*right)),
            () if (given * right - 1.0).abs() <= ROUNDING => {
                format!("`{name}` is inverted: it is {}, and its law takes {}", figure(*given), figure(*right))
            }
            () if decades.abs() > 1.5 && (decades - decades.round()).abs() < 1e-6 => {
                format!(
                    "`{name}` is {} in SI, and should be {}, so look at its unit's prefix",
                    figure(*given),
                    figure(*right)
                )
            }
            () => format!("`{name}` is {}, and should be {}", figure(*given), figure(*right)),
        }
    };
    let more = if others.len() > MAX_NAMED { ", and others too" } else { "" };
    let words = Vec::from_iter(others.iter().take(MAX_NAMED).map(each)).join(", and ") + more;
    if others.iter().all(is_rounded) {
        Cause::Rounding(format!("the same but for rounding: {words}"))
    } else {
        Cause::Slip(words)
    }
}

/// Those of the same name that are written as numbers.
fn other_parameters(reference: &Graph, graph: &Graph, model: &Model) -> (Vec<Other>, Model) {
    let written = graph.parameters.iter().filter(|it| matches!(it.value, Some(Formula::Leaf(Term::Quantity(_)))));
    let others = written.filter_map(|own| {
        let known = reference.parameters.iter().find(|known| known.name == own.name)?.value.as_ref()?;
        let (given, right) = (constant(graph, own.value.as_ref()?)?, constant(reference, known)?);
        differ(given, right).then(|| Other { name: own.name.clone(), given, right })
    });
    let others = Vec::from_iter(others);
    let mut mended = model.clone();
    set_values(&mut mended, &Vec::from_iter(others.iter().map(|it| (it.name.clone(), format!("{:e}", it.right)))));
    (others, mended)
}

/// An element whose value no element of its type has in the reference is paired with the nearest that is left.
fn other_elements(reference: &Graph, graph: &Graph, model: &Model) -> (Vec<Other>, Model) {
    let values = |graph: &Graph| {
        let valued = graph
            .element_ids()
            .filter_map(|id| Some((graph[id].name.clone(), graph[id].kind, element_value(graph, id)?)));
        Vec::from_iter(valued)
    };
    let (mut spare, mut own) = (values(reference), values(graph));
    own.retain(|&(_, kind, given)| {
        let twin = spare.iter().position(|it| it.1 == kind && !differ(it.2.abs(), given.abs()));
        twin.map(|twin| spare.remove(twin)).is_none()
    });
    let mut mended = model.clone();
    let pair = |(name, kind, given): (String, Kind, f64)| {
        let distance = |right: f64| (given / right).abs().ln().abs().min((given * right).abs().ln().abs());
        let alike = (0..spare.len()).filter(|&place| spare[place].1 == kind);
        let right = spare.remove(alike.min_by(|&a, &b| distance(spare[a].2).total_cmp(&distance(spare[b].2)))?).2;
        let element = mended.elements.get_mut(&name)?;
        let [given, right] = [given, right].map(|value| if element.is_inverse { value.recip() } else { value });
        let value = Some(Value::typed(&format!("{right:e}")));
        match mended.parameters.get_mut(&name).filter(|_| has_plain_value(element)) {
            Some(parameter) => parameter.value = value,
            None => element.value = value,
        }
        Some(Other { name, given, right })
    };
    (own.into_iter().filter_map(pair).collect(), mended)
}

fn differ(given: f64, right: f64) -> bool {
    (given - right).abs() > 4.0 * f64::EPSILON * right.abs()
}

/// Each with a clause that says what it is.
fn single_changes(model: &Model) -> impl Iterator<Item = (Model, String)> {
    let kinds = model.elements.iter().filter_map(|(name, element)| {
        let pairs = [(Kind::Zero, Kind::One), (Kind::Se, Kind::Sf), (Kind::TF, Kind::GY), (Kind::C, Kind::I)];
        let kind = pairs.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]).find(|pair| pair.0 == element.kind)?.1;
        let mut changed = model.clone();
        changed.elements[name].kind = kind;
        Some((
            changed,
            format!(
                "`{name}` were {}",
                if kind.is_junction() { format!("a {}-junction", kind.name()) } else { kind.with_article() }
            ),
        ))
    });
    let bonds = model.bonds.iter().enumerate().map(|(index, bond)| {
        let mut changed = model.clone();
        (changed.bonds[index].from, changed.bonds[index].to) = (bond.to.clone(), bond.from.clone());
        (changed, format!("the bond from `{}` to `{}` were reversed", bond.from, bond.to))
    });
    kinds.chain(bonds)
}
