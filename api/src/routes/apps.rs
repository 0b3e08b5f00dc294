//! Tells an app where to connect, and an operator who is connected.

use axum::{
    Json,
    extract::{FromRequestParts, State},
    http::request::Parts,
};
use leasehold_base::{id::Name, refusal::Refusal};
use leasehold_definitions::files::{
    draft::{Difference, Draft, Listings},
    source::SourceFile,
};
use leasehold_store::{ApplyOptions, Authenticated, Build, NotApplied};
use leasehold_wire::{
    app::{AppView, ConnectRequest, ConnectResponse},
    page::Page,
};

use crate::{
    extract::{Body, Caller, Path, bearer_token},
    problem::{Answer, Problem},
    state::{Api, Shared},
};

/// List the apps, with their connections
#[utoipa::path(get, path = "/v1/apps", tag = "apps", responses((status = 200, description = "All of them", body = Page<AppView>)))]
pub(super) async fn list_apps(State(api): State<Shared>, Caller(by): Caller) -> Answer<Json<Page<AppView>>> {
    Ok(Json(Page::whole(api.store.apps(by.principal.as_operator()?).await?)))
}

/// Someone who may serve the app in the path: its own key, or else an operator.
pub(super) struct Server {
    app: Name,
    operator: Option<Authenticated>,
}

impl FromRequestParts<Shared> for Server {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, api: &Shared) -> Answer<Self> {
        let Path::<Name>(app) = Path::from_request_parts(parts, api).await?;
        match api.store.authenticate_app(bearer_token(&parts.headers).unwrap_or_default()).await? {
            Some(key) if !key.may_serve(&app) => {
                Err(Refusal::forbidden(format!("this key is not for the app `{app}`")).into())
            }
            Some(key) if key.only_app.is_some() => Ok(Self { app, operator: None }),
            _ => {
                let Caller(by) = Caller::from_request_parts(parts, api).await?;
                by.principal
                    .as_operator()
                    .map_err(|_| Refusal::forbidden("serving an app takes its own key, or an operator's"))?;
                Ok(Self { app, operator: Some(by) })
            }
        }
    }
}

/// Learn where an app should connect, and apply its definitions
#[utoipa::path(post, path = "/v1/apps/{name}/connect", tag = "apps", params(("name" = String, Path)), request_body = ConnectRequest,
    responses((status = 200, description = "Where to connect", body = ConnectResponse)))]
pub(super) async fn connect_app(
    State(api): State<Shared>,
    Server { app, operator }: Server,
    Body(connecting): Body<Option<ConnectRequest>>,
) -> Answer<Json<ConnectResponse>> {
    let connecting = connecting.unwrap_or_default();
    let (build, file) = (Build { app: &app, name: connecting.build.as_ref() }, connecting.file(&app));
    api.store.note_build(build, file.is_some() && operator.is_some()).await?;
    let applied = match (file, &operator) {
        (Some(file), Some(by)) => Some(apply(&api, by, build, file).await?),
        (Some(_), None) => Some(Err("an app's own key cannot apply definitions".into())),
        (None, _) => None,
    };
    let workers = api.store.listening_workers(&app).await?;
    let urls = match &api.connect_url {
        Some(url) => vec![url.to_string(); workers.len().min(2)],
        None => workers.into_iter().map(ConnectResponse::url_of).collect(),
    };
    let not_applied =
        applied.as_ref().and_then(|it| it.as_ref().err()).map(|why| format!("the definitions were not applied: {why}"));
    let no_worker = urls.is_empty().then(|| "no worker takes connections: start one with `--listen`".into());
    let note = not_applied.into_iter().chain(no_worker).reduce(|first, second| format!("{first}; {second}"));
    Ok(Json(ConnectResponse { urls, applied: applied.and_then(Result::ok), note }))
}

/// An older build still connects, so that is no refusal.
async fn apply(
    api: &Api,
    by: &Authenticated,
    build: Build<'_>,
    file: SourceFile,
) -> Answer<Result<Vec<Difference>, String>> {
    let (files, options) = ([file], ApplyOptions { of_build: Some(build), ..ApplyOptions::default() });
    match api.store.apply(by.principal.as_operator()?, Draft::read(&files)?, &Listings::new(), options).await? {
        Err(NotApplied::Refused(refusal)) if refusal.code == ApplyOptions::OLDER_BUILD => Ok(Err(refusal.message)),
        applied => {
            let applied = applied?;
            api.note_applied(&applied).await;
            Ok(Ok(applied))
        }
    }
}
