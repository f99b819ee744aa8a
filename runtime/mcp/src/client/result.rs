//! From the result of `tools/call` to what the tool's contract promises.

use serde_json::{Value, json};
use toolwright::{Content, Json, Output, ToolSpec};
use toolwright_http::failure;

use crate::{ERROR_KEY, Error, exact};

/// The questions to answer before the call is sent again, if the server has asked for no more.
pub(super) fn questions(result: &Value) -> Option<Vec<(&String, &Value)>> {
    let asked = result["inputRequests"].as_object().into_iter().flatten();
    let asked = asked
        .map(|(key, it)| (it["method"] == "elicitation/create").then_some((key, &it["params"])));
    let asked: Vec<_> =
        asked.collect::<Option<_>>().filter(|_| result["resultType"] == "input_required")?;
    Some(asked).filter(|asked| !asked.is_empty() || result["requestState"].is_string())
}

/// An error is text, so a file in one is only named.
fn in_words(block: &Value) -> String {
    let text = [&block["text"], &block["resource"]["text"], &block["uri"]]
        .into_iter()
        .find_map(Value::as_str);
    text.map_or_else(
        || format!("[{} left out]", block["type"].as_str().unwrap_or("a block")),
        Into::into,
    )
}

/// `is_relayed` keeps every block, for a client that is to get what the server sent.
pub(super) fn read(tool: &ToolSpec, mut result: Value, is_relayed: bool) -> Result<Output, Error> {
    if !result.is_object() {
        return Err(Error::Result("its result is not an object"));
    }
    if result["resultType"].as_str().is_some_and(|kind| kind != "complete") {
        return Err(Error::Interrupted("the tool wants input or a task, which is not supported"));
    }
    let mut reported = result["_meta"][ERROR_KEY].clone();
    let mut field = |name: &str| result.as_object_mut()?.remove(name);
    let (is_error, mut whole) = (field("isError") == Some(Value::Bool(true)), Content::default());
    whole.structured_content = field("structuredContent");
    match field("content") {
        Some(Value::Array(blocks)) => whole.content = blocks,
        None | Some(Value::Null) => {}
        Some(_) => return Err(Error::Result("its content is not a list")),
    }
    if is_error {
        let said = Vec::from_iter(whole.content.iter().map(in_words)).join("\n");
        let message = match (said, &whole.structured_content) {
            (text, _) if !text.is_empty() => text,
            (_, Some(data)) => exact::to_json(data).to_string(),
            _ => "the tool failed, and gave no reason".into(),
        };
        // The text lists the violations too, so with any the message is given apart.
        reported.as_object_mut().map(|it| it.entry("message").or_insert(json!(message)));
        return Err(match failure::reported(&reported) {
            Some(error) => Error::Reported(error.into()),
            None if reported["ran"].as_str().is_some_and(|ran| ran != "yes") => {
                Error::Doubtful(message)
            }
            None => Error::Tool(message),
        });
    }
    let schema = &tool.contract().output_schema;
    if tool.contract().returns_content()
        || (whole.structured_content.is_none() && *schema == json!({}))
    {
        return Ok(Output::new(exact::to_json(&json!(whole))));
    }
    let as_data = |text: String| exact::to_tree::<Value>(&Json::from_text(text)).ok();
    // Before `structuredContent`, data came as JSON in a text block.
    let first = whole.content.iter().find_map(|block| block["text"].as_str());
    let value = whole
        .structured_content
        .take()
        .or_else(|| as_data(first?.into()).or_else(|| as_data(whole.text())));
    let value =
        value.ok_or(Error::Result("it has an output schema and sent no structured result"))?;
    let is_only_a_copy = whole.content.len() == 1 && as_data(whole.text()).as_ref() == Some(&value);
    let mut output = Output::new(exact::to_json(&value));
    if is_relayed || !is_only_a_copy {
        let parts = exact::to_json(&whole.content.into()).decode();
        output.parts = parts.map_err(|_| Error::Result("a block of its content has no type"))?;
    }
    Ok(output)
}
