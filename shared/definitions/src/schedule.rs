//! A schedule: tasks started by the clock.

use std::sync::LazyLock;

use croner::{
    Cron,
    parser::{CronParser, FixedTimeRule},
};
use jiff::{
    Timestamp, ZonedDateTime,
    tz::{TimeZone, TimeZoneDatabase},
};
use leasehold_base::{
    id::{Name, Tenant, UserName},
    json::empty_object,
    time::{Span, Time},
    word_enum,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Schedule {
    pub cron: CronPattern,
    #[schemars(with = "Option<String>")]
    pub timezone: Option<Zone>,
    pub tenant: Tenant,
    pub user: UserName,
    pub agent: Name,
    #[serde(default = "empty_object")]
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

/// The copy in the binary, so that a whole fleet agrees, unless `TZDIR` names a folder with newer rules.
static ZONES: LazyLock<TimeZoneDatabase> = LazyLock::new(|| {
    let stated = std::env::var_os("TZDIR").and_then(|folder| TimeZoneDatabase::from_dir(folder).ok());
    stated.unwrap_or_else(TimeZoneDatabase::bundled)
});

/// An IANA time zone.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Zone(TimeZone);

impl TryFrom<String> for Zone {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        // A folder of zones also holds files such as `localtime`, which mean something else on every machine.
        let is_place = name.starts_with(char::is_uppercase) && name != "Factory";
        let zone = ZONES.get(&name).ok().filter(|zone| is_place && zone.iana_name() == Some(&name));
        zone.map(Self).ok_or_else(|| format!("{name:?} is not a time zone such as Europe/Berlin or UTC"))
    }
}

impl From<Zone> for String {
    fn from(zone: Zone) -> Self {
        zone.0.iana_name().unwrap_or("UTC").into()
    }
}

fn utc(local: &ZonedDateTime) -> Option<Time> {
    Time::from_timestamp(local.timestamp().as_second(), 0)
}

impl Schedule {
    /// An occurrence that is noticed later than this counts as missed.
    const GRACE: Span = Span::secs(60);

    pub fn zone(&self) -> Zone {
        self.timezone.clone().unwrap_or(Zone(TimeZone::UTC))
    }

    /// To the whole second.
    fn local(&self, time: Time) -> Option<ZonedDateTime> {
        Some(Timestamp::from_second(time.timestamp()).ok()?.to_zoned_datetime(self.zone().0))
    }

    /// Not so for the 30th of February.
    pub(super) fn ever_occurs(&self) -> bool {
        self.local(Time::UNIX_EPOCH).is_some_and(|start| self.cron.cron.find_next_occurrence(&start, false).is_ok())
    }

    /// The occurrences after `time`. A local time that the clocks skip comes at the end of the gap, and one that
    /// they repeat comes once.
    pub fn after(&self, time: Time) -> impl Iterator<Item = Time> {
        let next = move |time: &Time| utc(&self.cron.cron.find_next_occurrence(&self.local(*time)?, false).ok()?);
        std::iter::successors(next(&time), next).take_while(|time| self.until.is_none_or(|until| *time <= until))
    }

    /// The occurrence to run now, given the earliest that has not been dealt with.
    pub fn due(&self, earliest: Time, now: Time) -> Option<Time> {
        let end = self.local(self.until.map_or(now, |until| until.min(now)));
        let latest = end.and_then(|end| utc(&self.cron.cron.find_previous_occurrence(&end, true).ok()?));
        let latest = latest.map_or(earliest, |latest| latest.max(earliest));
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
        runs.map(|run| schedule.local(run).unwrap().strftime("%d %H:%M%z").to_string()).collect()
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

    /// British Columbia stopped changing its clocks in 2026.
    #[test]
    fn zones_follow_the_rules_of_today() {
        let zone = Some(Zone::try_from("America/Vancouver".to_owned()).unwrap());
        let schedule = Schedule { timezone: zone, ..daily("0 9 * * *", "skip") };
        let next = schedule.after("2027-01-10T00:00:00Z".parse().unwrap()).next();
        assert_eq!(next, "2027-01-10T16:00:00Z".parse().ok());
        for name in ["Factory", "europe/berlin", "Etc/Unknown", "Mars/Olympus"] {
            assert!(Zone::try_from(name.to_owned()).is_err(), "{name}");
        }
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
