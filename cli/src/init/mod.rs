//! `leasehold init`: a starter that runs at once.

use std::{fs, path::PathBuf};

use anyhow::{Context, Result, ensure};
use leasehold_definitions::files::source::json_schema;

use crate::output;

#[derive(clap::Args)]
pub struct Args {
    /// Made if it does not exist
    #[arg(default_value = ".")]
    folder: PathBuf,
}

pub fn run(Args { folder }: &Args) -> Result<()> {
    let schema = format!("{:#}\n", json_schema());
    let files = [
        ("leasehold.yaml", include_str!("leasehold.yaml")),
        ("cases.yaml", include_str!("cases.yaml")),
        ("leasehold.schema.json", &schema),
    ];
    let files = files.map(|(name, text)| (folder.join(name), text));
    for (path, _) in &files {
        ensure!(!path.exists(), "{} already exists, so nothing was written", path.display());
    }
    fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
    for (path, text) in &files {
        fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))?;
        output::line(format_args!("Wrote {}", path.display()));
    }
    output::line(
        "\nIn that folder:\n  leasehold dev leasehold.yaml    # and then, in a second terminal:\n  \
         leasehold task submit starter --input '{\"name\": \"world\"}' --watch\n  leasehold eval cases.yaml",
    );
    Ok(())
}
