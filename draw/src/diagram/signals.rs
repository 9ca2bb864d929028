//! What the nodes of the block diagram look like.

use std::sync::Arc;

use halfarrow_model::edit::Stencil;
use halfarrow_model::units::split_quantity;
use halfarrow_model::waveform::{Shape, Waveform};
use halfarrow_model::wiring::{Form, Wiring};
use halfarrow_model::{Block, BlockKind, GRID, Model, Signal};
use halfarrow_symbolic::{latex_name, names_in};
use kurbo::{Point, Size};

use super::{text_size, typeset_caption, written};
use crate::ink::Flag;
use crate::math::{Typeset, Typesetter};

/// The size of the mathematics in a block.
pub const BLOCK_SIZE: f64 = 16.0;
/// The size of a signal's name on its wire.
pub const NAME_SIZE: f64 = 14.5;
/// The distance between the ports on one side of a block.
pub(crate) const PITCH: f64 = 20.0;

/// An input, a signal or an operator.
#[derive(Clone, Debug)]
pub struct SignalNode {
    pub face: Face,
    pub size: Size,
    /// Lines of small text beside it.
    pub caption: Vec<String>,
    pub name: Option<Arc<Typeset>>,
    pub flag: Option<Flag>,
}

#[derive(Clone, Debug)]
pub enum Face {
    /// A summing point.
    Circle,
    /// A gain. A factor that is too long for it is in the caption.
    Triangle(Option<Arc<Typeset>>),
    Boxed(Arc<Typeset>),
    /// A box with a curve, whose coordinates are from 0 to 1, with y upward.
    Curve(Vec<Point>),
    /// A constant, with no outline.
    Bare(Arc<Typeset>),
}

/// For a palette, as LaTeX.
pub fn stencil_symbol(stencil: Stencil) -> String {
    match stencil {
        Stencil::Input => "u(t)".into(),
        Stencil::Sum => r"\Sigma".into(),
        Stencil::Gain => "K".into(),
        Stencil::Limit => r"\text{limit}".into(),
        Stencil::Expression => "f(x)".into(),
        Stencil::Block(kind) => block_symbol(kind).into(),
        Stencil::Part(name) => format!(r"\text{{{name}}}"),
    }
}

/// A kind's glyph, as LaTeX. A block shows it unless its own settings say more.
fn block_symbol(kind: BlockKind) -> &'static str {
    match kind {
        BlockKind::Integrator => "1/s",
        BlockKind::Transfer => "G(s)",
        BlockKind::Sample => r"\text{ZOH}",
        BlockKind::Mode => r"\text{mode}",
        BlockKind::Pid => r"\text{PID}",
        BlockKind::Delay => "e^{-sT}",
        BlockKind::Table => r"\text{table}",
        BlockKind::Noise => r"\text{noise}",
        BlockKind::StateSpace => r"\dot x",
        BlockKind::Table2d => r"\text{map}",
    }
}

/// The height that a block needs for its ports, which start in the middle and then go below and above it in turn.
pub(super) fn height_for(ports: usize) -> f64 {
    (2.0 * PITCH * (ports.min(9) / 2) as f64 + PITCH).max(40.0)
}

impl SignalNode {
    /// `outputs` is how many different values are read from it.
    pub(super) fn new(
        model: &Model,
        wiring: &Wiring,
        index: usize,
        outputs: usize,
        typesetter: &mut Typesetter,
    ) -> Self {
        let node = &wiring.nodes[index];
        let mut faces = Faces { typesetter, caption: vec![] };
        let text = node.source.as_ref().map_or("", |source| source.text(model));
        let face = match (&node.form, model.signals.get(&node.key)) {
            (Form::Sum, _) if node.inlets.len() <= 3 => Face::Circle,
            (Form::Sum, _) => faces.boxed(r"\Sigma"),
            (Form::Gain(factor), _) => Face::Triangle(faces.formula(factor, 58.0)),
            (Form::Limit([low, high]), _) => {
                let is_even = low.strip_prefix('-').is_some_and(|size| size.trim() == high);
                faces.say(&if is_even { format!("±{high}") } else { format!("{low} to {high}") });
                curve(&[(0.0, 0.1), (0.3, 0.1), (0.7, 0.9), (1.0, 0.9)])
            }
            (_, Some(Signal::Block(block))) => faces.block(block, |key| node.inlets.iter().any(|it| it.key == key)),
            (Form::Input, _) => faces.source(model.inputs[&node.key].as_ref().map_or("", |it| it.text()), true),
            (Form::Source, _) => faces.source(text, !wiring.is_unnamed(index)),
            _ => faces.boxed_formula(text, r"f(\cdot)"),
        };
        let caption = faces.caption;
        let even = |length: f64| (length / (2.0 * GRID)).ceil() * 2.0 * GRID;
        let least = height_for(node.inlets.len().max(outputs));
        let size = match &face {
            Face::Circle => Size::new(24.0, 24.0),
            _ if node.form == Form::Sum => Size::new(4.0 * PITCH, 3.0 * PITCH),
            Face::Triangle(factor) => {
                // The factor stands against the base, and its far corners just clear the slopes.
                let inner = factor.as_ref().map_or(Size::ZERO, |it| it.size * NAME_SIZE) + Size::new(6.0, 2.0);
                let width = (1.9 * inner.width).max(42.0).round();
                Size::new(width, (inner.height / (1.0 - inner.width / width)).max(38.0).round())
            }
            Face::Boxed(it) => {
                let inner = it.size * BLOCK_SIZE;
                Size::new(even(inner.width + 16.0).max(40.0), (inner.height + 14.0).round().max(least))
            }
            Face::Curve(_) => Size::new(50.0, least),
            Face::Bare(it) => (it.size * BLOCK_SIZE + Size::new(8.0, 0.0)).max(Size::new(18.0, 24.0)),
        };
        let name = (!wiring.is_unnamed(index)).then(|| typesetter.set(&latex_name(&node.key))).flatten();
        Self { face, size, caption, name, flag: None }
    }

    pub(crate) fn caption_size(&self) -> Size {
        let lines = self.caption.iter().map(|line| text_size(line));
        lines.fold(Size::ZERO, |all, line| Size::new(all.width.max(line.width), all.height + line.height))
    }
}

/// Makes a face, and gathers in the caption what that cannot show.
struct Faces<'a> {
    typesetter: &'a mut Typesetter,
    caption: Vec<String>,
}

impl Faces<'_> {
    fn boxed(&mut self, latex: &str) -> Face {
        Face::Boxed(self.typesetter.set(latex).unwrap_or_default())
    }

    /// `None`, and a caption, if it would be wider than `room`.
    fn formula(&mut self, text: &str, room: f64) -> Option<Arc<Typeset>> {
        const LONGEST: usize = 200;
        let latex = (text.len() <= LONGEST).then(|| written::latex(text)).flatten();
        let formula =
            latex.and_then(|latex| self.typesetter.set(&latex)).filter(|it| it.size.width * BLOCK_SIZE <= room);
        if formula.is_none() {
            self.say(text);
        }
        formula
    }

    fn boxed_formula(&mut self, text: &str, otherwise: &str) -> Face {
        self.formula(text, 260.0).map_or_else(|| self.boxed(otherwise), Face::Boxed)
    }

    fn source(&mut self, text: &str, is_named: bool) -> Face {
        if let Some(waveform) = Waveform::read(text) {
            self.say(text);
            return waveform_curve(waveform.shape);
        }
        let is_constant = names_in(text).iter().all(|(name, _)| name != "t");
        match self.boxed_formula(text, "u(t)") {
            Face::Boxed(formula) if is_constant && !is_named => Face::Bare(formula),
            face => face,
        }
    }

    fn block(&mut self, block: &Block, is_wired: impl Fn(&str) -> bool) -> Face {
        let symbol = block_symbol(block.kind);
        let face = match block.kind {
            _ if let Some(function) = block.values.get("value") => self.boxed_formula(function.text(), symbol),
            _ if let Some(points) = table_curve(block) => Face::Curve(points),
            BlockKind::Integrator => self.boxed(r"\frac{1}{s}"),
            BlockKind::StateSpace => {
                let next = if block.values.contains_key("period") { "x^+" } else { r"\dot x" };
                self.boxed(&format!(r"\begin{{aligned}} {next} &= Ax + Bu \\ y &= Cx + Du \end{{aligned}}"))
            }
            BlockKind::Noise => {
                let heights = [0.5, 0.8, 0.2, 0.65, 0.4, 1.0, 0.1, 0.55, 0.0, 0.75, 0.35, 0.6, 0.5];
                Face::Curve(heights.iter().zip(0..).map(|(&y, x)| Point::new(f64::from(x) / 12.0, y)).collect())
            }
            BlockKind::Pid => {
                let terms = [("kp", 'P'), ("ki", 'I'), ("kd", 'D')].into_iter();
                let letters = String::from_iter(terms.filter(|term| block.values.contains_key(term.0)).map(|it| it.1));
                if letters.is_empty() { self.boxed(symbol) } else { self.boxed(&format!(r"\;\text{{{letters}}}\;")) }
            }
            _ => self.boxed(symbol),
        };
        let keys = block.kind.keys().iter().map(|key| key.name).filter(|&key| key != "value" && !is_wired(key));
        keys.filter_map(|key| Some(format!("{key} = {}", block.values.get(key)?))).for_each(|it| self.say(&it));
        face
    }

    /// Short texts share a line.
    fn say(&mut self, text: &str) {
        const LONGEST: usize = 28;
        const MOST_LINES: usize = 4;
        let text = typeset_caption(&text.replace('[', " ").replace(']', "")).replace('-', "−");
        let count = self.caption.len();
        match self.caption.last_mut() {
            _ if text.trim().is_empty() => {}
            Some(line) if line.chars().count() + text.chars().count() + 2 <= LONGEST => *line += &format!(", {text}"),
            Some(line) if count == MOST_LINES => line.extend((!line.ends_with('…')).then_some('…')),
            _ => self.caption.push(text),
        }
    }
}

fn curve(points: &[(f64, f64)]) -> Face {
    Face::Curve(points.iter().copied().map(Point::from).collect())
}

fn waveform_curve(shape: Shape) -> Face {
    use std::f64::consts::{PI, TAU};
    let sampled = |height: fn(f64) -> f64| {
        Face::Curve((0..=48).map(|step| f64::from(step) / 48.0).map(|x| Point::new(x, height(x))).collect())
    };
    match shape {
        Shape::Step => curve(&[(0.0, 0.0), (0.35, 0.0), (0.35, 1.0), (1.0, 1.0)]),
        Shape::Ramp => curve(&[(0.0, 0.0), (0.3, 0.0), (1.0, 1.0)]),
        Shape::Pulse => curve(&[(0.0, 0.0), (0.3, 0.0), (0.3, 1.0), (0.7, 1.0), (0.7, 0.0), (1.0, 0.0)]),
        Shape::Sine => sampled(|x| 0.5 + 0.5 * (TAU * x).sin()),
        Shape::Chirp => sampled(|x| 0.5 + 0.5 * (TAU * x * (0.5 + 2.5 * x)).sin()),
        Shape::Bump => sampled(|x| (PI * (1.5 * x - 0.25).clamp(0.0, 1.0)).sin().powi(2)),
        Shape::Square => {
            let edges = [0.0, 0.25, 0.5, 0.75].into_iter().zip([1.0, 0.0].into_iter().cycle());
            curve(&Vec::from_iter(edges.flat_map(|(x, y)| [(x, y), (x + 0.25, y)])))
        }
    }
}

/// The shape of the rows that a table holds itself, if each column has one unit.
fn table_curve(block: &Block) -> Option<Vec<Point>> {
    const MOST: usize = 40;
    let rows = Vec::from_iter(block.points.iter().step_by(block.points.len().div_ceil(MOST).max(1)));
    let column = |which: usize| {
        let cells = rows.iter().map(|row| split_quantity(row[which].text())).collect::<Option<Vec<_>>>()?;
        let unit = &cells.last()?.1;
        let (low, high) = cells.iter().fold((f64::MAX, f64::MIN), |(low, high), it| (low.min(it.0), high.max(it.0)));
        let is_plain = cells.iter().all(|cell| cell.1 == *unit || cell.0 == 0.0) && (high - low).is_normal();
        is_plain.then(|| Vec::from_iter(cells.iter().map(|cell| (cell.0 - low) / (high - low))))
    };
    Some(column(0)?.into_iter().zip(column(1)?).map(Point::from).collect())
}
