//! `toolwright search --score`: recall on labelled queries, and what outranked each miss.

use std::io::Write;

use serde_json::{Value, json};
use toolwright::ToolId;

use crate::{error::Error, terminal::one_line};

/// The ranks at which recall is reported. A miss is a tool outside the first [`MISS`].
pub const RANKS: [usize; 3] = [1, MISS, 10];
const MISS: usize = 5;

#[derive(Default)]
pub struct Score {
    queries: usize,
    recall: [f64; 3],
    misses: Vec<Value>,
}

/// A label is a tool's id, `toolset/tool`, or its name alone.
pub fn names(label: &str, id: &ToolId) -> bool {
    let rest = label.strip_prefix(id.toolset()).and_then(|it| it.strip_prefix(['.', '/']));
    label == id.name() || rest == Some(id.name())
}

impl Score {
    pub fn add(&mut self, query: &str, relevant: &[String], ranked: &[&ToolId]) {
        let is_within = |label: &str, rank| ranked.iter().take(rank).any(|id| names(label, id));
        for (sum, rank) in self.recall.iter_mut().zip(RANKS) {
            *sum += relevant.iter().filter(|it| is_within(it, rank)).count() as f64
                / relevant.len() as f64;
        }
        self.queries += 1;
        let missed = Vec::from_iter(relevant.iter().filter(|it| !is_within(it, MISS)));
        if !missed.is_empty() {
            let ahead = Vec::from_iter(ranked.iter().take(MISS).map(ToString::to_string));
            self.misses.push(json!({"query": query, "missed": missed, "outrankedBy": ahead}));
        }
    }

    pub fn print(&self, is_json: bool, out: &mut impl Write) -> Result<(), Error> {
        let recall = RANKS
            .iter()
            .zip(self.recall)
            .map(|(rank, sum)| (rank.to_string(), sum / self.queries as f64));
        if is_json {
            let recall: Value = recall.collect();
            return Ok(writeln!(
                out,
                "{}",
                json!({"queries": self.queries, "recall": recall, "misses": self.misses})
            )?);
        }
        let list = |all: &Value| {
            Vec::from_iter(
                all.as_array().into_iter().flatten().filter_map(Value::as_str).map(one_line),
            )
            .join(", ")
        };
        for miss in &self.misses {
            let query = one_line(miss["query"].as_str().unwrap_or_default());
            writeln!(
                out,
                "{query}\n  missed: {}\n  outranked by: {}",
                list(&miss["missed"]),
                list(&miss["outrankedBy"])
            )?;
        }
        writeln!(out, "queries: {}", self.queries)?;
        recall
            .into_iter()
            .try_for_each(|(rank, share)| writeln!(out, "recall@{rank}: {:.1}%", share * 100.0))?;
        Ok(())
    }
}
