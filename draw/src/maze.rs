//! The cheapest orthogonal path, by A* on the grid of the lines that obstacles and ends suggest (a Hanan grid).

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use kurbo::{Point, Rect, Vec2};

/// What a bend costs, in lengths of wire.
const BEND: f64 = 60.0;

/// Right, down, left and up. Opposite headings differ by 2.
pub(crate) const HEADINGS: [Vec2; 4] =
    [Vec2::new(1.0, 0.0), Vec2::new(0.0, 1.0), Vec2::new(-1.0, 0.0), Vec2::new(0.0, -1.0)];

/// A place in which each length of wire costs more.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Zone {
    pub rect: Rect,
    /// For a level wire, and for an upright one.
    pub weights: [f64; 2],
    /// Whether its edges are good places for a wire.
    pub is_guide: bool,
}

/// Where a path may start or end, which way it then runs, and what choosing it costs.
#[derive(Clone, Copy, Debug)]
pub(crate) struct End {
    pub at: Point,
    pub heading: usize,
    pub cost: f64,
}

pub(crate) struct Maze {
    /// The lines' x, and their y.
    lines: [Vec<f64>; 2],
    /// By vertex: the cost of the edge to its right, and of the one below it.
    costs: Vec<[f64; 2]>,
}

impl Maze {
    /// Its lines go through `points`. `None` if it would have more than `most` vertices.
    pub fn new(window: Rect, zones: &[Zone], points: &[Point], most: usize) -> Option<Self> {
        let guides = zones.iter().filter(|zone| zone.is_guide).map(|zone| zone.rect).chain([window]);
        let points =
            Vec::from_iter(guides.flat_map(|it| [it.origin(), Point::new(it.x1, it.y1)]).chain(points.iter().copied()));
        let lines = [0, 1].map(|axis| {
            let [low, high] = bounds(window, axis);
            let mut lines =
                Vec::from_iter(points.iter().map(|at| [at.x, at.y][axis]).filter(|at| (low..=high).contains(at)));
            lines.sort_by(f64::total_cmp);
            lines.dedup_by(|a, b| *a - *b < 1e-6);
            lines
        });
        let count = Some(lines[0].len() * lines[1].len()).filter(|count| (1..=most).contains(count))?;
        let mut maze = Self { lines, costs: vec![[0.0; 2]; count] };
        let everywhere = Zone { rect: window.inflate(1.0, 1.0), weights: [1.0; 2], is_guide: false };
        zones.iter().chain([&everywhere]).for_each(|zone| maze.add(zone));
        Some(maze)
    }

    pub fn vertex_count(&self) -> usize {
        self.costs.len()
    }

    pub fn lines(&self, axis: usize) -> &[f64] {
        &self.lines[axis]
    }

    fn add(&mut self, zone: &Zone) {
        for axis in (0..2).filter(|&axis| zone.weights[axis] > 0.0) {
            let (along, across) = (&self.lines[axis], &self.lines[1 - axis]);
            let ([low, high], [near, far]) = (bounds(zone.rect, axis), bounds(zone.rect, 1 - axis));
            let rows = across.partition_point(|&at| at <= near + 1e-6)..across.partition_point(|&at| at < far - 1e-6);
            let first = along.partition_point(|&at| at <= low).saturating_sub(1);
            for step in (first..along.len() - 1).take_while(|&step| along[step] < high) {
                let cost = zone.weights[axis] * (along[step + 1].min(high) - along[step].max(low)).max(0.0);
                for row in rows.clone() {
                    let [x, y] = if axis == 0 { [step, row] } else { [row, step] };
                    self.costs[y * self.lines[0].len() + x][axis] += cost;
                }
            }
        }
    }

    fn vertex(&self, at: Point) -> Option<usize> {
        let index = |axis: usize, at: f64| {
            let index = self.lines[axis].partition_point(|&line| line < at - 1e-5);
            self.lines[axis].get(index).is_some_and(|line| line - at < 1e-5).then_some(index)
        };
        Some(index(1, at.y)? * self.lines[0].len() + index(0, at.x)?)
    }

    fn point(&self, vertex: usize) -> Point {
        let width = self.lines[0].len();
        Point::new(self.lines[0][vertex % width], self.lines[1][vertex / width])
    }

    /// The next vertex, and what it costs to get there.
    fn step(&self, vertex: usize, heading: usize) -> Option<(usize, f64)> {
        let width = self.lines[0].len();
        let next = match heading {
            0 => Some(vertex + 1).filter(|next| !next.is_multiple_of(width)),
            1 => Some(vertex + width).filter(|&next| next < self.costs.len()),
            2 => vertex.checked_sub(1).filter(|_| !vertex.is_multiple_of(width)),
            _ => vertex.checked_sub(width),
        }?;
        Some((next, self.costs[vertex.min(next)][heading % 2]))
    }

    /// Which start and which goal it joins, and its vertices.
    pub fn shortest(&self, starts: &[End], goals: &[End]) -> Option<(usize, usize, Vec<Point>)> {
        let target = goals.iter().map(|goal| Rect::from_points(goal.at, goal.at)).reduce(|a, b| a.union(b))?;
        let priority = |state: usize, cost: f64| {
            let at = self.point(state / 4);
            let left =
                (at.x - at.x.clamp(target.x0, target.x1)).abs() + (at.y - at.y.clamp(target.y0, target.y1)).abs();
            (16.0 * (cost + left)) as u64
        };
        let turn = |from: usize, to: usize| BEND * [0.0, 1.0, 20.0, 1.0][(4 + to - from) % 4];
        let goal_vertices = Vec::from_iter(goals.iter().map(|goal| self.vertex(goal.at)));
        // A state is a vertex with the heading that reached it. It keeps its cost, and the state or start before it.
        let mut best = vec![(f64::INFINITY, Err(0)); 4 * self.costs.len()];
        let mut open = BinaryHeap::new();
        for (index, start) in starts.iter().enumerate() {
            let Some(state) = self.vertex(start.at).map(|vertex| 4 * vertex + start.heading) else { continue };
            if start.cost < best[state].0 {
                best[state] = (start.cost, Err(index));
                open.push(Reverse((priority(state, start.cost), state)));
            }
        }
        let mut found: Option<(f64, usize, usize)> = None;
        while let Some(Reverse((rank, state))) = open.pop() {
            let (cost, vertex, heading) = (best[state].0, state / 4, state % 4);
            if found.is_some_and(|found| (16.0 * found.0) as u64 <= rank) {
                break;
            } else if rank > priority(state, cost) {
                continue;
            }
            for goal in (0..goals.len()).filter(|&goal| goal_vertices[goal] == Some(vertex)) {
                let total = cost + goals[goal].cost + turn(heading, goals[goal].heading);
                found = found.filter(|found| found.0 <= total).or(Some((total, state, goal)));
            }
            for onward in [heading, (heading + 1) % 4, (heading + 3) % 4] {
                let Some((next, length)) = self.step(vertex, onward) else { continue };
                let (next, cost) = (4 * next + onward, cost + length + turn(heading, onward));
                if cost < best[next].0 {
                    best[next] = (cost, Ok(state));
                    open.push(Reverse((priority(next, cost), next)));
                }
            }
        }
        let (_, last, goal) = found?;
        let states = Vec::from_iter(std::iter::successors(Some(last), |&state| best[state].1.ok()));
        let start = best[*states.last()?].1.err()?;
        Some((start, goal, states.iter().rev().map(|state| self.point(state / 4)).collect()))
    }
}

fn bounds(rect: Rect, axis: usize) -> [f64; 2] {
    [[rect.x0, rect.x1], [rect.y0, rect.y1]][axis]
}
