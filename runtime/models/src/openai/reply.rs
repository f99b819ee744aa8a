//! A reply of the Responses API.

use std::collections::HashMap;

use serde_json::Value;
use toolwright::Usage;

use crate::{
    ModelError,
    http::{Reply, reported},
};

#[derive(Default)]
pub(super) struct Response {
    /// The output items, ready to be sent back.
    pub items: Vec<Value>,
    /// Why the model stopped early, if it did.
    pub incomplete: Option<String>,
    /// How many earlier items the provider discarded.
    pub discarded: usize,
    usage: Usage,
    /// What has come of each call's arguments, by its place in the output.
    arguments: HashMap<Option<u64>, String>,
}

impl Response {
    pub fn refusal(&self) -> Option<&str> {
        self.parts().find_map(|part| part["refusal"].as_str())
    }

    fn parts(&self) -> impl Iterator<Item = &Value> {
        let messages = self.items.iter().filter(|item| item["type"] == "message");
        messages.filter_map(|message| message["content"].as_array()).flatten()
    }

    fn add(&mut self, item: &Value) {
        // The API sends these, but does not take them back.
        let fields = item.as_object().into_iter().flatten();
        let fields = fields.filter(|(key, value)| *key != "created_by" && !value.is_null());
        self.items.push(fields.map(|(key, value)| (key, value.clone())).collect());
    }

    fn end(&mut self, response: &Value) -> Result<(), ModelError> {
        match response["status"].as_str() {
            Some("completed") => {}
            Some("failed") | None if response["error"].is_object() => {
                return Err(reported(response).into());
            }
            Some(status) => {
                let reason = response["incomplete_details"]["reason"].as_str();
                self.incomplete = Some(reason.unwrap_or(status).into());
            }
            None => return Err(ModelError::malformed("it has no `status`")),
        }
        let output = response["output"].as_array().map_or(&[][..], Vec::as_slice);
        if output.len() > self.items.len() {
            self.items.clear();
            output.iter().for_each(|item| self.add(item));
        }
        for item in self.items.iter_mut().filter(|item| lacks_arguments(item)) {
            let whole = output.iter().find(|it| it["call_id"] == item["call_id"]);
            item["arguments"] = whole.map_or("".into(), |it| it["arguments"].clone());
        }
        let is_cut = |item: &Value| {
            item["status"] == "incomplete"
                || (item["status"] == "in_progress" && lacks_arguments(item))
        };
        if self.incomplete.is_none() && self.items.iter().any(is_cut) {
            self.incomplete = Some("an item is incomplete".into());
        }
        let count = |path| response.pointer(path).and_then(Value::as_u64).unwrap_or(0);
        let cached = count("/usage/input_tokens_details/cached_tokens");
        self.usage =
            Usage::new(count("/usage/input_tokens"), count("/usage/output_tokens"), cached);
        self.discarded = response["input_transformations"].as_array().map_or(0, Vec::len);
        Ok(())
    }
}

fn lacks_arguments(item: &Value) -> bool {
    item["type"] == "function_call" && (item["arguments"] == "" || item["arguments"].is_null())
}

impl Reply for Response {
    fn whole(body: &str) -> Result<Self, ModelError> {
        let mut response = Self::default();
        response.end(&serde_json::from_str(body).map_err(ModelError::malformed)?)?;
        Ok(response)
    }

    fn absorb(&mut self, event: &str, show: &mut dyn FnMut(&str)) -> Result<bool, ModelError> {
        if event.trim() == "[DONE]" {
            return Err(ModelError::CutShort);
        }
        let event: Value = serde_json::from_str(event).map_err(ModelError::malformed)?;
        let place = event["output_index"].as_u64();
        match event["type"].as_str().unwrap_or("error") {
            "response.output_text.delta" => show(event["delta"].as_str().unwrap_or_default()),
            "response.output_item.added"
                if event["item"]["type"] == "message"
                    && self.items.iter().rev().any(|it| super::record::text(it).is_some()) =>
            {
                show("\n\n")
            }
            "response.function_call_arguments.delta" => {
                self.arguments.entry(place).or_default().extend(event["delta"].as_str())
            }
            "response.output_item.done" => {
                self.add(&event["item"]);
                let (call, sent) = (self.items.last_mut(), self.arguments.remove(&place));
                if let Some((call, sent)) = call.filter(|it| lacks_arguments(it)).zip(sent) {
                    call["arguments"] = sent.into();
                }
            }
            "response.completed" | "response.incomplete" | "response.failed" => {
                return self.end(&event["response"]).map(|()| true);
            }
            "error" => return Err(reported(&event).into()),
            _ => {}
        }
        Ok(false)
    }

    fn text(&self) -> String {
        Vec::from_iter(self.items.iter().filter_map(super::record::text)).join("\n\n")
    }

    fn usage(&self) -> Usage {
        self.usage
    }
}
