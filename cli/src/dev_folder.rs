//! What `dev` keeps in its folder, by which other commands find it.

use std::{
    fs,
    io::Write,
    os::unix::fs::OpenOptionsExt,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

pub const DEFAULT_FOLDER: &str = ".leasehold";

pub const RUNNING_FILE: &str = "running.json";

/// How the client commands find a running `dev`.
#[derive(Serialize, Deserialize)]
pub struct Running {
    pub url: String,
    pub key: String,
}

pub fn find_running() -> Option<Running> {
    let here = std::env::current_dir().ok()?;
    let stated = std::env::var_os("LEASEHOLD_DATA_DIR").map(PathBuf::from);
    let mut folders = stated.into_iter().chain(here.ancestors().map(|folder| folder.join(DEFAULT_FOLDER)));
    folders.find_map(|folder| serde_json::from_slice(&fs::read(folder.join(RUNNING_FILE)).ok()?).ok())
}

pub fn write_private(path: &Path, text: &str) -> Result<()> {
    let file = fs::OpenOptions::new().write(true).create(true).truncate(true).mode(0o600).open(path);
    file.and_then(|mut file| file.write_all(text.as_bytes()))
        .with_context(|| format!("cannot write {}", path.display()))
}
