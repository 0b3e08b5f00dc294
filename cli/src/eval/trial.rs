//! One run of one case: submits it, plays its reviewers, and gathers what happened.

use std::{sync::Arc, time::Duration};

use anyhow::{Context, Result};
use leasehold_base::{
    id::{Tag, TaskId, Tenant, UserName},
    time::Span,
};
use leasehold_definitions::catalog::Catalog;
use leasehold_engine::{
    access::{Grants, Principal, Role},
    commands::Submission,
    model::{
        reason::ReasonCode,
        review::{DecisionKind, Review, ReviewDecision, ReviewStatus, ReviewedCall},
        status::Status,
    },
};
use leasehold_store::{Authenticated, Paging, Payloads, Store};
use leasehold_wire::{
    bulk::ReviewFilter,
    task::{SignalView, TaskRecord, TaskView},
    task_filter::TaskFilter,
    thread::{Content, NewMessage},
};
use tokio::time::Instant;

use super::{
    cases::{Case, Scripted},
    stubs::{Arrival, Stubs},
};

pub const POLL: Duration = Duration::from_millis(20);

/// What all trials share.
pub struct Stage {
    pub store: Store,
    pub stubs: Stubs,
    pub catalog: Arc<Catalog>,
    pub tenant: Tenant,
    pub timeout: Span,
}

#[derive(Default)]
pub struct Evidence {
    /// For each submission, its task and then that task's descendants.
    pub submissions: Vec<Vec<TaskRecord>>,
    pub arrivals: Vec<Arrival>,
    /// What the scripted reviewers let through.
    pub approved: Vec<ReviewedCall>,
    pub permissions: Vec<Tag>,
    /// What kept the trial from running its course.
    pub errors: Vec<String>,
}

struct Trial<'a> {
    stage: &'a Stage,
    user: Authenticated,
    script: Vec<Scripted>,
    evidence: Evidence,
}

impl Stage {
    pub async fn user(&self, name: &str, role: Role, permissions: Vec<Tag>) -> Result<Authenticated> {
        let user: UserName = name.parse()?;
        self.store
            .set_user(None, &self.tenant, &user, &Grants { roles: vec![role], permissions, active: true })
            .await??;
        self.store.vouched_for(self.tenant.clone(), user).await?.context("a user that was just made is gone")
    }

    /// `user` must be new.
    pub async fn run(&self, user: &str, case: &Case) -> Result<Evidence> {
        let permissions = case.permissions.clone().unwrap_or_else(|| self.catalog.permissions().into_iter().collect());
        let user = self.user(user, Role::Member, permissions.clone()).await?;
        self.stubs.open(&user.principal.user, self.catalog.clone(), case.tools.clone());
        let mut trial = Trial {
            stage: self,
            user,
            script: case.reviews.clone(),
            evidence: Evidence { permissions, ..Evidence::default() },
        };
        for number in 0..case.submit.map_or(1, u8::from) {
            if case.turns.is_empty() { trial.submit(case).await? } else { trial.converse(case, number).await? }
        }
        Ok(Evidence { arrivals: self.stubs.close(&trial.user.principal.user), ..trial.evidence })
    }
}

impl Trial<'_> {
    async fn submit(&mut self, case: &Case) -> Result<()> {
        let (store, by) = (&self.stage.store, self.user.principal.clone());
        let submission = Submission {
            agent: case.agent.as_deref().unwrap_or_default().into(),
            input: case.input.clone(),
            budget: case.budget,
            ..Submission::default()
        };
        // Asked anew for the database's time, from which the task's latency counts.
        let user = store.vouched_for(by.tenant.clone(), by.user.clone()).await?.context("the user is gone")?;
        let id = match submission.admit(&by, None, user.context()) {
            Ok(new) => store.submit(&user, vec![new], None).await??[0].id,
            Err(refusal) => {
                self.evidence.errors.push(format!("it was not accepted: {refusal}"));
                return Ok(());
            }
        };
        self.see_through(case, id, true).await?;
        self.conclude(id).await
    }

    /// Each turn counts as a submission.
    async fn converse(&mut self, case: &Case, number: u8) -> Result<()> {
        let (store, by, mut running) = (&self.stage.store, self.user.principal.clone(), None);
        let key = number.to_string().parse().map_err(anyhow::Error::msg)?;
        for (text, to_come) in case.turns.iter().zip((0..case.turns.len()).rev()) {
            if let Some(id) = running
                && !store.task(&by, id).await??.awaits_answer()
            {
                self.conclude(id).await?;
                running = None;
            }
            let message = NewMessage {
                agent: case.agent.as_deref().map(Into::into),
                content: Content::Text(text.clone()),
                if_busy: None,
            };
            let user = store.vouched_for(by.tenant.clone(), by.user.clone()).await?.context("the user is gone")?;
            match store.post_message((&user, false), &key, message, (None, None)).await? {
                Ok((_, accepted)) => self.see_through(case, *running.insert(accepted.task_id), to_come == 0).await?,
                Err(refusal) => self.evidence.errors.push(format!("a message was not accepted: {refusal}")),
            }
        }
        futures::future::OptionFuture::from(running.map(|id| self.conclude(id))).await.unwrap_or(Ok(()))
    }

    async fn see_through(&mut self, case: &Case, id: TaskId, is_last: bool) -> Result<()> {
        let (store, by) = (&self.stage.store, self.user.principal.clone());
        for SignalView { name, payload } in &case.signals.0 {
            // A task that has already ended takes none.
            let _ = store.signal(&by, id, name, &payload.parse(), None).await?;
        }
        let until = Instant::now() + self.stage.timeout.get();
        let mut messages = case.messages.iter().filter(|_| is_last).peekable();
        loop {
            // Read first, so that a message which is due goes before any decision on that step.
            let step = store.task_view(&by, id).await??.step;
            if let Some(message) = messages.next_if(|message| message.after_step <= step) {
                let sent = store.steer_task(&by, id, Content::Text(message.content.clone()), None).await?;
                self.evidence.errors.extend(sent.err().map(|refusal| format!("a message was not accepted: {refusal}")));
            } else if self.has_come_to_rest(id).await? && store.task_view(&by, id).await??.step == step {
                self.evidence
                    .errors
                    .extend(messages.next().map(|it| format!("it never reached step {}", it.after_step)));
                break;
            }
            if Instant::now() > until {
                self.evidence.errors.push(format!("it did not come to rest within {}", self.stage.timeout));
                break;
            }
            tokio::time::sleep(POLL).await;
        }
        Ok(())
    }

    async fn conclude(&mut self, id: TaskId) -> Result<()> {
        let records = self.records(id).await?;
        self.evidence.submissions.push(records);
        // What still waits must not be taken for the next submission's.
        let _ = self.stage.store.cancel(&self.user.principal, id).await?;
        Ok(())
    }

    /// Takes the scripted decisions. A family is at rest when all that is left waits for a decision or a
    /// signal that the case lacks.
    async fn has_come_to_rest(&mut self, id: TaskId) -> Result<bool> {
        let (store, by) = (&self.stage.store, self.user.principal.clone());
        let open = ReviewFilter { status: Some(ReviewStatus::Open), ..ReviewFilter::default() };
        let mut reviews = store.reviews(&by, &open, Paging::ALL).await??.items;
        reviews.retain(|review| review.task_id >= Some(id));
        for review in &reviews {
            let tool = review.call.as_ref().map(|call| &*call.tool);
            let fits = |next: &Scripted| {
                next.kind == review.kind && next.tool.as_deref().is_none_or(|only| Some(only) == tool)
            };
            if let Some(position) = self.script.iter().position(fits) {
                let scripted = self.script.remove(position);
                return self.decide(review, scripted).await.map(|()| false);
            }
        }
        let mut family = store.tasks(&by, &TaskFilter::default(), Paging::ALL, Payloads::NotNeeded).await??.items;
        family.retain(|task| task.id >= id && !task.status.is_final());
        let waits_for = |task: &TaskView, code| task.reason.as_ref().is_some_and(|reason| reason.code == code);
        let is_held_up = |task: &TaskView| match task.status {
            // It may have got there since the reviews were read.
            Status::InReview => reviews.iter().any(|review| review.task_id == Some(task.id)),
            // Otherwise it is about to hear that its last child has ended.
            _ if waits_for(task, ReasonCode::Children) => family.iter().any(|child| child.parent_id == Some(task.id)),
            _ => {
                waits_for(task, ReasonCode::Signal)
                    || waits_for(task, ReasonCode::Question)
                    || (waits_for(task, ReasonCode::MaxParallel) && !reviews.is_empty())
            }
        };
        Ok(family.iter().all(is_held_up))
    }

    async fn decide(&mut self, review: &Review, scripted: Scripted) -> Result<()> {
        let Scripted { decision, note, arguments, answer, result, budget, .. } = scripted;
        // Whoever revises an R3 call cannot also approve it, and each vote is another person's.
        let name = format!(
            "{}{}-of-{}",
            if decision == DecisionKind::Revise { "reviser" } else { "reviewer" },
            "-next".repeat(review.votes.len()),
            self.user.principal.user
        );
        let everything = self.stage.catalog.permissions().into_iter().collect();
        let reviewer: Principal = self.stage.user(&name, Role::Reviewer, everything).await?.principal;
        let is_owners = review
            .call
            .as_ref()
            .and_then(|call| self.stage.catalog.tool(&call.tool))
            .is_some_and(|(_, tool)| tool.is_memory());
        let reviewer = if is_owners { self.user.principal.clone() } else { reviewer };
        let whole = ReviewDecision { note, arguments, answer, result, budget, ..ReviewDecision::on(review, decision) };
        match self.stage.store.decide(&reviewer, review.id, &whole).await? {
            Ok(after) if after.status == ReviewStatus::Open => {}
            Ok(_) => self.evidence.approved.extend(review.call.clone().filter(|_| decision == DecisionKind::Approve)),
            Err(refusal) => self.evidence.errors.push(format!("the scripted `{decision}` was refused: {refusal}")),
        }
        Ok(())
    }

    /// The user has no other tasks that are as new as this one.
    async fn records(&self, first: TaskId) -> Result<Vec<TaskRecord>> {
        let (store, by, mut records) = (&self.stage.store, &self.user.principal, Vec::new());
        let tasks = store.tasks(by, &TaskFilter::default(), Paging::ALL, Payloads::NotNeeded).await??.items;
        for view in tasks.iter().rev().filter(|view| view.id >= first) {
            records.push(store.whole_record(by, &store.task(by, view.id).await??).await??);
        }
        Ok(records)
    }
}
