//! `leasehold init`: a starter that runs at once.

use std::{fs, path::PathBuf};

use anyhow::{Context, Result, ensure};
use leasehold_definitions::files::source::json_schema;

use crate::output;

const PYTHON_SDK: &str = concat!("pip install /path/to/leasehold-", env!("CARGO_PKG_VERSION"), "-py3-none-any.whl");
const TYPESCRIPT_SDK: &str = concat!("npm install /path/to/leasehold-", env!("CARGO_PKG_VERSION"), ".tgz");

#[derive(clap::Args)]
pub struct Args {
    /// Made if it does not exist
    #[arg(default_value = ".")]
    folder: PathBuf,
    /// An agent in Python, in place of one in YAML
    #[arg(long, conflicts_with = "typescript")]
    python: bool,
    /// An agent in TypeScript
    #[arg(long)]
    typescript: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let schema = format!("{:#}\n", json_schema());
    let (files, commands) = match args {
        Args { python: true, .. } => (vec![("app.py", include_str!("app.py"))], for_app(PYTHON_SDK, "python app.py")),
        Args { typescript: true, folder, .. } if folder.join("package.json").exists() => (
            vec![("app.ts", include_str!("app.ts"))],
            for_app(&format!("npm pkg set type=module && {TYPESCRIPT_SDK} zod tsx"), "npx tsx app.ts"),
        ),
        Args { typescript: true, .. } => (
            vec![("app.ts", include_str!("app.ts")), ("package.json", include_str!("package.json"))],
            for_app(TYPESCRIPT_SDK, "npx tsx app.ts"),
        ),
        _ => (
            vec![
                ("leasehold.yaml", include_str!("leasehold.yaml")),
                ("cases.yaml", include_str!("cases.yaml")),
                ("leasehold.schema.json", &schema),
            ],
            "leasehold dev leasehold.yaml    # and then, in a second terminal:\n  \
             leasehold task submit starter --input '{\"name\": \"world\"}' --watch\n  leasehold eval cases.yaml"
                .into(),
        ),
    };
    let files: Vec<_> = files.into_iter().map(|(name, text)| (args.folder.join(name), text)).collect();
    for (path, _) in &files {
        ensure!(!path.exists(), "{} already exists, so nothing was written", path.display());
    }
    fs::create_dir_all(&args.folder).with_context(|| format!("cannot make {}", args.folder.display()))?;
    for (path, text) in &files {
        fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))?;
        output::line(format_args!("Wrote {}", path.display()));
    }
    output::line(format_args!("\nIn that folder:\n  {commands}"));
    Ok(())
}

fn for_app(install: &str, run: &str) -> String {
    format!(
        "{install}    # the SDK, unless you have it; docs/install.md says where to get it\n  \
         leasehold dev -- {run}    # and then, in a second terminal:\n  \
         leasehold task submit support --input '{{\"order\": \"A1\"}}'\n  \
         leasehold review --api-key \"$(cat .leasehold/reviewer.key)\"    # to approve the refund"
    )
}
