//! The curve of an input's waveform or of a noise block, which needs no equations and no run.

use halfarrow_core::graph::{Formula, Graph, SignalLaw, Term};
use halfarrow_symbolic::{Curve, Function, Tree};
use kurbo::Point;
use num_traits::ToPrimitive;

const SAMPLES: u32 = 600;

/// Against time, for long enough to show its shape. `None` if it has none, or reads a parameter with no value.
pub fn preview(graph: &Graph, name: &str) -> Option<Vec<Point>> {
    let mut parameters = Vec::new();
    for parameter in &graph.parameters {
        parameters.push(parameter.value.as_ref().map_or(f64::NAN, |formula| value(formula, &parameters, f64::NAN)));
    }
    let signal = graph.signals.iter().find(|signal| signal.name == name).map(|signal| &signal.block);
    let points = if let Some(SignalLaw::Noise { amplitude, period, values }) = signal {
        let [amplitude, period] = [amplitude, period].map(|formula| value(formula, &parameters, 0.0));
        let held = |number: f64| {
            [number, number + 1.0].map(|at| Point::new(at * period, amplitude * values.value(number, 0, 0)))
        };
        Vec::from_iter((0..60).map(f64::from).flat_map(held))
    } else {
        let waveform = graph.inputs.iter().find(|input| input.name == name)?.waveform.as_ref()?;
        let end = Some(duration(waveform, &parameters)).filter(|&end| end > 0.0).unwrap_or(1.0);
        // It starts a little early, or a step at t = 0 would look like a constant.
        let times = (0..=SAMPLES).map(|step| end * (1.1 * f64::from(step) / f64::from(SAMPLES) - 0.1));
        let points = times.map(|time| Point::new(time, value(waveform, &parameters, time)));
        points.filter(|point| point.x >= 0.0 || point.is_finite()).collect()
    };
    points.iter().all(|point| point.is_finite()).then_some(points)
}

/// The time that shows each of its edges and a few of its periods, as far as their arguments are linear in time.
fn duration(formula: &Formula, parameters: &[f64]) -> f64 {
    let own = match formula {
        Tree::Call(function, arguments) => {
            let at = |index: usize, time| value(&arguments[index], parameters, time);
            let (rate, start) = (at(0, 1.0) - at(0, 0.0), at(0, 0.0));
            match function {
                Function::Pulse => 1.5 * (at(1, 0.0) - start) / rate,
                Function::Step | Function::Ramp => -3.0 * start / rate,
                Function::Square => (3.0 * at(1, 0.0) - start) / rate,
                Function::Mod => 3.0 * at(1, 0.0) / rate,
                Function::Sin | Function::Cos => 3.0 * std::f64::consts::TAU / rate.abs(),
                Function::Exp => 5.0 / rate.abs(),
                _ if *function >= Function::Less && arguments.len() == 2 => 2.0 * (at(1, 0.0) - start) / rate,
                _ => 0.0,
            }
        }
        // A pulse is a window, and whatever it multiplies is over with it.
        Tree::Product(factors)
            if let Some(window) = factors.iter().find(|it| matches!(it, Tree::Call(Function::Pulse, _))) =>
        {
            return duration(window, parameters);
        }
        _ => 0.0,
    };
    let children = formula.children().iter().map(|child| duration(child, parameters));
    children.chain([own]).filter(|end| end.is_finite()).fold(0.0, f64::max)
}

/// NaN for whatever is no function of time and parameters.
fn value(formula: &Formula, parameters: &[f64], time: f64) -> f64 {
    let operands = Vec::from_iter(formula.children().iter().map(|child| value(child, parameters, time)));
    match formula {
        Tree::Leaf(Term::Quantity(it)) => {
            it.value.to_f64().unwrap_or(f64::NAN) * std::f64::consts::PI.powi(it.pi_power)
        }
        Tree::Leaf(Term::Pi) => std::f64::consts::PI,
        Tree::Leaf(Term::Time) => time,
        Tree::Leaf(Term::Parameter(id)) => parameters.get(id.0).copied().unwrap_or(f64::NAN),
        Tree::Leaf(_) | Tree::Rate(_) => f64::NAN,
        Tree::Sum(_) => operands.iter().sum(),
        Tree::Product(_) => operands.iter().product(),
        Tree::Negate(_) => -operands[0],
        Tree::Reciprocal(_) => operands[0].recip(),
        Tree::Power(_) => operands[0].powf(operands[1]),
        Tree::Call(function @ (Function::Min | Function::Max), _) => {
            operands.into_iter().reduce(|a, b| function.apply(&[a, b])).unwrap_or(f64::NAN)
        }
        Tree::Call(function, _) => function.apply(&operands),
    }
}

#[cfg(test)]
mod tests {
    use std::f64::consts::PI;

    use halfarrow_model::waveform::{Shape, Waveform};

    use super::*;

    #[test]
    fn each_waveform_has_its_closed_form() {
        for shape in Shape::all() {
            let mut waveform = Waveform::replacing("3*step(t - 0.5)", shape);
            waveform.settings.last_mut().unwrap().1 = "2".into();
            let mut model = crate::testing::model("V:Se R:R", "V>R");
            model.elements["V"].value = Some(waveform.text().as_str().into());
            let points = preview(&halfarrow_core::analyse(&model, &[]).graph, "V").unwrap();
            let within = |time: f64, start, end| f64::from(u8::from(time >= start && time < end));
            let wanted = |t: f64| match shape {
                Shape::Step => within(t, 0.5, 99.0),
                Shape::Ramp => (t - 0.5).max(0.0),
                Shape::Pulse => within(t, 0.5, 1.5),
                Shape::Sine => (2.0 * PI * t).sin(),
                Shape::Chirp => (2.0 * PI * (t + t * t / 2.0)).sin() * within(t, 0.0, 4.0),
                Shape::Bump => (1.0 - (2.0 * PI * (t - 0.5)).cos()) / 2.0 * within(t, 0.5, 1.5),
                Shape::Square => within(t.rem_euclid(1.0), 0.0, 0.5),
            };
            assert!(points[points.len() - 1].x >= 1.49, "{shape:?}");
            for point in &points {
                assert!((point.y - 2.0 - 3.0 * wanted(point.x)).abs() < 1e-9, "{shape:?} at {point:?}");
            }
        }
    }
}
