//! Runs the real binary.

use std::{path::Path, process::Stdio};

use leasehold_base::json;
use rustix::process::{Pid, Signal, kill_process};
use tempfile::NamedTempFile;
use tokio::process::{Child, Command};

use super::{PATIENCE, eventually};

/// The debug build, unless `LEASEHOLD_BIN` names another.
pub fn binary() -> String {
    std::env::var("LEASEHOLD_BIN").unwrap_or_else(|_| env!("CARGO_BIN_EXE_leasehold").into())
}

/// The kernel stops or kills each thread only when it next runs, and on a busy machine the others go on meanwhile. So
/// after STOP and KILL this returns only once no thread is running.
pub async fn send_signal(id: u32, signal: Signal) {
    kill_process(Pid::from_raw(id as i32).unwrap(), signal).unwrap();
    let is_running = |thread: std::fs::DirEntry| {
        let stat = std::fs::read_to_string(thread.path().join("stat")).unwrap_or_default();
        stat.rsplit_once(") ").is_some_and(|(_, state)| !state.starts_with(['T', 'Z', 'X']))
    };
    if [Signal::STOP, Signal::KILL].contains(&signal) {
        eventually!(!std::fs::read_dir(format!("/proc/{id}/task")).into_iter().flatten().flatten().any(is_running));
    }
}

pub struct Launch(Command);

/// Killed when dropped. Its log is shown if the test fails.
pub struct Process {
    child: Child,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

impl Launch {
    pub fn new(words: &str) -> Self {
        Self::of(&binary(), words)
    }

    pub fn of(binary: &str, words: &str) -> Self {
        let mut command = Command::new(binary);
        command
            .args(words.split_whitespace())
            .env_clear()
            .envs(["PATH", "HOME"].map(|name| (name, std::env::var(name).unwrap_or_default())));
        command.stdin(Stdio::null()).kill_on_drop(true);
        Self(command)
    }

    pub fn services(self, database: &str, broker: &str, namespace: &str) -> Self {
        self.database(database).broker(broker).env("LEASEHOLD_NAMESPACE", namespace)
    }

    pub fn database(self, url: &str) -> Self {
        self.env("LEASEHOLD_DATABASE_URL", url)
    }

    pub fn broker(self, url: &str) -> Self {
        self.env("LEASEHOLD_AMQP_URL", url)
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.0.env(name, value);
        self
    }

    pub fn arg(mut self, argument: impl AsRef<std::ffi::OsStr>) -> Self {
        self.0.arg(argument);
        self
    }

    /// Gives it this on its standard input.
    pub fn typing(mut self, text: &str) -> Self {
        let file = NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        self.0.stdin(file.reopen().unwrap());
        self
    }

    pub fn within(mut self, folder: &Path) -> Self {
        self.0.current_dir(folder);
        self
    }

    pub fn spawn(mut self) -> Process {
        let (stdout, stderr) = (NamedTempFile::new().unwrap(), NamedTempFile::new().unwrap());
        let child = self.0.stdout(stdout.reopen().unwrap()).stderr(stderr.reopen().unwrap()).spawn().unwrap();
        Process { child, stdout, stderr }
    }

    /// Returns once the role has said that it is at work.
    pub async fn start(self) -> Process {
        let process = self.spawn();
        eventually!(
            ["is listening on", "is taking tasks", "is sweeping"].iter().any(|line| process.log().contains(line))
        );
        process
    }

    /// The exit code, stdout and stderr.
    pub async fn run(self) -> (i32, String, String) {
        let mut process = self.spawn();
        (process.exit_code().await, process.stdout(), process.log())
    }

    /// The stdout of a command that must succeed.
    pub async fn ok(self) -> String {
        let (code, stdout, stderr) = self.run().await;
        assert_eq!(code, 0, "{stdout}\n{stderr}");
        stdout
    }
}

impl Process {
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&std::fs::read(&self.stderr).unwrap()).into()
    }

    pub fn stdout(&self) -> String {
        String::from_utf8_lossy(&std::fs::read(&self.stdout).unwrap()).into()
    }

    /// Of an API.
    pub fn url(&self) -> String {
        self.log().split_once("is listening on ").unwrap().1.split_whitespace().next().unwrap().into()
    }

    /// Of a worker that was given `--listen`.
    pub fn connect_url(&self) -> String {
        self.log().split_once("apps can connect at ").unwrap().1.split_whitespace().next().unwrap().into()
    }

    /// Of a role that was given `--metrics-listen`.
    pub async fn metrics(&self) -> String {
        let url = self.log().split_once("metrics are at ").unwrap().1.split_whitespace().next().unwrap().to_owned();
        super::User::new(url, String::new()).open("GET", "", &[], "").await.text().await.unwrap()
    }

    pub fn id(&self) -> u32 {
        self.child.id().unwrap()
    }

    pub async fn signal(&self, signal: Signal) {
        send_signal(self.id(), signal).await;
    }

    pub async fn kill(&mut self) {
        self.child.kill().await.unwrap();
    }

    pub async fn terminate(&mut self) {
        self.signal(Signal::TERM).await;
        assert_eq!(self.exit_code().await, 0);
    }

    pub async fn exit_code(&mut self) -> i32 {
        tokio::time::timeout(PATIENCE, self.child.wait()).await.expect("the process ends").unwrap().code().unwrap_or(-1)
    }

    pub fn assert_sound(&mut self) {
        assert_eq!(self.child.try_wait().unwrap(), None, "the process ended by itself");
        assert!(!self.log().contains("panicked at"));
    }

    /// The first word of a field of what the kernel says about it.
    pub fn status(&self, field: &str) -> String {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.id())).unwrap();
        status.split_once(&format!("{field}:")).unwrap().1.split_whitespace().next().unwrap().into()
    }

    /// The most memory that it has ever had.
    pub fn peak_megabytes(&self) -> u64 {
        self.status("VmHWM").parse::<u64>().unwrap() / 1024
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("--- log of process {:?}\n{}", self.child.id(), json::cut(&self.log(), 4000));
        }
        // A test goes on from here as if the process were gone, so it has to be.
        let _ = self.child.start_kill();
        while matches!(self.child.try_wait(), Ok(None)) {
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
    }
}
