//! Child processes that end when this one does, even if it is killed.

use std::{ffi::OsStr, path::Path, process::Stdio, time::Duration};

use anyhow::{Context, Result};
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::process::{Child, Command};

/// The shell becomes the program, and leaves behind a watcher. Once our end of the pipe closes, that interrupts the
/// whole process group, since the program may be a wrapper such as `npx`.
const WATCHER: &str = r#"exec 3<&0; (read -r _ <&3; kill -INT 0) >/dev/null 2>&1 & exec "$@" </dev/null 3<&-"#;

/// In a process group of its own, so that Ctrl-C reaches us first and things stop in order.
pub fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", WATCHER, "sh"]).arg(program).stdin(Stdio::piped()).process_group(0);
    command
}

/// Runs an app that dials out to the API at this URL.
pub fn start_app(words: &[String], folder: &Path, (url, key): (&str, &str), stdout: impl Into<Stdio>) -> Result<Child> {
    let (program, arguments) = words.split_first().context("the command is empty")?;
    let settings = [("LEASEHOLD_URL", url), ("LEASEHOLD_API_KEY", key), ("PYTHONUNBUFFERED", "1")];
    let started = command(program).args(arguments).current_dir(folder).envs(settings).stdout(stdout).spawn();
    started.with_context(|| format!("cannot start `{program}`"))
}

pub async fn stop(child: &mut Child) -> Result<()> {
    drop(child.stdin.take());
    if tokio::time::timeout(Duration::from_secs(20), child.wait()).await.is_err() {
        if let Some(group) = child.id().and_then(|id| Pid::from_raw(id as i32)) {
            kill_process_group(group, Signal::KILL)?;
        }
        child.wait().await?;
    }
    Ok(())
}
