//! Seeded edits to the tools of three public MCP catalogs.

use serde_json::{Value, json};

use super::{Dice, edit_one, tools, validator};
use crate::{Tool, diff::Verdict, listing, schema};

type Edit = fn(&mut Value, &mut Dice) -> bool;

fn accepted() -> Vec<Tool> {
    let folder = std::env::var("TOOLWRIGHT_DATA").expect("TOOLWRIGHT_DATA names the catalogs");
    let read = |set| std::fs::read_to_string(format!("{folder}/{set}/tools.jsonl")).unwrap();
    let listings =
        ["github-mcp", "mcpm", "livemcp"].map(|set| listing::read(&read(set), set).unwrap());
    let verdicts = listings.into_iter().flatten().map(crate::Verdict::of);
    verdicts.flat_map(|verdict| verdict.accepted.to_contract().tools).collect()
}

/// Edits the input, where arguments can reach: an unused definition breaks nobody.
fn edited(tool: &Tool, dice: &mut Dice, edit: Edit) -> Option<Tool> {
    let mut input = tool.input_schema.clone();
    schema::prune_definitions(&mut input);
    Some(Tool { input_schema: edit_one(&input, dice, edit)?, ..tool.clone() })
}

fn require(schema: &mut Value, _: &mut Dice) -> bool {
    let required: Vec<_> = schema::required(schema).chain(["brand_new"]).collect();
    schema["required"] = json!(required);
    schema["properties"]["brand_new"] = json!({"type": "string"});
    schema["type"] == "object"
}

fn narrow(schema: &mut Value, _: &mut Dice) -> bool {
    schema["type"] = match schema::types(schema)[..] {
        ["number"] if schema.get("enum").or(schema.get("const")).is_none() => "integer",
        [first, _, ..] => first,
        _ => return false,
    }
    .into();
    true
}

fn drop_value(schema: &mut Value, dice: &mut Dice) -> bool {
    let values = schema["enum"].as_array_mut().filter(|values| values.len() > 1);
    values.is_some_and(|values| {
        let dropped = values.remove(dice.below(values.len()));
        !values.contains(&dropped)
    })
}

fn tighten(schema: &mut Value, _: &mut Dice) -> bool {
    let bounds = [
        ("minimum", 1),
        ("maximum", -1),
        ("minLength", 1),
        ("maxLength", -1),
        ("minItems", 1),
        ("maxItems", -1),
    ];
    // Beside an `enum`, a tighter bound may exclude nothing.
    schema.get("enum").is_none()
        && bounds.into_iter().any(|(keyword, by)| {
            let bound = schema.get(keyword).and_then(Value::as_i64);
            bound.map(|bound| schema[keyword] = json!(bound + by)).is_some()
        })
}

#[test]
#[ignore = "needs TOOLWRIGHT_DATA"]
fn breaking_edits_are_caught_with_a_witness() {
    let kinds: [(_, Edit); 4] = [
        ("new required argument", require),
        ("narrowed type", narrow),
        ("dropped enum value", drop_value),
        ("tightened bound", tighten),
    ];
    let (all, mut dice) = (accepted(), Dice(5));
    for (kind, edit) in kinds {
        let (mut edits, mut shown) = (0, 0);
        for old in &all {
            let Some(new) = edited(old, &mut dice, edit) else { continue };
            let context =
                format!("{kind} in {}\n{}\n{}", old.name, old.input_schema, new.input_schema);
            let report = tools(old.clone(), new.clone());
            assert!(report.verdict().is_breaking(), "{context}");
            let witness = report.changes.iter().find_map(|change| change.witness.as_ref());
            let holds = |witness| {
                validator(&old.input_schema).is_valid(witness)
                    && !validator(&new.input_schema).is_valid(witness)
            };
            edits += 1;
            shown += usize::from(witness.is_some_and(holds));
        }
        println!("{kind}: {shown} of {edits} have a witness");
        assert!(edits > 50 && shown * 100 >= edits * 95);
    }
}

#[test]
#[ignore = "needs TOOLWRIGHT_DATA"]
fn tools_are_identical_to_themselves_and_survive_harmless_edits() {
    let harmless: [Edit; 6] = [
        |schema, _| {
            schema["properties"].as_object_mut().is_some_and(|all| {
                !all.is_empty()
                    && all.insert("brand_new".into(), json!({"type": "string"})).is_none()
            })
        },
        |schema, _| schema["required"].as_array_mut().and_then(Vec::pop).is_some(),
        |schema, _| schema["enum"].as_array_mut().map(|all| all.push("brand_new".into())).is_some(),
        |schema, _| schema.as_object_mut().unwrap().remove("maximum").is_some(),
        |schema, _| std::mem::replace(&mut schema["type"], json!(["string", "null"])) == "string",
        |schema, _| std::mem::replace(&mut schema["type"], "number".into()) == "integer",
    ];
    let (all, mut dice, mut compatible) = (accepted(), Dice(5), 0);
    for old in &all {
        assert_eq!(tools(old.clone(), old.clone()).verdict(), Verdict::Identical);
        let start = dice.below(harmless.len());
        let mut edits = harmless.iter().cycle().skip(start).take(harmless.len());
        let new = edits.find_map(|edit| edited(old, &mut dice, *edit)).unwrap_or_else(|| {
            let mut new = old.clone();
            new.input_schema["properties"]["brand_new"] = json!({"type": "string"});
            new
        });
        compatible += usize::from(tools(old.clone(), new).verdict() == Verdict::Compatible);
    }
    println!("harmless edit: {compatible} of {} are compatible", all.len());
    assert!(compatible * 100 >= all.len() * 98);
}
