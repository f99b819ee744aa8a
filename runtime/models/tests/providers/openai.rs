use serde_json::json;
use toolwright_models::ModelError;

use crate::{
    fixture::{BUDGET, Provider, all_of, cause},
    script::{Part::*, Protocol::OpenAi, Reply, done, say, search},
};

#[tokio::test]
async fn deferred_tools_stay_home_until_each_comes_in_its_namespace() {
    for provider in Provider::of(OpenAi) {
        let mut talk = provider.talk().await;
        let call = say([Loaded("records_analyze", r#"{"id":7}"#)]);
        talk.turn([say([Think, search("trends")]), call, done()]).await.unwrap();
        let first = &talk.server.received()[0];
        assert_eq!(
            first.path,
            if provider.on_bedrock { "/openai/v1/responses" } else { "/v1/responses" }
        );
        assert!(!first.text.to_lowercase().contains("analy") && !first.text.contains("archive"));
        assert_eq!(
            all_of("tool_search", &first.body)[0]["parameters"]["required"],
            json!(["query"])
        );
        assert_eq!(first.body["tools"][0]["name"], "records_lookup");
        assert_eq!(first.body["tools"][0]["strict"], !provider.on_bedrock);
        let last = talk.server.last().body;
        let [namespace] = all_of("namespace", &last)[..] else { panic!("{last}") };
        assert_eq!([&namespace["name"], &namespace["tools"][0]["name"]], ["records_analyze"; 2]);
        assert_eq!(all_of("function_call", &last)[0]["namespace"], "records_analyze");
        assert_eq!(all_of("reasoning", &last)[0]["encrypted_content"], "opaque");
    }
}

#[tokio::test]
async fn a_loaded_call_without_its_namespace_is_not_mended() {
    for provider in Provider::of(OpenAi) {
        let mut talk = provider.talk().await;
        let bare = say([Call("records_analyze", r#"{"id":7}"#)]);
        let error = talk.turn([say([search("trends")]), bare]).await.unwrap_err();
        assert!(matches!(cause(&error), ModelError::MissingNamespace { .. }));
        assert!(
            error.to_string().contains("records.analyze")
                && error.to_string().contains("new conversation")
        );
        assert_eq!(talk.server.received().len(), 2);
    }
}

#[tokio::test]
async fn a_tool_may_move_between_eager_and_deferred() {
    let mut talk = Provider::of(OpenAi).next().unwrap().talk().await;
    talk.turn([say([search("trends")]), done()]).await.unwrap();
    talk.deferred = vec!["archive"];
    talk.turn([say([Call("records_analyze", r#"{"id":7}"#)]), done()]).await.unwrap();
    talk.deferred = vec!["analyze"];
    talk.turn([say([search("trends")]), done()]).await.unwrap();
    assert!(all_of("namespace", &talk.server.last().body).is_empty());
}

#[tokio::test]
async fn a_null_that_strict_mode_forced_counts_as_absent() {
    let mut talk = Provider::of(OpenAi).next().unwrap().talk().await;
    talk.turn([say([Call("records_lookup", r#"{"id":7,"limit":null}"#)]), done()]).await.unwrap();
    assert_eq!(talk.results(), [r#"{"id":7}"#]);
}

#[tokio::test]
async fn no_round_starts_below_the_floor_and_a_filtered_reply_is_no_answer() {
    for provider in Provider::of(OpenAi) {
        let mut talk = provider.talk().await;
        let costly = Reply { output_tokens: u64::from(BUDGET) - 15, ..say([search("trends")]) };
        assert!(matches!(
            cause(&talk.turn([costly]).await.unwrap_err()),
            ModelError::BudgetSpent { .. }
        ));
        let error =
            talk.turn([Reply { stop: Some("content_filter"), ..done() }]).await.unwrap_err();
        assert!(
            matches!(cause(&error), ModelError::Stopped { reason, .. } if reason == "content_filter")
        );
    }
}
