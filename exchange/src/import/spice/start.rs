//! How the run starts and when it stops, by SPICE's rules.

use halfarrow_core::analyse;
use halfarrow_core::diagnostic::{Code, Diagnostic};
use halfarrow_core::graph::Kind;
use halfarrow_core::model::{Model, Value};
use halfarrow_sim::{Settings, StartFrom, rounded, simulate};

use super::circuit::{Branch, Circuit, GROUND};
use super::devices::valued;
use super::expression::{number, operand};
use super::{Fault, graph};

/// SPICE starts from the operating point, with the nodes of `.ic` held. With `uic` it starts from the given values, as
/// Lcapy does where there are any.
pub fn settle(circuit: &mut Circuit) -> Result<(), Fault> {
    let has_given = circuit.branches.iter().any(|own| own.initial.is_some());
    let mut is_from_given = has_given;
    if let Some(transient) = &circuit.transient {
        let constants = Model { parameters: circuit.model.parameters.clone(), ..Model::default() };
        let stop =
            number(&transient.stop).or_else(|| Some(first_row(&constants, std::slice::from_ref(&transient.stop))?[0]));
        let stop = stop
            .filter(|&stop| stop > 0.0)
            .ok_or_else(|| transient.card.error(Code::Syntax, "its stop time is not a positive number"))?;
        circuit.model.simulation.stop = Some(Value::typed(&rounded(stop, 15)));
        is_from_given = transient.is_from_given;
        if has_given && !is_from_given {
            circuit.warnings.push(
                transient
                    .card
                    .warning("with no `uic`, the values of `IC=` are left out, as in ngspice; LTspice would use them"),
            );
            circuit.branches.iter_mut().for_each(|own| own.initial = None);
        }
    }
    let mut currents = Vec::new();
    for (key, value, card) in &circuit.start_currents {
        let inductor = circuit.branches.iter().position(|own| own.key == *key && own.element.kind == Kind::I);
        let inductor = inductor
            .ok_or_else(|| card.error(Code::UnknownName, "it gives a current to something that is no inductor"))?;
        circuit.branches[inductor].initial = Some(value.clone());
        currents.push(inductor);
    }
    if !is_from_given && circuit.starts.is_empty() && currents.is_empty() {
        circuit.model.simulation.from = Some("steady".into());
    } else if is_from_given || !hold(circuit, &currents)? {
        let starts = &circuit.starts;
        let voltage = |node: usize| starts.iter().rfind(|own| own.0 == node).map(|own| operand(&own.1));
        for branch in circuit.branches.iter_mut().filter(|own| own.element.kind == Kind::C && own.initial.is_none()) {
            branch.initial = match branch.nodes.map(voltage) {
                [plus, None] => plus,
                [plus, Some(minus)] => Some(format!("{} - {minus}", plus.unwrap_or("0".into()))),
            };
        }
        // Left without a value, a store would follow one that it is tied to.
        if circuit.branches.iter().any(|own| own.initial.is_some()) {
            let stores = circuit.branches.iter_mut().filter(|own| own.element.kind.is_store());
            stores.for_each(|own| _ = own.initial.get_or_insert("0".into()));
        }
    }
    Ok(())
}

/// Gives each store its value at the operating point, and says whether there is one. The inductors among the branches that
/// are `held` keep their initial currents.
fn hold(circuit: &mut Circuit, held: &[usize]) -> Result<bool, Fault> {
    let mut holders: Vec<Branch> = Vec::new();
    for (node, value) in circuit.starts.iter().rev() {
        if !holders.iter().any(|own| own.nodes[0] == *node) {
            let (name, element) = (circuit.names.claim("holder"), valued(Kind::Se, Some(value.clone())));
            holders.push(Branch { key: String::new(), name, nodes: [*node, GROUND], element, initial: None });
        }
    }
    let inductors = Vec::from_iter(held.iter().map(|&at| {
        let branch = &mut circuit.branches[at];
        std::mem::replace(&mut branch.element, valued(Kind::Sf, branch.initial.clone()))
    }));
    let built = graph::build(circuit, &holders);
    held.iter().zip(inductors).rev().for_each(|(&at, element)| circuit.branches[at].element = element);
    let built = built?;
    let mut stores =
        Vec::from_iter(circuit.branches.iter_mut().zip(built.probes).filter(|own| own.0.element.kind.is_store()));
    let outputs = stores
        .iter()
        .map(|(own, probe)| if own.element.kind == Kind::C { &probe.voltage } else { &probe.current }.0.clone());
    let Some(values) = first_row(&built.model, &Vec::from_iter(outputs)) else {
        let message = "the circuit has no operating point with the nodes of `.ic` held, so it starts as with `uic`";
        circuit.warnings.push(Diagnostic::warning(Code::NoSteadyState, message));
        return Ok(false);
    };
    stores.iter_mut().zip(values).for_each(|(own, value)| own.0.initial = Some(rounded(value, 12)));
    Ok(true)
}

/// From the steady state.
fn first_row(model: &Model, outputs: &[String]) -> Option<Vec<f64>> {
    let analysis = analyse(model, outputs);
    let settings = Settings { stop: Some(1e-30), points: 2, from: StartFrom::Steady, ..Settings::default() };
    let run = simulate(&analysis.graph, analysis.system.as_ref()?, &settings, &mut |_| true);
    run.outputs.iter().map(|series| series.values.first().copied()).collect::<Option<_>>().filter(|_| !run.has_failed())
}
