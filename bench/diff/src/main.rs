//! Times the comparison of 2,000 tools that have all changed, and of a schema built to explode.

use std::{error::Error, time::Instant};

use serde_json::{Value, json};
use toolwright_contract::{Tool, Toolset, Verdict, diff, listing};

const TOOLS: usize = 2_000;

fn main() -> Result<(), Box<dyn Error>> {
    measure_edits("generated", &Vec::from_iter((0..TOOLS).map(generated)));
    match std::env::var("TOOLWRIGHT_DATA") {
        Ok(folder) => {
            let text = std::fs::read_to_string(format!("{folder}/mcpm/tools.jsonl"))?;
            let verdicts = listing::read(&text, "mcpm")?.into_iter().map(Verdict::of);
            let tools = verdicts.flat_map(|verdict| verdict.accepted.to_contract().tools);
            measure_edits("mcpm", &Vec::from_iter(tools.take(TOOLS)));
        }
        Err(_) => println!("SKIPPED the mcpm catalog: set TOOLWRIGHT_DATA to the catalogs' folder"),
    }
    let [old, new] = [0, 1].map(|least| Toolset::new("bench", vec![exploding(least)]));
    measure("2^40 alternatives", &old, &new);
    Ok(())
}

fn generated(number: usize) -> Tool {
    let input = json!({
        "type": "object",
        "properties": {
            "query": {"type": "string", "maxLength": 100 + number},
            "limit": {"type": ["integer", "null"], "minimum": 1},
            "order": {"enum": ["newest", "oldest"]},
            "filter": {"$ref": "#/$defs/Filter"},
        },
        "required": ["query"],
        "$defs": {"Filter": {"type": "object", "properties": {
            "field": {"type": "string"},
            "any": {"type": "array", "items": {"$ref": "#/$defs/Filter"}},
        }}},
    });
    Tool::new("", "", input, json!({"type": "object"}))
}

fn exploding(least: u32) -> Tool {
    let side =
        |name: String| json!({"properties": {&name: {"minimum": least}}, "required": [name]});
    let choice = |n| json!({"anyOf": [side(format!("a{n}")), side(format!("b{n}"))]});
    let input = json!({"type": "object", "allOf": Value::from_iter((0..40).map(choice))});
    Tool::new("tool", "", input, json!({}))
}

fn measure_edits(source: &str, tools: &[Tool]) {
    let mut old = Toolset::new("bench", tools.to_vec());
    old.tools.iter_mut().enumerate().for_each(|(at, tool)| tool.name = format!("tool{at}"));
    for (edit, is_required) in [("an optional argument", false), ("a required argument", true)] {
        let mut new = old.clone();
        for input in new.tools.iter_mut().map(|tool| &mut tool.input_schema) {
            input["properties"]["added"] = json!({"type": "string"});
            let mut required = input["required"].as_array().cloned().unwrap_or_default();
            required.extend(is_required.then(|| "added".into()));
            input["required"] = required.into();
        }
        measure(&format!("{} {source} tools, each gains {edit}", tools.len()), &old, &new);
    }
}

/// The best run is the one that other work on the machine disturbed least.
fn measure(what: &str, old: &Toolset, new: &Toolset) {
    let mut runs = [(); 5].map(|()| {
        let start = Instant::now();
        let verdict = diff::compare(old, new).verdict();
        (start.elapsed(), verdict)
    });
    runs.sort_by_key(|(time, _)| *time);
    let ((best, verdict), median) = (runs[0], runs[2].0);
    println!("{what}: {best:.1?} (best of five; median {median:.1?}), {verdict}");
}
