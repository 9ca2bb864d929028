//! Seeded random graphs, judged by the oracle. `HALFARROW_SEEDS=5000..7000` runs other seeds, or more.

use std::path::Path;

use serde_json::{Map, Value, json};

use crate::exact::{Transfer, check_linear, random_channel};
use crate::oracle::{Network, Random, Values, random_parameters};
use crate::product::{Verdict, items, require, seeds, succeed, texts};

#[test]
fn trees_of_junctions() {
    judge_family("tree", tree);
}

#[test]
fn circuits_by_the_textbook_recipe() {
    judge_family("circuit", circuit);
}

#[test]
fn two_ports_inside_loops_of_junctions() {
    judge_family("looped", looped);
}

#[test]
fn parameters_shared_between_elements() {
    judge_family("shared", |random| {
        let mut draft = random.pick(&[tree, circuit, looped])(random);
        for element in draft.elements.values_mut() {
            if ["R", "C", "I", "TF", "GY"].map(Value::from).contains(&element["type"]) && random.below(4) > 0 {
                element["value"] = random.pick(&["a", "a", "b", "1/a", "2*b", "a*b", "a + b"]).into();
            }
        }
        draft.parameters = ["a", "b"].into_iter().map(|name| (name.into(), Value::Null)).collect();
        draft
    });
}

fn judge_family(family: &str, generate: fn(&mut Random) -> Draft) {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let mut complaints = Vec::new();
    let mut solved = 0;
    for seed in seeds(0..60) {
        let mut random = Random(seed);
        let draft = generate(&mut random);
        let paths = ["", "-disguised"].map(|suffix| folder.join(format!("{family}-{seed}{suffix}.bg.json")));
        match judge(&draft, [&paths[0], &paths[1]], &mut random) {
            Ok(is_solved) => {
                solved += usize::from(is_solved);
                paths.iter().for_each(|path| std::fs::remove_file(path).unwrap());
            }
            Err(complaint) => complaints.push(format!("{}: {complaint}", paths[0].display())),
        }
    }
    assert!(complaints.is_empty(), "{}", complaints.join("\n"));
    assert!(solved > 0, "no graph had a solution");
}

/// Judges a graph, and the same one with other names in another order. Says whether it has a solution.
fn judge(draft: &Draft, paths: [&Path; 2], random: &mut Random) -> Verdict<bool> {
    let model = draft.model();
    let in_lowest_terms = draft.parameters.is_empty();
    let (disguise, aliases) = disguised(&model, random);
    std::fs::write(paths[0], model.to_string()).unwrap();
    std::fs::write(paths[1], disguise.to_string()).unwrap();
    let order = check_linear(paths[0], in_lowest_terms, random)?;
    let other =
        check_linear(paths[1], in_lowest_terms, random).map_err(|complaint| format!("disguised: {complaint}"))?;
    require!(order == other, "the disguise changes the order from {order:?} to {other:?}");
    if order.is_none() {
        return Ok(false);
    }
    let alias = |name: &str| aliases.get(name).and_then(Value::as_str).unwrap_or(name).to_owned();
    let parameters = random_parameters(&model, random)?;
    let renamed: Values = parameters.iter().map(|(name, &value)| (alias(name), value)).collect();
    let (source, output) = random_channel(&Network::new(&model, &parameters)?, random);
    let (element, letter) = output.split_once('.').unwrap();
    let s = random.field();
    let gain = |path, source: &str, output: &str, values| -> Verdict<_> {
        Ok(Transfer::read(&succeed(path, &["tf", "--input", source, "--output", output])?, values)?.at(s))
    };
    let other = gain(paths[1], &alias(&source), &format!("{}.{letter}", alias(element)), &renamed)?;
    require!(gain(paths[0], &source, &output, &parameters)? == other, "the disguise changes tf {source} → {output}");
    Ok(true)
}

/// The model with its elements renamed and everything shuffled, and each element's new name.
fn disguised(model: &Value, random: &mut Random) -> (Value, Map<String, Value>) {
    let mut elements: Vec<_> = model["elements"].as_object().unwrap().iter().collect();
    random.shuffle(&mut elements);
    let mut aliases = Map::new();
    for (index, (name, _)) in elements.iter().enumerate() {
        aliases.insert((*name).clone(), format!("{}{index}", random.pick(&["x", "Z_", "ω", "k"])).into());
    }
    random.shuffle(&mut elements);
    let rename = |bond| texts(bond).into_iter().map(|end| aliases[end].clone()).collect();
    let mut bonds: Vec<Value> = items(&model["bonds"]).iter().map(rename).collect();
    random.shuffle(&mut bonds);
    let mut disguise = model.clone();
    disguise["elements"] = elements.into_iter().map(|(name, body)| (texts(&aliases[name])[0], body.clone())).collect();
    disguise["bonds"] = bonds.into();
    (disguise, aliases)
}

#[derive(Default)]
struct Draft {
    parameters: Map<String, Value>,
    elements: Map<String, Value>,
    bonds: Vec<[String; 2]>,
    junctions: Vec<String>,
}

impl Draft {
    fn add(&mut self, kind: &str) -> String {
        let name = format!("{}{}", kind.replace('0', "node").replace('1', "mesh"), self.elements.len());
        self.elements.insert(name.clone(), json!({"type": kind}));
        name
    }

    fn hang(&mut self, junction: &str, kind: &str) {
        let junction = junction.to_owned();
        let element = self.add(kind);
        self.bonds.push(if kind.starts_with('S') { [element, junction] } else { [junction, element] });
    }

    /// Joins two junctions either way round, by a bare bond where `through` is empty.
    fn join(&mut self, ends: [usize; 2], through: &str, random: &mut Random) {
        let mut ends = ends.map(|end| self.junctions[end].clone());
        random.shuffle(&mut ends);
        if through.is_empty() {
            return self.bonds.push(ends);
        }
        let [from, to] = ends;
        let middle = self.add(through);
        self.bonds.extend([[from, middle.clone()], [middle, to]]);
    }

    fn model(&self) -> Value {
        json!({"halfarrow": 1, "parameters": self.parameters, "elements": self.elements, "bonds": self.bonds})
    }
}

const PASSIVE: [&str; 3] = ["R", "C", "I"];
const SOURCES: [&str; 2] = ["Se", "Sf"];

/// Dependent stores, algebraic loops and conflicts come as they may.
fn tree(random: &mut Random) -> Draft {
    let mut draft = Draft::default();
    for index in 0..2 + random.below(5) {
        let junction = draft.add(random.pick(&["0", "1"]));
        for _ in 0..=random.below(2) {
            draft.hang(&junction, random.pick(&PASSIVE));
        }
        draft.junctions.push(junction);
        if index > 0 {
            draft.join([index, random.below(index)], random.pick(&["", "", "", "TF", "GY"]), random);
        }
    }
    for _ in 0..=random.below(2) {
        draft.hang(&random.pick(&draft.junctions), random.pick(&SOURCES));
    }
    draft
}

/// A tree, closed into loops by transformers and gyrators.
fn looped(random: &mut Random) -> Draft {
    let mut draft = tree(random);
    for _ in 0..=random.below(2) {
        draft.join(two_below(draft.junctions.len(), random), random.pick(&["TF", "GY"]), random);
    }
    draft
}

/// A 0-junction for each node but the reference, and a 1-junction for each branch: a ring, and some chords.
fn circuit(random: &mut Random) -> Draft {
    let mut draft = Draft::default();
    let nodes: Vec<String> = (0..2 + random.below(4)).map(|_| draft.add("0")).collect();
    let count = nodes.len() + 1;
    let mut branches: Vec<[usize; 2]> = (0..count).map(|node| [node, (node + 1) % count]).collect();
    branches.extend((0..=random.below(4)).map(|_| two_below(count, random)));
    random.shuffle(&mut branches);
    let sources = 1 + random.below(2);
    for (index, [from, to]) in branches.into_iter().enumerate() {
        let branch = draft.add("1");
        draft.bonds.extend(nodes.get(from).map(|node| [node.clone(), branch.clone()]));
        draft.bonds.extend(nodes.get(to).map(|node| [branch.clone(), node.clone()]));
        draft.hang(&branch, random.pick(if index < sources { &SOURCES[..] } else { &PASSIVE }));
    }
    draft
}

fn two_below(bound: usize, random: &mut Random) -> [usize; 2] {
    let first = random.below(bound);
    [first, (first + 1 + random.below(bound - 1)) % bound]
}
