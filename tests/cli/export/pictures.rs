//! Pictures and documents, as the programs that read them see them.

use std::path::Path;

use tempfile::TempDir;

use super::{awkward, check_all};
use crate::outside::call;
use crate::product::{Verdict, items, read_json, require, succeed};

/// Returns the text of the pages.
fn compile(folder: &Path, file: &str) -> Verdict<String> {
    let log = call(
        folder,
        &["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "-jobname=page", file],
    )?;
    require!(!log.contains("Overfull"), "something runs off the page: {log}");
    call(folder, &["pdftotext", "page.pdf", "-"])
}

fn sorted<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut items = Vec::from_iter(items);
    items.sort();
    items
}

#[test]
#[ignore = "needs LaTeX with TikZ, and Poppler"]
fn tikz_compiles_to_one_page() {
    check_all("tikz", "tikz", |_, folder, file| {
        require!(compile(folder, file)?.matches('\u{c}').count() == 1, "it is not one page");
        Ok(())
    });
    let folder = TempDir::new().unwrap();
    succeed(
        Path::new("dc-motor"),
        &["export", "--to", "tikz", "-o", folder.path().join("motor.tikz").to_str().unwrap()],
    )
    .unwrap();
    let paper = r"\documentclass{article}\usepackage{amsmath,tikz}\begin{document}\noindent\input{motor.tikz}\par Afterword\end{document}";
    std::fs::write(folder.path().join("paper.tex"), paper).unwrap();
    let text = compile(folder.path(), "paper.tex").unwrap();
    let lines = Vec::from_iter(text.lines().map(|line| line.replace(' ', "")));
    // The name `shaft` stands beside its junction's 1.
    for label in ["Se:V", "12V", "R:Ra", "1ohm", "I:La", "0.5H", "GY:K", "I:J", "R:b", "loop", "1shaft", "Afterword"] {
        assert!(lines.iter().any(|line| line == label), "{label} is not in {text}");
    }
}

#[test]
#[ignore = "needs LaTeX with TikZ, and Poppler"]
fn a_schematic_in_tikz_compiles_to_one_page_with_its_values() {
    for example in halfarrow_model::examples::all() {
        let folder = TempDir::new().unwrap();
        let file = folder.path().join("drawn.tikz");
        let arguments = ["export", "--schematic", "--to", "tikz", "-o", file.to_str().unwrap()];
        succeed(Path::new(example.name), &arguments).unwrap();
        let text = compile(folder.path(), "drawn.tikz").unwrap_or_else(|fault| panic!("{}: {fault}", example.name));
        assert_eq!(text.matches('\u{c}').count(), 1, "{}", example.name);
        for value in ["300kg", "40kg", "tyre"].into_iter().filter(|_| example.name == "quarter-car") {
            assert!(text.replace(' ', "").contains(value), "{value} is not in {text}");
        }
    }
}

#[test]
#[ignore = "needs LaTeX, and Poppler"]
fn latex_compiles_and_shows_notes_as_they_were_typed() {
    check_all("latex", "tex", |model, folder, file| {
        let text = compile(folder, file)?;
        require!(text.contains("Parameters") && (model != awkward() || text.contains(r"\end{document}")), "{text}");
        if model.ends_with("dc-motor.bg.json") {
            // The polynomial is (La·s + Ra)(J·s + b) + K².
            let printed = text.replace(char::is_whitespace, "");
            for line in ["La=0.5H", "K=0.01N·m/A", "V=12V", "x=(pLa,pJ)", "P(s)=JLas2+(JRa+Lab)s+K2+Rab"] {
                require!(printed.contains(line), "{line} is not in {text}");
            }
        }
        Ok(())
    });
}

#[test]
#[ignore = "needs Graphviz"]
fn graphviz_finds_every_element_and_bond() {
    check_all("dot", "dot", |model, folder, file| {
        let drawn = call(folder, &["dot", "-Tplain", file])?;
        let model = read_json(model);
        let words = |kind: &str, count: usize| {
            let lines = drawn.lines().filter(|line| line.starts_with(kind) && !line.contains(" gray30"));
            let named = lines
                .map(|line| Vec::from_iter(line.split(' ').skip(1).take(count).map(|word| word.trim_matches('"'))));
            sorted(named)
        };
        let elements = model["elements"].as_object().unwrap().keys().map(|name| vec![name.as_str()]);
        let bonds = items(&model["bonds"]).iter().map(|bond| {
            let ends = if bond.is_array() { [&bond[0], &bond[1]] } else { [&bond["from"], &bond["to"]] };
            // A port follows its element's name.
            ends.map(|end| end.as_str().unwrap().split('.').next().unwrap()).to_vec()
        });
        require!(words("node ", 1) == sorted(elements) && words("edge ", 2) == sorted(bonds), "{drawn}");
        Ok(())
    });
}

#[test]
#[ignore = "needs Poppler"]
fn a_pdf_has_the_ink_of_the_png() {
    let folder = TempDir::new().unwrap();
    for format in ["pdf", "png"] {
        succeed(
            Path::new("loudspeaker"),
            &["export", "--to", format, "-o", folder.path().join(format!("ours.{format}")).to_str().unwrap()],
        )
        .unwrap();
    }
    call(folder.path(), &["pdftoppm", "-r", "180", "-png", "-singlefile", "ours.pdf", "page"]).unwrap();
    let script = "from matplotlib.pyplot import imread
ours, page = (1 - imread(name)[:, :, :3].mean(axis=2) for name in ('ours.png', 'page.png'))
page = page[:ours.shape[0], :ours.shape[1]]
print(abs(ours - page).sum()/ours.sum())";
    let misfit: f64 = call(folder.path(), &["python", "-c", script]).unwrap().trim().parse().unwrap();
    // A blank page would give 1, and one that is shifted or turned over nearly 2.
    assert!(misfit < 0.3, "{misfit}");
}
