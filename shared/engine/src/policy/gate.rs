//! The checks that every proposed call passes, and the request that a person approves.

use leasehold_base::{fault, id::did_you_mean, json, payload::LazyValue};
use leasehold_definitions::{
    agent::Agent,
    built_in::{READ_FILE, REMEMBER},
    catalog::Catalog,
    mask,
    rule::scope::Variable,
    tool::{BuiltIn, Tool},
};
use serde_json::{Value, json};

use crate::{
    access::Grants,
    model::{
        call::{ApprovedRequest, Call},
        outcome::Outcome,
        protocol::{CallStatus, ToolOffer},
        spec::UndoBy,
        task::Task,
    },
};

/// What rules about one call may read. Tenant and user come from the task, whatever the arguments say.
pub struct CallScope {
    input: LazyValue,
    arguments: LazyValue,
    tenant: Value,
    user: Value,
    call: Value,
}

impl CallScope {
    pub fn new(task: &Task, call: &Call) -> Self {
        // Until dispatch there is no key, and the request is only built to be checked and shown.
        // A read never gets one, and the SDKs know a read by this very text.
        let key = call.idempotency_key().unwrap_or("KEY");
        let facts = json!({"id": call.id, "task_id": task.id, "tool": call.tool, "idempotency_key": key});
        Self {
            input: task.spec.input.lazy(),
            arguments: call.arguments.lazy(),
            tenant: (*task.tenant).into(),
            user: (*task.owner).into(),
            call: facts,
        }
    }

    /// For words that people read.
    fn shown(task: &Task, call: &Call) -> Self {
        Self {
            input: task.spec.shown_input().lazy(),
            arguments: call.shown_arguments().lazy(),
            ..Self::new(task, call)
        }
    }

    pub fn variables(&self) -> Vec<(&'static str, Variable<'_>)> {
        let (input, args) = (&self.input, &self.arguments);
        vec![
            ("input", input.into()),
            ("tenant", (&self.tenant).into()),
            ("user", (&self.user).into()),
            ("args", args.into()),
            ("call", (&self.call).into()),
        ]
    }
}

#[derive(Clone, Copy)]
pub struct Gate<'a> {
    pub catalog: &'a Catalog,
    pub agent: &'a Agent,
    pub owner: &'a Grants,
}

impl<'a> Gate<'a> {
    /// The tools that a planner is told of: those that its owner may use.
    pub fn offers(&self) -> Vec<ToolOffer<'a>> {
        self.offers_with(false)
    }

    /// `has_files` says that the task has been given some, which a model can read only through a tool.
    pub fn offers_with(&self, has_files: bool) -> Vec<ToolOffer<'a>> {
        let listed = self.agent.tools.iter().map(|name| &**name);
        let makes_files =
            listed.clone().any(|name| self.catalog.tool(name).is_some_and(|(_, it)| it.result.file.is_some()));
        let built_in = [(REMEMBER, self.agent.memory), (READ_FILE, has_files || makes_files)].into_iter();
        let added = built_in.filter(|(name, is_wanted)| *is_wanted && !listed.clone().any(|it| it == *name));
        let names = listed.clone().chain(added.map(|(name, _)| name));
        let tools = names.filter_map(|name| Some((name, self.catalog.tool(name)?.1)));
        let usable = tools.filter(|(name, tool)| self.lists(name, tool) && self.owner.permit(tool.permission.as_ref()));
        let offer = |(name, tool): (_, &'a Tool)| ToolOffer {
            name,
            description: &tool.description,
            parameters: tool.parameters().source(),
            risk: tool.risk,
        };
        usable.map(offer).collect()
    }

    fn lists(&self, name: &str, tool: &Tool) -> bool {
        match tool.built_in {
            Some(BuiltIn::Remember) => self.agent.memory,
            Some(BuiltIn::ReadFile) => true,
            None => self.agent.tools.iter().any(|listed| **listed == *name),
        }
    }

    /// Listing, arguments, permission and `allow`, in that order, against the tool's current version.
    /// Budget and risk follow in the engine, since they make a call wait rather than end.
    pub fn check(&self, task: &Task, call: &Call) -> Result<(u32, &'a Tool), Box<Outcome>> {
        let invalid = |code, message| Outcome::error(CallStatus::Invalid, code, unquoted(task, call, message));
        let denied = |code, message| Outcome::error(CallStatus::Denied, code, unquoted(task, call, message));
        let name = &call.tool;

        let is_listed = |tool: &Tool| match &task.spec.undo {
            _ if call.is_check => !tool.risk.is_write(),
            Some(undo) => undo.iter().any(|undo| matches!(&undo.by, UndoBy::Call(by) if by.tool == *name)),
            None => self.lists(name, tool),
        };
        let (version, tool) = self.catalog.tool(name).filter(|(_, tool)| is_listed(tool)).ok_or_else(|| {
            let hint = did_you_mean(name, self.offers().iter().map(|offer| offer.name));
            invalid("unknown_tool", format!("there is no tool `{name}`{hint}"))
        })?;

        let scope = CallScope::new(task, call);
        let (proposed, scope) = (scope.arguments.get(), scope.variables());
        let arguments = match &tool.http {
            _ if !proposed.is_object() => Err("the arguments must be a JSON object".into()),
            Some(http) => {
                (tool.parameters().check(proposed)).and_then(|()| http.request(tool.risk.is_write(), &scope).map(drop))
            }
            None => tool.parameters().check(proposed),
        };
        arguments.map_err(|message| invalid("invalid_arguments", message))?;

        if !self.owner.permit(tool.permission.as_ref()) {
            let lack = tool.permission.as_ref().filter(|_| self.owner.active);
            let lack = lack.map_or("is not active".into(), |permission| format!("lacks the permission `{permission}`"));
            return Err(denied("permission_denied", format!("the task's owner {lack}")).into());
        }
        match tool.allow.as_ref().map(|rule| (rule, rule.holds(&scope))) {
            None | Some((_, Ok(true))) => Ok((version, tool)),
            Some((rule, Ok(false))) => {
                Err(denied("not_allowed", format!("the tool allows only `{}`", rule.source())).into())
            }
            Some((_, Err(error))) => Err(denied("not_allowed", format!("the tool's rule failed: {error}")).into()),
        }
    }
}

/// The message of a schema or a rule may quote what is masked.
fn unquoted(task: &Task, call: &Call, mut message: String) -> String {
    mask::scrub_text(
        &mut message,
        &[task.spec.mask.hidden_in(&task.spec.input), call.mask.hidden_in(&call.arguments)].concat(),
    );
    message
}

/// Covers everything that decides what is sent, and where.
pub(crate) fn plan_hash(task: &Task, call: &Call, tool: &Tool) -> String {
    json::digest(&(
        &task.tenant,
        task.id,
        call.id,
        call.lifecycle.revision,
        &call.tool,
        tool.hashed_transport(),
        &call.arguments,
    ))
}

/// It follows from the call's place in its task, what it asks for and its revision, and from nothing drawn at random.
/// So a database that was restored, even to before the call was proposed, sends the same write under the same key.
pub(crate) fn idempotency_key(task: &Task, call: &Call, catalog: &Catalog) -> String {
    let digest = json::digest(&(
        task.id,
        call.step,
        call.position,
        call.lifecycle.revision,
        &call.tool,
        call.arguments_digest(),
    ));
    let digest = catalog.idempotency_salt.as_ref().map_or(digest.clone(), |salt| json::digest(&(salt, digest)));
    let bits = u128::from_str_radix(&digest[..32], 16).expect("a digest is hexadecimal");
    uuid::Builder::from_custom_bytes(bits.to_be_bytes()).into_uuid().to_string()
}

pub(crate) fn request_to_approve(task: &Task, call: &Call, tool: &Tool) -> Result<ApprovedRequest, String> {
    let (scope, shown) = (CallScope::new(task, call), CallScope::shown(task, call));
    let (scope, shown) = (scope.variables(), shown.variables());
    let target = match (&tool.http, &tool.mcp) {
        (Some(http), _) => {
            let to = http.request(tool.risk.is_write(), &scope).map_err(|why| unquoted(task, call, why))?;
            let url = match task.spec.mask.is_empty() && call.mask.is_empty() {
                true => to.url.into(),
                false => {
                    http.request(tool.risk.is_write(), &shown).map_or_else(|_| http.url.origin(), |to| to.url.into())
                }
            };
            format!("{} {url}", to.method)
        }
        (None, Some(mcp)) => format!("MCP {} {}", mcp.server, mcp.tool),
        (None, None) if tool.is_memory() => "the user's memories".into(),
        (None, None) if tool.built_in.is_some() => "the task's files".into(),
        (None, None) => tool.app.as_ref().map_or("a person".into(), |app| format!("app {app}")),
    };
    let business_key = tool.business_key.as_ref().map(|rule| rule.evaluate(&scope)).transpose();
    let business_key = match business_key.map_err(|why| unquoted(task, call, why))? {
        Some(Value::Null) => return Err("the tool's business key is null for these arguments".into()),
        // As text, so that order 7 and order "7" are one order.
        key => key.map(|key| json::digest(&json::text(&json::canonical(&key)))),
    };
    // A broken sentence must not hide the call from its approver, who sees every argument anyway.
    let impact = (tool.approval.impact.as_ref())
        .map(|impact| impact.render_text(&shown).unwrap_or_else(|error| format!("(could not be worked out: {error})")))
        .map(|impact| fault::bounded(&impact));
    Ok(ApprovedRequest { hash: plan_hash(task, call, tool), target, impact, business_key })
}
