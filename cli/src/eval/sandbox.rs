//! Rewrites definitions so that every tool is a stub. Risks, rules, masks and planners stay as they are.

use std::net::SocketAddr;

use anyhow::Result;
use leasehold_base::{id::Name, time::Span};
use leasehold_definitions::{
    definition::Definition,
    files::{draft::Difference, source::SourceFile},
    pacing::Retry,
    rule::Rule,
    tool::Tool,
};
use serde_json::{Value, from_value, json};

/// What a stubbed `timeout` takes.
const STUB_TIMEOUT: Span = Span::secs(3);

/// One file with the models, tools, allowances and agents. `planners` is where the HTTP planners are served, if that has moved.
pub fn rewrite(planned: Vec<Difference>, stubs: SocketAddr, planners: Option<u16>) -> Result<SourceFile> {
    let mut file = json!({});
    for Difference { kind, name, definition, .. } in planned {
        let Some(mut definition) = definition else { continue };
        match &mut definition {
            Definition::Model(_) | Definition::Allowance(_) => {}
            Definition::Tool(tool) => stub(&name, tool, stubs)?,
            Definition::Agent(agent) => {
                (agent.queue, agent.retention, agent.retry) = (Name::default_queue(), None, counted(agent.retry));
                for (endpoint, port) in agent.planner.http.iter_mut().zip(planners) {
                    let rest = &endpoint.url.0[url::Position::BeforePath..];
                    endpoint.url.0 = format!("http://127.0.0.1:{port}{rest}").parse()?;
                }
            }
            Definition::McpServer(_)
            | Definition::Schedule(_)
            | Definition::Webhook(_)
            | Definition::Channel(_)
            | Definition::Gateway(_) => {
                continue;
            }
        }
        file[format!("{kind}s")][&*name] = serde_json::from_str::<Value>(&definition.encode())?;
    }
    Ok(SourceFile { name: "the definitions, with their tools stubbed".into(), text: file.to_string() })
}

fn stub(name: &Name, tool: &mut Tool, stubs: SocketAddr) -> Result<()> {
    tool.http = Some(from_value(json!({"method": "POST", "url": format!("http://{stubs}/{name}")}))?);
    if let Some(lookup) = &mut tool.lookup {
        let url = format!("http://{stubs}/{name}/{{idempotency_key}}");
        *lookup = from_value(json!({"url": url, "found": "response.status == 200"}))?;
    }
    // Each trial has a user of its own, and must not find its key taken or its allowance used by another trial.
    let own = |key: &str| Rule::compile(&format!("[user, {key}\n]")).map_err(anyhow::Error::msg);
    if let Some(key) = &mut tool.business_key {
        *key = own(key.source())?;
    }
    for draw in tool.draws.values_mut() {
        draw.key = Some(own(draw.key.as_ref().map_or("0", Rule::source))?);
    }
    (tool.approval.notify, tool.approval.escalate, tool.callback, tool.mask) = Default::default();
    (tool.app, tool.mcp, tool.signing_secret, tool.rate_limit, tool.timeout) = (None, None, None, None, STUB_TIMEOUT);
    tool.result.file.take_if(|file| *file == leasehold_definitions::shaping::AsFile::Always);
    tool.retry = Retry { initial: Span::millis(10), max: Span::millis(100), ..counted(tool.retry) };
    Ok(())
}

/// An evaluation does not wait out an outage, and one case's failures must open no circuit for the others.
fn counted(retry: Retry) -> Retry {
    Retry { max_attempts: retry.max_attempts.or(std::num::NonZeroU32::new(5)), max_elapsed: None, ..retry }
}
