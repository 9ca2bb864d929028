use kurbo::{Line, Point, Rect};
use proptest::prelude::*;
use proptest::sample::Index;

use super::lay_out;
use crate::diagram::Diagram;
use crate::geometry::{cross, passes_through};
use crate::testing::{diagram, motor};

fn automatic(diagram: &Diagram) -> Vec<Point> {
    lay_out(diagram, &vec![None; diagram.nodes.len()])
}

#[derive(Debug, Default, PartialEq)]
struct Faults {
    overlaps: usize,
    crossings: usize,
    bonds_through_labels: usize,
}

fn faults(diagram: &Diagram, positions: &[Point]) -> Faults {
    let boxes: Vec<Rect> =
        diagram.nodes.iter().zip(positions).map(|(node, &at)| Rect::from_center_size(at, node.label_size())).collect();
    let lines: Vec<Line> =
        diagram.links.iter().map(|link| Line::new(positions[link.from], positions[link.to])).collect();
    let mut faults = Faults::default();
    for (index, rect) in boxes.iter().enumerate() {
        faults.overlaps += boxes[..index].iter().filter(|other| other.overlaps(*rect)).count();
        let foreign = diagram.links.iter().zip(&lines).filter(|(link, _)| link.from != index && link.to != index);
        faults.bonds_through_labels += foreign.filter(|(_, line)| passes_through(**line, *rect)).count();
    }
    for (index, line) in lines.iter().enumerate() {
        faults.crossings += lines[..index].iter().filter(|other| cross(**other, *line)).count();
    }
    faults
}

/// Node n + 1 hangs on the earlier node that `parents[n]` picks.
fn random_graph(parents: &[Index], extra: &[(Index, Index)]) -> Diagram {
    let count = parents.len() + 1;
    let name = |node: usize| format!("{}{node}", ["R", "x", "longer_name"][node % 3]);
    let kinds = ["1", "0", "R", "Se", "I", "C", "TF"];
    let elements: Vec<String> = (0..count).map(|node| format!("{}:{}", name(node), kinds[node % 7])).collect();
    let tree = parents.iter().enumerate().map(|(node, parent)| (parent.index(node + 1), node + 1));
    let ends = tree.chain(extra.iter().map(|(a, b)| (a.index(count), b.index(count))));
    let bonds: Vec<String> = ends.map(|(a, b)| format!("{}>{}", name(a), name(b))).collect();
    diagram(&elements.join(" "), &bonds.join(" "))
}

#[test]
fn the_motor_is_drawn_as_in_a_textbook() {
    let [v, mesh, ra, la, k, shaft, j, b] = automatic(&motor())[..] else { panic!() };
    assert!([v, mesh, k, shaft].windows(2).all(|pair| pair[0].y == pair[1].y && pair[0].x < pair[1].x));
    for (above, junction, below) in [(la, mesh, ra), (j, shaft, b)] {
        assert!(above.x == junction.x && below.x == junction.x);
        assert!(above.y < junction.y && junction.y < below.y);
    }
}

#[test]
fn a_bridge_has_no_crossing() {
    let bridge = diagram(
        "V:Se top:0 a:1 R1:R left:0 R2:R b:1 R3:R right:0 R4:R across:1 C:C",
        "V>top top>a a>R1 a>left left>R2 top>b b>R3 b>right right>R4 left>across across>right across>C",
    );
    assert_eq!(faults(&bridge, &automatic(&bridge)), Faults::default());
}

#[test]
fn a_mesh_of_resistors_is_drawn_square() {
    let mut elements = String::new();
    let mut bonds = String::new();
    for (x, y) in (0..5).flat_map(|x| (0..4).map(move |y| (x, y))) {
        elements += &format!("n{x}{y}:0 ");
        for (right, down) in [(x + 1, y), (x, y + 1)].into_iter().filter(|&(x, y)| x < 5 && y < 4) {
            let branch = format!("{x}{y}{right}{down}");
            elements += &format!("i{branch}:1 R{branch}:R ");
            bonds += &format!("n{x}{y}>i{branch} i{branch}>R{branch} i{branch}>n{right}{down} ");
        }
    }
    let mesh = diagram(&elements, &bonds);
    let at = automatic(&mesh);
    assert_eq!(faults(&mesh, &at), Faults::default());
    assert!(mesh.links.iter().all(|link| at[link.from].x == at[link.to].x || at[link.from].y == at[link.to].y));
}

#[test]
fn unconnected_parts_keep_clear_of_each_other_and_of_what_is_placed() {
    let parts = diagram("V:Se j:1 R:R lone:C F:Sf k:0 C:C I:I other:R", "V>j j>R F>k k>C k>I");
    let mut given = vec![None; 9];
    given[1] = Some(Point::new(33.0, 7.0));
    let positions = lay_out(&parts, &given);
    assert_eq!(positions[1], Point::new(33.0, 7.0));
    assert_eq!(faults(&parts, &positions), Faults::default());
}

#[test]
fn a_long_ladder_needs_no_deep_stack() {
    let elements: String = (0..20_000).map(|section| format!("j{section}:{} ", section % 2)).collect();
    let bonds: String = (1..20_000).map(|section| format!("j{}>j{section} ", section - 1)).collect();
    assert!(automatic(&diagram(&elements, &bonds)).windows(2).all(|pair| pair[0].distance(pair[1]) < 300.0));
}

#[test]
fn a_long_chain_is_folded_into_rows() {
    // Each section leads from `p` to `n`: an RC ladder, a transmission line, and masses joined by a spring and a damper.
    let sections = [
        ("i#:1 R#:R n#:0 C#:C", "p>i# i#>R# i#>n# n#>C#"),
        ("i#:1 R#:R L#:I n#:0 C#:C G#:R", "p>i# i#>R# i#>L# i#>n# n#>C# n#>G#"),
        ("f#:0 d#:1 k#:C b#:R n#:1 m#:I", "p>f# f#>d# d#>k# d#>b# f#>n# n#>m#"),
    ];
    for ((elements, bonds), count) in sections.into_iter().flat_map(|section| [15, 40, 200].map(|it| (section, it))) {
        let each = |text: &str| -> String {
            let section = |at: usize| text.replace('#', &at.to_string()).replace("p>", &format!("n{}>", at - 1)) + " ";
            (1..=count).map(section).collect()
        };
        let chain = diagram(&format!("n0:Se {}", each(elements)), &each(bonds));
        let at = automatic(&chain);
        assert_eq!(faults(&chain, &at), Faults::default(), "{count} of {elements}");
        let bounds = at.iter().fold(Rect::from_points(at[0], at[0]), |bounds, &at| bounds.union_pt(at));
        assert!((1.0..4.0).contains(&(bounds.width() / bounds.height())), "{count} of {elements}: {bounds:?}");
        assert!(chain.links.iter().all(|link| at[link.from].distance(at[link.to]) < 500.0));
    }
}

#[test]
fn a_long_chain_of_loops_is_no_staircase() {
    let sections = 1..=40;
    let elements = String::from_iter(sections.clone().map(|at| format!("a{at}:1 b{at}:1 R{at}:R L{at}:I n{at}:0 ")));
    let bonds = String::from_iter(
        sections.map(|at| format!("n{0}>a{at} n{0}>b{at} a{at}>R{at} b{at}>L{at} a{at}>n{at} b{at}>n{at} ", at - 1)),
    );
    let chain = diagram(&format!("V:Se n0:0 {elements}"), &format!("V>n0 {bonds}"));
    let at = automatic(&chain);
    assert_eq!(faults(&chain, &at).overlaps + faults(&chain, &at).bonds_through_labels, 0);
    let bounds = at.iter().fold(Rect::from_points(at[0], at[0]), |bounds, &at| bounds.union_pt(at));
    assert!(bounds.width() < 5000.0 && bounds.height() < 2500.0, "{bounds:?}");
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(96))]

    #[test]
    fn a_tree_has_no_faults(parents in prop::collection::vec(any::<Index>(), 0..40)) {
        let tree = random_graph(&parents, &[]);
        prop_assert_eq!(faults(&tree, &automatic(&tree)), Faults::default());
    }

    #[test]
    fn no_labels_overlap_in_any_graph_however_much_is_placed(
        parents in prop::collection::vec(any::<Index>(), 1..20),
        extra in prop::collection::vec(any::<(Index, Index)>(), 1..5),
        kept in prop::collection::vec(any::<bool>(), 20),
    ) {
        let graph = random_graph(&parents, &extra);
        let first = automatic(&graph);
        prop_assert_eq!(faults(&graph, &first).overlaps, 0);
        let given: Vec<Option<Point>> = first.iter().zip(kept).map(|(&at, kept)| kept.then_some(at)).collect();
        let second = lay_out(&graph, &given);
        prop_assert_eq!(faults(&graph, &second).overlaps, 0);
        prop_assert!(given.iter().zip(second).all(|(given, at)| given.is_none_or(|given| given == at)));
    }
}
