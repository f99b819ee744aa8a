//! Proposes small values that may show a gap. Nothing here is trusted until it is validated.

use std::collections::HashMap;

use serde_json::{Map, Number, Value, json};

use super::{
    pattern,
    shape::{Budget, Case, Id, Shape},
    walk::{Fault, Gap, Step},
};

const MAX_STEPS: usize = 500_000;
const MAX_DEPTH: usize = 48;
const MAX_LENGTH: usize = 100_000;

pub struct Examples<'a> {
    shape: &'a Shape,
    budget: Budget,
    smallest: HashMap<Id, Value>,
    building: Vec<Id>,
}

impl<'a> Examples<'a> {
    pub fn new(shape: &'a Shape) -> Self {
        let budget = Budget::new(MAX_STEPS);
        Self { shape, budget, smallest: HashMap::new(), building: Vec::new() }
    }

    /// Values that a receiver's case rules out by `not`, `oneOf` or `if`.
    pub fn excluded_by(&mut self, case: &Case) -> Vec<Value> {
        let excluded = case.conditions.iter().filter(|condition| condition.keyword == "not");
        excluded.take(4).flat_map(|condition| self.of_node(condition.node, 12)).collect()
    }

    /// Whole values of the sender that lead to the gap, likeliest first. With `full`, the objects
    /// on the way have their optional fields too. `excluded` are values that the receiver refuses.
    pub fn showing(&mut self, gap: &Gap<'a>, full: bool, excluded: &[Value]) -> Vec<Value> {
        let sent = gap.sender;
        let mut found = match &gap.fault {
            Fault::Values(lost) => lost.iter().copied().cloned().collect(),
            Fault::Ignored(_) => Vec::new(),
            Fault::Undeclared(name) => {
                let mut found = Vec::from_iter(self.object(sent, None, full));
                for value in self.of_node(sent.field(name)[0], 12) {
                    found.extend(self.object(sent, Some((name, value)), full));
                }
                found
            }
            Fault::Optional(_) if !full => Vec::from_iter(self.object(sent, None, false)),
            _ => self.of_case(sent, gap.receiver),
        };
        for mut value in excluded.iter().cloned() {
            let is_whole = value.as_object_mut().is_none_or(|it| self.fill(sent, it, 0).is_some());
            if is_whole && sent.admits(&value) {
                found.insert(0, value);
            }
        }
        if let (Fault::Rule(rule), Some(taken)) = (&gap.fault, gap.receiver) {
            let mut alone = Case::any(taken.of_type);
            alone.rules.push((*rule).clone());
            found.retain(|value| !alone.admits(value));
        }
        let mut lift = |value, (outer, step): &(&'a Case, Step<'a>)| match *step {
            Step::Field(name) => self.object(outer, Some((name, value)), full),
            Step::Others(pattern) => {
                let name = self.other_name(outer, pattern, usize::from(full))?;
                self.object(outer, Some((&name, value)), full)
            }
            Step::Item(at) | Step::Items(at) => {
                let length = outer.span("minItems", "maxItems").0.max(at + 1);
                self.array(outer, length, Some((at, value)))
            }
        };
        found.into_iter().take(48).filter_map(|v| gap.trail.iter().try_fold(v, &mut lift)).collect()
    }

    /// Up to `most` values of a node, taken from each of its cases in turn.
    fn of_node(&mut self, node: Id, most: usize) -> Vec<Value> {
        if self.building.contains(&node) || self.building.len() > MAX_DEPTH {
            return Vec::new();
        }
        self.building.push(node);
        let mut each = Vec::new();
        for case in &self.shape.nodes[node] {
            if each.len() < most {
                let found = match case.is_scalar() || case.values().is_some() {
                    true => self.of_case(case, None),
                    false => Vec::from_iter(self.smallest_container(case)),
                };
                each.extend((!found.is_empty()).then_some(found));
            }
        }
        self.building.pop();
        let longest = each.iter().map(Vec::len).max().unwrap_or(0);
        let in_turn = (0..longest).flat_map(|at| each.iter().filter_map(move |all| all.get(at)));
        in_turn.take(most).cloned().collect()
    }

    fn one(&mut self, node: Id) -> Option<Value> {
        if !self.smallest.contains_key(&node) {
            let found = self.of_node(node, 1).pop()?;
            self.smallest.insert(node, found);
        }
        self.smallest.get(&node).filter(|value| self.budget.spend(weight(value))).cloned()
    }

    fn smallest_container(&mut self, case: &'a Case) -> Option<Value> {
        match case.of_type {
            "object" => self.object(case, None, false).or_else(|| self.object(case, None, true)),
            _ => {
                let wants_one = case.conditions.iter().any(|c| c.keyword == "contains");
                self.array(case, case.span("minItems", "maxItems").0.max(wants_one.into()), None)
            }
        }
    }

    /// Values that keep the rules of `case`, and that lie around its bounds and those of `rival`.
    fn of_case(&mut self, case: &'a Case, rival: Option<&Case>) -> Vec<Value> {
        if !self.budget.spend(20) {
            return Vec::new();
        }
        let rules = || rival.into_iter().chain([case]).flat_map(|case| &case.rules);
        let bounds: Vec<_> = rules().filter_map(|(_, value)| value.as_number()).take(8).collect();
        let near = bounds.iter().filter_map(|bound| bound.as_f64()).map(|bound| bound as usize);
        let near = near.filter(|n| *n < MAX_LENGTH).flat_map(|n| [n.saturating_sub(1), n, n + 1]);
        let mut lengths: Vec<_> = near.chain([0, 1, 2, 3]).collect();
        lengths.sort_by_key(|length| (*length == 0, *length));
        lengths.dedup();
        let mut found = match (case.values(), case.of_type) {
            (Some(listed), _) => listed.to_vec(),
            (_, "string") => strings(case, &lengths),
            (_, "number") => numbers(&bounds, case.rule("multipleOf")),
            (_, "array") => self.arrays(case, &lengths),
            _ => self.objects(case, &lengths),
        };
        found.retain(|value| self.budget.spend(weight(value)) && case.admits(value));
        found
    }

    fn arrays(&mut self, case: &'a Case, lengths: &[usize]) -> Vec<Value> {
        let mut found = Vec::from_iter(lengths.iter().filter_map(|n| self.array(case, *n, None)));
        for item in self.of_node(case.item(0), 8) {
            let least = case.span("minItems", "maxItems").0;
            found.extend(self.array(case, least.max(1), Some((0, item))));
        }
        found
    }

    fn objects(&mut self, case: &'a Case, sizes: &[usize]) -> Vec<Value> {
        let mut found = Vec::from_iter(self.object(case, None, false));
        let other = self.other_name(case, None, 0).map(|name| (name, case.rest));
        let named = case.fields.iter().map(|(name, node)| (name.clone(), *node)).take(16);
        let mut choices = Vec::new();
        for (name, node) in named.chain(other) {
            let values = self.of_node(node, 4).into_iter().enumerate();
            choices.extend(values.map(|(rank, value)| (rank, name.clone(), value)));
        }
        choices.sort_by_key(|(rank, ..)| *rank);
        found.extend(self.object(case, None, true));
        for size in sizes {
            let mut fields = Map::new();
            found.extend(self.fill(case, &mut fields, *size).map(|()| Value::Object(fields)));
        }
        for (_, name, value) in choices {
            found.extend(self.object(case, Some((&name, value)), false));
        }
        found
    }

    fn object(&mut self, case: &'a Case, with: Option<(&str, Value)>, full: bool) -> Option<Value> {
        let mut fields = Map::from_iter(with.map(|(name, value)| (name.into(), value)));
        let least = case.span("minProperties", "maxProperties").0;
        self.fill(case, &mut fields, if full { least.max(case.fields.len()) } else { least })?;
        Some(Value::Object(fields)).filter(|object| case.admits(object))
    }

    /// Adds the required fields, then others until there are `size`.
    fn fill(&mut self, case: &'a Case, fields: &mut Map<String, Value>, size: usize) -> Option<()> {
        self.budget.spend(1 + case.fields.len() + size).then_some(())?;
        for name in &case.required {
            if !fields.contains_key(name) {
                fields.insert(name.clone(), self.one(case.field(name)[0])?);
            }
        }
        let others = (0..size.min(256)).filter_map(|nth| self.other_name(case, None, nth));
        for name in case.fields.keys().cloned().chain(others).collect::<Vec<_>>() {
            if fields.len() < size && !fields.contains_key(&name) {
                fields.extend(self.one(case.field(&name)[0]).map(|value| (name, value)));
            }
        }
        Some(())
    }

    /// A name that `case` does not declare.
    fn other_name(&self, case: &Case, pattern: Option<&str>, nth: usize) -> Option<String> {
        self.budget.spend(1 + 100 * case.patterns.len()).then_some(())?;
        let names = case.conditions.iter().find(|condition| condition.keyword == "propertyNames");
        let names = names.and_then(|names| self.shape.nodes[names.node].first());
        let listed =
            names.map(|names| names.values().map_or_else(|| strings(names, &[1]), Vec::from));
        let listed = listed.into_iter().flatten().filter(|v| names.is_some_and(|n| n.admits(v)));
        let plain = (0..=nth + case.fields.len()).map(|n| format!("key{}", n + 1));
        let matching = pattern.and_then(|pattern| pattern::example(pattern, nth, 0));
        let listed = listed.filter_map(|name| name.as_str().map(str::to_owned));
        let mut free = listed.chain(plain).filter(|name| !case.fields.contains_key(name));
        matching.or_else(|| free.nth(nth))
    }

    fn array(
        &mut self,
        case: &'a Case,
        length: usize,
        with: Option<(usize, Value)>,
    ) -> Option<Value> {
        let (least, most) = case.span("minItems", "maxItems");
        ((least..=most.min(MAX_LENGTH)).contains(&length) && self.budget.spend(length))
            .then_some(())?;
        let is_unique = case.rule("uniqueItems").is_some();
        let mut items = Vec::new();
        for at in 0..length {
            let given = with.as_ref().map(|(_, value)| value);
            items.push(match &with {
                Some((ours, value)) if *ours == at => value.clone(),
                _ if is_unique => (self.of_node(case.item(at), length + 1).into_iter())
                    .find(|value| !items.contains(value) && Some(value) != given)?,
                _ => self.one(case.item(at))?,
            });
        }
        Some(items.into())
    }
}

fn weight(value: &Value) -> usize {
    1 + match value {
        Value::Array(items) => items.iter().map(weight).sum(),
        Value::Object(fields) => fields.values().map(weight).sum(),
        Value::String(text) => text.len() / 16,
        _ => 0,
    }
}

fn strings(case: &Case, lengths: &[usize]) -> Vec<Value> {
    let patterns = case.rules.iter().filter(|(keyword, _)| *keyword == "pattern").take(4);
    let mut found = Vec::new();
    for pattern in patterns.filter_map(|(_, pattern)| pattern.as_str()) {
        let stretches = [0].iter().chain(lengths).map(|stretch| (*stretch, 0));
        // These tell one pattern from a narrower one.
        let others = (1..12).map(|nth| (1, nth)).chain([(300, 0)]);
        let guesses = stretches.chain(others);
        found.extend(guesses.filter_map(|(stretch, nth)| pattern::example(pattern, stretch, nth)));
    }
    found.extend(lengths.iter().map(|length| "a".repeat(*length)));
    let least = case.span("minLength", "maxLength").0.clamp(1, MAX_LENGTH);
    found.extend(["b", "A", "0", " ", "-", "é"].map(|letter| letter.repeat(least)));
    found.into_iter().map(Value::from).chain(case.hints.iter().cloned()).collect()
}

fn numbers(bounds: &[&Number], divisor: Option<&Value>) -> Vec<Value> {
    let mut found = Vec::new();
    // Floats lose the last digits of large whole numbers.
    for whole in bounds.iter().filter_map(|bound| bound.as_i128()) {
        found.extend([0, 1, -1].into_iter().filter_map(|by| Number::from_i128(whole + by)));
    }
    let step = divisor.and_then(Value::as_f64).unwrap_or(1.0);
    let marks: Vec<_> = bounds.iter().filter_map(|bound| bound.as_f64()).chain([0.0]).collect();
    let multiples = marks.iter().flat_map(|mark| {
        [1.0, 0.0, -1.0, 2.0, 3.0, 0.5, -0.5].map(|by| ((mark / step).floor() + by) * step)
    });
    let between = marks.iter().flat_map(|a| marks.iter().map(move |b| a.midpoint(*b)));
    // Beside a huge bound, a step of one is lost in rounding.
    let beyond = marks.iter().filter(|mark| mark.abs() >= 1e15).flat_map(|m| [m * 1.5, m / 2.0]);
    for number in multiples.chain(between).chain(beyond) {
        let is_whole = number.fract() == 0.0 && number.abs() < 1e15;
        found.extend(
            if is_whole { json!(number as i64) } else { json!(number) }.as_number().cloned(),
        );
    }
    let mut seen = std::collections::HashSet::new();
    found.into_iter().filter(|number| seen.insert(number.clone())).map(Value::from).collect()
}
