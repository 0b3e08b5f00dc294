//! `leasehold file …`

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use leasehold_base::{
    file::{FileInfo, MAX_FILE_BYTES},
    id::{FileId, TaskId},
};
use leasehold_wire::page::Page;
use reqwest::{Method, header};
use tokio::io::{AsyncWrite, AsyncWriteExt};

use super::{Client, Connection};
use crate::output;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    connection: Connection,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Upload a file and print its id, which a payload names as {"$file": ID}
    Upload {
        path: PathBuf,
        /// What its extension stands for, unless stated
        #[arg(long = "type", value_name = "MEDIA_TYPE")]
        media_type: Option<String>,
    },
    /// Save a file under its own name, in this folder
    Download {
        id: FileId,
        /// Where to save it instead, or - for standard output
        #[arg(long, short)]
        output: Option<PathBuf>,
    },
    /// Show a file's name, media type, size and digest
    Show { id: FileId },
    /// List a task's files
    List { task: TaskId },
}

pub async fn run(Args { command, connection }: Args) -> Result<()> {
    let client = connection.client()?;
    let info = async |id| client.get::<FileInfo>(&format!("/v1/files/{id}/info")).await;
    let fetch = async |id| client.respond(client.request(Method::GET, &format!("/v1/files/{id}"))).await;
    match command {
        Command::Upload { path, media_type } => {
            connection.print(&upload(&client, &path, media_type).await?, |file| output::line(file.id))
        }
        Command::Download { id, output: Some(path) } if path == Path::new("-") => {
            save(fetch(id).await?, tokio::io::stdout()).await?
        }
        Command::Download { id, output: path } => {
            // Before the path is opened, so that a refusal leaves what is there.
            let (is_stated, info, response) = (path.is_some(), info(id).await?, fetch(id).await?);
            let path = path.unwrap_or_else(|| info.name.trim_start_matches('.').into());
            // Somebody else chose the name, so it replaces nothing.
            let file = tokio::fs::File::options()
                .write(true)
                .create(true)
                .truncate(true)
                .create_new(!is_stated)
                .open(&path)
                .await;
            save(response, file.with_context(|| format!("cannot write {}", path.display()))?).await?;
            eprintln!("Saved {} as {}.", info.size_in_words(), output::safe(&path.to_string_lossy()));
        }
        Command::Show { id } => connection.print(&info(id).await?, |file| {
            let FileInfo { name, media_type, sha256, .. } = file.clone();
            output::fields([("name", name), ("type", media_type), ("size", file.size_in_words()), ("sha256", sha256)])
        }),
        Command::List { task } => {
            let files = client.list(&format!("/v1/tasks/{task}/files"), &(), usize::MAX).await?;
            connection.print(&files, |page: &Page<FileInfo>| {
                let row =
                    |it: &FileInfo| [it.id.to_string(), it.name.clone(), it.media_type.clone(), it.size_in_words()];
                output::table(["ID", "NAME", "TYPE", "SIZE"], page.items.iter().map(row), "It has no file.");
            })
        }
    }
    Ok(())
}

pub(super) async fn upload(client: &Client, path: &Path, media_type: Option<String>) -> Result<FileInfo> {
    let file = tokio::fs::File::open(path).await.with_context(|| format!("cannot read {}", path.display()))?;
    let facts = file.metadata().await?;
    anyhow::ensure!(facts.is_file(), "{} is not a file", path.display());
    anyhow::ensure!(
        facts.len() <= MAX_FILE_BYTES,
        "{} is over the {MAX_FILE_BYTES} bytes that a file may have",
        path.display()
    );
    let media_type = media_type.unwrap_or_else(|| mime_guess::from_path(path).first_or_octet_stream().to_string());
    // The client's timeout for a reply runs while the request is still being sent.
    let client = client.clone().patient(leasehold_base::time::Span::secs(3600))?;
    let request = client
        .request(Method::POST, "/v1/files")
        .query(&[("name", path.file_name().map(|name| name.to_string_lossy()))]);
    client
        .send(request.header(header::CONTENT_TYPE, media_type).header(header::CONTENT_LENGTH, facts.len()).body(file))
        .await
}

async fn save(mut response: reqwest::Response, mut to: impl AsyncWrite + Unpin) -> Result<()> {
    while let Some(chunk) = response.chunk().await.context("the download broke off")? {
        to.write_all(&chunk).await?;
    }
    Ok(to.flush().await?)
}
