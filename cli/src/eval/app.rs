//! Runs an app for an evaluation. This stands in for the API, so that the app's definitions can be stubbed first.

use std::{net::SocketAddr, path::Path, time::Duration};

use anyhow::{Context, Result, ensure};
use axum::{Json, Router, body::Bytes, extract, http::StatusCode, routing::post};
use leasehold_base::id::Name;
use leasehold_definitions::files::source::SourceFile;
use leasehold_wire::app::{ConnectRequest, ConnectResponse};
use tokio::{process::Child, sync::mpsc};

use super::trial::POLL;
use crate::{child_process, roles};

const PATIENCE: Duration = Duration::from_secs(60);

/// Gives the app's definitions, once it has asked where to connect.
pub(super) async fn start(
    command: &[String],
    folder: &Path,
    (worker, key): (SocketAddr, &str),
    children: &mut Vec<Child>,
) -> Result<SourceFile> {
    let (sender, mut sent) = mpsc::channel(1);
    let connect = async move |extract::Path(app): extract::Path<Name>, body: Bytes| {
        let connecting: ConnectRequest = serde_json::from_slice(&body).map_err(|_| StatusCode::BAD_REQUEST)?;
        connecting.file(&app).map(|file| sender.try_send(file));
        Ok::<_, StatusCode>(Json(ConnectResponse {
            urls: vec![ConnectResponse::url_of(worker)],
            applied: None,
            note: None,
        }))
    };
    let listener = roles::listen_anywhere().await?;
    let url = format!("http://{}", listener.local_addr()?);
    tokio::spawn(axum::serve(listener, Router::new().route("/v1/apps/{name}/connect", post(connect))).into_future());

    let child = children.push_mut(child_process::start_app(command, folder, (&url, key), std::io::stderr())?);
    let asked = async {
        loop {
            if let Ok(file) = sent.try_recv() {
                return Ok(file);
            }
            ensure!(child.try_wait()?.is_none(), "the app ended before it connected");
            tokio::time::sleep(POLL).await;
        }
    };
    tokio::time::timeout(PATIENCE, asked).await.context("the app did not connect")?
}
