//! The planners that the engine runs by itself, with no request.

use std::future::ready;

use futures::future::BoxFuture;
use leasehold_base::fault::Fault;
use leasehold_definitions::workflow::WorkflowStep;
use leasehold_engine::{
    model::{protocol::Decision, spec::Undo},
    planners::{compensation, single_call, workflow},
};

use super::interface::{Planner, Question};

pub(super) struct Workflow<'a>(pub &'a [WorkflowStep]);

impl Planner for Workflow<'_> {
    fn decide<'a>(&'a self, question: Question<'a>) -> BoxFuture<'a, Result<Decision, Fault>> {
        Box::pin(ready(Ok(workflow::decide(self.0, question.request))))
    }
}

pub(super) struct Compensation<'a>(pub &'a [Undo]);

impl Planner for Compensation<'_> {
    fn decide<'a>(&'a self, question: Question<'a>) -> BoxFuture<'a, Result<Decision, Fault>> {
        Box::pin(ready(Ok(compensation::decide(self.0, question.request))))
    }
}

pub(super) struct SingleCall;

impl Planner for SingleCall {
    fn decide<'a>(&'a self, question: Question<'a>) -> BoxFuture<'a, Result<Decision, Fault>> {
        Box::pin(ready(Ok(single_call::decide(question.request))))
    }
}
