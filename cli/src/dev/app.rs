//! Runs the user's app beside `dev`, and starts it again when a source file changes.

use std::{
    fs,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use anyhow::Result;
use tokio_util::sync::CancellationToken;

use crate::{child_process, output};

const LOOK_EVERY: Duration = Duration::from_millis(300);
const SOURCES: [&str; 9] = ["py", "ts", "mts", "cts", "tsx", "js", "mjs", "cjs", "jsx"];
const NOT_SOURCES: [&str; 3] = ["node_modules", "__pycache__", "target"];
/// So that a command which is run in a home folder does not keep a core busy.
const MAX_ENTRIES: usize = 10_000;

pub(super) async fn keep_running(command: &[String], (url, key): (&str, &str), stop: &CancellationToken) -> Result<()> {
    while !command.is_empty() && !stop.is_cancelled() {
        let started_with = sources(Path::new("."));
        let mut child = child_process::start_app(command, Path::new("."), (url, key), std::io::stdout())?;
        let mut has_ended = false;
        while stop.run_until_cancelled(tokio::time::sleep(LOOK_EVERY)).await.is_some() {
            if tokio::task::spawn_blocking(|| sources(Path::new("."))).await? != started_with {
                eprintln!("A source file has changed, so the app starts again.");
                break;
            }
            match child.try_wait()?.map(|status| status.code()) {
                Some(None) => {
                    eprintln!("The app was killed, and starts again.");
                    break;
                }
                Some(Some(code)) if !std::mem::replace(&mut has_ended, true) => {
                    let command = output::safe(&command.join(" ")).to_string();
                    eprintln!("`{command}` ended with the code {code}. It starts again when a source file changes.");
                }
                _ => {}
            }
        }
        child_process::stop(&mut child).await?;
    }
    Ok(())
}

/// Each with the time of its last change. Hidden folders, packages and virtual environments are left out.
fn sources(root: &Path) -> Vec<(PathBuf, Option<SystemTime>)> {
    let (mut folders, mut found, mut entries) = (std::collections::VecDeque::from([root.to_owned()]), Vec::new(), 0);
    while let Some(folder) = folders.pop_front().filter(|_| entries < MAX_ENTRIES) {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let (path, name) = (entry.path(), entry.file_name().to_string_lossy().into_owned());
            entries += 1;
            if name.starts_with('.') || NOT_SOURCES.contains(&&*name) {
                continue;
            }
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                folders.extend((!path.join("pyvenv.cfg").exists()).then_some(path));
            } else if path.extension().is_some_and(|extension| SOURCES.iter().any(|it| extension == *it)) {
                found.push((path.clone(), fs::metadata(path).and_then(|about| about.modified()).ok()));
            }
        }
    }
    found.sort();
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_users_own_code_is_watched() {
        let root = tempfile::tempdir().unwrap();
        for file in
            ["app.py", "lib/tools.ts", "ledger.json", ".git/hook.py", "node_modules/a.js", "env/pyvenv.cfg", "env/a.py"]
        {
            fs::create_dir_all(root.path().join(file).parent().unwrap()).unwrap();
            fs::write(root.path().join(file), "").unwrap();
        }
        let found: Vec<_> = sources(root.path()).into_iter().map(|(path, _)| path).collect();
        assert_eq!(found, ["app.py", "lib/tools.ts"].map(|file| root.path().join(file)));
    }
}
