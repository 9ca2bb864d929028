//! A LaTeX document of a model's parameters and equations.

use halfarrow_analysis::AnalysisSystem;
use halfarrow_analysis::equations::{Extras, Notation, equations_with, state_equations};
use halfarrow_analysis::linear::SYMBOLIC_BUDGET;
use halfarrow_analysis::printing::{Line, Section};
use halfarrow_core::Analysis;
use halfarrow_core::graph::{ParameterId, Term};
use halfarrow_core::system::System;
use halfarrow_draw::formula::cut::{Cut, cut};
use halfarrow_draw::math::typeset;
use halfarrow_model::Model;
use halfarrow_symbolic::latex_name;

use super::tex::escaped;

/// The width of the page's text, in ems.
const WIDTH: f64 = 45.0;

pub fn write(model: &Model, analysis: &Analysis, system: &System, title: &str) -> String {
    let graph = &analysis.graph;
    let extras = Extras { matrices: true, characteristic: system.order <= 4, ..Extras::default() };
    let shown = AnalysisSystem::from(system).as_shown(graph, &[]);
    let with_matrices =
        (1..=10).contains(&system.order).then(|| equations_with(graph, &shown, extras, SYMBOLIC_BUDGET).ok());
    let equations = with_matrices.flatten().unwrap_or_else(|| state_equations(graph, &shown));
    let sections = [givens(analysis, system), equations.sections(Notation::Latex)].concat();
    let notes = model.notes.iter().flat_map(|notes| notes.lines()).map(|line| escaped(line) + "\n\n");
    format!(
        "% Written by Halfarrow.\n\\documentclass{{article}}\n\\usepackage[a4paper, margin=2cm]{{geometry}}\n\
         \\usepackage{{amsmath, graphicx}}\n\\allowdisplaybreaks\n\\raggedright\n\\begin{{document}}\n\
         \\section*{{{}}}\n{}{}\\end{{document}}\n",
        escaped(title),
        String::from_iter(notes),
        String::from_iter(sections.iter().map(section)),
    )
}

/// The values of the parameters, and the waveforms of the inputs, in SI.
fn givens(Analysis { graph, units, .. }: &Analysis, system: &System) -> Vec<Section> {
    let mut printer = halfarrow_symbolic::Printer::default();
    printer.digits = Some(6);
    let mut line = |name: &str, value, term| {
        let mut right = printer.terms(&system.arena, value, Notation::Latex);
        let unit = units.of_term(graph, &term).filter(|unit| unit != "1" && system.arena.symbols(&[value]).is_empty());
        right.extend(unit.map(|unit| format!("\\ \\text{{{}}}", escaped(&unit))));
        Line { left: latex_name(name), right }
    };
    let parameters = graph.parameters.iter().zip(&system.parameters).enumerate();
    let parameters = parameters.filter_map(|(at, (parameter, solved))| {
        Some(line(&parameter.name, solved.value?, Term::Parameter(ParameterId(at))))
    });
    let parameters = Section::new("Parameters", parameters.collect());
    let inputs = graph.inputs.iter().zip(&system.inputs).enumerate();
    let inputs = inputs.filter_map(|(at, (input, solved))| {
        Some(line(&input.name, solved.waveform?, Term::Input(halfarrow_core::graph::InputId(at))))
    });
    let inputs = Section::new("Inputs", inputs.collect());
    [parameters, inputs].into_iter().filter(|section| !section.lines.is_empty()).collect()
}

fn section(section: &Section) -> String {
    let pieces = section.title.split('`').enumerate();
    let title = pieces.map(|(at, piece)| if at % 2 == 1 { format!("${}$", latex_name(piece)) } else { escaped(piece) });
    let title = String::from_iter(title);
    if section.lines.is_empty() {
        return format!("\n{title}\n\n");
    }
    let room = WIDTH - 3.0 - section.lines.iter().map(|line| width(&line.left)).fold(0.0, f64::max);
    // One environment is held whole in TeX's memory.
    let environments = section.lines.chunks(40).map(|lines| {
        let rows = Vec::from_iter(lines.iter().map(|line| row(line, room.max(WIDTH / 2.0))));
        format!("\\begin{{align*}}\n{}\n\\end{{align*}}\n", rows.join(" \\\\\n"))
    });
    format!("\\subsection*{{{title}}}\n{}", String::from_iter(environments))
}

/// Broken to fit the room. What cannot be broken is made smaller.
fn row(line: &Line, room: f64) -> String {
    let mut text = format!("  {} &{}", line.left, if line.left.is_empty() { "" } else { "= " });
    let mut used = 0.0;
    for piece in line.right.iter().flat_map(|piece| parts(piece, room, 0)) {
        let piece_width = width(&piece);
        if used > 0.0 && used + piece_width > room {
            text += " \\\\\n    &\\quad {}";
            used = 0.0;
        }
        used += piece_width + 0.5;
        text += &if piece_width > room {
            format!("\\resizebox{{{room:.0}em}}{{!}}{{$\\displaystyle {piece}$}}")
        } else {
            piece
        };
    }
    text
}

/// A fraction that is too wide becomes the inverse of its denominator times its numerator.
fn parts(latex: &str, room: f64, depth: usize) -> Vec<String> {
    let pieces = match cut(latex).filter(|_| depth < 6 && width(latex) > room) {
        Some(Cut::Row(pieces)) => pieces,
        Some(Cut::Fraction([above, below])) if width(below) <= room => {
            vec![format!("\\frac{{1}}{{{below}}}"), format!("\\left({above}\\right)")]
        }
        _ => return vec![latex.into()],
    };
    pieces.iter().flat_map(|piece| parts(piece, room, depth + 1)).collect()
}

fn width(latex: &str) -> f64 {
    typeset(latex).map_or(0.0, |formula| formula.size.width)
}
