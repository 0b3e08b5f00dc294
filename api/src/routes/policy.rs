//! Allowances, the spend cap, and what the gate would do with a call.

use axum::{Json, extract::State};
use leasehold_base::{id::Name, json, refusal::Refusal};
use leasehold_engine::commands::{Explanation, TrialCall};
use leasehold_wire::{allowance::AllowanceView, page::Page, spending::SpendingView};
use serde::Deserialize;
use utoipa::IntoParams;

use crate::{
    extract::{Body, Caller, Path, Query},
    paging::PageQuery,
    problem::Answer,
    state::Shared,
};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct AllowanceFilter {
    name: Option<Name>,
    key: Option<String>,
}

/// List what the tenant has used of each allowance, by key
#[utoipa::path(get, path = "/v1/allowances", tag = "policy", params(AllowanceFilter, PageQuery), responses((status = 200, description = "A page", body = Page<AllowanceView>)))]
pub(super) async fn list_allowances(
    State(api): State<Shared>,
    Caller(by): Caller,
    Query(AllowanceFilter { name, key }): Query<AllowanceFilter>,
    Query(page): Query<PageQuery>,
) -> Answer<Json<Page<AllowanceView>>> {
    let paging = page.paging(|cursor| Some(cursor.to_owned()).filter(|it| it.contains(':') && !it.contains('\0')))?;
    let sums = api.store.allowances(by.principal.as_policy_reader()?, (name.as_ref(), key.as_ref()), paging).await?;
    Ok(Json(page.page(sums, |sum| sum.cursor.clone())))
}

/// Show what the tenant has spent against its cap
#[utoipa::path(get, path = "/v1/spending", tag = "policy", responses((status = 200, description = "Null if it has no cap", body = Option<SpendingView>)))]
pub(super) async fn get_spending(State(api): State<Shared>, Caller(by): Caller) -> Answer<Json<Option<SpendingView>>> {
    Ok(Json(api.store.spending(by.principal.as_policy_reader()?.tenant()).await?))
}

/// Say what the gate would do with a call, and why
///
/// Nothing is sent or stored.
#[utoipa::path(post, path = "/v1/tools/{name}/explain", tag = "policy", request_body = TrialCall, params(("name" = String, Path)), responses((status = 200, description = "The verdict", body = Explanation)))]
pub(super) async fn explain_call(
    State(api): State<Shared>,
    Caller(by): Caller,
    Path(name): Path<Name>,
    Body(trial): Body<TrialCall>,
) -> Answer<Json<Explanation>> {
    let (reader, user) = (by.principal.as_policy_reader()?, trial.user.as_ref().unwrap_or(&by.principal.user).clone());
    [&trial.arguments, &trial.input]
        .into_iter()
        .try_for_each(json::admit)
        .map_err(|why| Refusal::invalid("invalid_body", why))?;
    let owner = api.store.vouched_for(reader.tenant().clone(), user.clone()).await?;
    let owner =
        owner.ok_or_else(|| Refusal::invalid("unknown_user", format!("`{user}` is not an active user here")))?;
    let explanation = trial.explain(&name, (reader.tenant(), &user), owner.context())?;
    let draws = api.store.assess(reader, &explanation.allowances).await?;
    Ok(Json(explanation.after(draws)))
}
