//! What a REST service is sent, and how its answers are read.

use reqwest::StatusCode;
use serde_json::{Value, json};
use toolwright::{CallError, Context, ErrorCode, Json, Output, Service, ToolsetSpec};
use toolwright_openapi::Rest;

use crate::toolwright;

/// A service with the one operation `POST path`.
struct Api(registry_testkit::Provider, Service);

impl Api {
    async fn with(path: &str, mut operation: Value) -> Self {
        operation["operationId"] = "make".into();
        let document = json!({"openapi": "3.1.0", "paths": {path: {"post": operation}}});
        let contract =
            toolwright(&["import", "x", "--openapi", "f"], &[("f", &document.to_string())]);
        let provider = registry_testkit::Provider::start().await;
        let spec = ToolsetSpec::from_json("x", &contract.stdout).unwrap();
        let service = Service::new(spec, Rest::new(&provider.url).unwrap());
        Self(provider, service)
    }

    async fn taking(media_type: &str, content: Value) -> Self {
        Self::with("/", json!({"requestBody": {"content": {media_type: content}}})).await
    }

    async fn call(&self, arguments: impl ToString) -> Result<Output, CallError> {
        self.1.call("make", Json::from_text(arguments.to_string()), &Context::new()).await
    }

    async fn sent(&self, arguments: impl ToString) -> registry_testkit::Seen {
        self.call(arguments).await.unwrap();
        self.0.calls().pop().unwrap()
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn each_style_spells_a_text_a_list_and_an_object() {
    let values = [json!("a b"), json!([1, "x,y"]), json!({"k": 1, "l": "/"})];
    for (place, style, explode, expected) in [
        ("path", "simple", false, ["/a%20b", "/1,x%2Cy", "/k,1,l,%2F"]),
        ("path", "simple", true, ["/a%20b", "/1,x%2Cy", "/k=1,l=%2F"]),
        ("path", "label", false, ["/.a%20b", "/.1,x%2Cy", "/.k,1,l,%2F"]),
        ("path", "label", true, ["/.a%20b", "/.1.x%2Cy", "/.k=1.l=%2F"]),
        ("path", "matrix", false, ["/;v=a%20b", "/;v=1,x%2Cy", "/;v=k,1,l,%2F"]),
        ("path", "matrix", true, ["/;v=a%20b", "/;v=1;v=x%2Cy", "/;k=1;l=%2F"]),
        ("query", "form", false, ["v=a%20b", "v=1,x%2Cy", "v=k,1,l,%2F"]),
        ("query", "form", true, ["v=a%20b", "v=1&v=x%2Cy", "k=1&l=%2F"]),
        ("query", "spaceDelimited", false, ["v=a%20b", "v=1%20x%2Cy", "v=k%201%20l%20%2F"]),
        ("query", "pipeDelimited", false, ["v=a%20b", "v=1%7Cx%2Cy", "v=k%7C1%7Cl%7C%2F"]),
        (
            "query",
            "deepObject",
            true,
            ["v=a%20b", "v%5B0%5D=1&v%5B1%5D=x%2Cy", "v%5Bk%5D=1&v%5Bl%5D=%2F"],
        ),
        ("header", "simple", true, ["a b", "1,x,y", "k=1,l=/"]),
    ] {
        let parameter =
            json!({"name": "v", "in": place, "style": style, "explode": explode, "schema": {}});
        let path = if place == "path" { "/{v}" } else { "/" };
        let api = Api::with(path, json!({"parameters": [parameter]})).await;
        for (value, expected) in values.iter().zip(expected) {
            let seen = api.sent(json!({"v": value})).await;
            let spelled = match place {
                "path" => seen.path,
                "query" => seen.query,
                _ => seen.header("v").into(),
            };
            assert_eq!(spelled, expected, "{style} {explode}");
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_body_goes_as_json_a_form_or_parts_with_every_digit() {
    let body =
        r#"{"body": {"wei": 123456789012345678901, "to": ["a&b", "c"], "card": {"cvc": "1"}}}"#;
    let object = json!({"schema": {"type": "object"}});
    let sent = Api::taking("application/json", object).await.sent(body).await;
    assert_eq!(sent.body, body[9..body.len() - 1]);

    let form = json!({"schema": {"type": "object"}, "encoding": {"card": {"style": "deepObject"}}});
    let sent = Api::taking("application/x-www-form-urlencoded", form).await.sent(body).await;
    assert_eq!(sent.body, "card%5Bcvc%5D=1&to=a%26b&to=c&wei=123456789012345678901");

    let fields = json!({"role": {"enum": ["user"]}, "a": {}, "b": {}});
    let form = json!({"schema": {"properties": fields}, "encoding": {"b": {"style": "form"}}});
    let api = Api::taking("application/x-www-form-urlencoded", form).await;
    assert_eq!(
        api.sent(r#"{"body": {"a": {"role":1}, "b": 2.0}}"#).await.body,
        "a=%7B%22role%22%3A1%7D&b=2"
    );
    for key in ["role", "Role[0]"] {
        let refused = api.call(json!({"body": {"b": {key: "admin"}}})).await.unwrap_err();
        assert_eq!(refused.code, ErrorCode::InvalidArguments);
    }

    let fields =
        json!({"file": {"type": "string", "format": "binary"}, "note": {"type": "string"}});
    let encoding = json!({"file": {"contentType": "text/plain"}});
    let parts = json!({"schema": {"type": "object", "properties": fields}, "encoding": encoding});
    let file = json!({"base64": "aGk=", "name": "a\"\r\n.txt"});
    let api = Api::taking("multipart/form-data", parts).await;
    let sent = api.sent(json!({"body": {"file": file, "note": "é"}})).await;
    let boundary =
        sent.header("content-type").strip_prefix("multipart/form-data; boundary=").unwrap();
    assert_eq!(
        String::from_utf8_lossy(&sent.body).replace(boundary, "B"),
        "--B\r\nContent-Disposition: form-data; name=\"file\"; filename=\"a%22%0D%0A.txt\"\r\n\
         Content-Type: text/plain\r\n\r\nhi\r\n\
         --B\r\nContent-Disposition: form-data; name=\"note\"\r\n\r\né\r\n--B--\r\n"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_result_is_read_in_its_character_set_and_an_image_is_an_image() {
    let api = Api::with("/", json!({})).await;
    let answer = async |media_type: &'static str, body: &'static [u8]| {
        api.0.reply((StatusCode::OK, [("content-type", media_type)], body));
        api.call("{}").await
    };
    for (media_type, body) in [
        ("application/json; charset=ISO-8859-1", &b"[\"\xe9\"]"[..]),
        ("application/octet-stream", "[\"é\"]".as_bytes()),
        ("application/json", b"\xef\xbb\xbf[\"\xc3\xa9\"]"),
        ("application/json", b"\xff\xfe[\0\"\0\xe9\0\"\0]\0"),
    ] {
        assert_eq!(answer(media_type, body).await.unwrap().value.as_str(), "[\"é\"]");
    }
    let broken = answer("application/json", b"[\"\xe9\"]").await.unwrap_err();
    assert!(
        broken.code == ErrorCode::ContractViolation && broken.message.contains("character set"),
        "{broken}"
    );
    for (body, cause) in [
        (&br#"{"a": 1, "a": 2}"#[..], "a key twice"),
        (br#"{"$serde_json::private::RawValue": "1"}"#, "reserved"),
    ] {
        let unclear = answer("application/json", body).await.unwrap_err();
        assert!(
            unclear.code == ErrorCode::ContractViolation && unclear.message.contains(cause),
            "{unclear}"
        );
    }
    let latin = [("content-type", "text/plain; charset=latin1")];
    api.0.reply((StatusCode::BAD_REQUEST, latin, &b"ung\xfcltig"[..]));
    assert!(api.call("{}").await.unwrap_err().message.ends_with("ungültig"));
    let image = answer("image/png", b"\x89PNG").await.unwrap();
    assert_eq!(image.parts[0].media().unwrap().bytes().unwrap(), b"\x89PNG");
}
