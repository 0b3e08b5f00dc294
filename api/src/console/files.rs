//! Files on pages, and their download.

use axum::{
    Json,
    extract::{Request, State},
    response::Response,
};
use leasehold_base::{
    file::{self, FileInfo},
    id::FileId,
    refusal::Refusal,
};
use leasehold_store::Reach;
use maud::{Markup, html};

use super::{
    error_page::Shown,
    extract::Path,
    parts::{self, text},
    visitor::Visitor,
};
use crate::{
    extract::header,
    participant::Participant,
    problem::Answer,
    routes::files,
    state::{Api, Shared},
};

/// A larger image is only linked to.
const MAX_PREVIEW_BYTES: u64 = 10 << 20;

/// Only an image keeps its type, so that no file can be a script or a style of this origin.
pub(super) async fn download(State(api): State<Shared>, visitor: Visitor, Path(id): Path<FileId>) -> Shown<Response> {
    let file = files::visible(&api, Reach::User(&visitor.by.principal), id).await?;
    let media_type = if file.info.is_image() { file.info.essence() } else { "application/octet-stream" };
    Ok(files::download(&api, &file, media_type).await?)
}

/// For the page's script, which sends the form's token as a header.
pub(super) async fn upload(State(api): State<Shared>, visitor: Visitor, request: Request) -> Answer<Json<FileInfo>> {
    let (parts, body) = request.into_parts();
    if header(&parts.headers, "leasehold-csrf") != Some(&visitor.csrf_token()) {
        return Err(Refusal::forbidden("the page is from another session; load it again").into());
    }
    let holder = files::Holder::User(Participant { by: visitor.by, token: None }.into(), None);
    holder.receive(&api, parts, &mut body.into_data_stream()).await.map(Json)
}

pub(super) async fn named_in(api: &Api, visitor: &Visitor, json: &str) -> Shown<Vec<FileInfo>> {
    let found = api.store.files(Reach::User(&visitor.by.principal), &file::named_in(json)).await?;
    Ok(found.into_iter().map(|file| file.info).collect())
}

pub(super) fn list(files: &[FileInfo]) -> Markup {
    html! {
        ul.files {
            @for file in files {
                @let href = parts::file_path(file.id);
                li {
                    a href=(href) { (text(&file.name)) } " "
                    span.hint title={ "SHA-256 " (file.sha256) } { (file.size_in_words()) ", " (text(file.essence())) ", " code { (parts::short(file.id)) } }
                    @if file.is_image() && file.size <= MAX_PREVIEW_BYTES { img src=(href) alt={ "The image " (file.name) } loading="lazy"; }
                }
            }
        }
    }
}

pub(super) fn card(heading: &str, files: &[FileInfo]) -> Markup {
    html! { @if !files.is_empty() { section.card { h2 { (heading) } (list(files)) } } }
}
