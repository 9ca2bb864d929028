use halfarrow_model::definition::Definition;
use halfarrow_model::schematic::{Sort, symbols};
use halfarrow_model::{Kind, examples, library, parse_model};
use kurbo::Line;

use super::figure::Layer;
use super::*;
use crate::geometry::passes_through;

fn drawn(model: &Model) -> (Network, SchematicScene) {
    let schematic = model.schematic.as_ref().unwrap();
    let network = Network::new(model, schematic);
    let drawing = draw_schematic(model, schematic, &network, &positions(schematic, &network));
    (network, drawing)
}

fn example(name: &str) -> Model {
    parse_model(examples::find(name).unwrap().text).0.unwrap()
}

/// From `"V:voltage-source ground:ground"` and `"V.b-ground"`, with no places.
fn sketch(parts: &str, wires: &str) -> Model {
    let mut model = Model::default();
    let mut schematic = Schematic::default();
    for (name, symbol) in parts.split_whitespace().map(|part| part.split_once(':').unwrap()) {
        model.elements.extend(symbols()[symbol].new_element().map(|element| (name.into(), element)));
        schematic.parts.insert(name.into(), Placement { symbol: Some(symbol.into()), ..Placement::default() });
    }
    let wires = wires.split_whitespace().map(|wire| wire.split_once('-').unwrap());
    schematic.wires = wires.map(|(from, to)| halfarrow_model::schematic::Wire::new(from, to)).collect();
    Model { schematic: Some(schematic), ..model }
}

fn unplaced(mut model: Model) -> Model {
    let schematic = model.schematic.as_mut().unwrap();
    schematic.parts.values_mut().for_each(|part| part.at = None);
    schematic.wires.iter_mut().for_each(|wire| wire.points.clear());
    model
}

fn ladder(sections: usize) -> Model {
    let mut parts = "C0:voltage-source ground:ground".to_owned();
    let mut wires = "C0.b-ground".to_owned();
    for at in 1..=sections {
        parts += &format!(" R{at}:resistor C{at}:capacitor");
        wires += &format!(" C{}.a-R{at}.a R{at}.b-C{at}.a C{at}.b-ground", at - 1);
    }
    sketch(&parts, &wires)
}

fn rectifier() -> Model {
    sketch(
        "V:voltage-source D1:diode D2:diode D3:diode D4:diode C:capacitor R:resistor g:ground",
        "V.a-D1.a V.b-D2.a D3.b-V.a D4.b-V.b D1.b-D2.b D2.b-C.a C.a-R.a D3.a-g D4.a-g C.b-g R.b-g",
    )
}

/// A ladder with a ground under each capacitor, as a netlist gives.
fn line_of(sections: usize) -> Model {
    let mut parts = "C0:voltage-source g0:ground".to_owned();
    let mut wires = "C0.b-g0".to_owned();
    for at in 1..=sections {
        parts += &format!(" R{at}:resistor C{at}:capacitor g{at}:ground");
        wires += &format!(" C{}.a-R{at}.a R{at}.b-C{at}.a C{at}.b-g{at}", at - 1);
    }
    sketch(&parts, &wires)
}

#[test]
fn a_long_ladder_is_folded_into_rows() {
    for sections in [20, 200] {
        let bounds = drawn(&line_of(sections)).1.scene.bounds().unwrap();
        assert!((1.0..4.0).contains(&(bounds.width() / bounds.height())), "{bounds:?}");
    }
}

fn hoist() -> Model {
    sketch("W1:weight m1:mass n:pulley m2:mass W2:weight", "W1-m1.a m1.b-n.a n.b-m2.b m2.a-W2")
}

fn centres<const N: usize>(model: &Model, names: [&str; N]) -> [Point; N] {
    let (network, drawing) = drawn(model);
    names.map(|name| drawing.scene.boxes[network.parts.get_index_of(name).unwrap()].center())
}

#[test]
fn a_bridge_is_laid_out_as_an_h() {
    let wheatstone = centres(&unplaced(example("wheatstone-bridge")), ["R1", "R2", "R3", "R4", "Rm"]);
    for [a, below_a, b, below_b, across] in [wheatstone, centres(&rectifier(), ["D1", "D3", "D2", "D4", "V"])] {
        assert!(a.x == below_a.x && b.x == below_b.x && a.y == b.y && below_a.y == below_b.y);
        assert!((across.x - a.x) * (across.x - b.x) < 0.0 && a.y < across.y && across.y < below_a.y);
    }
}

#[test]
fn three_phases_lie_one_above_another_before_their_bridge() {
    let [a, b, c, bridge, load] =
        centres(&unplaced(example("three-phase-rectifier")), ["Va", "Vb", "Vc", "bridge", "L"]);
    assert!(a.x == b.x && b.x == c.x && a.y < b.y && b.y < c.y && b.y == bridge.y);
    assert!(b.x < bridge.x && bridge.x < load.x);
}

#[test]
fn two_weights_hang_side_by_side_from_a_pulley_that_turns_with_its_rope() {
    let model = hoist();
    let [pulley, left, right, first, second] = centres(&model, ["n", "m1", "m2", "W1", "W2"]);
    assert!((left.y - right.y).abs() <= GRID && left.x < pulley.x && pulley.x < right.x);
    assert!(pulley.y < left.y && first.y > left.y && second.y > right.y);
    let (network, drawing) = drawn(&model);
    let risen = |value| Reading { displacement: Scaled { value, scale: 1.0 }, ..Reading::default() };
    let readings = readings(&network, |name| match name {
        "m1" => risen(1.0),
        "m2" => risen(-1.0),
        _ => Reading::default(),
    });
    let [before, after] = [&drawing.scene, &drawing.in_motion(&model, &network, &readings, 0.0)].map(|scene| {
        let spoke = scene.items.iter().rev().filter(|it| it.owner == Owner::Node(2)).find_map(|it| match &it.shape {
            Shape::Line { points, .. } => Some(points[1] - points[0]),
            _ => None,
        });
        spoke.unwrap()
    });
    // The left rope rises by 14 points on a wheel of radius 20, which is clockwise.
    assert!((before.cross(after).atan2(before.dot(after)) - 0.7).abs() < 1e-9);
}

#[test]
fn every_symbol_fits_its_element_and_the_grid() {
    for (name, symbol) in symbols() {
        assert_eq!(symbol.fault(), None, "{name}");
        let model = sketch(&format!("part:{name}"), "");
        let (network, drawing) = drawn(&model);
        assert!(
            network.faults.iter().all(|fault| fault.diagnostic.code == Code::LooseEnd),
            "{name}: {:?}",
            network.faults
        );
        match Kind::from_name(&symbol.element) {
            _ if symbol.sort != Sort::Element => {
                assert!(symbol.ports.is_empty() && symbol.terminals.len() == 1, "{name}")
            }
            Some(kind) => assert_eq!(symbol.ports.len(), kind.port_count(1).unwrap_or(2), "{name}"),
            None => {
                let definition = Definition::root(&model, &model.files).find(&symbol.element).unwrap();
                assert_eq!(definition.ports().len(), symbol.ports.len(), "{name}");
            }
        }
        for [plus, minus] in symbol.ports.values() {
            let domain = symbol.terminals[plus.as_ref().or(minus.as_ref()).unwrap()].domain;
            let is_electrical = domain == Some(halfarrow_model::units::Domain::Electrical);
            assert!(!is_electrical || minus.is_some() || name == "ideal-op-amp", "{name}");
        }
        let figure = &drawing.figures[0];
        for pin in figure.pins.iter().filter(|_| symbol.sort != Sort::Dot) {
            assert!(pin.at.x % GRID == 0.0 && pin.at.y % GRID == 0.0, "{name}");
            assert!(!figure.bounds.inflate(-0.1, -0.1).contains(pin.at), "{name} has a terminal inside it");
        }
        for (_, corners) in figure.art.iter().filter(|(layer, _)| *layer == Layer::Fill) {
            let turns = Vec::from_iter(corners.windows(3).map(|it| (it[1] - it[0]).cross(it[2] - it[1])));
            assert!(turns.iter().all(|&it| it > -1e-6) || turns.iter().all(|&it| it < 1e-6), "{name} is not convex");
        }
    }
    for part in library::all() {
        assert_eq!(symbols().get(part.name).map(|symbol| symbol.element.as_str()), Some(part.name));
    }
}

#[test]
fn wires_and_labels_are_clear_of_everything_placed_by_hand_or_not() {
    let by_hand = examples::all().iter().map(|it| (it.name.to_owned(), example(it.name)));
    let all = by_hand.flat_map(|(name, model)| [(format!("{name}, unplaced"), unplaced(model.clone())), (name, model)]);
    let mut faults = Vec::new();
    let chain = sketch(
        "w:wall k1:spring b1:damper m1:mass k2:spring b2:damper w2:wall m2:mass F:force k3:spring m3:mass G:force",
        "w-k1.a w-b1.a k1.b-m1.a b1.b-m1.a m1.b-k2.a m1.b-b2.a b2.b-w2 k2.b-m2.a F-m2.a m2.b-k3.a k3.b-m3.a G-m3.a",
    );
    let more = [
        ("ladder", ladder(20)),
        ("chain", chain),
        ("rectifier", rectifier()),
        ("hoist", hoist()),
        ("line", line_of(40)),
    ];
    for (name, model) in all.chain(more.map(|(name, model)| (name.into(), model))) {
        let mut require = |holds: bool, what: &str| faults.extend((!holds).then(|| format!("{name}: {what}")));
        let (network, SchematicScene { scene, terminals, figures, stretches, .. }) = drawn(&model);
        for (course, ends) in scene.courses.iter().zip(&network.wires) {
            let ends = ends.unwrap().map(|(part, terminal)| terminals[part][terminal]);
            require([course[0], course[course.len() - 1]] == ends, "a wire misses its terminal");
            require(course.windows(2).all(|it| it[0].x == it[1].x || it[0].y == it[1].y), "a wire is aslant");
        }
        let inner = Vec::from_iter(figures.iter().map(|figure| figure.body.inflate(-0.5, -0.5)));
        let labels = scene.items.iter().filter(|item| matches!(item.shape, Shape::Math { .. } | Shape::Text { .. }));
        let labels = Vec::from_iter(labels.map(|item| {
            (item.owner, Rect::from_center_size(item.shape.bounds().center(), item.shape.bounds().size() * 0.8))
        }));
        for stretch in &stretches {
            let line = Line::new(stretch.ends[0], stretch.ends[1]);
            require(inner.iter().all(|&body| !passes_through(line, body)), "a wire crosses a symbol");
            require(labels.iter().all(|label| !passes_through(line, label.1)), "a wire crosses a label");
            let rect = Rect::from_points(line.p0, line.p1).inflate(0.5, 0.5);
            let mut others = stretches.iter().filter(|other| other.node != stretch.node);
            require(others.all(|other| other.ends.iter().all(|&end| !rect.contains(end))), "two nodes touch");
        }
        for (part, &body) in inner.iter().enumerate() {
            require(inner[..part].iter().all(|other| !other.overlaps(body)), "two symbols overlap");
            require(
                labels.iter().all(|it| it.0 == Owner::Node(part) || !it.1.overlaps(body)),
                "a label is on a symbol",
            );
        }
        require(labels.iter().all(|a| labels.iter().all(|b| a.0 == b.0 || !a.1.overlaps(b.1))), "two labels overlap");
    }
    faults.dedup();
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn a_ladder_has_its_source_at_the_left_its_ground_below_and_a_dot_at_each_fork() {
    let (_, drawing) = drawn(&ladder(5));
    let boxes = &drawing.scene.boxes;
    assert!(boxes[2..].iter().all(|it| it.x0 > boxes[0].x1 && it.y1 < boxes[1].y0));
    let is_dot = |item: &&Item| matches!((item.owner, &item.shape), (Owner::Link(_), Shape::Polygon(_)));
    // Above and below each capacitor but the last, and at the ground.
    assert_eq!(drawing.scene.items.iter().filter(is_dot).count(), 2 * 4 + 1);
}

#[test]
fn the_layout_keeps_the_way_that_each_force_acts() {
    for (turns, is_flipped) in (0..4).flat_map(|turns| [(turns, false), (turns, true)]) {
        let mut model = sketch("F:force m:mass A:actuator wall:wall", "F-m.a m.b-A.a A.b-wall");
        for name in ["F", "A"] {
            let part = &mut model.schematic.as_mut().unwrap().parts[name];
            (part.turns, part.is_flipped) = (turns, is_flipped);
        }
        let schematic = model.schematic.as_ref().unwrap();
        let placed = placements(schematic, &Network::new(&model, schematic));
        assert_eq!([0, 2].map(|part| placed[part].points_backward()), [schematic.parts["F"].points_backward(); 2]);
    }
}

#[test]
fn a_picture_that_lacks_an_element_of_its_graph_is_reported() {
    let mut model = example("series-rlc");
    assert!(discrepancies(&model).is_empty());
    model.elements.insert("leak".into(), halfarrow_model::Element::new(Kind::R));
    assert_eq!(discrepancies(&model)[0].message.plain(), "`leak` is not in the schematic");
}

#[test]
fn a_fault_is_marked_where_it_is() {
    let (_, drawing) = drawn(&sketch("V:voltage-source R:resistor ground:ground", "V.a-R.a V.b-ground"));
    let marks = Vec::from_iter(drawing.scene.items.iter().filter(|item| item.ink == Ink::Flag(Flag::Unfinished)));
    assert!(marks[0].shape.bounds().center().distance(drawing.terminals[1][1]) < 1e-9);
    assert!(matches!(&marks[1].shape, Shape::Text { text, .. } if text == "loose end"));
}

fn readings(network: &Network, of: impl Fn(&str) -> Reading) -> Vec<Reading> {
    network.branches.iter().map(|branch| of(network.part_name(branch.part))).collect()
}

#[test]
fn a_current_goes_round_its_loop_and_not_into_the_ground() {
    let model = example("series-rlc");
    let (network, drawing) = drawn(&model);
    let readings = readings(&network, |_| Reading { flow: Scaled { value: 2.0, scale: 2.0 }, ..Reading::default() });
    let currents = drawing.currents(&network, &Vec::from_iter(network.branches.iter().zip(readings)));
    let centre = Point::new(100.0, 0.0);
    for (stretch, current) in drawing.stretches.iter().zip(currents) {
        let [from, to] = stretch.ends;
        let clockwise = (from - centre).cross(to - from).signum();
        assert_eq!(current * clockwise, if to.y > 60.0 { 0.0 } else { 2.0 }, "{stretch:?}");
    }
}

#[test]
fn a_mass_moves_and_its_spring_shortens_against_the_wall() {
    let model = example("mass-spring-damper");
    let (network, drawing) = drawn(&model);
    let reading = Reading { displacement: Scaled { value: 0.1, scale: 0.2 }, ..Reading::default() };
    let readings = readings(&network, |name| if name == "spring" { reading } else { Reading::default() });
    let moved = drawing.in_motion(&model, &network, &readings, 0.0);
    let shift = |name: &str| {
        let owner = Owner::Node(network.parts.get_index_of(name).unwrap());
        let [before, after] = [&drawing.scene, &moved]
            .map(|scene| scene.items.iter().find(|it| it.owner == owner).unwrap().shape.bounds());
        [after.x0 - before.x0, after.x1 - before.x1]
    };
    assert_eq!([shift("m"), shift("spring"), shift("wall")], [[7.0, 7.0], [7.0, 0.0], [0.0, 0.0]]);
}
