//! A tenant's spend cap, and how much of it is used.

use std::{fmt, str::FromStr};

use leasehold_base::{id::Tenant, money::Money, time::Span};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// Written like `500/30d`.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(into = "String")]
pub struct SpendCap {
    pub max: Money,
    pub window: Span,
}

impl FromStr for SpendCap {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (max, window) = text.split_once('/').ok_or("expected an amount and a window, such as 500/30d")?;
        let cap = Self { max: max.trim().parse()?, window: window.trim().parse()? };
        let is_within_range = (Span::secs(1)..=SpendingView::MAX_WINDOW).contains(&cap.window);
        is_within_range.then_some(cap).ok_or_else(|| format!("the window is from 1s to {}", SpendingView::MAX_WINDOW))
    }
}

impl fmt::Display for SpendCap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.max, self.window)
    }
}

impl From<SpendCap> for String {
    fn from(cap: SpendCap) -> Self {
        cap.to_string()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = Spending)]
pub struct SpendingView {
    pub tenant: Tenant,
    pub max_cost: Money,
    pub window: Span,
    /// Within the window, of all that had a price.
    pub spent: Money,
}

/// Each share of the cap that is announced, with its event.
const MARKS: [(u32, &str); 2] = [(80, "spend_cap.approaching"), (100, "spend_cap.reached")];
/// A rolling sum hovers about a mark, so it must fall this many points below one before that is announced again.
const SLACK_PERCENT: u32 = 10;

impl SpendingView {
    pub const MAX_WINDOW: Span = Span::days(366);

    pub fn is_at_cap(&self) -> bool {
        self.spent >= self.max_cost
    }

    /// The highest mark that now counts as announced, and the events that this takes.
    pub fn passed_since(&self, announced: u32) -> (u32, Vec<&'static str>) {
        let holds = |(mark, _): &(u32, _)| {
            self.spent >= self.max_cost.percent(if *mark <= announced { mark - SLACK_PERCENT } else { *mark })
        };
        let passed: Vec<_> = MARKS.into_iter().filter(holds).collect();
        let news = passed.iter().filter(|(mark, _)| *mark > announced).map(|(_, event)| *event).collect();
        (passed.last().map_or(0, |(mark, _)| *mark), news)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_mark_is_announced_once_until_spending_has_clearly_fallen() {
        let mut announced = 0;
        let events = ["79.9", "80", "75", "100", "95", "101", "89", "100", "0", "200"].map(|spent| {
            let (tenant, max_cost) = ("acme".parse().unwrap(), "100".parse().unwrap());
            let spending = SpendingView { tenant, max_cost, window: Span::days(1), spent: spent.parse().unwrap() };
            let news;
            (announced, news) = spending.passed_since(announced);
            news.len()
        });
        assert_eq!(events, [0, 1, 0, 1, 0, 0, 0, 1, 0, 2]);
    }
}
