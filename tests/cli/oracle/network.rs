//! A linear bond graph as one matrix: every law at one value of s.

use serde_json::Value;

use super::{Field, Random, Values, evaluate, solve};
use crate::product::{Verdict, items, texts};

pub struct Network {
    pub elements: Vec<Element>,
    bond_count: usize,
}

pub struct Element {
    pub name: String,
    pub kind: String,
    modulus: Field,
    /// Each bond, and whether it points in. Those that do come first.
    ports: Vec<(usize, bool)>,
}

/// A random value for each free symbol of a model, and the values that follow for the other parameters.
pub fn random_parameters(model: &Value, random: &mut Random) -> Verdict<Values> {
    let mut values = Values::from([("pi".into(), random.field())]);
    for (name, element) in model["elements"].as_object().unwrap() {
        if has_modulus(&kind(element)) && expression(&element["value"]).is_none() {
            values.insert(name.clone(), random.field());
        }
    }
    for (name, value) in model["parameters"].as_object().into_iter().flatten() {
        let value = expression(value).map_or_else(|| Ok(random.field()), |text| evaluate(text, &values))?;
        values.insert(name.clone(), value);
    }
    Ok(values)
}

/// `None` for a number, a quantity, or no value.
fn expression(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| {
        let (number, unit) = text.split_once(' ').unwrap_or((text, "none"));
        number.parse::<f64>().is_err() || !unit.starts_with(char::is_alphabetic)
    })
}

fn kind(element: &Value) -> String {
    element["type"].as_str().map_or_else(|| element["type"].to_string(), str::to_uppercase)
}

fn has_modulus(kind: &str) -> bool {
    ["R", "C", "I", "TF", "GY"].contains(&kind)
}

impl Network {
    pub fn new(model: &Value, parameters: &Values) -> Verdict<Self> {
        let bonds: Vec<Vec<&str>> = items(&model["bonds"]).iter().map(texts).collect();
        let mut elements = Vec::new();
        for (name, element) in model["elements"].as_object().unwrap() {
            let kind = kind(element);
            let value = expression(&element["value"]).unwrap_or(name);
            let modulus = if has_modulus(&kind) { evaluate(value, parameters)? } else { Field::ZERO };
            let ends = [1, 0].into_iter().flat_map(|end| (0..bonds.len()).map(move |bond| (bond, end)));
            let ports = ends.filter(|&(bond, end)| bonds[bond][end] == name).map(|(bond, end)| (bond, end == 1));
            elements.push(Element { name: name.clone(), kind, modulus, ports: ports.collect() });
        }
        Ok(Self { elements, bond_count: bonds.len() })
    }

    pub fn names_of(&self, kinds: &[&str]) -> Vec<&str> {
        self.elements.iter().filter(|element| kinds.contains(&&*element.kind)).map(|element| &*element.name).collect()
    }

    /// The determinant, and each variable's response to a unit input at `source`. `None` if there is no one solution.
    pub fn respond(&self, source: &str, s: Field) -> Option<(Field, Values)> {
        let mut rows = Vec::new();
        for element in &self.elements {
            for law in self.laws(element, s) {
                let mut row = vec![Field::ZERO; 2 * self.bond_count];
                law.into_iter().for_each(|(unknown, coefficient)| row[unknown] = row[unknown] + coefficient);
                row.push(Field::new((element.name == source).into()));
                rows.push(row);
            }
        }
        let (determinant, solution) = solve(rows)?;
        let integral = Field::ONE / s;
        let variables = self.elements.iter().flat_map(|element| {
            let e = solution[element.ports[0].0];
            let f = solution[self.bond_count + element.ports[0].0];
            [("e", e), ("f", f), ("p", e * integral), ("q", f * integral)]
                .map(|(letter, value)| (format!("{}.{letter}", element.name), value))
        });
        Some((determinant, variables.collect()))
    }

    /// The determinant's degree in s, which is the number of its finite differences that do not vanish, less one.
    pub fn order(&self, random: &mut Random) -> Option<usize> {
        let start = random.field();
        let points = (0..=self.names_of(&["C", "I"]).len()).map(|step| start + Field::new(step as u64));
        let mut differences: Vec<Field> = points.map(|s| Some(self.respond("", s)?.0)).collect::<Option<_>>()?;
        (0..).find(|_| {
            differences = differences.windows(2).map(|pair| pair[1] - pair[0]).collect();
            differences.iter().all(|&difference| difference == Field::ZERO)
        })
    }

    fn laws(&self, element: &Element, s: Field) -> Vec<Vec<(usize, Field)>> {
        let effort = |port: usize| element.ports[port].0;
        let flow = |port: usize| self.bond_count + effort(port);
        let scaled = |left, factor: Field, right| vec![(left, Field::ONE), (right, -factor)];
        let junction = |common: &dyn Fn(usize) -> usize, summed: &dyn Fn(usize) -> usize| {
            let ports = 0..element.ports.len();
            let sign = |port: usize| if element.ports[port].1 { Field::ONE } else { -Field::ONE };
            let balance = ports.clone().map(|port| (summed(port), sign(port))).collect();
            ports.skip(1).map(|port| scaled(common(0), Field::ONE, common(port))).chain([balance]).collect()
        };
        let value = element.modulus;
        match &*element.kind {
            "SE" => vec![vec![(effort(0), Field::ONE)]],
            "SF" => vec![vec![(flow(0), Field::ONE)]],
            "R" => vec![scaled(effort(0), value, flow(0))],
            "C" => vec![scaled(flow(0), value * s, effort(0))],
            "I" => vec![scaled(effort(0), value * s, flow(0))],
            "TF" => vec![scaled(effort(0), value, effort(1)), scaled(flow(1), value, flow(0))],
            "GY" => vec![scaled(effort(0), value, flow(1)), scaled(effort(1), value, flow(0))],
            "0" => junction(&effort, &flow),
            "1" => junction(&flow, &effort),
            other => panic!("the oracle has no law for {other}"),
        }
    }
}
