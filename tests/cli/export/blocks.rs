//! Block diagrams, read back from the shapes of their SVG as a person would read them.

use std::path::Path;

use halfarrow_draw::math::typeset;
use halfarrow_draw::picture::Picture;
use num_complex::Complex64 as Point;
use tempfile::TempDir;

use super::check_all;
use crate::product::{items, require, succeed};

const INTEGRAL: &str = r"\textstyle\int";
/// An SVG has two decimals.
const TOUCH: f64 = 0.05;

/// The points of a path, with those that control its curves.
type Shape = Vec<Point>;

#[derive(Default)]
struct Diagram {
    /// One with an arrowhead ends at its tip.
    wires: Vec<Shape>,
    boxes: Vec<Shape>,
    sums: Vec<Shape>,
    /// The bars that gather the inputs of a function.
    bars: Vec<Shape>,
    labels: Vec<Shape>,
    signs: Vec<(Point, f64)>,
}

impl Diagram {
    fn read(svg: &str) -> Self {
        let mut diagram = Self::default();
        for line in svg.lines() {
            let attribute = |name: &str| line.split_once(&format!(" {name}=\""))?.1.split('"').next();
            let shape = points(attribute("d").unwrap_or_default());
            match attribute("stroke-width") {
                Some("1.1") => diagram.wires.push(shape),
                Some(_) if shape.len() == 4 => diagram.boxes.push(shape),
                Some(_) => diagram.sums.push(shape),
                None if line.ends_with(">+</text>") || line.ends_with(">−</text>") => {
                    let [x, y] = ["x", "y"].map(|name| attribute(name).unwrap().parse().unwrap());
                    diagram.signs.push((Point::new(x, y), if line.contains('−') { -1.0 } else { 1.0 }));
                }
                None if shape.len() == 3 => diagram.wires.last_mut().unwrap().push(shape[0]),
                None if shape.len() == 4 => diagram.bars.push(shape),
                None if line.starts_with("<path") && line.contains('Q') => diagram.labels.push(shape),
                None => {}
            }
        }
        // A function has two frames.
        diagram.boxes.dedup_by(|inner, outer| covers(outer, centre(inner)));
        diagram
    }

    fn inputs(&self, block: &Shape) -> Vec<&Shape> {
        self.wires.iter().filter(|wire| covers(block, wire[wire.len() - 1])).collect()
    }

    /// From left to right.
    fn integrators(&self) -> Vec<&Shape> {
        let mut found = Vec::from_iter(self.boxes.iter().filter(|frame| self.says(centre(frame), INTEGRAL)));
        found.sort_by(|a, b| a[0].re.total_cmp(&b[0].re));
        found
    }

    /// Whether the label nearest to a place has the outlines of this formula.
    fn says(&self, place: Point, latex: &str) -> bool {
        let mut picture = Picture::default();
        picture.add_formula(&typeset(latex).unwrap(), Default::default(), 16.0, [0; 3]);
        let expected = &Self::read(&picture.svg()).labels[0];
        let label = nearest(&self.labels, place, |label| centre(label));
        let is_alike = |(&a, &b): (&Point, &Point)| ((a - label[0]) - (b - expected[0])).norm() < TOUCH;
        label.len() == expected.len() && label.iter().zip(expected).all(is_alike)
    }

    /// The wire that this one branches from.
    fn trunk(&self, wire: &Shape) -> Option<&Shape> {
        self.wires.iter().find(|other| *other != wire && other.windows(2).any(|part| covers(part, wire[0])))
    }

    /// What a wire carries, given the integrators' outputs and the values of the labels.
    fn signal(&self, wire: &Shape, states: &[f64], values: &[(&str, f64)]) -> f64 {
        let value_at = |place| values.iter().find(|(latex, _)| self.says(place, latex)).expect("a known label").1;
        let leaves = |block: &&Shape| covers(block, wire[0]);
        if let Some(index) = self.integrators().iter().position(leaves) {
            states[index]
        } else if let Some(gain) = self.boxes.iter().find(leaves) {
            value_at(centre(gain)) * self.signal(self.inputs(gain)[0], states, values)
        } else if let Some(sum) = self.sums.iter().find(leaves) {
            let sign = |input: &Shape| nearest(&self.signs, input[input.len() - 2], |sign| sign.0).1;
            self.inputs(sum).into_iter().map(|input| sign(input) * self.signal(input, states, values)).sum()
        } else {
            self.trunk(wire).map_or_else(|| value_at(wire[0] - 16.0), |trunk| self.signal(trunk, states, values))
        }
    }
}

fn points(data: &str) -> Shape {
    let words = data.split(['M', 'L', 'Q', 'C', 'Z', ' ']).filter(|word| !word.is_empty());
    let numbers = Vec::from_iter(words.map(|word| word.parse::<f64>().unwrap()));
    assert!(numbers.iter().all(|number| number.is_finite()), "{data}");
    numbers.chunks(2).map(|pair| Point::new(pair[0], pair[1])).collect()
}

fn corners(shape: &[Point]) -> [Point; 2] {
    let corner = |pick: fn(f64, f64) -> f64| {
        shape.iter().fold(shape[0], |corner, point| Point::new(pick(corner.re, point.re), pick(corner.im, point.im)))
    };
    [corner(f64::min), corner(f64::max)]
}

fn centre(shape: &[Point]) -> Point {
    corners(shape).iter().sum::<Point>() / 2.0
}

/// Whether the point is in the shape's bounding box, or touches it.
fn covers(shape: &[Point], point: Point) -> bool {
    let [low, high] = corners(shape);
    [point - low, high - point].iter().all(|gap| gap.re.min(gap.im) > -TOUCH)
}

fn nearest<T>(all: &[T], to: Point, place: impl Fn(&T) -> Point) -> &T {
    all.iter().min_by(|a, b| (place(a) - to).norm().total_cmp(&(place(b) - to).norm())).unwrap()
}

/// What goes into each integrator of an example's diagram.
fn rates(example: &str, states: &[f64], values: &[(&str, f64)]) -> Vec<f64> {
    let folder = TempDir::new().unwrap();
    let file = folder.path().join("blocks.svg");
    succeed(Path::new(example), &["export", "--to", "blocks", "-o", file.to_str().unwrap()]).unwrap();
    let diagram = Diagram::read(&std::fs::read_to_string(file).unwrap());
    diagram.integrators().into_iter().map(|block| diagram.signal(diagram.inputs(block)[0], states, values)).collect()
}

#[test]
fn following_the_wires_gives_the_state_equations() {
    // The current is 6/2, and the speed 20/4.
    let motor =
        [("V", 1000.0), ("R_{a}", 7.0), ("K", 11.0), ("b", 13.0), (r"\frac{1}{L_{a}}", 0.5), (r"\frac{1}{J}", 0.25)];
    assert_eq!(rates("dc-motor", &[6.0, 20.0], &motor), [1000.0 - 7.0 * 3.0 - 11.0 * 5.0, 11.0 * 3.0 - 13.0 * 5.0]);
    // The velocity is 6/2.
    let oscillator = [("F", 1000.0), ("b", 7.0), ("k", 11.0), (r"\frac{1}{m}", 0.5)];
    assert_eq!(rates("mass-spring-damper", &[6.0, 5.0], &oscillator), [1000.0 - 7.0 * 3.0 - 11.0 * 5.0, 3.0]);
}

#[test]
fn every_model_has_an_integrator_for_each_state_and_no_loose_block() {
    check_all("blocks", "svg", |model, folder, file| {
        let diagram = Diagram::read(&std::fs::read_to_string(folder.join(file)).unwrap());
        let states = items(&succeed(model, &["equations"])?["states"]).len();
        let integrators = diagram.integrators().len();
        require!(integrators == states, "it has {integrators} integrators for {states} states");
        require!(
            !diagram.boxes.is_empty() && diagram.signs.len() == 2 * diagram.sums.len(),
            "blocks or signs are missing"
        );
        for (blocks, inputs) in [(&diagram.boxes, 1), (&diagram.sums, 2), (&diagram.bars, 2)] {
            for block in blocks {
                let place = centre(block);
                require!(diagram.inputs(block).len() == inputs, "the block at {place} has not {inputs} inputs");
                let has_output = diagram.wires.iter().any(|wire| covers(block, wire[0]));
                require!(
                    has_output || inputs == 1 && diagram.says(place, INTEGRAL),
                    "the block at {place} leads nowhere"
                );
            }
        }
        Ok(())
    });
}
