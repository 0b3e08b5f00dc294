//! What is wrong with an approval policy: its tiers, its allowances and its channels.

use email_address::EmailAddress;
use leasehold_base::{
    id::{Name, did_you_mean},
    money::Money,
};

use super::checker::{CALL, Check};
use crate::{
    allowance::{Allowance, Draw, Over},
    approval::Tier,
    channel::{ALERTS, Channel},
    definition::{Definition, Kind},
    rule::Rule,
    tool::{Risk, Tool},
};

fn is_constant(rule: &Rule) -> bool {
    rule.reads().next().is_none()
}

impl Check<'_> {
    pub(super) fn policy(&mut self, tool: &Tool) {
        let approval = &tool.approval;
        let message = "are not for R4, which a person does by hand";
        self.unless(tool.risk < Risk::R4 || approval.tiers.is_empty(), "approval.tiers", message);
        self.unless(tool.risk < Risk::R4 || tool.draws.is_empty(), "draws", message);
        (0..approval.tiers.len()).for_each(|index| self.tier(tool, index));
        tool.draws.iter().for_each(|(name, draw)| self.draw(tool, name, draw));

        for name in &approval.ignore_untrusted {
            if let Some(Definition::Tool(other)) = self.known("approval.ignore_untrusted", Kind::Tool, name) {
                self.warn_if(
                    !other.result.untrusted,
                    "approval.ignore_untrusted",
                    format!("`{name}` is not untrusted"),
                );
            }
        }
        approval.notify.iter().for_each(|name| _ = self.known("approval.notify", Kind::Channel, name));
        for (index, step) in approval.escalate.iter().enumerate() {
            let path = format!("approval.escalate.{index}");
            let message = format!("never comes, since the review expires after {}", approval.expires);
            self.unless(step.after < approval.expires || tool.risk == Risk::R4, &format!("{path}.after"), message);
            self.unless(!step.notify.is_empty(), &path, "needs a channel in `notify`");
            step.notify.iter().for_each(|name| _ = self.known(&format!("{path}.notify"), Kind::Channel, name));
        }
    }

    /// A rule of a policy that fails denies the call, so a misspelt argument is an error here.
    fn arguments_declared(&mut self, path: &str, tool: &Tool, rule: Option<&Rule>) {
        Self::undeclared_arguments(tool, rule).into_iter().for_each(|message| self.unless(false, path, message));
    }

    fn tier(&mut self, tool: &Tool, index: usize) {
        let (tiers, path) = (&tool.approval.tiers, format!("approval.tiers.{index}"));
        let Tier { when, approvers, permission } = &tiers[index];
        self.conditions(&format!("{path}.when"), when, CALL);
        self.arguments_declared(&format!("{path}.when"), tool, when.as_ref());
        let bare_argument = when.as_ref().and_then(|rule| rule.source().trim().strip_prefix("args."));
        let kind = bare_argument.and_then(|name| tool.parameters().source()["properties"][name]["type"].as_str());
        let message = "must be true or false, so compare the argument with something";
        self.unless(kind.is_none_or(|kind| kind == "boolean"), &format!("{path}.when"), message);
        let message = format!("may be at most {}", Tier::MAX_APPROVERS);
        self.unless(*approvers <= Tier::MAX_APPROVERS, &format!("{path}.approvers"), message);
        self.unless(*approvers > 0 || permission.is_none(), &path, "has no approvers, so nobody's `permission` counts");

        // A standing tier is passed over for a call that must go to people.
        let hides_it = |earlier: &Tier| {
            let covers = |rule: &Rule| {
                when.as_ref().is_some_and(|own| own.source() == rule.source())
                    || (is_constant(rule) && rule.holds(&[]) == Ok(true))
            };
            earlier.when.as_ref().is_none_or(covers) && (earlier.approvers > 0 || *approvers == 0)
        };
        self.unless(!tiers[..index].iter().any(hides_it), &path, "never applies, since an earlier tier matches first");

        let is_capped = tool.draws.values().any(|draw| !draw.key_follows_the_call());
        let message = "`approvers: 0` on an R3 tool needs a draw on an allowance whose `key` reads none of `args`, \
                       `call` and `input`, since the planner chooses those";
        self.unless(*approvers > 0 || tool.risk != Risk::R3 || is_capped, &path, message);
    }

    fn draw(&mut self, tool: &Tool, name: &Name, draw: &Draw) {
        let path = format!("draws.{name}");
        let allowance = self.known(&path, Kind::Allowance, name);
        for (key, rule) in [("amount", Some(&draw.amount)), ("key", draw.key.as_ref())] {
            self.rules(&format!("{path}.{key}"), rule, CALL);
            self.arguments_declared(&format!("{path}.{key}"), tool, rule);
        }
        let is_masked = |field: Option<&str>| {
            tool.mask.0.iter().any(|path| field.is_none_or(|field| path.split('.').next() == Some(field)))
        };
        let shows_it = draw.key.iter().flat_map(Rule::reads).any(|(name, field)| name == "args" && is_masked(field));
        self.unless(
            !shows_it,
            &format!("{path}.key"),
            "reads a masked argument, and a key is shown in reviews and events",
        );
        let Some(Definition::Allowance(allowance)) = allowance.filter(|_| is_constant(&draw.amount)) else { return };
        match draw.amount.evaluate(&[]).and_then(Money::try_from) {
            Ok(amount) => {
                self.unless(!amount.is_zero(), &format!("{path}.amount"), "is zero, so nothing would be capped");
                let message = "is more than the allowance's `max`, so every call would be denied";
                self.unless(
                    amount <= allowance.max || allowance.over == Over::Review,
                    &format!("{path}.amount"),
                    message,
                );
            }
            Err(message) => self.unless(false, &format!("{path}.amount"), message),
        }
    }

    pub(super) fn allowance(&mut self, allowance: &Allowance) {
        self.not_zero("window", allowance.window);
        let message = "must be below 10^18, with up to nine decimal places";
        self.unless(allowance.max.summable() == Some(allowance.max), "max", message);
    }

    pub(super) fn channel(&mut self, name: &Name, channel: &Channel) {
        self.unless(channel.slack.is_some() != channel.mail.is_some(), "", "needs either `slack` or `mail`");
        self.unless(!self.all.contains_key(&(Kind::Webhook, name.clone())), "", "has the name of a webhook");
        for (index, alert) in channel.events.iter().enumerate() {
            let message = format!("`{alert}` is none of {}{}", ALERTS.join(", "), did_you_mean(alert, ALERTS));
            self.unless(ALERTS.contains(&&**alert), &format!("events.{index}"), message);
        }
        if let Some(slack) = &channel.slack {
            self.unless(!slack.channel.trim().is_empty(), "slack.channel", "is empty");
        }
        if let Some(mail) = &channel.mail {
            self.unless(!mail.to.is_empty(), "mail.to", "needs an address");
            for (path, address) in mail.to.iter().map(|to| ("mail.to", to)).chain([("mail.from", &mail.from)]) {
                self.unless(EmailAddress::is_valid(address), path, format!("{address:?} is not a mail address"));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::files::{draft::Draft, source::SourceFile};

    fn problems(tool: &str, more: &str) -> String {
        let text = format!(
            "allowances: {{all: {{max: 100, window: 1d}}}}\n{more}\ntools:\n  pay: {{risk: R3, http: {{url: 'http://a.test'}}, \
             parameters: {{properties: {{cents: {{}}, to: {{}}}}}}, {tool}}}"
        );
        let files = [SourceFile { name: "a.yaml".into(), text }];
        let found = Draft::read(&files).and_then(Draft::check_offline).err().unwrap_or_default();
        found.iter().map(|problem| problem.message.clone()).collect::<Vec<_>>().join("\n")
    }

    #[test]
    fn a_policy_that_cannot_be_met_or_read_is_refused() {
        let tiers =
            |tiers: &str, draws: &str| format!("approval: {{permission: p, tiers: [{tiers}]}}, draws: {{{draws}}}");
        for (tool, expected) in [
            (tiers("{when: args.cents < 5, approvers: 0}, {approvers: 2}", "all: {amount: args.cents, key: user}"), ""),
            (tiers("{approvers: 0}", ""), "needs a draw on an allowance"),
            (tiers("{approvers: 0}", "all: {amount: 1, key: args.to}"), "needs a draw on an allowance"),
            (tiers("{approvers: 0}", "all: {amount: 1, key: call.id}"), "needs a draw on an allowance"),
            (tiers("{when: args.cent < 5, approvers: 1}", ""), "`cent` is not among the `parameters`"),
            (tiers("{when: cents < 5, approvers: 1}", ""), "`cents` does not exist here"),
            (tiers("{when: 5, approvers: 1}", ""), "neither true nor false"),
            (tiers("{when: true, approvers: 1}, {when: args.cents > 5, approvers: 2}", ""), "never applies"),
            (tiers("{approvers: 11}", ""), "at most 10"),
            (tiers("", "al: {amount: 1}"), "unknown allowance `al`"),
            (tiers("", "all: {amount: 101}"), "every call would be denied"),
            (tiers("", "all: {amount: -1}"), "is not an amount"),
            ("approval: {permission: p, notify: [desk]}".into(), "unknown channel `desk`"),
            ("approval: {permission: p, escalate: [{after: 1d, notify: []}]}".into(), "never comes"),
        ] {
            let found = problems(&tool, "");
            assert!(found.contains(expected) && found.is_empty() == expected.is_empty(), "{tool}: {found}");
        }
    }

    #[test]
    fn a_channel_needs_one_way_out_and_real_addresses() {
        for (channel, expected) in [
            ("{mail: {url: {env: U}, from: Leasehold <a@b.test>, to: [c@d.test]}, events: [dead_letter]}", ""),
            ("{}", "either `slack` or `mail`"),
            ("{mail: {url: {env: U}, from: a@b.test, to: [nobody]}}", "not a mail address"),
            ("{slack: {token: {env: T}, channel: C}, events: [deadletter]}", "did you mean `dead_letter`"),
        ] {
            let found = problems("approval: {permission: p}", &format!("channels: {{desk: {channel}}}"));
            assert!(found.contains(expected) && found.is_empty() == expected.is_empty(), "{channel}: {found}");
        }
    }
}
