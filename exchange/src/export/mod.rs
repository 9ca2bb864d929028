//! A model in other programs' formats: pictures, documents and code.

mod blocks;
mod code;
mod dot;
mod latex;
mod tex;
mod tikz;

use halfarrow_core::Analysis;
use halfarrow_draw::diagram::Overlay;
use halfarrow_draw::ink::Theme;
use halfarrow_draw::picture::{Format, Picture};
use halfarrow_draw::scene::{Scene, draw_model};
use halfarrow_draw::schematic::schematic_of;
use halfarrow_model::Model;
use halfarrow_model::diagnostic::{Code, Diagnostic};
use halfarrow_sim::{Progress, Settings};

use self::code::Language;

/// A format to export to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Target {
    #[default]
    Svg,
    Png,
    Pdf,
    Tikz,
    Latex,
    Dot,
    Blocks,
    Python,
    Matlab,
    C,
    Modelica,
}

pub struct Request<'a> {
    pub title: &'a str,
    /// The file's name without its folder and ending. Code takes its own name from it.
    pub stem: &'a str,
    /// With none, those that a run shows by default.
    pub outputs: &'a [String],
    pub settings: &'a Settings,
    /// Whether a picture gives each bond its number.
    pub has_numbers: bool,
    /// Whether a picture is of the schematic, and not of the graph.
    pub is_schematic: bool,
}

/// A graph can be drawn whatever its faults, which are then warnings. There are no bytes if there is an error, or if the
/// work was cancelled.
pub fn export(
    model: &Model,
    analysis: &Analysis,
    target: Target,
    request: &Request,
    progress: Progress,
) -> (Option<Vec<u8>>, Vec<Diagnostic>) {
    let mut diagnostics = analysis.diagnostics.clone();
    if target.is_the_graph() {
        diagnostics.iter_mut().for_each(|fault| fault.severity = halfarrow_model::diagnostic::Severity::Warning);
    }
    let bytes = write(model, analysis, (target, request), &mut diagnostics, progress);
    (bytes.map_err(|faults| diagnostics.extend(faults)).ok(), diagnostics)
}

fn write(
    model: &Model,
    analysis: &Analysis,
    (target, request): (Target, &Request),
    warnings: &mut Vec<Diagnostic>,
    progress: Progress,
) -> Result<Vec<u8>, Vec<Diagnostic>> {
    let schematic = request.is_schematic.then(|| schematic(model, target)).transpose().map_err(|fault| vec![*fault])?;
    let scene =
        || schematic.clone().unwrap_or_else(|| draw_model(model, analysis, &Overlay::default(), request.has_numbers));
    let system = || analysis.system.as_ref().ok_or_else(Vec::new);
    let encoded = |picture: Picture, format, warnings: &mut Vec<Diagnostic>| {
        warnings.extend(picture.misprints(format));
        picture.encode(format).map_err(|why| vec![Diagnostic::error(Code::Limit, why)])
    };
    let graph = || scene().picture(request.title, Theme::Light);
    let language = match target {
        Target::Svg => return encoded(graph(), Format::Svg, warnings),
        Target::Png => return encoded(graph(), Format::Png, warnings),
        Target::Pdf => return encoded(graph(), Format::Pdf, warnings),
        Target::Tikz => return Ok(tex::for_any_engine(&tikz::write(&scene()), warnings).into_bytes()),
        Target::Dot => return Ok(dot::write(model, analysis, request).into_bytes()),
        Target::Latex => {
            let document = latex::write(model, analysis, system()?, request.title);
            return Ok(tex::for_any_engine(&document, warnings).into_bytes());
        }
        Target::Blocks => {
            let picture = blocks::draw(&analysis.graph, system()?, request.title).map_err(|fault| vec![*fault])?;
            return encoded(picture, Format::Svg, warnings);
        }
        Target::Python => Language::Python,
        Target::Matlab => Language::Matlab,
        Target::C => Language::C,
        Target::Modelica => Language::Modelica,
    };
    let graph = &analysis.graph;
    if !graph.switched.is_empty() {
        let names = Vec::from_iter((0..graph.switched.len()).map(|switch| graph.switch_name(switch)));
        let message =
            format!("exported code cannot follow the modes of {}", halfarrow_model::diagnostic::listed(&names));
        let hint =
            "use parts with a resistance in their place, such as `diode`, `switch`, `coulomb-friction` and `hard-stop`";
        return Err(vec![Diagnostic::error(Code::Unsupported, message).naming(names).with_hint(hint)]);
    }
    code::write((model, analysis, system()?), language, request, warnings, progress).map(String::into_bytes)
}

fn schematic(model: &Model, target: Target) -> Result<Scene, Box<Diagnostic>> {
    let refusal = |message: String, hint: &str| Box::new(Diagnostic::error(Code::Unsupported, message).with_hint(hint));
    if !target.can_show_schematic() {
        let message = format!("a schematic cannot be written as `{}`", target.name());
        return Err(refusal(message, "choose `svg`, `png`, `pdf` or `tikz`"));
    }
    schematic_of(model)
        .ok_or_else(|| refusal("the model has no schematic".into(), "export its graph, or give it a `schematic`"))
}

impl Target {
    pub const ALL: [Self; 11] = [
        Self::Svg,
        Self::Png,
        Self::Pdf,
        Self::Tikz,
        Self::Dot,
        Self::Blocks,
        Self::Latex,
        Self::Python,
        Self::Matlab,
        Self::C,
        Self::Modelica,
    ];

    /// Its name on the command line, its file's ending, and what it is.
    fn facts(self) -> [&'static str; 3] {
        match self {
            Self::Svg => ["svg", "svg", "The graph as SVG"],
            Self::Png => ["png", "png", "The graph as PNG"],
            Self::Pdf => ["pdf", "pdf", "The graph as PDF"],
            Self::Tikz => ["tikz", "tikz", "The graph as TikZ"],
            Self::Dot => ["dot", "dot", "The graph for Graphviz"],
            Self::Blocks => ["blocks", "svg", "The block diagram as SVG"],
            Self::Latex => ["latex", "tex", "The equations in LaTeX"],
            Self::Python => ["python", "py", "A Python script"],
            Self::Matlab => ["matlab", "m", "A MATLAB or Octave function"],
            Self::C => ["c", "c", "A fixed step in C"],
            Self::Modelica => ["modelica", "mo", "A Modelica model"],
        }
    }

    pub fn name(self) -> &'static str {
        self.facts()[0]
    }

    pub fn ending(self) -> &'static str {
        self.facts()[1]
    }

    pub fn title(self) -> &'static str {
        self.facts()[2]
    }

    pub fn can_show_schematic(self) -> bool {
        matches!(self, Self::Svg | Self::Png | Self::Pdf | Self::Tikz)
    }

    fn is_the_graph(self) -> bool {
        self.can_show_schematic() || self == Self::Dot
    }
}

/// A user's text on one line, with nothing in it that any reader takes for the end of a line or a change of direction.
fn one_line(text: &str) -> String {
    let is_special = |character: char| {
        character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    text.replace(is_special, " ")
}
