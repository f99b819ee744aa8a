//! A model's replies, written once and spelled in each protocol, whole and as events.

use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Protocol {
    OpenAi,
    Anthropic,
    Chat,
}

#[derive(Clone)]
pub enum Part {
    Think,
    Text(&'static str),
    /// Text that the Responses API marks as no answer.
    Commentary(&'static str),
    /// A search that the adapter answers.
    Search(String),
    /// A call to an eager tool: its wire name and its arguments.
    Call(&'static str, &'static str),
    /// A call to a tool that a search loaded.
    Loaded(&'static str, &'static str),
    /// An Anthropic block, as it is.
    Block(Value),
}

pub fn search(query: &str) -> Part {
    Part::Search(query.into())
}

#[derive(Clone, Default)]
pub struct Reply {
    pub parts: Vec<Part>,
    pub output_tokens: u64,
    /// In the protocol's own words; by default, whatever fits the parts.
    pub stop: Option<&'static str>,
    pub fault: Option<Fault>,
    /// It may break its protocol's rules, so the wire checker is not shown it.
    pub is_sloppy: bool,
    /// The one id of all its calls.
    pub id: Option<&'static str>,
    /// What the provider says that it did to the request's history.
    pub transformation: Option<Value>,
}

#[derive(Clone)]
pub enum Fault {
    /// A status, a header and a body.
    Refuse(u16, (&'static str, &'static str), &'static str),
    /// The body ends too early.
    Cut,
    /// The body stops, and the connection stays open.
    Stall,
    /// The stream has only a transient error.
    Overloaded,
}

pub fn say(parts: impl IntoIterator<Item = Part>) -> Reply {
    Reply { parts: Vec::from_iter(parts), output_tokens: 10, ..Reply::default() }
}

pub fn done() -> Reply {
    say([Part::Text("Done ✓")])
}

pub fn fail(fault: Fault) -> Reply {
    Reply { fault: Some(fault), ..Reply::default() }
}

/// A stream of these events, as they are.
pub fn stream(events: impl IntoIterator<Item = Value>) -> Reply {
    let body = String::from_iter(events.into_iter().map(|event| format!("data: {event}\n\n")));
    fail(Fault::Refuse(200, ("content-type", "text/event-stream"), body.leak()))
}

impl Reply {
    /// The whole body and the events of the server's `number`th reply.
    pub fn spell(&self, protocol: Protocol, number: usize) -> (String, Vec<Value>) {
        let parts = self
            .parts
            .iter()
            .enumerate()
            .map(|(at, part)| (self.id.map_or(format!("{number}_{at}"), Into::into), part));
        match protocol {
            Protocol::OpenAi => self.openai(parts),
            Protocol::Anthropic => self.anthropic(parts),
            Protocol::Chat => self.chat(parts),
        }
    }

    fn openai<'a>(&self, parts: impl Iterator<Item = (String, &'a Part)>) -> (String, Vec<Value>) {
        let (mut output, mut events) = (Vec::new(), vec![json!({"type": "response.created"})]);
        for (id, part) in parts {
            let mut item = match part {
                Part::Think => {
                    json!({"type": "reasoning", "summary": [], "encrypted_content": "opaque", "status": null})
                }
                Part::Text(text) | Part::Commentary(text) => {
                    events.extend(
                        halves(text)
                            .map(|it| json!({"type": "response.output_text.delta", "delta": it})),
                    );
                    let content = json!([{"type": "output_text", "text": text, "annotations": []}]);
                    json!({"type": "message", "role": "assistant", "status": "completed", "phase": if matches!(part, Part::Text(_)) { "final_answer" } else { "commentary" }, "content": content})
                }
                Part::Search(query) => json!({
                    "type": "tool_search_call", "call_id": id, "execution": "client",
                    "status": "completed", "arguments": {"query": query}, "created_by": "model",
                }),
                Part::Call(name, arguments) | Part::Loaded(name, arguments) => {
                    let namespace = matches!(part, Part::Loaded(..)).then_some(name);
                    json!({"type": "function_call", "call_id": id, "name": name, "arguments": arguments, "namespace": namespace})
                }
                Part::Block(_) => unreachable!("blocks are Anthropic's"),
            };
            item["id"] = format!("item_{id}").into();
            events.push(json!({"type": "response.output_item.done", "item": item}));
            output.push(item);
        }
        let status = if self.stop.is_some() { "incomplete" } else { "completed" };
        let response = json!({
            "input_transformations": Vec::from_iter(&self.transformation),
            "id": "resp", "object": "response", "created_at": 1, "model": "m", "status": status,
            "incomplete_details": self.stop.map(|reason| json!({"reason": reason})),
            "output": output, "tools": [], "tool_choice": "auto", "parallel_tool_calls": true,
            "usage": {
                "input_tokens": 100, "input_tokens_details": {"cached_tokens": 40, "cache_write_tokens": 0},
                "output_tokens": self.output_tokens, "output_tokens_details": {"reasoning_tokens": 0},
                "total_tokens": 100 + self.output_tokens,
            },
        });
        events.push(json!({"type": format!("response.{status}"), "response": response}));
        (response.to_string(), events)
    }

    fn anthropic<'a>(
        &self,
        parts: impl Iterator<Item = (String, &'a Part)>,
    ) -> (String, Vec<Value>) {
        let usage = json!({"input_tokens": 50, "cache_creation_input_tokens": 10, "cache_read_input_tokens": 40, "output_tokens": 1});
        let mut message = json!({"id": "msg", "type": "message", "role": "assistant", "model": "m", "content": [], "usage": usage});
        if let Some(transformation) = &self.transformation {
            message["input_transformations"] = json!([transformation]);
        }
        let mut events =
            vec![json!({"type": "message_start", "message": message}), json!({"type": "ping"})];
        let (mut content, mut stop) = (Vec::new(), "end_turn");
        for (index, (id, part)) in parts.enumerate() {
            let call = |name, input: &str| {
                let start = json!({"type": "tool_use", "id": id, "name": name, "input": {}, "caller": null});
                // Spliced in as text, to keep every digit. A whole reply cannot hold broken JSON.
                let is_json = serde_json::from_str::<Value>(input).is_ok();
                let whole = start.to_string().replace("{}", if is_json { input } else { "{}" });
                let deltas =
                    halves(input).map(|it| json!({"type": "input_json_delta", "partial_json": it}));
                (whole, start, deltas.to_vec())
            };
            let (whole, start, deltas) = match part {
                Part::Think => (
                    json!({"type": "thinking", "thinking": "Hm.", "signature": "sig"}).to_string(),
                    json!({"type": "thinking", "thinking": ""}),
                    vec![
                        json!({"type": "thinking_delta", "thinking": "Hm."}),
                        json!({"type": "signature_delta", "signature": "sig"}),
                    ],
                ),
                Part::Text(text) | Part::Commentary(text) => (
                    json!({"type": "text", "text": text}).to_string(),
                    json!({"type": "text", "text": ""}),
                    halves(text).map(|it| json!({"type": "text_delta", "text": it})).to_vec(),
                ),
                Part::Search(query) => call("tool_search", &json!({"query": query}).to_string()),
                Part::Call(name, input) | Part::Loaded(name, input) => call(name, input),
                Part::Block(block) => (block.to_string(), block.clone(), Vec::new()),
            };
            stop = if start["type"] == "tool_use" { "tool_use" } else { stop };
            events.push(
                json!({"type": "content_block_start", "index": index, "content_block": start}),
            );
            events.extend(
                deltas
                    .iter()
                    .map(|it| json!({"type": "content_block_delta", "index": index, "delta": it})),
            );
            events.push(json!({"type": "content_block_stop", "index": index}));
            content.push(whole);
        }
        let (stop, usage) =
            (self.stop.unwrap_or(stop), json!({"output_tokens": self.output_tokens}));
        events
            .push(json!({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage}));
        events.push(json!({"type": "message_stop"}));
        message["stop_reason"] = stop.into();
        message["usage"]["output_tokens"] = self.output_tokens.into();
        (message.to_string().replace("[]", &format!("[{}]", content.join(","))), events)
    }

    fn chat<'a>(&self, parts: impl Iterator<Item = (String, &'a Part)>) -> (String, Vec<Value>) {
        let (mut content, mut calls, mut deltas) = (String::new(), Vec::new(), Vec::new());
        for (id, part) in parts {
            let (name, arguments) = match part {
                Part::Search(query) => ("tool_search", json!({"query": query}).to_string()),
                Part::Call(name, arguments) | Part::Loaded(name, arguments) => {
                    (*name, (*arguments).into())
                }
                Part::Text(text) | Part::Commentary(text) => {
                    content += text;
                    deltas.extend(halves(text).map(|it| json!({"content": it})));
                    continue;
                }
                Part::Think | Part::Block(_) => continue,
            };
            let (index, [first, second]) = (calls.len(), halves(&arguments));
            deltas.push(json!({"tool_calls": [{"index": index, "id": id, "function": {"name": name, "arguments": first}}]}));
            deltas
                .push(json!({"tool_calls": [{"index": index, "function": {"arguments": second}}]}));
            calls.push(json!({"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}));
        }
        let stop = self.stop.unwrap_or(if calls.is_empty() { "stop" } else { "tool_calls" });
        let usage = json!({
            "prompt_tokens": 100, "prompt_tokens_details": {"cached_tokens": 40},
            "completion_tokens": self.output_tokens, "total_tokens": 100 + self.output_tokens,
        });
        let mut events: Vec<_> =
            deltas.iter().map(|delta| json!({"choices": [{"delta": delta}]})).collect();
        events.push(json!({"choices": [{"delta": {}, "finish_reason": stop}]}));
        events.extend([json!({"choices": [], "usage": usage}), json!("[DONE]")]);
        let message = json!({"role": "assistant", "content": content, "tool_calls": calls});
        let choices = json!([{"index": 0, "finish_reason": stop, "message": message}]);
        let whole = json!({"id": "c", "object": "chat.completion", "created": 1, "model": "m", "choices": choices, "usage": usage});
        (whole.to_string(), events)
    }
}

fn halves(text: &str) -> [&str; 2] {
    text.split_at(text.floor_char_boundary(text.len() / 2)).into()
}
