use halfarrow_analysis::equations::Notation;
use halfarrow_analysis::printing::Line;
use halfarrow_core::analyse;
use halfarrow_model::{examples, parse_model};

use super::*;
use crate::math::{Mark, typeset};

fn letters(layout: &Layout) -> Vec<char> {
    let glyphs = layout.pieces.iter().flat_map(|(_, piece)| &piece.typeset.marks);
    let mut letters = Vec::from_iter(glyphs.filter_map(|mark| match mark {
        Mark::Glyph { character, .. } if character.is_alphabetic() => Some(*character),
        _ => None,
    }));
    letters.sort_unstable();
    letters
}

#[test]
fn a_long_fraction_breaks_above_and_below_its_rule_and_loses_nothing() {
    let right =
        r"-\frac{k\,\left(a + b + c + d + e + f + g + h\right)^{2}}{\sqrt{m\,n + p\,q + r\,u + v\,w + x\,y + z}}";
    let line = Line { left: "G".into(), right: vec![right.into()] };
    let formula = Formula::new(&line, &line, &Owners::default());
    let wide = formula.lay_out(100.0);
    let narrow = formula.lay_out(9.0);
    assert!(wide.rules.is_empty() && wide.size.width > 15.0);
    assert!(narrow.size.width <= 9.0);
    assert_eq!(letters(&narrow), letters(&wide));
    let top_of =
        |letter: &str| narrow.pieces.iter().find(|(_, piece)| piece.typeset.latex.contains(letter)).unwrap().0.y;
    assert!(top_of("k") < top_of("+ h") && top_of("+ h") < narrow.rules[0].y0 && narrow.rules[0].y1 < top_of("+ z"));
}

#[test]
fn tags_find_the_symbols_and_move_nothing() {
    for example in examples::all() {
        let analysis = analyse(&parse_model(example.text).0.unwrap(), &[]);
        let equations =
            halfarrow_analysis::equations::state_equations(&analysis.graph, &analysis.system.as_ref().unwrap().into());
        let [latex, text] =
            [Notation::Latex, Notation::Text].map(|notation| equations.sections(notation).remove(0).lines);
        for (latex, text) in latex.iter().zip(&text) {
            let formula = Formula::new(latex, text, &Owners::new(&analysis.graph));
            let pieces = formula.lay_out(1000.0).pieces;
            let spots = Vec::from_iter(pieces.iter().flat_map(|(_, piece)| &piece.spots).map(|spot| spot.0));
            assert!(!spots.is_empty() && (0..formula.symbols.len()).all(|symbol| spots.contains(&symbol)), "{text}");
            let plain = typeset(&latex.right[0]).unwrap().size;
            assert!((pieces[1].1.typeset.size - plain).to_vec2().hypot() < 0.02, "{text}");
        }
    }
}
