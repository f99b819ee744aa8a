mod catalogs;
mod contracts;
mod generate;
mod property;
mod schemas;
mod wiring;

use serde_json::{Value, json};

use super::{Report, compare};
use crate::{Tool, Toolset};

fn tools(old: Tool, new: Tool) -> Report {
    compare(&Toolset::new("set", vec![old]), &Toolset::new("set", vec![new]))
}

fn inputs(old: &Value, new: &Value) -> Report {
    let tool = |schema: &Value| Tool::new("tool", "", schema.clone(), json!({}));
    tools(tool(old), tool(new))
}

fn outputs(old: &Value, new: &Value) -> Report {
    let tool = |schema: &Value| Tool::new("tool", "", json!({"type": "object"}), schema.clone());
    tools(tool(old), tool(new))
}

fn record(properties: Value, required: &[&str]) -> Value {
    json!({"type": "object", "properties": properties, "required": required})
}

fn validator(schema: &Value) -> jsonschema::Validator {
    jsonschema::options().should_validate_formats(false).build(schema).unwrap()
}

/// SplitMix64, so that a seed means the same on every machine.
struct Dice(u64);

impl Dice {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ (mixed >> 31)) % bound as u64) as usize
    }

    fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == 0
    }

    fn pick<T: Clone>(&mut self, from: &[T]) -> T {
        from[self.below(from.len())].clone()
    }
}

/// Applies `edit` to one of the schemas in `root` that it accepts by returning true.
fn edit_one(
    root: &Value,
    dice: &mut Dice,
    mut edit: impl FnMut(&mut Value, &mut Dice) -> bool,
) -> Option<Value> {
    let mut edits = Vec::new();
    crate::schema::walk(root, &mut |schema| {
        let mut edited = schema.clone();
        if schema.is_object() {
            edits.push(edit(&mut edited, dice).then_some(edited));
        }
    });
    let possible: Vec<_> = (0..edits.len()).filter(|at| edits[*at].is_some()).collect();
    let chosen = *possible.get(dice.below(possible.len().max(1)))?;
    let (mut root, mut at) = (root.clone(), 0);
    crate::schema::walk_mut(&mut root, &mut |keywords| {
        if let Some(Some(Value::Object(edited))) = edits.get(at).filter(|_| at == chosen) {
            keywords.clone_from(edited);
        }
        at += 1;
    });
    Some(root)
}
