//! Uploading and downloading files.

use axum::{
    Json,
    body::{Body, BodyDataStream, Bytes, HttpBody},
    extract::{FromRequestParts, Request, State},
    http::{HeaderName, HeaderValue, StatusCode, header, request::Parts},
    response::{IntoResponse, Response},
};
use futures::{Stream, StreamExt, TryStreamExt, stream};
use leasehold_base::{
    file::FileInfo,
    id::{FileId, TaskId, Tenant, UserName},
    refusal::Refusal,
    time::Span,
};
use leasehold_engine::model::task::Task;
use leasehold_store::{NewFile, PART_BYTES, Reach, TokenScope, VisibleFile};
use leasehold_wire::page::Page;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use utoipa::IntoParams;
use uuid::Uuid;

use crate::{
    extract::{Caller, Path, Query, bearer_token},
    gateway::caller::TaskReader,
    limits::Ticket,
    paging::PageQuery,
    participant::Participant,
    problem::{Answer, Problem},
    state::{Api, Shared},
};

/// How long the rest of a refused upload is read and dropped.
const LINGER: std::time::Duration = std::time::Duration::from_secs(5);

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Within {
    /// The task that the file belongs to. An app's key and a gateway's key need it.
    task_id: Option<TaskId>,
}

/// Who asks about a file, and so how far they reach.
pub(crate) enum Holder {
    User(Box<Participant>, Option<TaskId>),
    Token(Box<Participant>, Uuid),
    /// An app that the task needs just now.
    App(Box<Task>),
    /// A gateway's caller, who started the task.
    Caller(TaskId),
}

impl FromRequestParts<Shared> for Holder {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, api: &Shared) -> Answer<Self> {
        let Query(Within { task_id }) = Query::from_request_parts(parts, api).await?;
        let secret = bearer_token(&parts.headers).unwrap_or_default();
        if let Some(id) = task_id.filter(|_| !secret.starts_with(TokenScope::PREFIX)) {
            match api.store.authenticate_app(secret).await? {
                Some(key) => match api.store.task_served_by(&key, id).await? {
                    Some(task) => return Ok(Self::App(task.into())),
                    None if key.only_app.is_some() => return Err(Refusal::not_found("task that needs this app").into()),
                    None => {}
                },
                None if TaskReader::from_request_parts(parts, api).await?.of(api, id).await?.gateway.is_some() => {
                    return Ok(Self::Caller(id));
                }
                None => {}
            }
        }
        Self::of(api, Participant::from_request_parts(parts, api).await?, task_id).await
    }
}

impl Holder {
    pub async fn of(api: &Api, asker: Participant, task: Option<TaskId>) -> Answer<Self> {
        match &asker.token {
            Some(token) => {
                let thread = asker.thread(api, None, &token.key).await?.id;
                Ok(Self::Token(asker.into(), thread))
            }
            None => Ok(Self::User(asker.into(), task)),
        }
    }

    async fn find(&self, api: &Api, id: FileId) -> Answer<VisibleFile> {
        let reach = match self {
            Self::User(asker, _) => Reach::User(&asker.by.principal),
            Self::Token(_, thread) => Reach::Token(*thread),
            Self::App(task) => Reach::Task(task),
            Self::Caller(task) => Reach::Tasks(std::slice::from_ref(task)),
        };
        visible(api, reach, id).await
    }

    /// Whose a new file is, with the task and the thread that it goes to.
    async fn destination(&self, api: &Api) -> Answer<(Tenant, UserName, Option<TaskId>, Option<Uuid>)> {
        let of_task = |task: &Task| match task.status.is_final() {
            true => Err(Refusal::conflict("task_ended", "the task has ended").into()),
            false => Ok((task.tenant.clone(), task.owner.clone(), Some(task.id), None)),
        };
        let (by, thread) = match self {
            Self::App(task) => return of_task(task),
            Self::Caller(_) => return Err(Refusal::forbidden("a gateway's key cannot upload files").into()),
            Self::User(asker, Some(id)) => {
                let task = api.store.task(&asker.by.principal, *id).await??;
                asker.by.principal.may_control(&task.tenant, &task.owner)?;
                return of_task(&task);
            }
            Self::User(asker, None) => (&asker.by.principal, None),
            Self::Token(asker, thread) => (&asker.by.principal, Some(*thread)),
        };
        by.may_upload()?;
        Ok((by.tenant.clone(), by.user.clone(), None, thread))
    }

    pub async fn save(
        &self,
        api: &Api,
        (name, media_type): (&str, &str),
        bytes: impl Stream<Item = Answer<Bytes>>,
    ) -> Answer<FileInfo> {
        let media_type = Some(media_type).filter(|it| it.len() <= 255).and_then(|it| it.parse::<mime::Mime>().ok());
        let media_type =
            media_type.ok_or_else(|| Problem::bad_request("invalid_header", "Content-Type is not a media type"))?;
        let (tenant, owner, task, thread) = self.destination(api).await?;
        api.store
            .save_file(
                NewFile { name, media_type: media_type.as_ref(), tenant: &tenant, owner: &owner, task, thread },
                bytes,
            )
            .await
    }
}

pub(crate) async fn visible(api: &Api, reach: Reach<'_>, id: FileId) -> Answer<VisibleFile> {
    Ok(api.store.files(reach, &[id]).await?.pop().ok_or_else(|| Refusal::not_found("file"))?)
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Naming {
    /// What to call it. `file`, unless stated.
    name: Option<String>,
}

/// Upload a file
///
/// The body is its bytes, and `Content-Type` their media type. A payload then names it as `{"$file": ID}`.
#[utoipa::path(post, path = "/v1/files", tag = "files", params(Naming, Within), request_body(content((String = "*/*"))),
    responses((status = 201, description = "Stored", body = FileInfo, headers(("Location" = String))))
)]
pub(super) async fn upload_file(
    State(api): State<Shared>,
    request: Request,
) -> Answer<(StatusCode, [(HeaderName, String); 1], Json<FileInfo>)> {
    let (parts, body) = request.into_parts();
    let mut body = body.into_data_stream();
    let received = receive(&api, parts, &mut body).await;
    if received.is_err() {
        // Many clients read no reply until they have sent everything, and a connection that is reset loses it.
        tokio::spawn(tokio::time::timeout(LINGER, body.try_for_each(async |_| Ok(()))));
    }
    received.map(|file| (StatusCode::CREATED, [(header::LOCATION, format!("/v1/files/{}", file.id))], Json(file)))
}

async fn receive(api: &Shared, mut parts: Parts, body: &mut BodyDataStream) -> Answer<FileInfo> {
    let holder = Holder::from_request_parts(&mut parts, api).await?;
    holder.receive(api, parts, body).await
}

impl Holder {
    pub async fn receive(&self, api: &Shared, mut parts: Parts, body: &mut BodyDataStream) -> Answer<FileInfo> {
        let Query(Naming { name }) = Query::from_request_parts(&mut parts, api).await?;
        let media_type = crate::extract::header(&parts.headers, "content-type").unwrap_or("application/octet-stream");
        if media_type.to_ascii_lowercase().starts_with("multipart/form-data") {
            return Err(Problem::bad_request("invalid_header", "send the file's own bytes as the body, not a form"));
        }
        let length = HttpBody::size_hint(body);
        NewFile::check_size(length.lower())?;
        let at_once = length.upper().unwrap_or(u64::MAX).min(PART_BYTES as u64) as usize;
        api.limiter
            .make_room_to_receive(&parts.extensions.get::<Ticket>().cloned().unwrap_or_default(), at_once)
            .await?;
        self.save(api, (&name.unwrap_or_default(), media_type), arriving(api, body)).await
    }
}

/// A client has its timeout for each 64 KiB, so one that only trickles cannot keep its room.
fn arriving<'a>(api: &Api, body: &'a mut BodyDataStream) -> impl Stream<Item = Answer<Bytes>> + use<'a> {
    const ENOUGH_BYTES: usize = 64 << 10;
    let patience = api.limiter.limits.client_timeout;
    stream::try_unfold((body, 0, patience), move |(body, since, left)| async move {
        let began = tokio::time::Instant::now();
        let chunk = tokio::time::timeout(left, body.try_next()).await.map_err(|_| {
            let detail = format!("less than {ENOUGH_BYTES} bytes arrived within {}", Span::from(patience));
            Problem::new(StatusCode::REQUEST_TIMEOUT, "request_timeout", detail)
        })?;
        let chunk = chunk.map_err(|_| Problem::bad_request("invalid_body", "the body broke off"))?;
        Ok(chunk.map(|chunk| match since + chunk.len() {
            ENOUGH_BYTES.. => (chunk, (body, 0, patience)),
            since => (chunk, (body, since, left.saturating_sub(began.elapsed()))),
        }))
    })
}

/// Download a file
#[utoipa::path(get, path = "/v1/files/{id}", tag = "files", params(("id" = FileId, Path), Within),
    responses((status = 200, description = "Its bytes, with its media type", content(("*/*"))))
)]
pub(super) async fn download_file(
    State(api): State<Shared>,
    holder: Holder,
    Path(id): Path<FileId>,
) -> Answer<Response> {
    let file = holder.find(&api, id).await?;
    download(&api, &file, &file.info.media_type).await
}

/// A browser saves it, and runs nothing in it. A failure after the first part breaks the connection.
pub(crate) async fn download(api: &Api, file: &VisibleFile, media_type: &str) -> Answer<Response> {
    let FileInfo { name, size, sha256, .. } = &file.info;
    let plain = name.replace(|c: char| !c.is_ascii_alphanumeric() && !" ._-".contains(c), "_");
    let headers = [
        (header::CONTENT_TYPE, media_type.into()),
        (header::CONTENT_LENGTH, size.to_string()),
        (header::ETAG, format!("\"{sha256}\"")),
        (
            header::CONTENT_DISPOSITION,
            format!(
                "attachment; filename=\"{plain}\"; filename*=UTF-8''{}",
                utf8_percent_encode(name, NON_ALPHANUMERIC)
            ),
        ),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff".into()),
        (header::CONTENT_SECURITY_POLICY, "default-src 'none'; sandbox".into()),
        (header::CACHE_CONTROL, "no-store".into()),
    ];
    let mut parts = api.store.read_file(file, 0).boxed();
    let first = parts.try_next().await?;
    let body = stream::iter(first.map(Ok)).chain(parts.inspect_err(|error| tracing::error!("{error}")));
    let mut response = Body::from_stream(body).into_response();
    response
        .headers_mut()
        .extend(headers.into_iter().filter_map(|(name, value)| Some((name, HeaderValue::try_from(value).ok()?))));
    Ok(response)
}

/// Get a file's name, media type, size and digest
#[utoipa::path(get, path = "/v1/files/{id}/info", tag = "files", params(("id" = FileId, Path), Within), responses((status = 200, description = "The file", body = FileInfo)))]
pub(super) async fn get_file_info(
    State(api): State<Shared>,
    holder: Holder,
    Path(id): Path<FileId>,
) -> Answer<Json<FileInfo>> {
    Ok(Json(holder.find(&api, id).await?.info))
}

/// List a task's files, oldest first
#[utoipa::path(get, path = "/v1/tasks/{id}/files", tag = "files", params(("id" = TaskId, Path), PageQuery), responses((status = 200, description = "A page", body = Page<FileInfo>)))]
pub(super) async fn list_task_files(
    State(api): State<Shared>,
    Caller(by): Caller,
    Path(id): Path<TaskId>,
    Query(page): Query<PageQuery>,
) -> Answer<Json<Page<FileInfo>>> {
    let task = api.store.task_head(&by.principal, id).await??;
    let files = api.store.files_of(&task, page.paging(|id| id.parse().ok())?).await?;
    Ok(Json(page.page(files, |file| file.id.to_string())))
}
