//! Holds the product's order, equations and transfer functions to the oracle's.

use std::path::Path;

use serde_json::Value;

use crate::oracle::*;
use crate::product::{Verdict, items, read_json, require, run, succeed, texts};
use crate::strokes::check_strokes;

/// Every linear graph gets exact answers or, if it has none, a refusal. Returns the order, if there is one.
pub fn check_linear(path: &Path, in_lowest_terms: bool, random: &mut Random) -> Verdict<Option<usize>> {
    let model = read_json(path);
    let parameters = random_parameters(&model, random)?;
    let network = Network::new(&model, &parameters)?;
    let (status, report) = run(path, &["check"])?;
    let diagnostics = &report["diagnostics"];
    let Some(order) = network.order(random) else {
        let is_refusal = |fault: &Value| fault["code"] == "causal-conflict" || fault["code"] == "singular";
        require!(status == 1 && items(diagnostics).iter().any(is_refusal), "no solution, but check says {diagnostics}");
        return Ok(None);
    };
    require!(status == 0, "there is a solution, but check says {diagnostics}");
    require!(report["order"] == order, "the order is {order}, not {}", report["order"]);
    check_equations(path, &network, &parameters, &report["states"], random)?;

    let (source, output) = random_channel(&network, random);
    let s = random.field();
    let printed = Transfer::read(&succeed(path, &["tf", "--input", &source, "--output", &output])?, &parameters)?;
    require!(printed.at(s) == network.respond(&source, s).unwrap().1[&output], "tf {source} → {output} is wrong");
    let is_reduced = common_degree(&printed.numerator, &printed.denominator) == 0;
    require!(is_reduced || !in_lowest_terms, "tf {source} → {output} is not in lowest terms");
    check_strokes(&network, &report)?;
    Ok(Some(order))
}

/// A source, and the effort or flow of a one-port.
pub fn random_channel(network: &Network, random: &mut Random) -> (String, String) {
    let output = format!("{}.{}", random.pick(&network.names_of(&["R", "C", "I"])), random.pick(&["e", "f"]));
    (random.pick(&network.names_of(&["SE", "SF"])).into(), output)
}

pub struct Transfer {
    numerator: Vec<Field>,
    pub denominator: Vec<Field>,
}

impl Transfer {
    pub fn read(reply: &Value, parameters: &Values) -> Verdict<Self> {
        let [numerator, denominator] = ["numerator", "denominator"].map(|key| printed(reply, key, parameters.clone()));
        let (numerator, denominator) = (numerator?, denominator?);
        require!(denominator.first().is_some_and(|&first| first != Field::ZERO), "the denominator starts with zero");
        Ok(Self { numerator, denominator })
    }

    pub fn at(&self, s: Field) -> Field {
        polynomial_at(&self.numerator, s) / polynomial_at(&self.denominator, s)
    }
}

/// The values of the expressions under `key`, which may read the reply's definitions.
fn printed(reply: &Value, key: &str, mut values: Values) -> Verdict<Vec<Field>> {
    for definition in items(&reply["definitions"]).iter().map(texts) {
        let value = evaluate(definition[1], &values)?;
        let hidden = values.insert(definition[0].into(), value);
        require!(hidden.is_none_or(|hidden| hidden == value), "the definition `{}` hides a name", definition[0]);
    }
    texts(&reply[key]).into_iter().map(|text| evaluate(text, &values)).collect()
}

/// The true response to each source obeys the printed equations, and their modes are the true ones.
fn check_equations(
    path: &Path,
    network: &Network,
    parameters: &Values,
    listed: &Value,
    random: &mut Random,
) -> Verdict {
    let reply = succeed(path, &["equations"])?;
    require!(reply["states"] == *listed, "equations has the states {}, and check {listed}", reply["states"]);
    let states = texts(listed);
    let sources = network.names_of(&["SE", "SF"]);
    let s = random.field();
    let rates = |value_of: &dyn Fn(&str) -> Field| {
        let mut values = parameters.clone();
        values.extend(states.iter().chain(&sources).map(|&name| (name.into(), value_of(name))));
        values.insert("s".into(), s);
        printed(&reply, "derivatives", values)
    };
    for &source in &sources {
        let response = network.respond(source, s).unwrap().1;
        let found = rates(&|name| response.get(name).copied().unwrap_or(Field::new((name == source).into())))?;
        let true_rates: Vec<Field> = states.iter().map(|&state| s * response[state]).collect();
        require!(found == true_rates, "the equations give the wrong response to {source}");
    }
    let column = |&state: &&str| rates(&|name| Field::new((name == state).into()));
    let columns: Vec<Vec<Field>> = states.iter().map(column).collect::<Verdict<_>>()?;
    let [first, second] = [random.field(), random.field()].map(|s| {
        let mut rows = columns.clone();
        for (index, row) in rows.iter_mut().enumerate() {
            row[index] = row[index] - s;
            row.push(Field::ZERO);
        }
        solve(rows).unwrap().0 / network.respond("", s).unwrap().0
    });
    require!(first == second, "the equations have the wrong characteristic polynomial");
    Ok(())
}
