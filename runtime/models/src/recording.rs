//! A real model's replies, kept in a file for tests. This sits above the adapters, so it sees no key.

use std::{
    path::{Path, PathBuf},
    sync::Mutex,
};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use toolwright::{__private::lock, History, Message, Part, ToolSpec, Turn, async_trait};
use toolwright_contract::fingerprint;

use crate::{Model, ModelError, Request};

#[derive(Clone, Serialize, Deserialize)]
struct Exchange {
    request: Value,
    /// One turn.
    reply: History,
}

/// What a model would notice of a request. Ids and costs differ from run to run, and are left out.
fn described(request: &Request<'_>) -> Value {
    let tool = |it: &ToolSpec| {
        (
            it.id().to_string(),
            json!({"description": it.contract().description, "arguments": it.model_schema()}),
        )
    };
    let files =
        |parts: &[Part]| Vec::from_iter(parts.iter().map(|it| fingerprint::of_json(it.block())));
    let message = |message: &Message| match message {
        Message::User { text, parts, .. } => json!({"user": text, "files": files(parts)}),
        Message::Assistant(turn) => {
            let calls = turn.calls.iter().map(|it| format!("{} {}", it.tool, it.arguments));
            json!({"assistant": turn.text, "calls": Value::from_iter(calls)})
        }
        other => {
            let (text, parts) =
                other.as_result().map(|it| it.with_files(ToString::to_string)).unwrap_or_default();
            json!({"result": text, "files": files(&parts)})
        }
    };
    let deferred = fingerprint::of_json(&request.catalog.deferred().map(tool).collect());
    json!({
        "instructions": request.instructions,
        "tools": Value::from_iter(request.catalog.eager().map(tool)),
        "deferred_tools": deferred,
        "answer_schema": request.answer_schema,
        "tool_choice": format!("{:?}", request.tool_choice),
        "messages": Value::from_iter(request.messages.iter().map(message)),
    })
}

/// Each place where two values differ, in words.
fn differences(path: &str, old: &Value, new: &Value, found: &mut Vec<String>) {
    match (old, new) {
        _ if old == new => {}
        (Value::Object(before), Value::Object(after)) => {
            for key in before.keys().chain(after.keys().filter(|key| !before.contains_key(*key))) {
                differences(&format!("{path}/{key}"), &old[key], &new[key], found);
            }
        }
        (Value::Array(before), Value::Array(after)) => (0..before.len().max(after.len()))
            .for_each(|at| differences(&format!("{path}/{at}"), &old[at], &new[at], found)),
        _ => {
            let [old, new] = [old, new].map(Value::to_string);
            let same = old.chars().zip(new.chars()).take_while(|(a, b)| a == b).count();
            let [old, new] = [old, new]
                .map(|it| String::from_iter(it.chars().skip(same.saturating_sub(40)).take(200)));
            found.push(format!("  {path}\n    recorded: {old}\n    now:      {new}"));
        }
    }
}

fn failure(path: &Path, problem: impl ToString) -> ModelError {
    ModelError::Recording { path: path.into(), problem: problem.to_string() }
}

/// A model whose replies are written to a file, for [`Replay`].
#[derive(Debug)]
pub struct Recorder<M> {
    model: M,
    path: PathBuf,
    exchanges: Mutex<Vec<Value>>,
}

impl<M: Model> Recorder<M> {
    /// The first reply replaces what the file had.
    pub fn new(model: M, path: impl Into<PathBuf>) -> Self {
        Self { model, path: path.into(), exchanges: Mutex::default() }
    }
}

#[async_trait]
impl<M: Model> Model for Recorder<M> {
    async fn respond(&self, request: Request<'_>) -> Result<Turn, ModelError> {
        let (described, turn) = (described(&request), self.model.respond(request).await?);
        let mut all = lock(&self.exchanges);
        let mut plain = turn.clone();
        plain.metadata.clear();
        all.push(json!(Exchange {
            request: described,
            reply: History(vec![Message::Assistant(plain)])
        }));
        let folder = self.path.parent().map_or(Ok(()), std::fs::create_dir_all);
        let written =
            folder.and_then(|()| std::fs::write(&self.path, format!("{:#}\n", json!(*all))));
        written.map(|()| turn).map_err(|error| failure(&self.path, error))
    }

    fn can_search(&self) -> bool {
        self.model.can_search()
    }
}

/// A model that gives the replies that a [`Recorder`] wrote, each to the request that it was for.
pub struct Replay {
    path: PathBuf,
    exchanges: Mutex<Vec<Exchange>>,
}

impl Replay {
    /// Reads a recording.
    pub fn open(path: impl Into<PathBuf>) -> Result<Self, ModelError> {
        let path = path.into();
        let unusable = |cause: &dyn std::fmt::Display| {
            failure(&path, format!("{cause}; record it with `Recorder`"))
        };
        let text = std::fs::read_to_string(&path).map_err(|error| unusable(&error))?;
        let exchanges = serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|error| unusable(&error))?;
        Ok(Self { path, exchanges: Mutex::new(exchanges) })
    }
}

impl std::fmt::Debug for Replay {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Replay").field(&self.path).finish()
    }
}

#[async_trait]
impl Model for Replay {
    async fn respond(&self, request: Request<'_>) -> Result<Turn, ModelError> {
        let (asked, mut all) = (described(&request), lock(&self.exchanges));
        let Some(at) = all.iter().position(|it| it.request == asked) else {
            let against = |it: &Exchange| {
                let mut found = Vec::new();
                differences("", &it.request, &asked, &mut found);
                found
            };
            let nearest = all.iter().map(against).min_by_key(Vec::len).unwrap_or_default();
            let shown = nearest[..nearest.len().min(5)].join("\n");
            return Err(failure(
                &self.path,
                format!(
                    "this request was not recorded; record again if the change is meant. The nearest one differs at\n{shown}"
                ),
            ));
        };
        // The same request may have had another reply the next time.
        let exchange = all.remove(at);
        all.push(exchange.clone());
        let Some(Message::Assistant(turn)) = exchange.reply.0.into_iter().next() else {
            return Err(failure(&self.path, "a reply has no turn; record it again"));
        };
        request.progress.text(&turn.text);
        Ok(turn)
    }

    fn can_search(&self) -> bool {
        true
    }
}
