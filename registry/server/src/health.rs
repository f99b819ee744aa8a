//! The rules that turn probes into health.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use toolwright::{Drift, DriftKind, call::Probe};
use toolwright_client::api::{Health, Instance, Kind};

const FAILURES_UNTIL_DOWN: u8 = 3;

/// The failures in a row at one probed URL.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Streak {
    failures: u8,
    reason: Option<String>,
    /// How its server strayed from the contract at the last probe that reached it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub drift: Vec<Drift>,
}

impl Streak {
    pub fn of_tool<'a>(&'a self, tool: &'a str) -> impl Iterator<Item = &'a Drift> {
        let from = self.drift.partition_point(|it| *it.tool < *tool);
        self.drift[from..].iter().take_while(move |it| it.tool == tool)
    }
}

/// By probed URL. A URL with no verdict yet is missing.
pub type Streaks = BTreeMap<String, Streak>;

pub fn advance(before: Option<&Streak>, finding: Probe) -> Option<Streak> {
    match finding {
        Probe::Pass => Some(Streak::default()),
        Probe::Fail(reason) => {
            // Capped, so that a provider that stays down causes no further writes.
            let failures = before.map_or(0, |streak| streak.failures).min(FAILURES_UNTIL_DOWN - 1);
            let drift = before.map(|streak| streak.drift.clone()).unwrap_or_default();
            Some(Streak { failures: failures + 1, reason: Some(reason), drift })
        }
        Probe::NothingToProbe => None,
        _ => before.cloned(),
    }
}

/// Health, with the reason if it is not good.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Standing {
    pub health: Health,
    pub reason: Option<String>,
}

impl Standing {
    pub fn degraded(reason: String) -> Self {
        Self { health: Health::Degraded, reason: Some(reason) }
    }

    pub fn is_down(&self) -> bool {
        self.health == Health::Down
    }

    fn of(streak: &Streak) -> Self {
        let (health, count) = match streak.failures {
            0 => return Self { health: Health::Healthy, reason: None },
            1 => (Health::Degraded, "the last probe"),
            2 => (Health::Degraded, "the last two probes"),
            _ => (Health::Down, "at least three probes in a row"),
        };
        let cause = streak.reason.as_deref().unwrap_or_default();
        Self { health, reason: Some(format!("{count} failed: {cause}")) }
    }

    /// Of one instance, or of one tool there: the worse of what their probes have found.
    pub fn at(streaks: &Streaks, kind: Kind, instance: &Instance, tool: Option<&str>) -> Self {
        let of_tool = tool.and_then(|tool| instance.tool_health.get(tool));
        let found = probed(kind, instance).into_iter().chain(of_tool);
        let found = found.filter_map(|url| streaks.get(url)).flat_map(|streak| {
            let drift = tool.into_iter().flat_map(|tool| streak.of_tool(tool));
            drift.filter_map(Self::of_drift).chain([Self::of(streak)])
        });
        found.max_by_key(|standing| standing.health).unwrap_or_default()
    }

    /// New words change nothing for callers, and must not reach a model in a reason.
    pub fn of_drift(drift: &Drift) -> Option<Self> {
        let health = if drift.disables() { Health::Down } else { Health::Degraded };
        let reason = || Some(format!("it has drifted: {}", drift.message));
        (drift.kind != DriftKind::Description).then(|| Self { health, reason: reason() })
    }

    pub fn down(reason: &str) -> Self {
        Self { health: Health::Down, reason: Some(reason.into()) }
    }

    /// Of a whole that is usable while any of its parts is.
    pub fn of_parts(parts: impl IntoIterator<Item = Self>) -> Self {
        let worse = |a: Self, b: Self| {
            let are_down = a.is_down() && b.is_down();
            let worst = if b.health > a.health { b } else { a };
            if are_down {
                worst
            } else {
                Self { health: worst.health.min(Health::Degraded), ..worst }
            }
        };
        parts.into_iter().reduce(worse).unwrap_or_default()
    }
}

/// The URL whose probe judges the instance as a whole.
pub fn probed(kind: Kind, instance: &Instance) -> Option<&String> {
    if matches!(kind, Kind::Grpc | Kind::Mcp) {
        Some(&instance.url)
    } else {
        instance.health.as_ref()
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(6), ..Default::default() })]

        #[test]
        fn health_follows_the_failures_since_the_last_pass(
            probes in prop::collection::vec(any::<Option<bool>>(), 0..300),
        ) {
            let finding = |probe: &Option<bool>| match probe {
                Some(true) => Probe::Pass,
                Some(false) => Probe::Fail("no".into()),
                None => Probe::Inconclusive("out of files".into()),
            };
            let streak = probes.iter().fold(None, |s, probe| advance(s.as_ref(), finding(probe)));
            let verdicts: Vec<_> = probes.into_iter().flatten().collect();
            let expected = match verdicts.iter().rev().take_while(|passed| !**passed).count() {
                _ if verdicts.is_empty() => Health::Unknown,
                0 => Health::Healthy,
                1 | 2 => Health::Degraded,
                _ => Health::Down,
            };
            prop_assert_eq!(streak.as_ref().map(Standing::of).unwrap_or_default().health, expected);
        }

        #[test]
        fn a_whole_is_down_only_if_every_part_is(failures in prop::collection::vec(0..4u8, 1..6)) {
            let part = |&failures| Standing::of(&Streak { failures, ..Streak::default() });
            let whole = Standing::of_parts(failures.iter().map(part));
            prop_assert_eq!(whole.is_down(), failures.iter().all(|count| *count == 3));
            prop_assert_eq!(whole.health == Health::Healthy, failures.iter().all(|n| *n == 0));
        }
    }
}
