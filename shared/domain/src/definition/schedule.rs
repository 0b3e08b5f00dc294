//! A schedule: tasks started by the clock.

use chrono_tz::Tz;
use croner::{
    Cron,
    parser::{CronParser, FixedTimeRule},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    id::{Name, Tenant, UserName},
    protocol::no_arguments,
    time::{Span, Time},
    word_enum,
};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Schedule {
    pub cron: CronPattern,
    #[schemars(with = "Option<String>")]
    pub timezone: Option<Tz>,
    pub tenant: Tenant,
    pub user: UserName,
    pub agent: Name,
    #[serde(default = "no_arguments")]
    pub input: Value,
    #[serde(default)]
    pub overlap: Overlap,
    #[serde(default)]
    pub missed: Missed,
    pub until: Option<Time>,
}

word_enum! {
    /// What an occurrence does while the task of the one before has not ended.
    #[derive(Default)]
    pub enum Overlap {
        #[default]
        Skip,
        Allow,
        /// Cancels that task and starts a new one.
        Replace,
    }
}

word_enum! {
    /// What becomes of occurrences that passed while no reaper ran.
    #[derive(Default)]
    pub enum Missed {
        /// The latest runs, late.
        #[default]
        RunOnce,
        Skip,
    }
}

/// Five fields, or six with seconds first.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(with = "String")]
pub struct CronPattern {
    source: String,
    cron: Cron,
}

impl TryFrom<String> for CronPattern {
    type Error = String;

    fn try_from(source: String) -> Result<Self, String> {
        // Or a list such as `30 2,14` would count as an interval, and lose or repeat a run when the clocks change.
        let parser = CronParser::builder().fixed_time_rule(FixedTimeRule::NoWildcard).build();
        let cron = parser.parse(&source).map_err(|error| format!("{source:?} is not a cron pattern: {error}"))?;
        Ok(Self { source, cron })
    }
}

impl From<CronPattern> for String {
    fn from(pattern: CronPattern) -> Self {
        pattern.source
    }
}

impl Schedule {
    /// An occurrence that is noticed later than this counts as missed.
    const GRACE: Span = Span::secs(60);

    pub fn zone(&self) -> Tz {
        self.timezone.unwrap_or(Tz::UTC)
    }

    /// The occurrences after `time`. A local time that the clocks skip comes at the end of the gap, and one that
    /// they repeat comes once.
    pub fn after(&self, time: Time) -> impl Iterator<Item = Time> {
        let next = move |time: &Time| {
            let whole_second = chrono::SubsecRound::trunc_subsecs(*time, 0).with_timezone(&self.zone());
            Some(self.cron.cron.find_next_occurrence(&whole_second, false).ok()?.to_utc())
        };
        std::iter::successors(next(&time), next).take_while(|time| self.until.is_none_or(|until| *time <= until))
    }

    /// The occurrence to run now, given the earliest that has not been dealt with.
    pub fn due(&self, earliest: Time, now: Time) -> Option<Time> {
        let end = chrono::SubsecRound::trunc_subsecs(self.until.map_or(now, |until| until.min(now)), 0);
        let latest = self.cron.cron.find_previous_occurrence(&end.with_timezone(&self.zone()), true);
        let latest = latest.map_or(earliest, |latest| latest.to_utc().max(earliest));
        (self.missed == Missed::RunOnce || now <= latest + Self::GRACE).then_some(latest)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn daily(cron: &str, missed: &str) -> Schedule {
        let schedule = json!({"cron": cron, "timezone": "America/New_York", "tenant": "t", "user": "u", "agent": "a", "missed": missed});
        serde_json::from_value(schedule).unwrap()
    }

    fn three_runs(cron: &str, after: &str) -> Vec<String> {
        let schedule = daily(cron, "skip");
        let runs = schedule.after(after.parse().unwrap()).take(3);
        runs.map(|run| run.with_timezone(&schedule.zone()).format("%d %H:%M%z").to_string()).collect()
    }

    #[test]
    fn daylight_saving_neither_drops_nor_doubles_a_daily_run() {
        let (spring, autumn) = ("2027-03-13T00:00:00-05:00", "2027-11-06T00:00:00-04:00");
        assert_eq!(three_runs("0 18 * * *", spring), ["13 18:00-0500", "14 18:00-0400", "15 18:00-0400"]);
        assert_eq!(three_runs("0 18 * * *", autumn), ["06 18:00-0400", "07 18:00-0500", "08 18:00-0500"]);
        assert_eq!(three_runs("30 2 * * *", spring), ["13 02:30-0500", "14 03:00-0400", "15 02:30-0400"]);
        assert_eq!(three_runs("30 2 * * *", autumn), ["06 02:30-0400", "07 02:30-0500", "08 02:30-0500"]);
        assert_eq!(three_runs("30 1 * * *", spring), ["13 01:30-0500", "14 01:30-0500", "15 01:30-0400"]);
        assert_eq!(three_runs("30 1 * * *", autumn), ["06 01:30-0400", "07 01:30-0400", "08 01:30-0500"]);
        assert_eq!(
            three_runs("30 2,14 * * *", "2027-03-14T00:00:00-05:00"),
            ["14 03:00-0400", "14 14:30-0400", "15 02:30-0400"]
        );
        assert_eq!(
            three_runs("30 1,13 * * *", "2027-11-07T00:00:00-04:00"),
            ["07 01:30-0400", "07 13:30-0500", "08 01:30-0500"]
        );
    }

    #[test]
    fn a_repeated_time_does_not_come_again_when_asked_from_inside_the_repeated_hour() {
        assert_eq!(three_runs("30 1 * * *", "2027-11-07T01:10:00-05:00")[0], "08 01:30-0500");
    }

    #[test]
    fn missed_runs_follow_the_policy() {
        let time = |text: &str| text.parse::<Time>().unwrap();
        let (earliest, late) = (time("2027-01-01T18:00:00-05:00"), time("2027-01-04T09:00:00-05:00"));
        assert_eq!(daily("0 18 * * *", "run_once").due(earliest, late), Some(time("2027-01-03T18:00:00-05:00")));
        assert_eq!(daily("0 18 * * *", "skip").due(earliest, late), None);
        assert_eq!(daily("0 18 * * *", "skip").due(earliest, earliest + Span::secs(2)), Some(earliest));
    }
}
