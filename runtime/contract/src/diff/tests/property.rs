//! No sampled value contradicts a `compatible`, and every witness holds.

use serde_json::Value;

use super::{
    Dice,
    generate::{Generator, as_draft7},
    inputs, outputs, validator,
};
use crate::{
    diff::{
        Verdict,
        read::{Reading, read},
        schemas::arguments,
    },
    schema,
};

/// Closes or opens a plain schema, with none of the code under test.
fn naive(schema: &Value, reading: Reading) -> Value {
    let mut schema = schema.clone();
    schema::walk_mut(&mut schema, &mut |keywords| {
        if reading == Reading::Closed && keywords.contains_key("properties") {
            keywords.insert("additionalProperties".into(), false.into());
        } else if keywords.get("additionalProperties") == Some(&false.into()) {
            keywords.remove("additionalProperties");
        }
    });
    schema
}

fn as_read(schema: &Value, reading: Reading) -> Option<Value> {
    let shape = if reading == Reading::Closed { arguments(schema) } else { read(schema, reading) };
    shape.ok().map(|shape| shape.schema(shape.roots()).0)
}

/// Checks one seed, and gives its two verdicts.
fn check(seed: u64) -> Vec<Verdict> {
    let is_plain = seed.is_multiple_of(2);
    let mut random = Generator { dice: Dice(seed), is_plain };
    let mut versions = [random.document(), Value::Null];
    versions[1] = random.mutate(&versions[0]);
    if random.dice.one_in(3) {
        versions[1] = random.mutate(&versions[1]);
    }
    let values: Vec<_> =
        (0..200).map(|n| random.value(&versions[n % 2], &versions[n % 2], 0)).collect();
    let [old, new] = versions.map(|v| if random.dice.one_in(4) { as_draft7(&v) } else { v });
    let context = format!("seed {seed}\nold {old}\nnew {new}");

    let written = validator(&new);
    let readings = [Reading::Closed, Reading::Exact, Reading::Opened].map(|r| as_read(&new, r));
    if let [Some(closed), Some(exact), Some(opened)] = readings.map(|r| r.as_ref().map(validator)) {
        for value in &values {
            let is_valid = written.is_valid(value);
            assert_eq!(exact.is_valid(value), is_valid, "misread {value}\n{context}");
            let wrongly = if is_valid { !opened.is_valid(value) } else { closed.is_valid(value) };
            assert!(!wrongly, "wrongly closed or opened {value}\n{context}");
        }
    }

    let sides = [
        (inputs(&old, &new), Reading::Closed, [&old, &new]),
        (outputs(&old, &new), Reading::Opened, [&new, &old]),
    ];
    let mut verdicts = Vec::new();
    for (report, reading, parties) in sides {
        verdicts.push(report.verdict());
        let view = |s| if is_plain { Some(naive(s, reading)) } else { as_read(s, reading) };
        let [Some(sender), Some(receiver)] = parties.map(|s| view(s).as_ref().map(validator))
        else {
            continue;
        };
        let is_lost = |value: &Value| sender.is_valid(value) && !receiver.is_valid(value);
        for witness in report.changes.iter().filter_map(|change| change.witness.as_ref()) {
            assert!(is_lost(witness), "false witness {witness}\n{report}\n{context}");
        }
        let lost = values.iter().find(|value| is_lost(value));
        assert!(report.verdict().is_breaking() || lost.is_none(), "{lost:?}\n{report}\n{context}");
    }
    verdicts
}

/// `DIFF_SEEDS` asks for a longer run.
#[test]
fn verdicts_agree_with_the_validators() {
    let seeds = std::env::var("DIFF_SEEDS").map_or(300, |count| count.parse().unwrap());
    let verdicts: Vec<_> = (0..seeds).flat_map(check).collect();
    let share = |of| verdicts.iter().filter(|v| **v == of).count() as f64 / verdicts.len() as f64;
    let shares = [Verdict::Compatible, Verdict::Breaking, Verdict::Undecided].map(share);
    println!("compatible, breaking, undecided: {shares:.3?}");
    // Calling everything undecided would be sound too.
    assert!(shares[0] > 0.3 && shares[1] > 0.15 && shares[2] < 0.05, "{shares:?}");
}
