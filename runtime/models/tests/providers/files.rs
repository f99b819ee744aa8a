//! Images and documents.

use serde_json::{Value, json};
use toolwright::{Content, Json, Message, Part, ToolCall, ToolId, ToolResult, Turn};

use crate::{
    fixture::{Provider, all_of, image},
    script::{Fault, Part::Call, Protocol, done, fail, say},
};

fn counts(protocol: Protocol, body: &Value) -> [usize; 2] {
    let kinds = match protocol {
        Protocol::OpenAi => ["input_image", "input_file"],
        Protocol::Anthropic => ["image", "document"],
        Protocol::Chat => ["image_url", "file"],
    };
    kinds.map(|kind| all_of(kind, body).len())
}

fn pdf() -> Part {
    Part::document("my report.pdf", "application/pdf", "%PDF-1.7")
}

#[tokio::test]
async fn files_of_users_and_tools_go_in_each_providers_form() {
    for provider in Provider::all() {
        let mut talk = provider.talk().await;
        talk.attached = vec![image(10), pdf(), Part::document("a.csv", "text/csv", "x,y")];
        let calls = [r#"{"id":999}"#, r#"{"id":1}"#].map(|it| Call("records_lookup", it));
        talk.turn([say(calls), done()]).await.unwrap();
        talk.turn([done()]).await.unwrap();
        let sent = talk.server.last();
        assert_eq!(counts(provider.protocol, &sent.body), [2, 1]);
        assert!(sent.text.contains(r"a.csv:\nx,y") && sent.text.len() < 410_000);
    }
}

#[tokio::test]
async fn an_image_inside_a_saved_result_is_an_image_and_never_text() {
    let mut block = image(300).block().clone();
    block["mimeType"] = "image/jpeg".into();
    let mut content = Content::from_iter(Part::from_block(block.clone()));
    content.structured_content =
        Some(json!({"url": format!("data:image/png;base64,{}", block["data"].as_str().unwrap())}));
    let call = ToolCall::new(ToolId::new("records", "lookup"), json!({"id": 1}));
    let result = ToolResult::new(&call, Ok(Json::encode(&content).unwrap()));
    let history = [
        Message::user("Look."),
        Message::Assistant(Turn::calls([call])),
        Message::Tool(result.into()),
    ];
    for provider in Provider::all() {
        let mut talk = provider.talk().await;
        talk.saved = json!(history).to_string();
        talk.turn([done()]).await.unwrap();
        let sent = talk.server.last();
        assert_eq!(counts(provider.protocol, &sent.body), [1, 0]);
        assert!(sent.text.matches("iVBOR").count() == 1 && !sent.text.contains("data:image/jpeg"));
    }
}

#[tokio::test]
async fn what_a_model_cannot_take_is_a_note_and_a_notice() {
    let refusal = |status| fail(Fault::Refuse(status, ("x", ""), "image input is not supported"));
    for provider in Provider::all() {
        let mut talk = provider.talk().await;
        talk.attached = vec![image(10), pdf()];
        talk.turn([refusal(400), refusal(500), done()]).await.unwrap();
        let sent = Vec::from_iter(
            talk.server.received().iter().map(|it| counts(provider.protocol, &it.body)),
        );
        assert_eq!(sent, [[1, 1], [1, 0], [0, 0]]);
        assert!(
            talk.notices().contains(&"media_left_out")
                && talk.server.last().text.contains("is left out")
        );

        let mut talk = provider.talk().await;
        talk.attached = vec![
            Part::image("image/png", "no PNG"),
            Part::document("a.wav", "audio/wav", [0; 900]),
        ];
        talk.attached.extend((0..25).map(image));
        talk.turn([done()]).await.unwrap();
        assert_eq!(
            (counts(provider.protocol, &talk.server.last().body), talk.notices().len()),
            ([20, 0], 7)
        );
    }
}
