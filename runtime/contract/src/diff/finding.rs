//! Turns suspected gaps into findings: each is shown by a validated witness, proved, or doubted.

use std::cell::LazyCell;

use serde_json::Value;

use super::{
    change::clip,
    examples::Examples,
    shape::{Budget, Shape},
    walk::{Fault, Gap, Step, Traffic, Walk},
};
use crate::schema;

const MAX_VALIDATION_STEPS: usize = 2_000_000;

pub struct Finding<'a> {
    pub gap: Gap<'a>,
    pub witness: Option<Value>,
    pub is_certain: bool,
}

/// A shape, and the schema as it was written.
pub type Party<'a> = (&'a Shape, &'a Value);

/// Every place where the sender may send what the receiver refuses.
pub fn find<'a>(sender: Party<'a>, receiver: Party<'a>, traffic: Traffic) -> Vec<Finding<'a>> {
    let mut walk = Walk::new(sender.0, receiver.0, traffic);
    let gaps = walk.gaps();
    if gaps.is_empty() {
        return Vec::new();
    }
    let [sent, taken] = [sender.0, receiver.0].map(|shape| shape.schema(shape.roots()).0);
    let as_read = Referee::new(&sent, &taken);
    let as_written = LazyCell::new(|| Referee::new(sender.1, receiver.1));
    let (mut examples, mut refused) = (Examples::new(sender.0), Examples::new(receiver.0));
    let mut findings = Vec::<Finding>::new();
    for gap in gaps {
        // One sentence a place is enough, whichever types it takes.
        let twin =
            findings.iter().position(|f| f.gap.fault == gap.fault && f.gap.path() == gap.path());
        if twin.is_some_and(|twin| findings[twin].witness.is_some()) {
            continue;
        }
        let excluding = gap.receiver.filter(|_| gap.fault == Fault::Condition("not"));
        let excluded = excluding.map(|case| refused.excluded_by(case)).unwrap_or_default();
        let witness = [false, true].into_iter().find_map(|full| {
            let mut valid = examples.showing(&gap, full, &excluded);
            valid.retain(|value| as_read.tells_apart(value));
            // Best is one that shows the gap without closing or opening anything.
            let best = valid.iter().find(|value| valid.len() == 1 || as_written.tells_apart(value));
            best.or(valid.first()).cloned()
        });
        let finding = Finding { is_certain: witness.is_some() || gap.is_removal(), gap, witness };
        match twin {
            Some(twin) => findings[twin] = finding,
            None => findings.push(finding),
        }
    }
    if findings.iter().all(|finding| finding.witness.is_none()) {
        match walk.prove(sender.0.roots(), &Vec::from_iter(receiver.0.roots())) {
            // A sender with no values fits anything, but listings use an empty `enum` for a list
            // that is filled in later.
            Some(true) if walk.prove(sender.0.roots(), &[]) == Some(true) => {}
            Some(true) => findings.retain(|finding| finding.is_certain),
            Some(false) => findings.iter_mut().for_each(|finding| finding.is_certain = true),
            None => {}
        }
    }
    findings
}

/// The validators of a sender's and a receiver's schema.
struct Referee<'a> {
    sides: [(&'a Value, Option<jsonschema::Validator>); 2],
    budget: Budget,
}

impl<'a> Referee<'a> {
    fn new(sent: &'a Value, taken: &'a Value) -> Self {
        let options = jsonschema::options().offline().should_validate_formats(false);
        let sides = [sent, taken].map(|schema| (schema, options.build(schema).ok()));
        Self { sides, budget: Budget::new(MAX_VALIDATION_STEPS) }
    }

    fn tells_apart(&self, value: &Value) -> bool {
        self.sides.iter().zip([true, false]).all(|((schema, validator), expected)| {
            self.affords(schema, schema, value, 0)
                && validator.as_ref().is_some_and(|v| v.is_valid(value) == expected)
        })
    }

    /// A validator cannot be interrupted, so the most work that it could do is counted first.
    fn affords(&self, root: &Value, schema: &Value, value: &Value, depth: usize) -> bool {
        if depth > 256 || !self.budget.spend(1) {
            return false;
        }
        let affords = |schema, value| self.affords(root, schema, value, depth + 1);
        let mut fields = value.as_object().into_iter().flatten();
        let parts = || fields_or_items(value);
        let with_child = |(keyword, child)| match keyword {
            "$defs" | "definitions" | "properties" | "propertyNames" => true,
            "allOf" | "anyOf" | "oneOf" | "not" | "if" | "then" | "else" | "dependentSchemas"
            | "dependencies" => affords(child, value),
            _ => parts().all(|part| affords(child, part)),
        };
        schema::target(root, schema).is_none_or(|target| affords(target, value))
            && fields.all(|(name, v)| schema["properties"].get(name).is_none_or(|s| affords(s, v)))
            && schema::children(schema).into_iter().all(with_child)
    }
}

fn fields_or_items(value: &Value) -> impl Iterator<Item = &Value> {
    let fields = value.as_object().into_iter().flat_map(|fields| fields.values());
    fields.chain(value.as_array().into_iter().flatten())
}

impl Gap<'_> {
    /// A JSON pointer into the value, in which `*` is any item or undeclared field.
    pub fn path(&self) -> String {
        let last = match self.fault {
            Fault::Undeclared(name) | Fault::Ignored(name) | Fault::Optional(name) => {
                Some(Step::Field(name))
            }
            _ => None,
        };
        let steps = self.trail.iter().rev().map(|(_, step)| *step).chain(last);
        let spell = |step| match step {
            Step::Field(name) => format!("/{}", name.replace('~', "~0").replace('/', "~1")),
            Step::Item(index) => format!("/{index}"),
            Step::Items(_) | Step::Others(_) => "/*".into(),
        };
        steps.map(spell).collect()
    }

    /// The place in words, where `whole` names the whole value and `noun` one of its fields.
    pub fn subject(&self, whole: &str, noun: &str) -> String {
        match self.path().strip_prefix('/') {
            Some(path) => format!("{noun} `{path}`"),
            None => whole.into(),
        }
    }

    /// What the sender has and the receiver lacks, such as `null` or `"a" or "b"`.
    pub fn excess(&self) -> String {
        match (&self.fault, self.sender.of_type) {
            (Fault::Values(lost), _) => {
                let shown: Vec<_> = lost.iter().take(5).map(|value| clip(value, 40)).collect();
                let more = if lost.len() > 5 { " and more" } else { "" };
                format!("{}{more}", shown.join(" or "))
            }
            (Fault::Alternative, of_type) => format!("one kind of {of_type}"),
            (_, "null") => "null".into(),
            (_, "number") if self.sender.rule("type").is_some() => "an integer".into(),
            (_, of_type @ ("object" | "array")) => format!("an {of_type}"),
            (_, of_type) => format!("a {of_type}"),
        }
    }
}
