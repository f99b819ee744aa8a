//! Each adapter against llama.cpp, which `.ci/local-model` starts.

use std::sync::Arc;

use serde_json::json;
use toolwright::{Catalog, History, Message, ToolResult, ToolsetSpec};
use toolwright_models::{
    Anthropic, ChatCompletions, Credentials, Endpoint, Model, ModelError, OpenAi, Request,
    ToolChoice,
};

/// An answer, and the city that it should name. Whether so small a model stops in time depends on
/// how the processor rounds, so there are several questions.
async fn first_answer(model: &dyn Model) -> (String, &'static str) {
    for (land, city) in
        [("France", "Paris"), ("Italy", "Rome"), ("Japan", "Tokyo"), ("Spain", "Madrid")]
    {
        let asked = [Message::user(format!("What is the capital of {land}?"))];
        match model.respond(Request::new(&asked, &Catalog::default(), 200)).await {
            Err(ModelError::BudgetSpent { .. }) => {}
            turn => return (turn.unwrap().text, city),
        }
    }
    panic!("no answer ended within its budget");
}

#[tokio::test]
#[ignore = "needs TOOLWRIGHT_LOCAL_MODEL"]
async fn a_conversation_goes_through_every_adapter_of_a_real_server() {
    // The wire checker's second run of these tests has no use for this one.
    if std::env::var_os(crate::server::CAPTURE).is_some() {
        return;
    }
    let url = std::env::var("TOOLWRIGHT_LOCAL_MODEL").unwrap();
    let input = json!({"properties": {"text": {"type": "string"}}, "required": ["text"]});
    let tools =
        json!([{"name": "search", "description": "Search the help pages.", "inputSchema": input}]);
    let spec = ToolsetSpec::from_json("kb", &tools.to_string()).unwrap();
    let (catalog, no_tools) = (Catalog::new(spec.tools().to_vec(), []), Catalog::default());
    for streams in [true, false] {
        let endpoint = Endpoint::new(&url, Credentials::none()).unwrap().streaming(streams);
        let models: [Arc<dyn Model>; 3] = [
            Arc::new(ChatCompletions::new(endpoint.clone(), "smol")),
            Arc::new(OpenAi::new(endpoint.clone(), "smol")),
            Arc::new(Anthropic::new(endpoint, "smol")),
        ];
        // Each adapter meets its own turns and the others'.
        let mut messages = Vec::new();
        for model in models.iter().flat_map(|model| [model; 2]) {
            messages.push(Message::user("shipping"));
            let mut request = Request::new(&messages, &catalog, 200);
            request.tool_choice = ToolChoice::Required;
            let turn = model.respond(request).await.unwrap();
            let call = turn.calls[0].clone();
            assert_eq!(
                (&call.tool, spec.tools()[0].check_arguments(&call.arguments)),
                (spec.tools()[0].id(), Ok(()))
            );
            assert!(turn.usage.input_tokens + turn.usage.output_tokens > 0);
            let results = Vec::from_iter(
                turn.calls.iter().map(|it| ToolResult::new(it, Ok(json!("Three days.").into()))),
            );
            messages.push(Message::Assistant(turn));
            messages.extend(results.into_iter().map(|result| Message::Tool(result.into())));
            History(messages) = serde_json::from_value(json!(History(messages))).unwrap();
        }
        for model in &models {
            let (answer, city) = first_answer(&**model).await;
            assert!(answer.contains(city), "{answer}");
            let cut = model
                .respond(Request::new(&[Message::user("Write a long story.")], &no_tools, 16))
                .await;
            assert!(cut.unwrap_err().to_string().contains("budget ran out"));
        }
    }
}
