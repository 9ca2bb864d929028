use halfarrow_core::analyse;
use halfarrow_model::Model;
use kurbo::Point;

use super::{Owner, Scene, Shape, draw, half_arrow};
use crate::diagram::{Diagram, Findings};
use crate::ink::{Flag, Theme};
use crate::math::Typesetter;
use crate::testing::{diagram, model};

fn analysed(model: &Model) -> Diagram {
    Diagram::new(model, &Findings::new(model, &analyse(model, &[])), &mut Typesetter::default())
}

fn lines(scene: &Scene, link: usize) -> Vec<&[Point]> {
    let shapes = scene.items.iter().filter(|item| item.owner == Owner::Link(link)).map(|item| &item.shape);
    shapes.filter_map(|shape| if let Shape::Line { points, .. } = shape { Some(&points[..]) } else { None }).collect()
}

const ROW: [Point; 3] = [Point::new(0.0, 0.0), Point::new(200.0, 0.0), Point::new(400.0, 0.0)];

#[test]
fn the_barb_is_below_or_to_the_right_whichever_way_the_bond_points() {
    for sign in [-1.0, 1.0] {
        let [tip, barb] = half_arrow(Point::ZERO, Point::new(100.0 * sign, 0.0));
        assert!(barb.y > 0.0 && barb.x.abs() < tip.x.abs());
        let [tip, barb] = half_arrow(Point::ZERO, Point::new(0.0, 100.0 * sign));
        assert!(barb.x > 0.0 && barb.y.abs() < tip.y.abs());
    }
}

#[test]
fn the_stroke_is_across_the_end_that_is_given_the_effort() {
    for (source, store, x_of_stroke) in [("Se", "I", 100.0..200.0), ("Sf", "C", 0.0..100.0)] {
        let scene = draw(&analysed(&model(&format!("u:{source} x:{store}"), "u>x")), &ROW[..2]);
        let [_, barb, stroke] = lines(&scene, 0)[..] else { panic!() };
        assert!(barb[0].x > 100.0);
        assert!(x_of_stroke.contains(&stroke[0].x) && stroke[0].x == stroke[1].x && stroke[0].y == -stroke[1].y);
    }
}

#[test]
fn a_bond_that_the_equations_turn_round_is_drawn_turned() {
    let diagram = analysed(&model("F:Se v:1 m:I", "F>v m>v"));
    assert_eq!((diagram.links[1].from, diagram.links[1].to), (1, 2));
}

#[test]
fn parallel_bonds_are_drawn_apart_and_touch_both_junctions() {
    for bonds in ["a>b b>a", "a>b a>b a>b"] {
        for far in [(120.0, 0.0), (600.0, 0.0), (0.0, -110.0), (200.0, 150.0)] {
            let scene = draw(&diagram("a:0 b:1", bonds), &[Point::ZERO, far.into()]);
            let middles =
                Vec::from_iter(scene.courses.iter().map(|it| it[it.len() / 2 - 1].midpoint(it[it.len() / 2])));
            assert!(middles.windows(2).all(|pair| pair[0].distance(pair[1]) > 20.0));
            for end in scene.courses.iter().flat_map(|course| [course[0], course[course.len() - 1]]) {
                assert!(scene.boxes.iter().any(|label| label.inflate(2.1, 2.1).contains(end)), "{bonds} {far:?}");
            }
        }
    }
}

#[test]
fn texts_on_a_narrow_pair_of_bonds_keep_apart() {
    let mut pair = diagram("j:1 k:C b:R", "j>k j>b");
    pair.number_bonds();
    pair.links.iter_mut().for_each(|link| {
        link.flow = Some((crate::diagram::Flow { width: 0.0, travel: 0.0, is_reversed: false }, "−12.3 mW".into()))
    });
    let scene = draw(&pair, &[Point::ZERO, Point::new(-40.0, -110.0), Point::new(40.0, -110.0)]);
    let texts = scene.items.iter().filter(|item| matches!(item.shape, Shape::Text { .. }));
    let boxes = Vec::from_iter(texts.map(|item| item.shape.bounds()));
    assert_eq!(boxes.len(), 5);
    for (index, &text) in boxes.iter().enumerate() {
        assert!(boxes[..index].iter().all(|other| !other.overlaps(text)));
        let mut bonds = scene.courses.iter().map(|course| kurbo::Line::new(course[0], course[1]));
        assert!(!bonds.any(|bond| crate::geometry::passes_through(bond, text)));
    }
}

#[test]
fn nodes_in_one_place_and_a_bond_to_itself_give_finite_shapes() {
    let scene = draw(&diagram("a:0 b:1", "a>b a>a"), &[Point::ZERO; 2]);
    assert!((0..2).flat_map(|link| lines(&scene, link)).flatten().all(|point| point.is_finite()));
}

#[test]
fn modulation_is_traced_through_signals() {
    let mut model = model("F:Se v:1 m:I", "F>v v>m");
    model.elements["F"].value = Some("-2*speed".into());
    model.signals.insert("speed".into(), halfarrow_model::Signal::Expression("m.f".into()));
    let diagram = analysed(&model);
    assert_eq!(Vec::from_iter(diagram.wiring.wires.iter().map(|wire| (wire.from, wire.to))), [(3, 0), (2, 3)]);
    assert!(diagram.nodes[0].label.latex.contains("MSe"));
    assert!(matches!(&diagram.signals[0].face, crate::diagram::Face::Triangle(Some(gain)) if gain.latex == "-2"));
}

#[test]
fn trouble_is_flagged_on_the_elements_that_have_it() {
    let flags =
        |elements, bonds| analysed(&model(elements, bonds)).nodes.iter().map(|node| node.flag).collect::<Vec<_>>();
    assert_eq!(flags("F:Se v:1 m:I n:I", "F>v v>m v>n"), [None, None, None, Some(Flag::Derivative)]);
    assert_eq!(flags("a:Se bus:0 b:Se", "a>bus b>bus")[2], Some(Flag::Conflict));
    assert_eq!(flags("F:Se m:I k:C", "F>m"), [None, None, Some(Flag::Unfinished)]);
    let divider = flags("V:Se i:1 R1:R v:0 R2:R R3:R", "V>i i>R1 i>v v>R2 v>R3");
    assert_eq!([divider[0], divider[2], divider[4]], [None, Some(Flag::Loop), Some(Flag::Loop)]);
}

#[test]
fn a_scene_becomes_a_picture_with_its_labels_in_outline() {
    let (model, _) = halfarrow_model::parse_model(halfarrow_model::examples::find("dc-motor").unwrap().text);
    let diagram = analysed(&model.unwrap());
    let places = Vec::from_iter((0..diagram.nodes.len()).map(|node| Point::new(120.0 * node as f64, -50.0)));
    let scene = draw(&diagram, &places);
    let picture = scene.picture("motor", Theme::Light);
    let shift = -scene.bounds().unwrap().inflate(16.0, 16.0).origin().to_vec2();
    for label in scene.boxes.iter().map(|&label| label + shift) {
        let is_inside = |path: &kurbo::BezPath| !path.is_empty() && label.contains_rect(path.control_box());
        assert!(
            picture.items.iter().any(|item| matches!(item, crate::picture::Item::Fill(path, _) if is_inside(path)))
        );
    }
}

#[test]
fn domains_differ_to_eyes_that_confuse_red_and_green() {
    use halfarrow_model::units::Domain;
    // Deuteranopia and protanopia as projections of linear RGB (Viénot, Brettel and Mollon), compared in CIELAB.
    let seen = |colour: [u8; 3], (red_share, blue_leak): (f64, f64)| {
        let linear = |x: f64| if x < 0.04045 { x / 12.92 } else { ((x + 0.055) / 1.055).powf(2.4) };
        let [r, g, b] = colour.map(|channel| linear(f64::from(channel) / 255.0));
        let yellow = red_share * r + (1.0 - red_share) * g;
        let blue = b + blue_leak * (g - r);
        let [x, y, z] = [0.1899, 0.0722, 0.8728].map(|share| (yellow + share * (blue - yellow)).cbrt());
        [116.0 * y, 500.0 * (x - y), 200.0 * (y - z)]
    };
    for theme in [Theme::Light, Theme::Dark] {
        for eye in [(0.29275, 0.02234), (0.11238, -0.004)] {
            let colours = Domain::ALL.map(|domain| (domain, seen(super::Ink::Bond(Some(domain)).colour(theme), eye)));
            for (index, (domain, a)) in colours.iter().enumerate() {
                for (other, b) in &colours[..index] {
                    let difference = (a[0] - b[0]).hypot(a[1] - b[1]).hypot(a[2] - b[2]);
                    assert!(difference > 10.0, "{domain:?} and {other:?} differ by {difference} in {theme:?}");
                }
            }
        }
    }
}
