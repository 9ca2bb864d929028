//! Removes needless junctions, by the three textbook rules. Every element keeps its efforts and flows with their
//! signs, and every expression its value.

use std::collections::{BTreeSet, HashMap};

use halfarrow_symbolic::normal_name;

use crate::file::{Bond, Model, Point};
use crate::kind::Kind;
use crate::names::with_names_replaced;

/// Applies these until none applies:
/// - Two junctions of one type that share one bond become one.
/// - A junction that power only passes through becomes a bond, which takes its name if an expression reads it.
/// - Two junctions that form the same difference between the same two others form it once.
///
/// A junction stays where something would go with it: its integral, notes, domain, or a named bond.
pub fn simplify(model: &Model) -> Model {
    simplify_keeping(model, &[])
}

/// The junctions that are named stay too.
pub fn simplify_keeping(model: &Model, kept: &[&String]) -> Model {
    Net::of(model, kept).simplified(&mut |_, _| {}).into_model()
}

/// The model after each use of a rule.
pub fn simplify_in_steps(model: &Model, kept: &[&String]) -> Vec<(Simplification, Model)> {
    let mut steps = Vec::new();
    Net::of(model, kept).simplified(&mut |rule, net| steps.push((rule, net.clone().into_model())));
    steps
}

/// One use of a rule, with the junctions that it is about.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Simplification {
    Merged {
        kept: String,
        lost: String,
    },
    Bridged(String),
    /// The first forms the difference, and the second passes it on.
    Shared([String; 2]),
}

#[derive(Clone)]
struct Net {
    /// With its bonds taken out. Nodes are its elements, by index.
    model: Model,
    nodes: Vec<Node>,
    links: Vec<Link>,
    /// From a name that went to the one that took its place, in order.
    successors: Vec<(String, String)>,
}

#[derive(Clone, Default)]
struct Node {
    links: BTreeSet<usize>,
    is_read: bool,
    /// Its `q` or `p` is used.
    has_state: bool,
    /// It has a faulty bond, which is for the user to mend.
    is_faulty: bool,
    is_gone: bool,
}

#[derive(Clone)]
struct Link {
    bond: Bond,
    /// Tail and tip, as the equations take them. `None` if it is faulty or gone.
    ends: Option<[usize; 2]>,
    /// Whether it is written the other way round.
    is_turned: bool,
    bends: Vec<Point>,
    is_gone: bool,
}

impl Net {
    fn simplified(mut self, watch: &mut dyn FnMut(Simplification, &Self)) -> Self {
        loop {
            let mut count = 0;
            let mut note =
                |rule: Option<Simplification>, net: &Self| count += rule.map(|rule| watch(rule, net)).iter().count();
            for link in 0..self.links.len() {
                note(self.merge(link), &self);
            }
            for node in 0..self.nodes.len() {
                note(self.bridge(node), &self);
            }
            if count == 0 && !self.share_differences(watch) {
                return self;
            }
        }
    }

    fn of(model: &Model, kept: &[&String]) -> Self {
        let index: HashMap<_, _> = model.elements.keys().map(|name| normal_name(name)).zip(0..).collect();
        let mut nodes = vec![Node::default(); model.elements.len()];
        for name in model.names_used() {
            if let Some((element, member)) = name.split_once('.')
                && let Some(&node) = index.get(element)
            {
                let node: &mut Node = &mut nodes[node];
                node.is_read = true;
                node.has_state |= !matches!(member, "e" | "f");
            }
        }
        for (node, (name, element)) in nodes.iter_mut().zip(&model.elements) {
            node.has_state |= !element.initial.is_empty() || kept.contains(&name);
        }
        let mut rest = model.clone();
        let bends = rest.take_bends();
        let mut links = vec![];
        for (bond, bends) in std::mem::take(&mut rest.bonds).into_iter().zip(bends) {
            let found = [&bond.from, &bond.to].map(|end| index.get(&normal_name(Bond::split_end(end).0)).copied());
            let mut ends = None;
            let mut is_turned = false;
            match found {
                [Some(from), Some(to)] if from != to => {
                    let tail = &model.elements[from];
                    is_turned = tail.is_passive_one_port() && model.elements[to].kind.is_junction();
                    ends = Some(if is_turned { [to, from] } else { [from, to] });
                    nodes[from].links.insert(links.len());
                    nodes[to].links.insert(links.len());
                }
                _ => found.into_iter().flatten().for_each(|node| nodes[node].is_faulty = true),
            }
            links.push(Link { bond, ends, is_turned, bends, is_gone: false });
        }
        Self { model: rest, nodes, links, successors: vec![] }
    }

    fn merge(&mut self, link: usize) -> Option<Simplification> {
        let [a, b] = self.links[link].ends.filter(|_| self.links[link].bond.name.is_none())?;
        let domains = [a, b].map(|node| self.model.elements[node].domain);
        if self.junction(a)? != self.junction(b)?
            || (self.nodes[a].has_state && self.nodes[b].has_state)
            || matches!(domains, [Some(one), Some(other)] if one != other)
            || self.nodes[a].links.intersection(&self.nodes[b].links).count() > 1
        {
            return None;
        }
        let claim = |node: usize| {
            let Node { has_state, is_read, links, .. } = &self.nodes[node];
            (*has_state, *is_read, links.len(), std::cmp::Reverse(node))
        };
        let (kept, lost) = if claim(a) > claim(b) { (a, b) } else { (b, a) };
        self.remove_link(link);
        for other in self.nodes[lost].links.clone() {
            self.move_end(other, lost, kept, self.name(kept));
        }
        let notes = [kept, lost].map(|node| self.model.elements[node].notes.take());
        self.model.elements[kept].notes = notes.into_iter().flatten().reduce(|first, second| first + "\n" + &second);
        self.model.elements[kept].domain = domains[0].or(domains[1]);
        self.nodes[kept].is_read |= self.nodes[lost].is_read;
        self.nodes[lost].is_gone = true;
        self.successors.push((self.name(lost), self.name(kept)));
        Some(Simplification::Merged { kept: self.name(kept), lost: self.name(lost) })
    }

    /// With both bonds pointing in, or both out, a junction changes a sign, and so is needed.
    fn bridge(&mut self, node: usize) -> Option<Simplification> {
        self.junction(node).filter(|_| self.nodes[node].links.len() == 2)?;
        let (&[(inward, tail)], &[(outward, tip)]) = (&self.arms(node, 1)[..], &self.arms(node, 0)[..]) else {
            return None;
        };
        if tail == tip || self.nodes[node].has_state || self.model.elements[node].notes.is_some() {
            return None;
        }
        if let Some(domain) = self.model.elements[node].domain {
            let can_hold = |&end: &usize| {
                let element = &self.model.elements[end];
                (element.kind.is_junction() || self.nodes[end].links.len() == 1)
                    && element.domain.is_none_or(|declared| declared == domain)
            };
            let heir = [tail, tip].into_iter().find(can_hold)?;
            self.model.elements[heir].domain = Some(domain);
        }
        let node_name = self.nodes[node].is_read.then(|| self.name(node));
        let names = [self.links[inward].bond.name.take(), self.links[outward].bond.name.take(), node_name];
        let mut names = names.into_iter().flatten();
        if let Some(kept) = names.next() {
            self.successors.extend(names.map(|lost| (lost, kept.clone())));
            self.links[inward].bond.name = Some(kept);
        }
        let Link { bond, is_turned, .. } = &self.links[outward];
        let written = if *is_turned { bond.from.clone() } else { bond.to.clone() };
        self.remove_link(outward);
        self.move_end(inward, node, tip, written);
        self.nodes[node].is_gone = true;
        Some(Simplification::Bridged(self.name(node)))
    }

    /// Of two such junctions, the first keeps the difference and the second changes type to pass it on to both loads.
    fn share_differences(&mut self, watch: &mut dyn FnMut(Simplification, &Self)) -> bool {
        let mut firsts: HashMap<[usize; 2], usize> = HashMap::new();
        let mut has_changed = false;
        for second in 0..self.nodes.len() {
            for [(inward, from), (outward, to), _] in self.differences(second) {
                let first = *firsts.entry([from, to]).or_insert(second);
                let same = self.differences(first).into_iter().find(|arms| [arms[0].1, arms[1].1] == [from, to]);
                let Some([.., (load, _)]) = same.filter(|_| first != second) else { continue };
                self.remove_link(outward);
                self.move_end(load, first, second, self.name(second));
                self.move_end(inward, from, first, self.name(first));
                self.model.elements[second].kind = self.model.elements[from].kind;
                watch(Simplification::Shared([self.name(first), self.name(second)]), self);
                has_changed = true;
                break;
            }
        }
        has_changed
    }

    /// The ways to see a junction as giving a load the difference between two junctions of the other type:
    /// its arms to those two, and to the load.
    fn differences(&self, node: usize) -> Vec<[(usize, usize); 3]> {
        let Node { links, is_read, has_state, .. } = &self.nodes[node];
        let is_plain = !is_read && !has_state && self.model.elements[node].notes.is_none();
        let Some(kind) = self.junction(node).filter(|_| is_plain && links.len() == 3) else { return vec![] };
        let (&[from], &[a, b]) = (&self.arms(node, 1)[..], &self.arms(node, 0)[..]) else { return vec![] };
        let is_side = |(link, end): (usize, usize)| {
            self.junction(end).is_some_and(|other| other != kind) && self.links[link].bond.name.is_none()
        };
        let is_sound = |&[from, to, load]: &[(usize, usize); 3]| {
            is_side(from) && is_side(to) && from.1 != to.1 && load.1 != from.1 && load.1 != to.1
        };
        [[from, a, b], [from, b, a]].into_iter().filter(is_sound).collect()
    }

    fn junction(&self, node: usize) -> Option<Kind> {
        let kind = self.model.elements[node].kind;
        let Node { is_faulty, is_gone, .. } = &self.nodes[node];
        (kind.is_junction() && !is_faulty && !is_gone).then_some(kind)
    }

    fn name(&self, node: usize) -> String {
        self.model.elements.get_index(node).map(|(name, _)| name.clone()).unwrap_or_default()
    }

    /// The links whose tail (0) or tip (1) is at `node`, each with the node at its other end.
    fn arms(&self, node: usize, end: usize) -> Vec<(usize, usize)> {
        let ends = self.nodes[node].links.iter().filter_map(|&link| Some((link, self.links[link].ends?)));
        ends.filter(|(_, ends)| ends[end] == node).map(|(link, ends)| (link, ends[1 - end])).collect()
    }

    fn remove_link(&mut self, link: usize) {
        for node in self.links[link].ends.take().into_iter().flatten() {
            self.nodes[node].links.remove(&link);
        }
        self.links[link].is_gone = true;
    }

    fn move_end(&mut self, index: usize, old: usize, new: usize, written: String) {
        let Link { bond, ends: Some(ends), is_turned, bends, .. } = &mut self.links[index] else { return };
        // Only on a junction may a bond be written backward.
        if std::mem::take(is_turned) {
            std::mem::swap(&mut bond.from, &mut bond.to);
        }
        let (end, text) = if ends[0] == old { (&mut ends[0], &mut bond.from) } else { (&mut ends[1], &mut bond.to) };
        (*end, *text) = (new, written);
        bends.clear();
        self.nodes[old].links.remove(&index);
        self.nodes[new].links.insert(index);
    }

    fn into_model(self) -> Model {
        let Self { mut model, nodes, links, successors } = self;
        let mut stays = nodes.iter().map(|node| !node.is_gone);
        model.elements.retain(|_, _| stays.next() == Some(true));
        model.layout.positions.retain(|name, _| model.elements.contains_key(name));
        let bends: Vec<_>;
        (model.bonds, bends) =
            links.into_iter().filter(|link| !link.is_gone).map(|link| (link.bond, link.bends)).unzip();
        model.put_bends(bends);

        let mut heirs: HashMap<String, String> = HashMap::new();
        for (lost, kept) in successors.into_iter().rev() {
            let heir = heirs.get(&*normal_name(&kept)).cloned().unwrap_or(kept);
            heirs.insert(normal_name(&lost).into_owned(), heir);
        }
        model.rewrite_expressions(|text, _| {
            with_names_replaced(text, |name| {
                name.split_once('.').and_then(|(head, member)| Some(format!("{}.{member}", heirs.get(head)?)))
            })
        });
        model
    }
}
