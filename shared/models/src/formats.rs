//! Which code speaks which model API.

use leasehold_definitions::model::ModelApi;

use crate::{anthropic::Anthropic, chat::Chat, responses::Responses, wire::Wire};

pub fn of(api: ModelApi) -> &'static dyn Wire {
    match api {
        ModelApi::OpenaiChat => &Chat,
        ModelApi::OpenaiResponses => &Responses,
        ModelApi::Anthropic => &Anthropic,
    }
}
