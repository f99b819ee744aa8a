//! A reply of Chat Completions. A whole message is read as one large delta.

use std::collections::BTreeMap;

use serde_json::Value;
use toolwright::Usage;

use crate::{
    ModelError,
    http::{Reply, reported},
};

#[derive(Default)]
pub(super) struct Completion {
    pub content: String,
    pub refusal: String,
    /// By the index that a stream gives them, and then in the order of their coming.
    pub calls: BTreeMap<(u64, usize), Call>,
    pub finish_reason: Option<String>,
    usage: Usage,
}

#[derive(Default)]
pub(super) struct Call {
    pub id: String,
    pub name: String,
    pub arguments: String,
}

impl Completion {
    /// Gives the text that was added.
    fn add(&mut self, chunk: &str, key: &str) -> Result<&str, ModelError> {
        let chunk: Value = serde_json::from_str(chunk).map_err(ModelError::malformed)?;
        if !chunk["error"].is_null() {
            return Err(reported(&chunk).into());
        }
        if chunk["usage"].is_object() {
            let count = |path| chunk["usage"].pointer(path).and_then(Value::as_u64).unwrap_or(0);
            let cached = count("/prompt_tokens_details/cached_tokens");
            self.usage = Usage::new(count("/prompt_tokens"), count("/completion_tokens"), cached);
        }
        let (choice, before) = (&chunk["choices"][0], self.content.len());
        if let Some(reason) = choice["finish_reason"].as_str() {
            self.finish_reason = Some(reason.into());
        }
        self.content += choice[key]["content"].as_str().unwrap_or_default();
        self.refusal += choice[key]["refusal"].as_str().unwrap_or_default();
        for (position, part) in
            (0..).zip(choice[key]["tool_calls"].as_array().into_iter().flatten())
        {
            self.add_to_call(part["index"].as_u64().unwrap_or(position), part);
        }
        Ok(&self.content[before..])
    }

    fn add_to_call(&mut self, index: u64, part: &Value) {
        let id = part["id"].as_str().filter(|id| !id.is_empty());
        // Some servers give every call the index 0, and only a new id tells them apart.
        let latest = self.calls.range(..=(index, usize::MAX)).next_back();
        let continued =
            latest.filter(|(at, call)| at.0 == index && id.is_none_or(|id| id == call.id));
        let place = continued.map_or((index, self.calls.len()), |(at, _)| *at);
        let call = self.calls.entry(place).or_default();
        id.into_iter().for_each(|id| id.clone_into(&mut call.id));
        if call.name.is_empty() {
            call.name = part["function"]["name"].as_str().unwrap_or_default().into();
        }
        match &part["function"]["arguments"] {
            Value::Null => {}
            Value::String(text) => call.arguments += text,
            // llama.cpp has sent the object itself.
            object => call.arguments = object.to_string(),
        }
    }
}

impl Reply for Completion {
    fn whole(body: &str) -> Result<Self, ModelError> {
        let mut completion = Self::default();
        completion.add(body, "message")?;
        match completion.finish_reason {
            Some(_) => Ok(completion),
            None => Err(ModelError::malformed("it has no finished choice")),
        }
    }

    fn absorb(&mut self, event: &str, show: &mut dyn FnMut(&str)) -> Result<bool, ModelError> {
        if event.trim() == "[DONE]" {
            return self.finish_reason.as_ref().map(|_| true).ok_or(ModelError::CutShort);
        }
        show(self.add(event, "delta")?);
        Ok(false)
    }

    fn text(&self) -> String {
        self.content.clone()
    }

    fn usage(&self) -> Usage {
        self.usage
    }
}
