use toolwright::{Catalog, Message, Turn, async_trait};
use toolwright_models::{
    ChatCompletions, Model, ModelClass, ModelError, ModelPlanner, Models, Request,
};

use crate::{
    fixture::{BUDGET, Provider, Talk, cause},
    script::{Fault, Protocol::Chat, done, fail, say, search},
    server::Server,
};

#[tokio::test]
async fn deferred_tools_are_refused_without_the_opt_in() {
    for provider in Provider::of(Chat) {
        let mut talk =
            Talk::with(|server| ChatCompletions::new(provider.endpoint(server), "m")).await;
        let error = talk.turn([]).await.unwrap_err();
        assert!(matches!(cause(&error), ModelError::ToolSearchUnsupported));
        assert!(talk.server.received().is_empty());
        talk.deferred.clear();
        talk.turn([done()]).await.unwrap();
        assert!(!talk.server.last().text.contains("tool_search"));
    }
}

#[tokio::test]
async fn portable_search_offers_its_hits_from_then_on() {
    for provider in Provider::of(Chat) {
        let mut talk = provider.talk().await;
        talk.turn([say([search("trends")]), done()]).await.unwrap();
        talk.turn([done()]).await.unwrap();
        let offered = |tool| {
            talk.server
                .received()
                .iter()
                .map(|it| it.body["tools"].to_string().contains(tool))
                .collect::<Vec<_>>()
        };
        assert_eq!(offered("records_analyze"), [false, true, true]);
        assert_eq!(offered("records_archive"), [false; 3]);
    }
}

#[tokio::test]
async fn calls_of_an_untidy_server_are_told_apart() {
    let untidy = r#"data: {"choices":[{"delta":{"tool_calls":[{"index":0,"function":{"name":"a_x","arguments":{"n":1}}}]}}]}

data: {"choices":[{"delta":{"tool_calls":[{"index":0,"id":"b","function":{"name":"a_y","arguments":"{}"}}]},"finish_reason":"stop"}]}

data: [DONE]

"#;
    let server = Server::start().await;
    server.will([fail(Fault::Refuse(200, ("content-type", "text/event-stream"), untidy))]);
    let model = ChatCompletions::new(Provider::of(Chat).next().unwrap().endpoint(&server), "m");
    let turn = model
        .respond(Request::new(&[Message::user("Go.")], &Catalog::default(), BUDGET))
        .await
        .unwrap();
    let calls: Vec<_> =
        turn.calls.iter().map(|it| format!("{} {} {}", it.id, it.tool, it.arguments)).collect();
    assert_eq!(calls, [r#"unnamed_1_0 a.x {"n":1}"#, "b a.y {}"]);
}

struct Named(&'static str);

#[async_trait]
impl Model for Named {
    async fn respond(&self, _: Request<'_>) -> Result<Turn, ModelError> {
        Ok(Turn::answer(self.0))
    }
}

#[tokio::test]
async fn a_class_picks_its_model_and_any_model_without_search_refuses_deferral() {
    let mut talk = Talk::with(|_| Named("default")).await;
    assert!(matches!(cause(&talk.turn([]).await.unwrap_err()), ModelError::ToolSearchUnsupported));
    talk.deferred.clear();
    let models = Models::new(Named("default")).small(Named("small"));
    for (class, name) in [(ModelClass::Small, "small"), (ModelClass::Strong, "default")] {
        talk.planner = ModelPlanner::new(models.clone(), BUDGET).class(class);
        assert_eq!(talk.turn([]).await.unwrap(), name);
    }
}
