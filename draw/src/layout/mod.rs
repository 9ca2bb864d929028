//! Automatic layout: junctions along a spine, with one-ports above and below, and then the signals around them.

mod lattice;
mod layers;
mod placer;
mod rows;
mod signals;
mod spine;
mod stress;
#[cfg(test)]
mod tests;

use halfarrow_model::{GRID, snap};
use kurbo::{Point, Rect, Size, Vec2};
use placer::Placer;

use crate::diagram::Diagram;

/// The distance from a junction to the one-ports above and below it.
const ROW: f64 = 110.0;
/// The length of a bond along the spine, between its labels.
const BOND: f64 = 90.0;
/// The least space between two labels.
const GAP: f64 = 20.0;

/// A position for every node. Those in `given` stay where they are.
pub fn lay_out(diagram: &Diagram, given: &[Option<Point>]) -> Vec<Point> {
    arrange(diagram, given, lay_out_loops)
}

/// The same for a tree. For loops of junctions it takes the first drawing, in place of a search that can last seconds.
pub fn lay_out_roughly(diagram: &Diagram, given: &[Option<Point>]) -> Vec<Point> {
    arrange(diagram, given, |net, part| placed(part, layers::drawings(net, &inner(net, part)).next()))
}

type Drawing = Vec<(usize, Point)>;

fn arrange(diagram: &Diagram, given: &[Option<Point>], draw_loops: fn(&Net, &[usize]) -> Drawing) -> Vec<Point> {
    let mut positions = given.to_vec();
    let elements = || (0..diagram.nodes.len()).filter(|&node| !diagram.wiring.is_signal(node));
    if elements().any(|node| given[node].is_none()) {
        let placed = arrange_elements(diagram, &given[..diagram.nodes.len()], draw_loops);
        elements().for_each(|node| positions[node] = Some(placed[node]));
    }
    signals::place(diagram, positions)
}

fn arrange_elements(
    diagram: &Diagram,
    given: &[Option<Point>],
    draw_loops: fn(&Net, &[usize]) -> Drawing,
) -> Vec<Point> {
    let net = Net::of(diagram);
    let (begun, fresh): (Vec<_>, Vec<_>) =
        net.parts().into_iter().partition(|part| part.iter().any(|&node| given[node].is_some()));

    let mut placer = Placer::new(&net);
    let placed: Vec<usize> = begun.into_iter().flatten().filter(|&node| given[node].is_some()).collect();
    for (node, position) in given.iter().enumerate() {
        position.inspect(|&position| placer.put(node, position));
    }
    placer.grow_from(&placed);

    let mut positions: Vec<Point> = (0..net.len()).map(|node| placer.position(node).unwrap_or_default()).collect();
    let taken = net.bounds((0..net.len()).filter_map(|node| Some((node, placer.position(node)?))));
    let drawings = fresh.iter().map(|part| match net.is_tree(part) {
        true => spine::lay_out(&net, part),
        false => draw_loops(&net, part),
    });
    shelve(&net, drawings.map(|drawing| rows::folded(&net, drawing)).collect(), taken, &mut positions);
    positions
}

/// The drawing with the fewest faults, then the fewest bonds aslant, and of equals the first. A long chain of loops had
/// better be level than a staircase, since it can then be folded.
fn lay_out_loops(net: &Net, part: &[usize]) -> Drawing {
    let inner = inner(net, part);
    let drawings = lattice::drawings(net, &inner).chain(layers::drawings(net, &inner));
    let rank = |placer: &Placer| {
        let size = net.bounds(part.iter().filter_map(|&node| Some((node, placer.position(node)?)))).unwrap_or_default();
        // A mesh gives each node about three squares of a row's height.
        let is_sparse = size.area() > 4.5 * ROW * ROW * part.len() as f64;
        let is_staircase = is_sparse && size.height() > rows::LONGEST / 2.0;
        let is_strip = size.width() > rows::LONGEST.max(3.0 * size.height());
        (placer.faults(part), is_staircase, if is_strip { usize::MAX } else { placer.slants(part) })
    };
    placed(part, drawings.min_by_key(rank))
}

fn inner(net: &Net, part: &[usize]) -> Vec<usize> {
    part.iter().copied().filter(|&node| !net.is_leaf(node)).collect()
}

fn placed(part: &[usize], placer: Option<Placer>) -> Drawing {
    placer.map_or(vec![], |placer| part.iter().filter_map(|&node| Some((node, placer.position(node)?))).collect())
}

/// Sets unconnected parts in rows below what is `taken`, the largest first.
fn shelve(net: &Net, mut drawings: Vec<Drawing>, taken: Option<Rect>, positions: &mut [Point]) {
    const MARGIN: f64 = 60.0;
    drawings.sort_by_key(|drawing| std::cmp::Reverse(drawing.len()));
    let boxes: Vec<Rect> = drawings.iter().filter_map(|drawing| room_for(net, drawing)).collect();
    let area: f64 = boxes.iter().map(|rect| rect.inflate(MARGIN / 2.0, MARGIN / 2.0).area()).sum();
    let width = boxes.iter().map(Rect::width).fold((2.0 * area).sqrt().max(800.0), f64::max);
    let origin = taken.map_or(Point::ZERO, |taken| Point::new(taken.x0, taken.y1 + MARGIN));
    let mut corner = origin;
    let mut bottom = origin.y;
    for (drawing, rect) in drawings.iter().zip(boxes) {
        if corner.x > origin.x && corner.x + rect.width() > origin.x + width {
            corner = Point::new(origin.x, bottom + MARGIN);
        }
        let shift = snap((corner - rect.origin()).to_point()).to_vec2();
        for &(node, position) in drawing {
            positions[node] = position + shift;
        }
        corner += Vec2::new(rect.width() + MARGIN, 0.0);
        bottom = bottom.max(corner.y + rect.height());
    }
}

/// With room to the left for the signals that lead up to its elements, and below for their feedback.
fn room_for(net: &Net, drawing: &Drawing) -> Option<Rect> {
    const MOST_NODES: usize = 12;
    let wiring = &net.diagram.wiring;
    let lead = |&(node, at): &(usize, Point)| {
        let before = |&node: &usize| wiring.sources(node).find(|&source| wiring.is_signal(source));
        let count = std::iter::successors(before(&node), before).take(MOST_NODES).count();
        let room = net.rect(node, at);
        if count == 0 { room } else { room + kurbo::Insets::new(ROW * count as f64, 0.0, 0.0, ROW) }
    };
    drawing.iter().map(lead).reduce(|a, b| a.union(b))
}

fn round_up(length: f64) -> f64 {
    (length / GRID).ceil() * GRID
}

/// The graph as layout sees it: undirected, with parallel bonds counted once.
struct Net<'a> {
    diagram: &'a Diagram,
    neighbours: Vec<Vec<usize>>,
    /// Each node's label, with room for its caption.
    sizes: Vec<Size>,
}

impl<'a> Net<'a> {
    fn of(diagram: &'a Diagram) -> Self {
        let mut neighbours = vec![vec![]; diagram.nodes.len()];
        for link in diagram.links.iter().filter(|link| link.from != link.to) {
            neighbours[link.from].push(link.to);
            neighbours[link.to].push(link.from);
        }
        for list in &mut neighbours {
            list.sort_unstable();
            list.dedup();
        }
        Self { diagram, neighbours, sizes: diagram.nodes.iter().map(|node| node.footprint()).collect() }
    }

    fn len(&self) -> usize {
        self.neighbours.len()
    }

    fn is_leaf(&self, node: usize) -> bool {
        self.neighbours[node].len() == 1
    }

    fn is_source(&self, node: usize) -> bool {
        self.diagram.nodes[node].kind.is_source()
    }

    fn is_tree(&self, part: &[usize]) -> bool {
        part.iter().map(|&node| self.neighbours[node].len()).sum::<usize>() == 2 * (part.len() - 1)
    }

    fn rect(&self, node: usize, position: Point) -> Rect {
        Rect::from_center_size(position, self.sizes[node])
    }

    fn bounds(&self, nodes: impl Iterator<Item = (usize, Point)>) -> Option<Rect> {
        nodes.map(|(node, position)| self.rect(node, position)).reduce(|a, b| a.union(b))
    }

    /// The connected parts of the bond graph, each in file order.
    fn parts(&self) -> Vec<Vec<usize>> {
        let mut seen = vec![false; self.len()];
        let mut parts = vec![];
        for start in 0..self.len() {
            if !seen[start] && !self.diagram.wiring.is_signal(start) {
                let mut part: Vec<usize> = self.walk(&[start], |_| true).iter().map(|visit| visit.node).collect();
                part.sort_unstable();
                part.iter().for_each(|&node| seen[node] = true);
                parts.push(part);
            }
        }
        parts
    }

    /// Breadth first from `starts`, through the nodes that `admits` lets in.
    fn walk(&self, starts: &[usize], admits: impl Fn(usize) -> bool) -> Vec<Visit> {
        let mut seen: std::collections::HashSet<usize> = starts.iter().copied().collect();
        let mut visits: Vec<Visit> = starts.iter().map(|&node| Visit { node, parent: None, depth: 0 }).collect();
        let mut next = 0;
        while let Some(&Visit { node, depth, .. }) = visits.get(next) {
            let new = self.neighbours[node].iter().filter(|&&other| admits(other) && seen.insert(other));
            visits.extend(new.map(|&node| Visit { node, parent: Some(next), depth: depth + 1 }));
            next += 1;
        }
        visits
    }

    /// The first source that hangs on `node`.
    fn source_on(&self, node: usize) -> Option<usize> {
        self.neighbours[node].iter().copied().find(|&other| self.is_leaf(other) && self.is_source(other))
    }
}

#[derive(Clone, Copy)]
struct Visit {
    node: usize,
    /// An index into the same walk.
    parent: Option<usize>,
    depth: usize,
}
