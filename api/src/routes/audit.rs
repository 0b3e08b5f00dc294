//! The audit trail: a page at a time, or all of it as a file.

use axum::{
    Json,
    body::Body,
    extract::State,
    http::header,
    response::{IntoResponse, Response},
};
use futures::stream;
use leasehold_base::{
    id::{Tag, TaskId, UserName},
    json, text,
    time::Time,
};
use leasehold_engine::{
    access::Role,
    model::audit::{AuditOutcome, AuditRecord},
};
use leasehold_store::{AuditFilter, AuditScope, Authenticated, Paging};
use leasehold_wire::{audit::AuditEntry, page::Page};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::tasks::plausible;
use crate::{
    extract::{Caller, Query},
    paging::{MAX_LIMIT, PageQuery},
    problem::Answer,
    state::{Api, Shared},
};

#[derive(Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(crate) struct Filter {
    pub actor: Option<UserName>,
    /// An action, or the start of one, such as `call.`.
    pub action: Option<Tag>,
    pub outcome: Option<AuditOutcome>,
    pub task_id: Option<TaskId>,
    /// Only what is recorded about calls of this tool.
    pub tool: Option<leasehold_base::id::Name>,
    #[param(value_type = Option<String>, format = DateTime)]
    pub since: Option<Time>,
    #[param(value_type = Option<String>, format = DateTime)]
    pub before: Option<Time>,
}

impl Filter {
    fn checked(&self, by: &Authenticated) -> Answer<AuditFilter> {
        by.principal.require(Role::Auditor)?;
        let (actor, action, since, before) =
            (self.actor.clone(), self.action.clone(), plausible(self.since)?, plausible(self.before)?);
        Ok(AuditFilter {
            actor,
            action,
            outcome: self.outcome,
            task: self.task_id,
            tool: self.tool.clone(),
            since,
            before,
        })
    }
}

pub(crate) async fn page(api: &Api, by: &Authenticated, filter: &Filter, page: &PageQuery) -> Answer<Page<AuditEntry>> {
    let entries =
        api.store.audit(by.principal.as_auditor()?, &filter.checked(by)?, page.paging(|id| id.parse().ok())?).await?;
    Ok(page.page(entries, |entry| entry.id.to_string()))
}

/// List the tenant's audit trail, newest first
#[utoipa::path(get, path = "/v1/audit", tag = "audit", params(Filter, PageQuery), responses((status = 200, description = "A page", body = Page<AuditEntry>)))]
pub(super) async fn list_audit(
    State(api): State<Shared>,
    Caller(by): Caller,
    Query(filter): Query<Filter>,
    Query(query): Query<PageQuery>,
) -> Answer<Json<Page<AuditEntry>>> {
    page(&api, &by, &filter, &query).await.map(Json)
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Format {
    #[default]
    Jsonl,
    Csv,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(crate) struct Export {
    #[param(inline)]
    format: Option<Format>,
}

/// Export all of the audit trail that matches
///
/// The export is itself recorded.
#[utoipa::path(get, path = "/v1/audit/export", tag = "audit", params(Filter, Export),
    responses((status = 200, description = "The file", content((String = "application/jsonl"), (String = "text/csv"))))
)]
pub(super) async fn export_audit(
    State(api): State<Shared>,
    Caller(by): Caller,
    Query(filter): Query<Filter>,
    Query(how): Query<Export>,
) -> Answer<Response> {
    export(api, by, &filter, &how).await
}

pub(crate) async fn export(api: Shared, by: Authenticated, filter: &Filter, how: &Export) -> Answer<Response> {
    let (checked, format, tenant) = (filter.checked(&by)?, how.format.unwrap_or_default(), by.principal.tenant.clone());
    let record = AuditRecord::done(
        "audit.exported",
        Some(by.principal.actor_in(&tenant)),
        serde_json::json!({"format": format, "filter": filter}),
    );
    api.store.record(AuditScope::under(&tenant), record).await?;

    // A failure part-way breaks the connection, so that a short file cannot pass for a whole one.
    let pages = stream::try_unfold((api, by, checked, Some(None)), move |(api, by, filter, after)| async move {
        let Some(after) = after else { return Ok(None) };
        let entries = api
            .store
            .audit(
                by.principal.as_auditor().map_err(std::io::Error::other)?,
                &filter,
                Paging { limit: MAX_LIMIT, after },
            )
            .await
            .map_err(std::io::Error::other)?;
        let text = match format {
            Format::Jsonl => entries.iter().map(|entry| json::encode(entry) + "\n").collect::<String>().into(),
            Format::Csv => csv_rows(&entries, after.is_none())?,
        };
        let next = entries.last().filter(|_| entries.len() == MAX_LIMIT).map(|last| Some(last.id));
        Ok::<_, std::io::Error>(Some((text, (api, by, filter, next))))
    });
    let (media_type, file) = match format {
        Format::Jsonl => ("application/jsonl", "attachment; filename=audit.jsonl"),
        Format::Csv => ("text/csv; charset=utf-8", "attachment; filename=audit.csv"),
    };
    Ok(([(header::CONTENT_TYPE, media_type), (header::CONTENT_DISPOSITION, file)], Body::from_stream(pages))
        .into_response())
}

fn csv_rows(entries: &[AuditEntry], is_first: bool) -> std::io::Result<Vec<u8>> {
    const COLUMNS: [&str; 12] =
        ["id", "at", "tenant", "actor", "via", "action", "outcome", "subject", "task_id", "tool", "status", "detail"];
    // Without the byte order mark, Excel reads Chinese as garbage.
    let mut writer = csv::Writer::from_writer(Vec::from(if is_first { "\u{feff}" } else { "" }));
    if is_first {
        writer.write_record(COLUMNS)?;
    }
    for entry in entries.iter().map(json::to_value) {
        let value = |column| entry.get(column).or(entry["detail"].get(column)).filter(|value| !value.is_null());
        writer.write_record(COLUMNS.map(|column| inert(&value(column).map(json::text).unwrap_or_default())))?;
    }
    writer.into_inner().map_err(|error| error.into_error())
}

/// A spreadsheet runs a cell that starts like a formula, so such a cell gets the quote that marks it as text.
fn inert(cell: &str) -> String {
    let is_formula = cell.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    format!("{}{}", if is_formula { "'" } else { "" }, text::spelled_out(cell))
}
