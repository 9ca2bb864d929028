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
    assert!(text.contains("GY") && text.contains("Afterword"), "{text}");
}

#[test]
#[ignore = "needs LaTeX, and Poppler"]
fn latex_compiles_and_shows_notes_as_they_were_typed() {
    check_all("latex", "tex", |model, folder, file| {
        let text = compile(folder, file)?;
        require!(text.contains("Parameters") && (model != awkward() || text.contains(r"\end{document}")), "{text}");
        Ok(())
    });
}

#[test]
#[ignore = "needs Graphviz"]
fn graphviz_finds_every_element_and_bond() {
    check_all("dot", "dot", |model, folder, file| {
        let drawn = call(folder, &["dot", "-Tplain", file])?;
        let model = read_json(model);
        let count =
            |kind: &str| drawn.lines().filter(|line| line.starts_with(kind) && !line.contains(" dashed ")).count();
        require!(
            [count("node "), count("edge ")]
                == [model["elements"].as_object().unwrap().len(), items(&model["bonds"]).len()],
            "{drawn}"
        );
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
            &["export", "--to", format, "-o", folder.path().join(format!("own.{format}")).to_str().unwrap()],
        )
        .unwrap();
    }
    call(folder.path(), &["pdftoppm", "-r", "180", "-png", "-singlefile", "own.pdf", "page"]).unwrap();
    let script = "from matplotlib.pyplot import imread
own, page = (1 - imread(name)[:, :, :3].mean(axis=2) for name in ('own.png', 'page.png'))
page = page[:own.shape[0], :own.shape[1]]
print(abs(own - page).sum()/own.sum())";
    let misfit: f64 = call(folder.path(), &["python", "-c", script]).unwrap().trim().parse().unwrap();
    // A blank page would give 1, and one that is shifted or turned over nearly 2.
    assert!(misfit < 0.3, "{misfit}");
}

#[test]
fn every_model_has_a_block_diagram() {
    check_all("blocks", "svg", |_, folder, file| {
        let picture = std::fs::read_to_string(folder.join(file)).unwrap();
        require!(picture.matches("<path").count() > 5 && !picture.contains("NaN"), "{picture}");
        Ok(())
    });
}
