//! What the commands do to the files that are at their output paths.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use tempfile::TempDir;

use crate::product::binary;

const TOP: &str = r#"{"halfarrow": 1, "parameters": {"v": 1}, "simulation": {"stop": 1},
    "elements": {"V": {"type": "Se", "value": "v"}, "x": {"type": "part.json"}}, "bonds": [["V", "x"]]}"#;
const PART: &str = r#"{"halfarrow": 1, "elements": {"in": {"type": "port"}, "R": {"type": "R", "value": "r"}},
    "bonds": [["in", "R"]], "signals": {"r": {"type": "table", "file": "r.csv"}}}"#;
const ROWS: &str = "t,V.e\n0,2\n0.5,2\n1,2\n";
const NETLIST: &str = "Divider\nV1 a 0 1\nR1 a b 1k\n.include load\n.end\n";

struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        let files = [("top.json", TOP), ("part.json", PART), ("r.csv", "0,1\n1,2\n"), ("log.csv", ROWS)];
        for (name, text) in files.into_iter().chain([("net.cir", NETLIST), ("load", "R2 b 0 1k\n")]) {
            folder.write(name, text);
        }
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn run(&self, line: &str) -> Output {
        Command::new(binary()).args(line.split(' ')).current_dir(&self.0).output().unwrap()
    }

    fn succeed(&self, line: &str) -> String {
        let output = self.run(line);
        assert!(output.status.success(), "{line}: {output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    /// The line ends with the file's name.
    fn assert_refused(&self, line: &str, reason: &str) {
        let file = self.path(line.rsplit(' ').next().unwrap());
        let before = fs::read(&file).unwrap();
        let output = self.run(line);
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(1) && said.contains(reason), "{line}: {said}");
        assert!(fs::read(&file).unwrap() == before, "{line}");
    }
}

#[test]
fn no_command_replaces_a_file_that_it_reads() {
    let folder = Folder::new();
    fs::hard_link(folder.path("log.csv"), folder.path("same.csv")).unwrap();
    folder.write("second.csv", ROWS);
    folder.write("cases.svg", "v\n1\n2\n");
    for line in [
        "export top.json --to dot -o ./top.json",
        "export top.json --to dot -o part.json",
        "report top.json -o r.csv",
        "fit top.json log.csv --free v --save top.json",
        "fit top.json log.csv --free v --save part.json",
        "fit top.json log.csv --free v --csv r.csv",
        "fit top.json log.csv --free v --csv same.csv",
        "fit top.json log.csv --free v --validate second.csv --csv second.csv",
        "sweep top.json --measure final(V.e) --cases cases.svg --plot cases.svg",
        "import net.cir -o net.cir",
        "import net.cir -o load",
    ] {
        folder.assert_refused(line, "this command reads it");
    }
}

#[test]
fn a_model_or_data_is_replaced_only_by_its_own_kind() {
    let folder = Folder::new();
    let unicode =
        |text: &str| Vec::from_iter("\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes));
    let [picture, page, model, table] = [
        "export dc-motor --to svg -o",
        "report top.json -o",
        "import net.cir -o",
        "fit top.json log.csv --free v --csv",
    ];
    for (name, contents, own_kind, reason) in [
        ("other.bg.json", b"half a model".to_vec(), Some(model), "holds a model"),
        ("nameless", TOP.into(), Some(model), "holds a model"),
        ("wide.txt", unicode(TOP), Some(model), "holds a model"),
        ("BENCH.CSV", b"motor,size\nsmall,large\n".to_vec(), Some(table), "holds data"),
        ("scope.txt", unicode("Scope 2\r\nt\tx\r\n0\t1,5\r\n1\t-2,5\r\n"), Some(table), "holds data"),
        ("book.xlsx", b"PK\x03\x04".to_vec(), None, "holds data"),
        ("results.json", br#"{"time": [0, 1]}"#.to_vec(), None, "holds data"),
        ("other.cir", NETLIST.into(), None, "another program's model"),
        ("deck.txt", NETLIST.into(), None, "another program's model"),
    ] {
        folder.write(name, contents);
        for command in [picture, page, model, table].into_iter().filter(|&command| Some(command) != own_kind) {
            folder.assert_refused(&format!("{command} {name}"), reason);
        }
        own_kind.inspect(|command| _ = folder.succeed(&format!("{command} {name}")));
    }
}

#[test]
fn a_result_replaces_an_earlier_one_but_not_one_of_the_same_command() {
    let folder = Folder::new();
    for format in ["svg", "png", "pdf", "tikz", "dot", "blocks", "latex", "python", "matlab", "c", "modelica", "svg"] {
        assert_eq!(folder.succeed(&format!("export top.json --to {format} -o out")), "Wrote out\n");
    }
    let output = folder.run("fit top.json log.csv --free v --plot both.svg --csv both.svg");
    assert!(
        String::from_utf8_lossy(&output.stderr).contains("another result") && folder.read("both.svg").contains("<svg")
    );
}

#[test]
fn a_fitted_model_in_another_folder_finds_its_files() {
    let folder = Folder::new();
    fs::create_dir(folder.path("fits")).unwrap();
    folder.succeed("fit top.json log.csv --free v --save fits/new.bg.json");
    folder.succeed("check fits/new.bg.json");
}

#[cfg(unix)]
#[test]
fn a_stream_is_added_to_and_holds_only_the_result() {
    let folder = Folder::new();
    let code = folder.succeed("export dc-motor --to c");
    std::os::unix::fs::symlink("/dev/stdout", folder.path("link")).unwrap();
    let shell = |script: String| {
        folder.write("log", "first\n");
        let status = Command::new("sh").args(["-c", &script]).arg(binary()).current_dir(&folder.0).status().unwrap();
        assert!(status.success(), "{script}");
        folder.read("log")
    };
    let export = "\"$0\" export dc-motor --to c -o";
    for rest in ["/dev/stdout >>", "/dev/fd/1 >>", "/dev/stderr 2>>", "/dev/fd/3 3>>", "link >>", "- >>", "log >>"] {
        assert_eq!(shell(format!("{export} {rest} log")), format!("first\n{code}"), "{rest}");
    }
    assert_eq!(shell(format!("(echo a; {export} /dev/stdout; echo b) > log")), format!("a\n{code}b\n"));
    assert_eq!(shell(format!("{export} /dev/stdout | cat > log")), code);
    let refused = folder.run("export dc-motor --to c -o /dev/stdout --json");
    assert!(!refused.status.success() && serde_json::from_slice::<serde_json::Value>(&refused.stdout).is_ok());
}

#[cfg(unix)]
#[test]
fn saving_keeps_links() {
    use std::os::unix::fs::symlink;
    let folder = Folder::new();
    let graph = folder.succeed("export dc-motor --to dot");
    for old in ["short".to_owned(), "long ".repeat(10_000)] {
        folder.write("first", old);
        _ = fs::hard_link(folder.path("first"), folder.path("second"));
        folder.succeed("export dc-motor --to dot -o first");
        assert_eq!(folder.read("second"), graph);
    }
    fs::create_dir(folder.path("links")).unwrap();
    symlink("../not-yet", folder.path("links/near")).unwrap();
    symlink("links/near", folder.path("far")).unwrap();
    folder.succeed("export dc-motor --to dot -o far");
    assert!(folder.path("far").is_symlink() && folder.path("links/near").is_symlink());
    assert_eq!(folder.read("not-yet"), graph);
    symlink("circle", folder.path("circle")).unwrap();
    assert!(!folder.run("export dc-motor --to dot -o circle").status.success() && folder.path("circle").is_symlink());
}

#[cfg(unix)]
#[test]
fn saving_keeps_the_owner_and_the_permissions() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
    let folder = Folder::new();
    let path = folder.path("graph.dot");
    folder.write("graph.dot", "old");
    // Only the administrator may give a file away. For anyone else, the mode is what this tests.
    _ = chown(&path, Some(4321), Some(8765));
    fs::set_permissions(&path, fs::Permissions::from_mode(0o640)).unwrap();
    let facts = || path.metadata().map(|metadata| (metadata.uid(), metadata.gid(), metadata.mode())).unwrap();
    let before = facts();
    folder.succeed("export dc-motor --to dot -o graph.dot");
    assert!(facts() == before && folder.read("graph.dot").contains("graph"));
}
