//! The admin's policy, arranged so that what it says of a tool is worked out once.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    sync::{Arc, Mutex},
};

use toolwright::{ToolId, ToolSpec};
use toolwright_client::api::{Fallback, Policy, Role, Token};
use toolwright_contract::names::parse_duration;
use wildmatch::WildMatchPattern;

use super::Contract;
use crate::{secrets::sha256, settings::millis, store::Quota};

/// Only `*` is special, since an imported name may hold anything else.
pub type Pattern = WildMatchPattern<'*', '\0'>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rule {
    Access(usize),
    Confirm,
    Disabled,
    Limit(usize),
}

/// Every pattern of a policy, with its rule.
pub fn patterns(policy: &Policy) -> impl Iterator<Item = (&String, Rule)> {
    let access = policy.access.iter().zip(0..).map(|(rule, at)| (&rule.tools, Rule::Access(at)));
    let limits =
        policy.rate_limits.iter().zip(0..).map(|(rule, at)| (&rule.tools, Rule::Limit(at)));
    let lists =
        access.chain([(&policy.confirm, Rule::Confirm), (&policy.disabled, Rule::Disabled)]);
    lists.chain(limits).flat_map(|(patterns, rule)| patterns.iter().map(move |it| (it, rule)))
}

#[derive(Default)]
pub struct Rules {
    pub policy: Policy,
    /// By the toolset that they spell out, or by the empty name if they do not.
    patterns: HashMap<String, Vec<(Pattern, Rule)>>,
    subjects: HashSet<String>,
    /// For each rate limit. A name stays while its rule counts the same calls.
    quotas: Vec<Quota>,
}

/// What the policy says of one tool.
#[derive(Debug, Default, PartialEq)]
pub struct Ruling {
    pub access: Vec<usize>,
    pub needs_approval: bool,
    pub is_disabled: bool,
    pub limits: Vec<usize>,
}

/// How a viewer's contract differs from the published one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Mask {
    pub hidden: Vec<usize>,
    /// Tools whose server has withdrawn a hint.
    pub distrusted: BTreeSet<String>,
    /// Other tools and capabilities that must not be named.
    pub withheld: BTreeSet<String>,
}

/// What the policy says of one contract.
#[derive(Debug, Default)]
pub struct Rulings {
    by_tool: HashMap<Box<str>, Ruling>,
    /// Whether only the broker can enforce it.
    pub needs_broker: bool,
    pub asks_approval: bool,
    /// Altered contracts with their fingerprints.
    pub views: Mutex<HashMap<Mask, (Arc<Contract>, String)>>,
}

impl Rulings {
    pub fn of(&self, tool: &str) -> &Ruling {
        static NONE: Ruling = Ruling {
            access: Vec::new(),
            needs_approval: false,
            is_disabled: false,
            limits: Vec::new(),
        };
        self.by_tool.get(tool).unwrap_or(&NONE)
    }

    pub fn is_empty(&self) -> bool {
        self.by_tool.is_empty()
    }
}

/// All of a caller that decides what it sees, so that callers who see the same share one view.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Viewer {
    subjects: Vec<String>,
    is_admin: bool,
    developer: Option<String>,
    pub is_first_release: bool,
}

impl Viewer {
    pub fn manages(&self, owner: &str) -> bool {
        self.is_admin || self.developer.as_deref() == Some(owner)
    }
}

impl Rules {
    pub fn new(policy: Policy) -> Self {
        let mut by_toolset = HashMap::<_, Vec<_>>::new();
        for (text, rule) in patterns(&policy) {
            let toolset = text.split('.').next().filter(|it| !it.contains('*')).unwrap_or_default();
            by_toolset.entry(toolset.to_owned()).or_default().push((Pattern::new(text), rule));
        }
        let quotas = policy.rate_limits.iter().map(|rule| {
            let per = parse_duration(&rule.per).map_or(1, millis);
            let name = sha256(&serde_json::json!([rule.tools, per]).to_string())[..16].into();
            Quota { name, calls: rule.calls, per }
        });
        let subjects = policy.access.iter().flat_map(|rule| rule.allow.clone()).collect();
        Self { patterns: by_toolset, subjects, quotas: quotas.collect(), policy }
    }

    pub fn is_silent(&self) -> bool {
        self.patterns.is_empty() && !self.denies_by_default()
    }

    pub fn denies_by_default(&self) -> bool {
        self.policy.default == Some(Fallback::Deny)
    }

    pub fn ruling(&self, id: &ToolId) -> Ruling {
        let (text, mut ruling) = (id.to_string(), Ruling::default());
        let patterns =
            [id.toolset(), ""].into_iter().filter_map(|it| self.patterns.get(it)).flatten();
        for (_, rule) in patterns.filter(|(pattern, _)| pattern.matches(&text)) {
            match *rule {
                Rule::Access(at) => ruling.access.push(at),
                Rule::Confirm => ruling.needs_approval = true,
                Rule::Disabled => ruling.is_disabled = true,
                Rule::Limit(at) => ruling.limits.push(at),
            }
        }
        for rules in [&mut ruling.access, &mut ruling.limits] {
            rules.sort_unstable();
            rules.dedup();
        }
        ruling
    }

    pub fn rulings(&self, tools: &[ToolSpec]) -> Arc<Rulings> {
        let each = tools.iter().map(|tool| (tool.id().name().into(), self.ruling(tool.id())));
        let by_tool: HashMap<_, _> =
            each.filter(|(_, ruling)| *ruling != Ruling::default()).collect();
        let asks_approval = by_tool.values().any(|ruling| ruling.needs_approval);
        let needs_broker =
            asks_approval || by_tool.values().any(|ruling| !ruling.limits.is_empty());
        Arc::new(Rulings { by_tool, needs_broker, asks_approval, views: Mutex::default() })
    }

    pub fn viewer(&self, token: &Token) -> Viewer {
        let groups = token.groups.iter().map(|group| format!("group:{group}"));
        let all = ["*".into(), format!("principal:{}", token.principal)].into_iter().chain(groups);
        Viewer {
            subjects: all.filter(|subject| self.subjects.contains(subject)).collect(),
            is_admin: token.role == Role::Admin,
            developer: (token.role == Role::Developer).then(|| token.principal.clone()),
            is_first_release: false,
        }
    }

    /// The subject by which an access rule lets a viewer in.
    pub fn admitting<'a>(&self, rule: usize, viewer: &'a Viewer) -> Option<&'a String> {
        viewer.subjects.iter().find(|subject| self.policy.access[rule].allow.contains(subject))
    }

    /// For one who does not manage the tool.
    pub fn shows(&self, ruling: &Ruling, viewer: &Viewer) -> bool {
        let is_open = ruling.access.is_empty() && !self.denies_by_default();
        !ruling.is_disabled
            && (is_open || ruling.access.iter().any(|at| self.admitting(*at, viewer).is_some()))
    }

    pub fn quotas(&self, ruling: &Ruling, principal: &str) -> Vec<Quota> {
        let own = |it: &Quota| Quota { name: format!("{}:{principal}", it.name), ..*it };
        let mut quotas: Vec<_> = ruling.limits.iter().map(|at| own(&self.quotas[*at])).collect();
        // Rules that count the same calls share a count, and the strictest holds.
        quotas.sort_by(|a, b| (&a.name, a.calls).cmp(&(&b.name, b.calls)));
        quotas.dedup_by(|a, b| a.name == b.name);
        quotas
    }
}
