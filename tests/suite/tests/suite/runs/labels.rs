//! What passes between the application and a tool without the model.

use serde_json::json;
use test_suite::generated::lab::{AccountData, Tool};
use toolwright::ErrorCode;

use super::*;

fn labelled(run: Run) -> Run {
    run.label("tenant", "acme \"inc\"").label("region", "eu")
}

#[tokio::test]
async fn labels_fill_arguments_and_data_reaches_only_the_application() {
    for source in SOURCES {
        let rig = Rig::on(source, script().call(Tool::Account, json!({})).answer("Done.")).await;
        let outcome = labelled(rig.run()).await.unwrap();
        assert_eq!(results(&outcome.messages), [Ok(json!("acme \"inc\" in eu"))]);
        let data: AccountData = outcome.server_data[0].data.decode().unwrap();
        assert!(!json!(outcome.messages).to_string().contains(&data.secret));
    }
    assert!(!Tool::Account.spec().model_schema().to_string().contains("tenant"));
}

#[tokio::test]
async fn a_model_cannot_set_an_injected_argument() {
    for source in SOURCES {
        let spellings = [r#"{"tenant": "other"}"#, r#"{"ten\u0061nt": "other"}"#];
        let batch = spellings.map(|arguments| (Tool::Account, Json::from_text(arguments)));
        let rig = Rig::on(source, script().batch(batch).answer("Done.")).await;
        let outcome = labelled(rig.run()).await.unwrap();
        assert_eq!(results(&outcome.messages), vec![Err(ErrorCode::InvalidArguments); 2]);
        assert!(rig.lab.tools().is_empty());
    }
}

#[tokio::test]
async fn a_missing_label_fails_before_the_tool_runs() {
    for (source, only) in SOURCES.into_iter().zip(["tenant", "region"]) {
        let rig = Rig::on(source, script().call(Tool::Account, json!({})).answer("Done.")).await;
        let outcome = rig.run().label(only, "x").await.unwrap();
        assert_eq!(results(&outcome.messages), [Err(ErrorCode::MissingLabel)]);
        assert!(rig.lab.tools().is_empty());
    }
}

#[tokio::test]
async fn data_outside_its_schema_breaks_the_contract() {
    let rig = Rig::new(script().call(Tool::Account, json!({"score": 11})).answer("Done.")).await;
    let outcome = labelled(rig.run()).await.unwrap();
    assert_eq!(results(&outcome.messages), [Err(ErrorCode::ContractViolation)]);
    assert!(outcome.server_data.is_empty() && !shown(&outcome.messages).contains("score"));
}

#[tokio::test]
async fn a_correction_never_suggests_a_hidden_argument() {
    let calls =
        [(Tool::Account, json!({"tenat": "a"})), (Tool::Scan, json!({"text": "", "cursr": "a"}))];
    let outcome =
        labelled(Rig::new(script().batch(calls).answer("Done.")).await.run()).await.unwrap();
    assert_eq!(results(&outcome.messages), vec![Err(ErrorCode::InvalidArguments); 2]);
    let shown = shown(&outcome.messages);
    assert!(!shown.contains("tenant") && !shown.contains("cursor"), "{shown}");
}

#[tokio::test]
async fn a_label_that_its_type_refuses_is_not_quoted_to_the_model() {
    let rig = Rig::new(script().call(Tool::Account, json!({})).answer("Done.")).await;
    let outcome = labelled(rig.run()).label("tenant", "acme/eu").await.unwrap();
    assert_eq!(results(&outcome.messages), [Err(ErrorCode::MissingLabel)]);
    assert!(!shown(&outcome.messages).contains("acme"));
}
