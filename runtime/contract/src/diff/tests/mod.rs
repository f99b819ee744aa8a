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
    let mut count = 0;
    crate::schema::walk(root, &mut |schema| count += usize::from(schema.is_object()));
    let start = dice.below(count.max(1));
    (0..count).find_map(|offset| {
        let (mut edited, mut at, mut is_done) = (root.clone(), 0, false);
        crate::schema::walk_mut(&mut edited, &mut |keywords| {
            if at == (start + offset) % count {
                let mut schema = Value::Object(std::mem::take(keywords));
                is_done = edit(&mut schema, dice);
                *keywords = schema.as_object().unwrap().clone();
            }
            at += 1;
        });
        is_done.then_some(edited)
    })
}
