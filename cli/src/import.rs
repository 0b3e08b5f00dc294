//! `leasehold import`

use std::path::PathBuf;

use anyhow::{Result, anyhow, bail};
use leasehold_api::MAX_BODY_BYTES;
use leasehold_base::{id::Name, text::counted};
use leasehold_definitions::openapi::{self, Options};

use crate::{definitions, output};

const MAX_FILE_BYTES: u64 = 64 << 20;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print a tool for each operation of an OpenAPI 3.0 or 3.1 file. Reads become R1, and all else R3
    Openapi {
        /// JSON or YAML
        file: PathBuf,
        /// Only the operations with this tag. It may be repeated
        #[arg(long)]
        tag: Vec<String>,
        /// Only the operations whose id or tool's name matches, where `*` stands for any text. It may be repeated
        #[arg(long, value_name = "ID")]
        operation: Vec<String>,
        /// Names the permissions and the secrets' variables. It is made from the API's title, unless stated
        #[arg(long)]
        name: Option<Name>,
        /// Goes before each tool's name
        #[arg(long, default_value = "")]
        prefix: String,
        /// In place of the file's servers
        #[arg(long, value_name = "URL")]
        base_url: Option<String>,
        /// The workers' variable that holds a bearer token, for operations that state no security
        #[arg(long, value_name = "VARIABLE")]
        bearer: Option<String>,
    },
}

pub fn run(Command::Openapi { file, tag, operation, name, prefix, base_url, bearer }: Command) -> Result<()> {
    if file.metadata().is_ok_and(|it| it.len() > MAX_FILE_BYTES) {
        bail!("{} is over {} MiB", file.display(), MAX_FILE_BYTES >> 20);
    }
    let source = definitions::read(&[file])?.remove(0);
    let document = source.parse_large().map_err(|problem| anyhow!("{problem}"))?;
    let options = Options { tags: tag, operations: operation, name, prefix, base_url, bearer };
    let imported = openapi::import(&document, &options).map_err(|why| anyhow!("{}: {why}", source.name))?;
    for note in &imported.notes {
        eprintln!("{}", output::safe(note));
    }
    if imported.tools == 0 {
        bail!("no operation could be imported");
    }
    output::line(imported.yaml.trim_end());
    eprintln!("Printed {}, and left out {}.", counted(imported.tools, "tool"), counted(imported.left_out, "operation"));
    if imported.yaml.len() > MAX_BODY_BYTES * 3 / 4 {
        eprintln!("That is more than one `apply` takes. Choose fewer with --tag or --operation.");
    }
    Ok(())
}
