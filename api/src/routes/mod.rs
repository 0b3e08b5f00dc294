//! Every route. A route that is not listed here is neither served nor documented.

pub(crate) mod agents;
mod apps;
pub(crate) mod audit;
mod callbacks;
mod control;
pub(crate) mod definitions;
mod events;
mod feedback;
pub(crate) mod files;
mod front_ends;
mod gateways;
mod health;
pub(crate) mod identity;
mod memories;
mod policy;
mod records;
pub(crate) mod reviews;
pub(crate) mod schedules;
mod slack;
mod stats;
pub(crate) mod submit;
pub(crate) mod tasks;
pub(crate) mod threads;
pub(crate) mod transcript;

use utoipa::OpenApi;
use utoipa_axum::{router::OpenApiRouter, routes};

use crate::{problem::Problem, state::Shared};

#[derive(OpenApi)]
#[openapi(
    info(title = "Leasehold", description = "Runs long agent jobs that take real actions.", license(name = "MIT OR Apache-2.0")),
    components(schemas(Problem, leasehold_wire::figures::Figures, leasehold_wire::figures::Grouping)),
    security(("key" = []))
)]
struct Base;

pub(crate) fn all() -> OpenApiRouter<Shared> {
    OpenApiRouter::with_openapi(Base::openapi())
        .routes(routes!(submit::submit_task, tasks::list_tasks))
        .routes(routes!(submit::submit_batch))
        .routes(routes!(tasks::get_task, records::erase_task))
        .routes(routes!(records::export_task))
        .routes(routes!(tasks::list_calls))
        .routes(routes!(transcript::get_transcript))
        .routes(routes!(feedback::give_feedback, feedback::list_feedback))
        .routes(routes!(events::list_events))
        .routes(routes!(control::act_on_tasks))
        .routes(routes!(control::list_actions))
        .routes(routes!(control::cancel_task))
        .routes(routes!(control::pause_task))
        .routes(routes!(control::resume_task))
        .routes(routes!(control::signal_task))
        .routes(routes!(control::fork_task))
        .routes(routes!(control::compensate_task))
        .routes(routes!(threads::steer_task))
        .routes(routes!(threads::list_threads))
        .routes(routes!(threads::get_thread, threads::erase_thread))
        .routes(routes!(threads::post_message, threads::list_messages))
        .routes(routes!(events::follow_thread))
        .routes(routes!(threads::create_thread_token))
        .routes(routes!(front_ends::ag_ui::run_ag_ui))
        .routes(routes!(front_ends::ai_sdk::run_ai_sdk))
        .routes(routes!(front_ends::ai_sdk::resume_ai_sdk))
        .routes(routes!(files::upload_file))
        .routes(routes!(files::download_file))
        .routes(routes!(files::get_file_info))
        .routes(routes!(files::list_task_files))
        .routes(routes!(records::erase_user))
        .routes(routes!(memories::list_memories))
        .routes(routes!(memories::set_memory, memories::delete_memory))
        .routes(routes!(gateways::call_gateway))
        .routes(routes!(gateways::serve_mcp))
        .routes(routes!(gateways::describe_resource))
        .routes(routes!(callbacks::call_back))
        .routes(routes!(reviews::list_reviews))
        .routes(routes!(reviews::get_review))
        .routes(routes!(reviews::decide_review))
        .routes(routes!(reviews::decide_reviews))
        .routes(routes!(policy::list_allowances))
        .routes(routes!(policy::get_spending))
        .routes(routes!(policy::explain_call))
        .routes(routes!(slack::press_button))
        .routes(routes!(slack::link_slack_user, slack::unlink_slack_user))
        .routes(routes!(audit::list_audit))
        .routes(routes!(audit::export_audit))
        .routes(routes!(stats::get_stats))
        .routes(routes!(stats::list_workers))
        .routes(routes!(stats::list_destinations))
        .routes(routes!(apps::list_apps))
        .routes(routes!(apps::connect_app))
        .routes(routes!(schedules::list_schedules))
        .routes(routes!(schedules::pause_schedule))
        .routes(routes!(schedules::resume_schedule))
        .routes(routes!(schedules::run_schedule))
        .routes(routes!(definitions::apply_definitions, definitions::list_definitions))
        .routes(routes!(definitions::get_definition))
        .routes(routes!(agents::try_agent))
        .routes(routes!(agents::compare_versions))
        .routes(routes!(agents::promote_agent))
        .routes(routes!(agents::roll_back_agent))
        .routes(routes!(identity::get_me))
        .routes(routes!(identity::set_user))
        .routes(routes!(identity::list_users))
        .routes(routes!(identity::create_key, identity::list_keys))
        .routes(routes!(identity::revoke_key))
        .routes(routes!(health::healthz))
        .routes(routes!(health::readyz))
        .routes(routes!(health::openapi_document))
}
