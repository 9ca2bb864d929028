//! Random schematics to practise on. The same seed gives the same one.

use halfarrow_model::schematic::{Placement, Schematic, Wire, symbols};
use halfarrow_model::{Model, Value};
use halfarrow_symbolic::Residue;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Subject {
    #[default]
    Circuit,
    Mechanical,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// Three or four parts, with one loop or one mass.
    #[default]
    Simple,
    /// Several meshes or masses, with parts side by side.
    Medium,
    /// With a transformer or a lever, and a second source.
    Hard,
}

pub fn exercise(subject: Subject, level: Level, seed: u64) -> Model {
    let mut maker = Maker { model: Model::default(), schematic: Schematic::default(), state: Residue::new(seed) };
    match subject {
        Subject::Circuit => maker.circuit(level),
        Subject::Mechanical => maker.chain(level),
    }
    let name = format!("{} {seed}", ["Circuit", "Mechanical system"][subject as usize]);
    let mut model = Model { name: Some(name), schematic: Some(maker.schematic), ..maker.model };
    model.elaborate();
    model
}

struct Maker {
    model: Model,
    schematic: Schematic,
    state: Residue,
}

/// The places of a chain's parts, and of a ladder's, are this far apart.
const PITCH: f64 = 120.0;

impl Maker {
    fn below(&mut self, count: usize) -> usize {
        self.state = self.state.scramble(1);
        (self.state.value() >> 8) as usize % count
    }

    fn shuffled<const N: usize>(&mut self, mut items: [&'static str; N]) -> [&'static str; N] {
        (1..N).rev().for_each(|last| items.swap(last, self.below(last + 1)));
        items
    }

    /// Its value is a few times the symbol's example. Returns its name.
    fn add(&mut self, symbol: &str, at: [f64; 2], turns: u8) -> String {
        let known = &symbols()[symbol];
        let mut names = (1..).map(|number| format!("{}{number}", known.stem));
        let name = names.find(|name| !self.schematic.parts.contains_key(name)).unwrap_or_default();
        if let Some(mut element) = known.new_element() {
            let (number, unit) = halfarrow_model::units::split_quantity(&known.value).unwrap_or((1.0, String::new()));
            let factor = [1.0, 1.5, 2.0, 2.5, 4.0, 5.0][self.below(6)];
            element.value = Some(Value::typed(&format!("{} {unit}", factor * number)));
            self.model.elements.insert(name.clone(), element);
        }
        self.schematic
            .parts
            .insert(name.clone(), Placement { symbol: Some(symbol.into()), at: Some(at), turns, is_flipped: false });
        name
    }

    fn wire(&mut self, from: &str, to: &str) {
        self.schematic.wires.push(Wire::new(from, to));
    }

    /// Between two ends. Returns its name.
    fn between(&mut self, symbol: &str, at: [f64; 2], turns: u8, [a, b]: [&str; 2]) -> String {
        let name = self.add(symbol, at, turns);
        self.wire(a, &format!("{name}.a"));
        self.wire(&format!("{name}.b"), b);
        name
    }

    /// A ladder, between a rail along the top and one along the bottom.
    fn circuit(&mut self, level: Level) {
        const KINDS: [&str; 3] = ["resistor", "inductor", "capacitor"];
        let is_fed_by_current = level != Level::Hard && self.below(3) == 0;
        let source = self.add(if is_fed_by_current { "current-source" } else { "voltage-source" }, [0.0, 60.0], 1);
        let ground = self.add("ground", [0.0, 120.0], 0);
        self.wire(&format!("{source}.b"), &ground);
        let mut rails = [format!("{source}.a"), ground];
        let mut x = 0.0;
        // How many parts are in series, and then how many across, in each section.
        let sections: &[[usize; 2]] = match (level, is_fed_by_current, self.below(2)) {
            (Level::Simple, true, _) => &[[0, 3]],
            (Level::Simple, false, 0) => &[[2, 1]],
            (Level::Simple, false, _) => &[[1, 2]],
            (Level::Medium, true, _) => &[[0, 2], [2, 1]],
            (Level::Medium, false, 0) => &[[1, 2], [1, 1]],
            (Level::Medium, false, _) => &[[2, 1], [1, 2]],
            (Level::Hard, ..) => &[[2, 1], [1, 2]],
        };
        for (section, &[series, across]) in sections.iter().enumerate() {
            if level == Level::Hard && section == 1 {
                x += PITCH;
                let transformer = self.add("transformer", [x - 20.0, 60.0], 0);
                let ground = self.add("ground", [x, 120.0], 0);
                [("a", &rails[0]), ("b", &rails[1]), ("d", &ground)]
                    .into_iter()
                    .for_each(|(terminal, end)| self.wire(end, &format!("{transformer}.{terminal}")));
                rails = [format!("{transformer}.c"), ground];
            }
            let [first, second, third] = self.shuffled(KINDS);
            // One capacitor in series would block the source's steady voltage.
            let order = if section == 0 && series == 1 && first == "capacitor" {
                [second, first, third]
            } else {
                [first, second, third]
            };
            for kind in &order[..series] {
                x += 0.75 * PITCH;
                let name = self.add(kind, [x - 20.0, 0.0], 0);
                self.wire(&rails[0], &format!("{name}.a"));
                rails[0] = format!("{name}.b");
            }
            let second_source = (level == Level::Hard && section == 1).then_some("current-source");
            for kind in order[series..series + across].iter().copied().chain(second_source) {
                x += PITCH;
                let dots = [0.0, 120.0].map(|y| self.add("dot", [x - 40.0, y], 0));
                rails.iter().zip(&dots).for_each(|(rail, dot)| self.wire(rail, dot));
                self.between(kind, [x - 40.0, 60.0], 1, [&dots[0], &dots[1]]);
                rails = dots;
            }
        }
    }

    /// Masses in a row from a wall, the last of which a force drives.
    fn chain(&mut self, level: Level) {
        let is_shaken = level == Level::Hard || (level == Level::Medium && self.below(2) == 0);
        let mut end = match is_shaken {
            true => self.add("velocity", [-30.0, 0.0], 0),
            false => self.add("wall", [0.0, 0.0], 0),
        };
        let mut x = 0.0;
        let count = if level == Level::Simple { 1 } else { 2 };
        for body in 0..count {
            if level == Level::Hard && body == 1 {
                let lever = self.add("lever", [x + 60.0, 0.0], 0);
                self.wire(&end, &format!("{lever}.a"));
                (end, x) = (format!("{lever}.b"), x + 100.0);
            }
            let [first, second] = self.shuffled(["spring", "damper"]);
            let arrangement = self.below(if level == Level::Simple { 2 } else { 3 });
            let length = [PITCH + 20.0, 1.5 * PITCH, PITCH][arrangement];
            let mass = self.add("mass", [x + length + 40.0, 0.0], 0);
            let left = format!("{mass}.a");
            match arrangement {
                0 => [(first, -20.0), (second, 20.0)]
                    .into_iter()
                    .for_each(|(kind, y)| _ = self.between(kind, [x + 70.0, y], 0, [&end, &left])),
                1 => {
                    let middle = self.add("dot", [x + 100.0, 0.0], 0);
                    self.between(first, [x + 50.0, 0.0], 0, [&end, &middle]);
                    self.between(second, [x + 150.0, 0.0], 0, [&middle, &left]);
                }
                _ => _ = self.between("spring", [x + 70.0, 0.0], 0, [&end, &left]),
            }
            (end, x) = (format!("{mass}.b"), x + length + 60.0);
        }
        if level == Level::Medium && is_shaken {
            let wall = self.add("wall", [x + PITCH, 0.0], 2);
            self.between("damper", [x + 60.0, 0.0], 0, [&end, &wall]);
        } else {
            let force = self.add("force", [x + 60.0, 0.0], 2);
            self.wire(&end, &force);
        }
    }
}
