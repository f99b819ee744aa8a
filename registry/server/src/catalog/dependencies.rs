//! How an outage spreads to the tools that depend on it.

use std::collections::{BTreeSet, HashMap};

use toolwright::ToolSpec;

use super::{Catalog, Entry};

impl Catalog {
    /// The capability, down or gone, that keeps `tool` from working fully.
    pub(super) fn failed_dependency(&self, tool: &ToolSpec) -> Option<&str> {
        let failing = || self.derived.failing.get_or_init(|| self.find_failing());
        tool.contract().depends_on.iter().find_map(|name| failing().get(name)).map(String::as_str)
    }

    /// A capability fails once each tool that offers it is down or depends on one that fails.
    fn find_failing(&self) -> HashMap<String, String> {
        let is_down = |(entry, tool): (&Entry, &ToolSpec)| {
            entry.probed_standing(Some(tool.id().name())).is_down()
        };
        let tools =
            self.live().filter(|it| it.contract.names_others).flat_map(|it| it.contract.tools());
        let needed: BTreeSet<_> = tools.flat_map(|tool| &tool.contract().depends_on).collect();
        let roots = needed.into_iter().filter(|name| self.providers(name).into_iter().all(is_down));
        let mut waiting: Vec<_> = roots.map(|name| (name, name)).collect();
        let mut failing = HashMap::new();
        while let Some((name, root)) = waiting.pop() {
            if failing.contains_key(name) {
                continue;
            }
            failing.insert(name.clone(), root.clone());
            let fails = |offer: (&Entry, &ToolSpec)| {
                is_down(offer)
                    || offer.1.contract().depends_on.iter().any(|n| failing.contains_key(n))
            };
            let next = self
                .dependants(name)
                .into_iter()
                .filter_map(|(_, t)| t.contract().capability.as_ref());
            waiting.extend(
                next.filter(|n| self.providers(n).into_iter().all(fails)).map(|next| (next, root)),
            );
        }
        failing
    }
}
