//! Walks two shapes side by side to find where a sender may send what a receiver refuses.
//!
//! Finding no gap is a proof. A gap is only a suspicion until it has a witness.

use std::collections::{BTreeSet, HashMap, HashSet};

use jsonschema::canonical::{self, Containment};
use serde_json::{Value, json};

use super::shape::{ANYTHING, Budget, Case, Condition, Id, NOTHING, Rule, Shape};

const MAX_STEPS: usize = 400_000;
const MAX_DEPTH: usize = 64;
/// The most gaps that are kept for one node.
const MAX_GAPS: usize = 100;
/// The size of the largest question to the algebra. It cannot be interrupted, and its cost grows
/// steeply with size.
const MAX_PROOF_SIZE: usize = 120;

/// From a value to one of its parts.
#[derive(Clone, Copy, PartialEq)]
pub enum Step<'a> {
    Field(&'a str),
    /// The fields that match a pattern, or without one all that are not declared.
    Others(Option<&'a str>),
    Item(usize),
    /// The items from this one on.
    Items(usize),
}

#[derive(Clone, PartialEq)]
pub enum Fault<'a> {
    /// The receiver takes nothing here.
    Unwanted,
    /// The receiver declares this field and the sender does not.
    Undeclared(&'a str),
    /// The sender declares this field, and the receiver only lets it pass.
    Ignored(&'a str),
    /// The receiver requires this field and the sender does not.
    Optional(&'a str),
    Type,
    Values(Vec<&'a Value>),
    Rule(&'a Rule),
    Condition(&'static str),
    /// None of the receiver's alternatives resembles the sender's.
    Alternative,
    TooLarge,
}

#[derive(Clone)]
pub struct Gap<'a> {
    pub fault: Fault<'a>,
    pub sender: &'a Case,
    pub receiver: Option<&'a Case>,
    /// The sender's cases that lead here, innermost first.
    pub trail: Vec<(&'a Case, Step<'a>)>,
}

impl<'a> Gap<'a> {
    fn new(fault: Fault<'a>, sender: &'a Case, receiver: Option<&'a Case>) -> Self {
        Self { fault, sender, receiver, trail: Vec::new() }
    }

    /// Whether this breaks callers even if no value shows it.
    pub fn is_removal(&self) -> bool {
        matches!(self.fault, Fault::Undeclared(_) | Fault::Ignored(_))
    }
}

/// What is being sent, which decides who counts on a field staying declared.
#[derive(Clone, Copy, PartialEq)]
pub enum Traffic {
    /// The sender counts on its fields being heeded.
    Arguments,
    /// The receiver counts on the fields that it reads.
    Results,
    /// Only validity counts.
    Values,
}

pub struct Walk<'a> {
    sender: &'a Shape,
    receiver: &'a Shape,
    traffic: Traffic,
    budget: Budget,
    /// Pairs that fit if those before them do. This is what ends recursion.
    assumed: Vec<(Id, Id)>,
    settled: HashMap<(Id, Id), Vec<Gap<'a>>>,
    depth: usize,
}

impl<'a> Walk<'a> {
    pub fn new(sender: &'a Shape, receiver: &'a Shape, traffic: Traffic) -> Self {
        let (budget, settled) = (Budget::new(MAX_STEPS), HashMap::new());
        Self { sender, receiver, traffic, budget, assumed: Vec::new(), settled, depth: 0 }
    }

    pub fn gaps(&mut self) -> Vec<Gap<'a>> {
        self.nodes(self.sender.root, self.receiver.root)
    }

    /// Whether the algebra finds all of `sent` within `taken`, if it can tell.
    pub fn prove(&self, sent: &[Case], taken: &[&Case]) -> Option<bool> {
        self.budget.spend(5_000).then_some(())?;
        let ((sent, ours), (taken, theirs)) =
            (self.sender.schema(sent), self.receiver.schema(taken.to_vec()));
        let size = ours + theirs;
        let cost = if size <= MAX_PROOF_SIZE { size * size * 10 } else { size };
        (self.budget.spend(cost) && size <= MAX_PROOF_SIZE).then(|| covers(&taken, &sent))?
    }

    fn nodes(&mut self, sent: Id, taken: Id) -> Vec<Gap<'a>> {
        let pair = (sent, taken);
        if taken == ANYTHING {
            return Vec::new();
        }
        if let Some(known) = self.settled.get(&pair) {
            self.budget.spend(known.len());
            return known.clone();
        }
        let mark = self.assumed.len();
        self.assumed.push(pair);
        self.settled.insert(pair, Vec::new());
        self.depth += 1;
        let mut gaps = Vec::new();
        let cases = &self.sender.nodes[sent];
        let is_union = cases.iter().filter(|case| case.of_type == "object").count() > 1;
        for case in cases {
            gaps.extend(self.case(case, &self.receiver.nodes[taken], is_union));
        }
        self.depth -= 1;
        gaps.truncate(MAX_GAPS);
        if !gaps.is_empty() {
            // Whatever was found to fit since may have leant on this pair.
            for doubted in self.assumed.split_off(mark) {
                self.settled.remove(&doubted);
            }
            self.settled.insert(pair, gaps.clone());
        }
        gaps
    }

    /// `is_union` says that the sender has several kinds of object here.
    fn case(&mut self, sent: &'a Case, taken: &'a [Case], is_union: bool) -> Vec<Gap<'a>> {
        let gap = |fault, rival| vec![Gap::new(fault, sent, rival)];
        if self.depth > MAX_DEPTH || !self.budget.spend(1 + taken.len() / 8) {
            return gap(Fault::TooLarge, None);
        }
        let mut rivals: Vec<_> = taken.iter().filter(|case| case.of_type == sent.of_type).collect();
        let Some(&first) = rivals.first() else {
            return gap(if taken.is_empty() { Fault::Unwanted } else { Fault::Type }, None);
        };
        let is_plain = rivals.iter().all(|rival| rival.conditions.is_empty());
        if let Some(values) = sent.values().filter(|_| sent.is_scalar() && is_plain) {
            if !self.budget.spend(values.len() * rivals.len() / 16) {
                return gap(Fault::TooLarge, None);
            }
            let is_lost = |value: &&Value| !rivals.iter().any(|rival| rival.admits(value));
            let lost: Vec<_> = values.iter().filter(is_lost).filter(|v| sent.admits(v)).collect();
            return if lost.is_empty() {
                Vec::new()
            } else {
                gap(Fault::Values(lost), Some(first))
            };
        }
        if rivals.len() > 1 {
            rivals.retain(|rival| !self.are_disjoint(sent, rival, 2));
        }
        // A variant that is tagged by its only key is new, and no other one with a field missing.
        let is_stranger = (rivals.len() > 1 || (is_union && !first.required.is_empty()))
            && !sent.required.is_empty()
            && rivals.iter().all(|r| sent.required.iter().all(|name| !r.fields.contains_key(name)));
        let mut nearest: Option<Vec<Gap<'a>>> = None;
        for rival in &rivals {
            let gaps = self.pair(sent, rival);
            if gaps.is_empty() {
                return gaps;
            }
            nearest = nearest.filter(|best| best.len() <= gaps.len()).or(Some(gaps));
        }
        let mut gaps =
            nearest.filter(|_| !is_stranger).unwrap_or_else(|| gap(Fault::Alternative, None));
        // Several alternatives may cover together what none covers alone.
        let is_tangled = rivals.len() > 1 || !is_plain || !sent.conditions.is_empty();
        if is_tangled && self.prove(std::slice::from_ref(sent), &rivals) == Some(true) {
            gaps.retain(Gap::is_removal);
        }
        gaps
    }

    fn pair(&mut self, sent: &'a Case, taken: &'a Case) -> Vec<Gap<'a>> {
        let gap = |fault| Gap::new(fault, sent, Some(taken));
        let size = [sent, taken].map(|c| c.fields.len() + c.prefix.len() + 100 * c.patterns.len());
        let lookups = (1 + size[0] + size[1]) * (1 + sent.patterns.len() + taken.patterns.len());
        if !self.budget.spend(lookups) {
            return vec![gap(Fault::TooLarge)];
        }
        let mut gaps = Vec::new();
        for rule in taken.rules.iter().filter(|rule| !sent.rules.contains(rule)) {
            if !self.budget.spend(200) {
                return vec![gap(Fault::TooLarge)];
            }
            if covers(&json!({rule.0: rule.1}), &sent.rules_schema()) != Some(true) {
                gaps.push(gap(Fault::Rule(rule)));
            }
        }
        let unmet = taken.conditions.iter().find(|condition| !self.meets(sent, condition));
        gaps.extend(unmet.map(|condition| gap(Fault::Condition(condition.keyword))));
        let declares = |shape: &Shape, case: &Case, name: &str| {
            case.fields.get(name).is_some_and(|node| !shape.nodes[*node].is_empty())
        };
        let mut parts = Vec::new();
        for name in BTreeSet::from_iter(sent.fields.keys().chain(taken.fields.keys())) {
            let is_read = self.traffic == Traffic::Results && declares(self.receiver, taken, name);
            if is_read && !declares(self.sender, sent, name) {
                gaps.push(gap(Fault::Undeclared(name)));
                continue;
            }
            // A key that a map only requires has the map's own node, and was never declared.
            let is_own = |node| ![NOTHING, sent.rest].contains(node);
            let is_dropped = self.traffic == Traffic::Arguments
                && sent.fields.get(name).is_some_and(is_own)
                && !taken.fields.contains_key(name);
            // No value shows it if a map lets it pass, or if its `enum` was yet to be filled in.
            let passes = |node: &Id| !self.receiver.nodes[*node].is_empty();
            if is_dropped
                && (taken.field(name).iter().all(passes) || !declares(self.sender, sent, name))
            {
                gaps.push(gap(Fault::Ignored(name)));
            }
            if taken.required.contains(name) && !sent.required.contains(name) {
                gaps.push(gap(Fault::Optional(name)));
            }
            let ours = sent.field(name)[0];
            parts.extend(taken.field(name).into_iter().map(|to| (Step::Field(name), ours, to)));
        }
        match sent.of_type {
            "object" => parts.extend(other_fields(sent, taken)),
            "array" => parts.extend(self.items(sent, taken)),
            _ => {}
        }
        for (step, ours, theirs) in parts {
            let mut inner = self.nodes(ours, theirs);
            inner.iter_mut().for_each(|gap| gap.trail.push((sent, step)));
            gaps.extend(inner.into_iter().take(MAX_GAPS.saturating_sub(gaps.len())));
        }
        gaps
    }

    fn items(&self, sent: &Case, taken: &Case) -> Vec<(Step<'a>, Id, Id)> {
        let longest = sent.prefix.len().max(taken.prefix.len());
        let step = |at| if at < longest { Step::Item(at) } else { Step::Items(at) };
        let possible = (0..=longest).take(sent.span("minItems", "maxItems").1);
        let possible = possible.take_while(|at| !self.sender.nodes[sent.item(*at)].is_empty());
        possible.map(|at| (step(at), sent.item(at), taken.item(at))).collect()
    }

    fn meets(&self, sent: &Case, condition: &Condition) -> bool {
        let excluded = &self.receiver.nodes[condition.node];
        (condition.keyword == "not" && excluded.iter().all(|case| self.are_disjoint(sent, case, 2)))
            || sent.conditions.iter().any(|ours| {
                (ours.keyword, &ours.counts) == (condition.keyword, &condition.counts)
                    && self.are_alike(ours.node, condition.node)
            })
    }

    /// Whether types or tags show at a glance that two cases share no value.
    fn are_disjoint(&self, sent: &Case, taken: &Case, depth: usize) -> bool {
        let misses = |listed: &Case, other: &Case| {
            listed.values().is_some_and(|all| {
                self.budget.spend(all.len() / 16) && !all.iter().any(|value| other.admits(value))
            })
        };
        let differs = |name: &String| {
            let ours = &self.sender.nodes[sent.field(name)[0]];
            let theirs = &self.receiver.nodes[taken.field(name)[0]];
            ours.iter().all(|a| theirs.iter().all(|b| self.are_disjoint(a, b, depth - 1)))
        };
        let cost = 1 + 100 * (sent.patterns.len() + taken.patterns.len());
        self.budget.spend(cost)
            && (sent.of_type != taken.of_type
                || misses(sent, taken)
                || misses(taken, sent)
                || (depth > 0 && sent.required.union(&taken.required).any(differs)))
    }

    /// Whether two nodes say the same in the same order.
    fn are_alike(&self, ours: Id, theirs: Id) -> bool {
        let links = |case: &Case| -> Vec<Id> {
            let named = case.fields.values().chain(case.patterns.values());
            let tested = case.conditions.iter().map(|condition| &condition.node);
            named.chain(&case.prefix).chain(tested).chain([&case.rest]).copied().collect()
        };
        let match_outside = |a: &Case, b: &Case| {
            (a.of_type, &a.rules, &a.required) == (b.of_type, &b.rules, &b.required)
                && a.fields.keys().eq(b.fields.keys())
                && a.patterns.keys().eq(b.patterns.keys())
                && a.prefix.len() == b.prefix.len()
                && (a.conditions.iter().map(|c| (c.keyword, &c.counts)))
                    .eq(b.conditions.iter().map(|c| (c.keyword, &c.counts)))
        };
        let (mut waiting, mut seen) = (vec![(ours, theirs)], HashSet::new());
        while let Some(pair) = waiting.pop() {
            let (ours, theirs) = (&self.sender.nodes[pair.0], &self.receiver.nodes[pair.1]);
            if ours.len() != theirs.len() || !self.budget.spend(1 + ours.len()) {
                return false;
            }
            for (a, b) in ours.iter().zip(theirs) {
                if !match_outside(a, b) {
                    return false;
                }
                waiting
                    .extend(links(a).into_iter().zip(links(b)).filter(|next| seen.insert(*next)));
            }
        }
        true
    }
}

/// What must fit for the fields that neither side names.
fn other_fields<'a>(sent: &'a Case, taken: &'a Case) -> Vec<(Step<'a>, Id, Id)> {
    let mut parts = vec![(Step::Others(None), sent.rest, taken.rest)];
    for (pattern, ours) in &sent.patterns {
        let theirs = taken.patterns.get(pattern).unwrap_or(&taken.rest);
        parts.push((Step::Others(Some(pattern)), *ours, *theirs));
    }
    for (pattern, theirs) in taken.patterns.iter().filter(|(p, _)| !sent.patterns.contains_key(*p))
    {
        let possible = sent.patterns.values().chain([&sent.rest]);
        parts.extend(possible.map(|ours| (Step::Others(Some(pattern)), *ours, *theirs)));
    }
    parts
}

fn covers(taken: &Value, sent: &Value) -> Option<bool> {
    let canonical = |schema| canonical::options().offline().canonicalize(schema).ok();
    match canonical(taken)?.covers(&canonical(sent)?).ok()? {
        Containment::Yes => Some(true),
        Containment::No => Some(false),
        Containment::Unknown(_) => None,
    }
}
