//! A reply of the Messages API.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::Deserialize;
use serde_json::{Value, value::RawValue};
use toolwright::Usage;

use super::record::Block;
use crate::{
    ModelError,
    http::{Reply, reported},
};

type RawBlock<'a> = BTreeMap<String, &'a RawValue>;

#[derive(Default)]
pub(super) struct Answer {
    pub blocks: Vec<Block>,
    /// Where the newest block of each index is. Some servers give every block the same index.
    places: HashMap<u64, usize>,
    pub stop_reason: String,
    /// How many earlier thinking blocks the provider dropped.
    pub dropped: usize,
    /// Counts are cumulative, and each event may give any of them.
    tokens: BTreeMap<String, u64>,
    /// The blocks whose first `input`, an empty object, the deltas have begun to replace.
    streaming_input: HashSet<usize>,
}

/// The parts of a message or an event that hold a call's input, unparsed.
#[derive(Deserialize)]
struct Content<'a> {
    #[serde(borrow, default)]
    content: Vec<RawBlock<'a>>,
    #[serde(borrow)]
    content_block: Option<RawBlock<'a>>,
}

impl Answer {
    fn start(&mut self, index: u64, block: RawBlock) -> Result<(), ModelError> {
        let fields = block.into_iter().filter(|(_, value)| value.get() != "null");
        let fields = fields.map(|(key, value)| match key.as_str() {
            "input" => Ok((key, value.get().into())),
            _ => serde_json::from_str::<Value>(value.get()).map(|value| (key, value)),
        });
        let block = fields.collect::<Result<_, _>>().map_err(ModelError::malformed)?;
        self.places.insert(index, self.blocks.len());
        self.blocks.push(Block(block));
        Ok(())
    }

    fn append(&mut self, index: u64, delta: &Value) -> Result<(), ModelError> {
        let (from, to) = match delta["type"].as_str() {
            Some("text_delta") => ("text", "text"),
            Some("thinking_delta") => ("thinking", "thinking"),
            Some("signature_delta") => ("signature", "signature"),
            Some("input_json_delta") => ("partial_json", "input"),
            _ => return Ok(()),
        };
        let place = *self
            .places
            .get(&index)
            .ok_or_else(|| ModelError::malformed("a delta has no block"))?;
        let piece = delta[from].as_str().unwrap_or_default();
        let replaces = to == "input" && !piece.is_empty() && self.streaming_input.insert(place);
        match &mut self.blocks[place].0[to] {
            Value::String(text) if !replaces => text.push_str(piece),
            other => *other = piece.into(),
        }
        Ok(())
    }

    fn note(&mut self, message: &Value) {
        let counts = message["usage"].as_object().into_iter().flatten();
        self.tokens.extend(counts.filter_map(|(key, count)| Some((key.clone(), count.as_u64()?))));
        if let Some(reason) = message.get("delta").unwrap_or(message)["stop_reason"].as_str() {
            self.stop_reason = reason.into();
        }
        if let Some(changes) = message["input_transformations"].as_array() {
            self.dropped = changes.iter().filter(|it| it["type"] == "thinking_dropped").count();
        }
    }

    fn check_ended(&self) -> Result<(), ModelError> {
        match self.stop_reason.is_empty() {
            true => Err(ModelError::malformed("it has no `stop_reason`")),
            false => Ok(()),
        }
    }
}

fn parse<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T, ModelError> {
    serde_json::from_str(text).map_err(ModelError::malformed)
}

impl Reply for Answer {
    fn whole(body: &str) -> Result<Self, ModelError> {
        let (mut answer, message) = (Self::default(), parse::<Value>(body)?);
        if message["type"] == "error" {
            return Err(reported(&message).into());
        }
        answer.note(&message);
        answer.check_ended()?;
        for (index, block) in (0..).zip(parse::<Content>(body)?.content) {
            answer.start(index, block)?;
        }
        Ok(answer)
    }

    fn absorb(&mut self, text: &str, show: &mut dyn FnMut(&str)) -> Result<bool, ModelError> {
        let event: Value = parse(text)?;
        let index = event["index"].as_u64().unwrap_or_default();
        match event["type"].as_str().unwrap_or_default() {
            "message_start" => self.note(&event["message"]),
            "content_block_start" => {
                self.start(index, parse::<Content>(text)?.content_block.unwrap_or_default())?;
                show(event["content_block"]["text"].as_str().unwrap_or_default());
            }
            "content_block_delta" => {
                self.append(index, &event["delta"])?;
                show(event["delta"]["text"].as_str().unwrap_or_default());
            }
            "message_delta" => self.note(&event),
            "message_stop" => return self.check_ended().map(|()| true),
            "error" => return Err(reported(&event).into()),
            _ => {}
        }
        Ok(false)
    }

    fn text(&self) -> String {
        self.blocks.iter().map(|block| block.get("text")).collect()
    }

    fn usage(&self) -> Usage {
        let count = |key: &str| self.tokens.get(key).copied().unwrap_or(0);
        let cached = count("cache_read_input_tokens");
        let fresh = count("input_tokens").saturating_add(count("cache_creation_input_tokens"));
        Usage::new(fresh.saturating_add(cached), count("output_tokens"), cached)
    }
}
