//! Opens the editor on Windows with no console. A program there either has a console or cannot print, so the one that
//! people double-click is this, and it starts the other.

#![windows_subsystem = "windows"]

use std::process::{Command, Stdio};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let program = env::current_exe()?.with_file_name("bin").join("halfarrow.exe");
    let mut editor = Command::new(&program);
    editor.arg("edit").args(env::args_os().nth(1)).stdin(Stdio::null());
    #[cfg(windows)]
    {
        const CREATE_NO_WINDOW: u32 = 0x0800_0000;
        std::os::windows::process::CommandExt::creation_flags(&mut editor, CREATE_NO_WINDOW);
    }
    let complaint = match editor.output() {
        Ok(ended) if ended.status.success() || ended.stderr.is_empty() => return Ok(()),
        Ok(ended) => ended.stderr,
        Err(error) => {
            format!("{} could not be started: {error}\r\nUnpack the whole archive first.", program.display()).into()
        }
    };
    // It would otherwise be seen nowhere.
    let file = env::temp_dir().join(format!("halfarrow-{}.txt", std::process::id()));
    fs::write(&file, complaint)?;
    Command::new("notepad").arg(file).spawn().map(drop)
}
