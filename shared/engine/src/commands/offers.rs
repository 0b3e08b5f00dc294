//! What a person can do to a task now. Each command is tried on a copy, so nothing is offered that would be refused.

use std::collections::BTreeMap;

use leasehold_base::{id::ReviewId, refusal::Refusal, word_enum};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    Command, Descendants, EarlierCompensation, ForkRequest, decide_review, lifecycle::compensation,
    transition::Transition,
};
use crate::{
    access::Principal,
    model::{
        history::History,
        review::{DecisionKind, Review},
        status::Status,
        thread::Said,
        undoing::{UndoStatus, Undoing},
    },
};

word_enum! {
    pub enum Control {
        Pause,
        Resume,
        Cancel,
        Steer,
        Fork,
        Compensate,
        CompensateAgain,
        Erase,
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[schema(as = TaskActions)]
pub struct Offers {
    /// Those that you can take now, and that would change something.
    pub actions: Vec<Control>,
    /// Why not, for those that you might expect.
    #[schema(value_type = BTreeMap<String, String>)]
    pub refused: BTreeMap<Control, String>,
    /// Where a fork can do better: the step of a failed task's last failed call, or else its last.
    pub fork_step: u32,
    /// The writes of an ended task, last first, and how far each has been undone.
    pub writes: Vec<Undoing>,
    pub reviews: Vec<ReviewOffers>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = ReviewActions)]
pub struct ReviewOffers {
    pub id: ReviewId,
    /// Those that you can take.
    pub decisions: Vec<DecisionKind>,
    /// Why you cannot take the first of the others.
    pub refused: Option<String>,
    /// A retry can take the task to its agent's current version.
    pub can_upgrade: bool,
}

impl ReviewOffers {
    pub fn of(review: &Review, may: impl Fn(DecisionKind) -> Result<(), Refusal>) -> Self {
        let all = review.decisions.iter().copied();
        let refused = all.clone().find_map(|it| may(it).err()).map(|refusal| refusal.message);
        Self { id: review.id, decisions: all.filter(|it| may(*it).is_ok()).collect(), refused, can_upgrade: false }
    }
}

/// For a task that has not ended, only the history's `state` is read.
#[derive(Default)]
pub struct OfferFacts {
    pub history: History,
    pub below: Descendants,
    pub compensation: Option<EarlierCompensation>,
    pub has_live_parent: bool,
}

impl Transition<'_> {
    pub fn offers(&self, by: &Principal, facts: &OfferFacts) -> Offers {
        let (task, OfferFacts { history, below, compensation: earlier, has_live_parent }) = (&*self.task, facts);
        let (is_final, outcome) = (task.status.is_final(), &task.progress.outcome);
        let (is_open, is_paused) = (!is_final && outcome.ending.is_none(), task.progress.waiting.paused);
        let (said, fork_step) =
            (Said { id: uuid::Uuid::nil(), content: "?".into(), files: Vec::new() }, fork_step(self, history));
        let mut writes: Vec<_> = compensation::undo_list(self, history).iter().map(Undoing::from).collect();
        let can_undo = writes.iter().any(|write| write.status == UndoStatus::Stands) && task.spec.undo.is_none();
        for (write, earlier) in writes.iter_mut().filter_map(|write| Some((write, earlier.as_ref()?))) {
            // One that the latest compensation did not take up was dealt with by one before it.
            let unlisted = if earlier.writes.is_empty() { UndoStatus::Unconfirmed } else { UndoStatus::Resolved };
            write.status =
                earlier.writes.iter().find(|it| it.call_id == write.call_id).map_or(unlisted, |it| it.status);
        }
        let request = ForkRequest { step: Some(fork_step), ..ForkRequest::default() };
        let has_left =
            earlier.as_ref().is_some_and(|it| it.is_settled && it.writes.iter().any(|write| write.status.is_left()));
        let candidates = [
            (Control::Pause, is_open && !is_paused, Command::SetPaused { by, paused: true }),
            (Control::Resume, is_open && is_paused, Command::SetPaused { by, paused: false }),
            (Control::Cancel, is_open, Command::Cancel { by }),
            (
                Control::Steer,
                is_open && !self.agent.planner.is_fixed() && !task.awaits_answer(),
                Command::Message { by, said: &said },
            ),
            (Control::Fork, is_final && !outcome.erased, Command::Fork { by, request, history, below }),
            (
                Control::Compensate,
                can_undo && earlier.is_none() && !outcome.erased,
                Command::Compensate { by, history, again: None },
            ),
            (Control::CompensateAgain, has_left, Command::Compensate { by, history, again: earlier.as_ref() }),
            (
                Control::Erase,
                is_final && !outcome.erased,
                Command::Erase { by, has_live_parent: *has_live_parent, history, reviews: &[] },
            ),
        ];
        let mut offers = Offers { fork_step, reviews: self.review_offers(by, facts), ..Offers::default() };
        for (control, _, command) in candidates.into_iter().filter(|(_, would_change, _)| *would_change) {
            match Transition::with_agent(&mut task.clone(), self.agent, self.cx).apply(command) {
                Ok(_) => offers.actions.push(control),
                Err(refusal) => drop(offers.refused.insert(control, refusal.message)),
            }
        }
        offers.writes = if by.may_see("task", &task.tenant, &task.owner).is_ok() { writes } else { Vec::new() };
        offers
    }

    fn review_offers(&self, by: &Principal, facts: &OfferFacts) -> Vec<ReviewOffers> {
        let offers = self.task.reviews.iter().map(|review| {
            let can_upgrade = decide_review::may_upgrade(self, review, &facts.history.state);
            ReviewOffers { can_upgrade, ..ReviewOffers::of(review, |it| decide_review::may_take(self, by, review, it)) }
        });
        offers.collect()
    }
}

/// A fork at a workflow's last step would only hear of the failure again.
fn fork_step(t: &Transition, history: &History) -> u32 {
    let last = history.calls.iter().rfind(|call| call.step > 0 && !call.happened() && call.step + 1 >= t.task.step);
    last.filter(|_| t.task.status == Status::Failed).map_or(t.task.step.max(1), |call| call.step)
}
