//! What is wrong with a tool.

use leasehold_base::id::did_you_mean;

use super::checker::{CALL, Check};
use crate::{
    definition::Kind,
    http::{Encoding, Method},
    shaping::{AsFile, Shaping},
    template::Template,
    tool::{Risk, Tool},
};

const REPLY: &[&str] = &["input", "tenant", "user", "args", "call", "response"];
const UNDO: &[&str] = &["input", "tenant", "user", "args", "call", "result"];

impl Check<'_> {
    pub(super) fn tool(&mut self, tool: &Tool) {
        let transports =
            [tool.app.is_some(), tool.http.is_some(), tool.mcp.is_some()].into_iter().filter(|it| *it).count();
        let has_transport = transports == 1 || (transports == 0 && tool.risk == Risk::R4);
        self.unless(has_transport, "", "needs exactly one of `app`, `http` and `mcp`");
        let is_signable = tool.app.is_none() && tool.mcp.is_none();
        self.unless(is_signable || tool.signing_secret.is_none(), "signing_secret", "goes with `http`");
        self.unless(tool.risk != Risk::R1 || tool.permission.is_some(), "risk", "R1 needs `permission`");
        let has_approver = tool.approval.permission.is_some();
        self.unless(tool.risk != Risk::R3 || has_approver, "risk", "R3 needs `approval.permission`");
        self.unless(tool.risk == Risk::R2 || tool.approval.auto.is_none(), "approval.auto", "is for R2 only");
        let message = "is not for R3 or R4, which the task's owner cannot approve";
        self.unless(tool.risk < Risk::R3 || !tool.approval.in_chat, "approval.in_chat", message);
        let write_only = [
            ("lookup", tool.lookup.is_some()),
            ("business_key", tool.business_key.is_some()),
            ("compensate", tool.compensate.is_some()),
            ("draws", !tool.draws.is_empty()),
            ("approval.tiers", !tool.approval.tiers.is_empty()),
        ];
        for (key, is_set) in write_only {
            self.unless(!is_set || tool.risk.is_write(), key, "is for writes, which have risk R2 or above");
        }
        self.not_zero("timeout", tool.timeout);
        self.not_zero("approval.expires", tool.approval.expires);
        self.plain_text("description", &tool.description);
        self.result(tool);
        self.mask(&tool.mask, tool.parameters.as_ref());
        self.business_key(tool);
        self.arguments_read(tool);
        self.policy(tool);
        let declared = tool.parameters().source()["properties"].as_object().filter(|declared| !declared.is_empty());
        let urls = tool
            .http
            .iter()
            .map(|http| ("http.url", &http.url))
            .chain(tool.lookup.iter().filter_map(|lookup| Some(("lookup.url", lookup.url.as_ref()?))));
        for ((path, url), declared) in urls.filter_map(|url| Some((url, declared?))) {
            for name in url.arguments() {
                let hint = did_you_mean(name, declared.keys().map(String::as_str));
                self.unless(declared.contains_key(name), path, format!("`{name}` is not among the `parameters`{hint}"));
            }
        }
        self.conditions("allow", &tool.allow, CALL);
        self.conditions("approval.auto", &tool.approval.auto, CALL);
        self.template("approval.impact", tool.approval.impact.as_ref(), CALL);
        if let Some(http) = &tool.http {
            self.headers("http.headers", &http.headers, CALL);
            self.template("http.body", http.body.as_ref(), CALL);
            let message = "is `none`, so there is no `body`";
            self.unless(http.body.is_none() || http.encoding != Some(Encoding::None), "http.encoding", message);
            if matches!(http.encoding, Some(Encoding::Multipart | Encoding::Raw)) {
                self.unless(tool.signing_secret.is_none(), "signing_secret", "cannot sign a body that streams a file");
                let has_body = http.method.map_or(tool.risk.is_write(), |method| method != Method::Get);
                self.unless(has_body, "http.encoding", "needs a `method` that has a body, such as POST");
            }
            for name in &http.header_arguments {
                self.header("http.header_arguments", name);
                let is_fixed = http.headers.keys().any(|fixed| fixed.eq_ignore_ascii_case(name));
                self.unless(!is_fixed, "http.header_arguments", format!("`{name}` is already set by `headers`"));
            }
        }
        if let Some(callback) = &tool.callback {
            self.unless(tool.http.is_some(), "callback", "goes with `http`");
            self.not_zero("callback.timeout", callback.timeout);
        }
        if let Some(mcp) = &tool.mcp {
            self.known("mcp.server", Kind::McpServer, &mcp.server);
        }
        if let Some(lookup) = &tool.lookup {
            self.unless(lookup.url.is_some() || tool.app.is_some(), "lookup", "needs `url`, unless the tool has `app`");
            self.unless(lookup.url.is_some() || lookup.headers.is_empty(), "lookup.headers", "goes with `url`");
            self.headers("lookup.headers", &lookup.headers, CALL);
            self.conditions("lookup.found", [&lookup.found], REPLY);
            self.fields("lookup", lookup.result.iter().chain([&lookup.found]), "response", &["status", "body"]);
            self.rules("lookup.result", &lookup.result, REPLY);
        }
        if let Some(compensate) = &tool.compensate {
            self.known("compensate.tool", Kind::Tool, &compensate.tool);
            self.template("compensate.with", compensate.with.as_ref(), UNDO);
        }
    }

    fn business_key(&mut self, tool: &Tool) {
        self.rules("business_key", &tool.business_key, CALL);
        let mut of_call = tool.business_key.iter().flat_map(|rule| rule.fields_of("call"));
        let message = "is worked out before the call has an `idempotency_key`, so all calls would share it";
        self.unless(of_call.all(|field| field != "idempotency_key"), "business_key", message);
        let (has_key, message) = (tool.business_key.is_some(), "goes with `business_key`");
        self.unless(has_key || tool.business_key_scope.is_none(), "business_key_scope", message);
        self.warn_if(!has_key && tool.business_key_ttl.is_some(), "business_key_ttl", message);
    }

    fn result(&mut self, tool: &Tool) {
        let (result, limit) = (&tool.result, Shaping::MAX_BYTES);
        self.unless((1..=limit).contains(&result.max_bytes), "result.max_bytes", format!("is from 1 to {limit}"));
        let fields: &[_] = if tool.mcp.is_some() { &["is_error", "body"] } else { &["status", "headers", "body"] };
        for (key, rule, _) in result.rules() {
            self.conditions(key, [rule], REPLY);
            self.fields(key, [rule], "response", fields);
        }
        self.unless(result.headers.is_empty() || tool.http.is_some(), "result.headers", "goes with `http`");
        result.headers.iter().for_each(|name| self.header_name("result.headers", name));

        self.dotted_paths("result.keep", result.keep.as_deref().unwrap_or_default());
        self.dotted_paths("result.mask", &result.mask);
        if result.file == Some(AsFile::Always) {
            self.unless(tool.http.is_some(), "result.file", "`always` goes with `http`");
            let message = "`always` keeps the bytes as they are, so it cannot go with `keep`, `mask` or `schema`";
            self.unless(!result.hides_fields() && result.schema.is_none(), "result.file", message);
        }
        let required = result.schema.iter().filter_map(|schema| schema.source()["required"].as_array()).flatten();
        for (field, keep) in required.filter_map(|field| field.as_str().zip(result.keep.as_ref())) {
            let is_kept = keep.iter().any(|path| format!("{path}.").starts_with(&format!("{field}.")));
            let message = format!("requires `{field}`, which `keep` drops first");
            self.unless(is_kept || tool.mcp.is_some(), "result.schema", message);
        }
    }

    /// A rule that reads a misspelt argument fails on every call.
    fn arguments_read(&mut self, tool: &Tool) {
        let rules =
            [("allow", &tool.allow), ("approval.auto", &tool.approval.auto), ("business_key", &tool.business_key)];
        let impact = tool.approval.impact.iter().flat_map(Template::rules).map(|rule| ("approval.impact", rule));
        for (key, rule) in rules.into_iter().filter_map(|(key, rule)| Some((key, rule.as_ref()?))).chain(impact) {
            Self::undeclared_arguments(tool, [rule]).into_iter().for_each(|message| self.warn_if(true, key, message));
        }
    }
}
