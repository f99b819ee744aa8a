//! Setting the policy, and explaining what it says.

use std::{collections::BTreeSet, mem::discriminant};

use toolwright::ToolId;
use toolwright_client::api::{AccessQuery, AccessVerdict, Fallback, Policy, Role, Token};
use toolwright_contract::{names, selection::suggestion};

use super::{Session, admin::is_in_force};
use crate::{
    catalog::{
        Catalog, Draft,
        policy::{Pattern, Rule, patterns},
        row, shown,
    },
    error::{Result, invalid},
    limits,
    replica::Queue,
    rows::RulesRow,
};

const KEYS: [&str; 8] = [
    "access",
    "confirm",
    "default",
    "disabled",
    "optionalCapabilities",
    "rateLimits",
    "sharedEndpoints",
    "vocabulary",
];

impl Session {
    /// The rules that the admin has set.
    pub async fn policy(&self) -> Result<Policy> {
        Ok(self.catalog(Role::Admin).await?.rules.policy.clone())
    }

    /// Replaces those rules, unless that drops one. What is already published stays.
    pub async fn set_policy(&self, policy: Policy) -> Result<Policy> {
        self.edit_policy(false, move |_| policy.clone()).await
    }

    /// Replaces those rules, even if that drops some.
    pub async fn force_policy(&self, policy: Policy) -> Result<Policy> {
        self.edit_policy(true, move |_| policy.clone()).await
    }

    pub(crate) async fn edit_policy(
        &self,
        may_drop: bool,
        edit: impl Fn(Policy) -> Policy + Send + Sync + 'static,
    ) -> Result<Policy> {
        let plan = move |_: &Session, catalog: &Catalog, draft: &mut Draft| {
            let old = &catalog.rules.policy;
            let mut policy = checked(edit(old.clone()))?;
            let (dropped, added) = (lacking(old, &policy), lacking(&policy, old));
            if !dropped.is_empty() && !may_drop {
                refuse!(DropsGuard, "this policy drops {dropped}; keep that, or add --drop-guards")
            }
            if *old != policy {
                draft.put(row::POLICY, "", &RulesRow::from(&policy));
                let parts = [
                    ("dropped guards:", dropped),
                    ("added", added),
                    ("now", grants_since(old, &policy)),
                ]
                .into_iter();
                let parts = parts
                    .filter(|(_, rules)| !rules.is_empty())
                    .map(|(what, rules)| format!("{what} {rules}"));
                draft.note("policy_set", "policy".into(), Some(Vec::from_iter(parts).join("; ")));
            }
            policy.warnings = idle_rules(catalog, &policy);
            Ok(policy)
        };
        Ok(self.change(Role::Admin, Queue::AfterOneTry, plan).await?.0)
    }

    /// Whether a principal may call a tool, with all that its tokens give it.
    pub async fn access(&self, query: AccessQuery) -> Result<AccessVerdict> {
        let (catalog, now) = (self.catalog(Role::Admin).await?, self.replica.settings.clock.now());
        let (id, rules): (ToolId, _) = (query.tool.parse().map_err(invalid)?, &catalog.rules);
        let having = catalog.versions(id.toolset()).iter().find(|entry| entry.has(id.name()));
        let entry = having.map_or_else(|| shown(&catalog, id.toolset(), None), Ok)?;
        entry.contract.whole_tool(id.name())?;
        let tokens = catalog.tokens.values().map(|it| &it.token);
        let tokens: Vec<_> =
            tokens.filter(|it| it.principal == query.principal && is_in_force(it, now)).collect();
        let groups = tokens.iter().flat_map(|it| it.groups.clone()).chain(query.groups).collect();
        let role = tokens.iter().map(|it| it.role).max().unwrap_or_default();
        let viewer =
            rules.viewer(&build!(Token { principal: query.principal.clone(), role, groups }));
        let (ruling, mut reasons) = (entry.rulings.of(id.name()), Vec::new());
        let mut say = |holds: bool, reason: &str| reasons.extend(holds.then(|| reason.to_owned()));
        say(
            tokens.is_empty(),
            "it has no token here; name the groups that its identity provider gives it",
        );
        say(ruling.is_disabled, "`disabled` names the tool, so nobody may call it");
        say(
            viewer.manages(&entry.record.owner),
            "it is the tool's owner or an admin, whom no access rule binds",
        );
        for &at in &ruling.access {
            let (rule, number) = (&rules.policy.access[at], at + 1);
            let whom = rules
                .admitting(at, &viewer)
                .cloned()
                .unwrap_or_else(|| format!("only [{}]", rule.allow.join(", ")));
            say(true, &format!("access rule {number} ({}) allows {whom}", rule.tools.join(", ")));
        }
        let fallback =
            if rules.denies_by_default() { "the default is `deny`" } else { "so it is open" };
        say(ruling.access.is_empty(), &format!("no access rule names the tool, and {fallback}"));
        say(ruling.needs_approval, "`confirm` names the tool, so each call needs approval");
        for limit in ruling.limits.iter().map(|at| &rules.policy.rate_limits[*at]) {
            say(true, &format!("a rate limit allows {} calls in {}", limit.calls, limit.per));
        }
        let allows = |viewer| !ruling.is_disabled && catalog.shows(entry, id.name(), &viewer);
        let allowed = allows(viewer);
        for token in tokens.iter().filter(|it| allowed && !allows(rules.viewer(it))) {
            say(true, &format!("its token {} is denied, as it lacks the group or role", token.id));
        }
        Ok(build!(AccessVerdict { allowed, reasons }))
    }
}

fn section(rule: Rule) -> &'static str {
    match rule {
        Rule::Access(_) => "access",
        Rule::Confirm => "confirm",
        Rule::Disabled => "disabled",
        Rule::Limit(_) => "rateLimits",
    }
}

/// The rules of `policy` whose tools `other` does not name in the same section, in words.
fn lacking(policy: &Policy, other: &Policy) -> String {
    let same: BTreeSet<_> = patterns(other).map(|(text, rule)| (text, section(rule))).collect();
    let wider: Vec<_> = patterns(other)
        .filter(|(text, _)| text.contains('*'))
        .map(|(text, rule)| (Pattern::new(text), rule))
        .collect();
    let is_kept = |text: &String, rule: Rule| {
        // A wider rule of access may let in anybody, so it does not stand for a narrower one.
        let covers = |(pattern, of): &(Pattern, Rule)| {
            discriminant(of) == discriminant(&rule) && pattern.matches(text)
        };
        same.contains(&(text, section(rule)))
            || (!matches!(rule, Rule::Access(_)) && wider.iter().any(covers))
    };
    let lost = patterns(policy).filter(|(text, rule)| !is_kept(text, *rule));
    let lost = lost.map(|(text, rule)| format!("`{text}` in `{}`", section(rule)));
    let denies = |policy: &Policy| policy.default == Some(Fallback::Deny);
    let lost: Vec<_> = (denies(policy) && !denies(other))
        .then(|| "the default `deny`".into())
        .into_iter()
        .chain(lost)
        .collect();
    listed(lost)
}

/// The rules of access and the limits that are new or changed, in words.
fn grants_since(old: &Policy, new: &Policy) -> String {
    let grants = |policy: &Policy| -> BTreeSet<_> {
        let access = policy.access.iter().map(|it| (&it.tools, it.allow.join(" ")));
        let limits = policy
            .rate_limits
            .iter()
            .map(|it| (&it.tools, format!("{} calls in {}", it.calls, it.per)));
        access
            .chain(limits)
            .map(|(tools, what)| format!("`{:.200}` allows {what:.200}", tools.join(" ")))
            .collect()
    };
    listed(grants(new).difference(&grants(old)).cloned().collect())
}

fn listed(mut rules: Vec<String>) -> String {
    if rules.len() > 50 {
        let more = format!("{} more", rules.len() - 50);
        rules.splice(50.., [more]);
    }
    rules.join(", ")
}

fn idle_rules(catalog: &Catalog, policy: &Policy) -> Vec<String> {
    let ids: BTreeSet<_> =
        catalog.live().flat_map(|it| it.contract.tools()).map(|it| it.id().to_string()).collect();
    let is_idle = |(text, _): &(&String, Rule)| {
        let (start, pattern) = (text.split('*').next().unwrap_or_default(), Pattern::new(text));
        !ids.range(start.to_owned()..)
            .take_while(|id| id.starts_with(start))
            .any(|id| pattern.matches(id))
    };
    let warn = |(text, rule): (&String, Rule)| {
        format!(
            "`{text}` in `{}` matches no tool{}",
            section(rule),
            suggestion(ids.iter().map(String::as_str), text)
        )
    };
    patterns(policy).filter(is_idle).take(50).map(warn).collect()
}

fn checked(mut policy: Policy) -> Result<Policy> {
    if let Some(field) = policy.unknown_field() {
        let hint = Some(suggestion(KEYS, field)).filter(|hint| !hint.is_empty());
        let hint = hint.unwrap_or(format!("; it has {}", KEYS.join(", ")));
        refuse!(InvalidRequest, "a policy has no field `{field:.128}`{hint}")
    }
    policy.warnings.clear();
    if patterns(&policy).count() > limits::PATTERNS {
        refuse!(TooLarge, "the policy has over {} patterns; join some with `*`", limits::PATTERNS)
    }
    let is_pattern = |text: &str| {
        text.contains(['.', '*'])
            && text.trim() == text
            && text.len() <= 512
            && !text.contains(names::is_unseen)
    };
    if let Some((text, _)) = patterns(&policy).find(|(text, _)| !is_pattern(text)) {
        refuse!(InvalidRequest, "{text:.128?} names no tool; write `toolset.tool` or `toolset.*`")
    }
    let is_subject = |it: &&String| {
        *it == "*"
            || matches!(it.split_once(':'), Some(("principal" | "group", name)) if names::check_tool(name).is_ok())
    };
    if let Some(subject) =
        policy.access.iter().flat_map(|rule| &rule.allow).find(|it| !is_subject(it))
    {
        refuse!(
            InvalidRequest,
            "{subject:.128?} names nobody; write `principal:NAME`, `group:NAME` or `*`"
        )
    }
    for limit in &policy.rate_limits {
        names::parse_duration(&limit.per).map_err(invalid)?;
        if limit.calls == 0 {
            refuse!(InvalidRequest, "a rate limit allows no call; put its tools in `disabled`")
        }
    }
    if policy.vocabulary.len() > limits::VOCABULARY_WORDS {
        refuse!(TooLarge, "the vocabulary is past {} words; shorten it", limits::VOCABULARY_WORDS)
    }
    policy.shared_endpoints.iter().try_for_each(|url| names::check_url(url)).map_err(invalid)?;
    for (word, name) in std::mem::take(&mut policy.vocabulary) {
        let (word, name) = (word.trim().to_lowercase(), name.trim().to_owned());
        if [&word, &name].iter().any(|text| text.is_empty() || text.len() > 128) {
            refuse!(InvalidRequest, "a vocabulary's words and names have 1 to 128 bytes each")
        }
        if policy.vocabulary.insert(word.clone(), name.clone()).is_some_and(|other| other != name) {
            refuse!(InvalidRequest, "the vocabulary gives {word:?} two names; keep one")
        }
    }
    Ok(policy)
}
