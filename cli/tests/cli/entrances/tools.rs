//! The tools behind every entrance.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use test_suite::generated::desk;
use toolwright::{
    BoxFuture, CallError, Context, Executor, Json, Output, Page, Service, ToolError, ToolSpec,
    ToolsetSpec, call::Fields,
};

type Noted = (String, Option<String>);

/// Notes the arguments and the caller of each call that reaches it.
#[derive(Clone, Default)]
pub struct Bank(Arc<Mutex<Vec<Noted>>>);

impl Bank {
    pub fn take(&self) -> Vec<Noted> {
        std::mem::take(&mut self.0.lock().unwrap())
    }

    fn note(&self, arguments: impl ToString, cx: &Context) {
        self.0.lock().unwrap().push((arguments.to_string(), cx.caller().map(|it| it.name.clone())));
    }

    pub fn services(&self) -> [Service; 2] {
        [Service::new(contract(), self.clone()), desk::service(self.clone()).unwrap()]
    }
}

fn contract() -> ToolsetSpec {
    let object = |fields: Value| json!({"type": "object", "properties": fields});
    let variant = |op: &str, value: Value| {
        let fields = json!({"op": {"const": op}, "value": value});
        json!({"type": "object", "properties": fields, "required": ["op", "value"]})
    };
    let inner = json!({"$ref": "#/$defs/filter"});
    let ops = ["and", "or", "not"].map(|op| variant(op, inner.clone()));
    let filter =
        json!({"anyOf": [ops[0], ops[1], ops[2], variant("eq", json!({"type": "string"}))]});
    let filtered =
        json!({"type": "object", "properties": {"filter": inner}, "$defs": {"filter": filter}});
    let required = Vec::from_iter((0..20).map(|n| format!("f{n}")));
    let tools = json!([
        {"name": "echo", "inputSchema": object(json!({
            "percent": {"type": "integer", "maximum": 100},
            "rows": {"items": {"required": required}},
            "password": {"pattern": r"(?=.*[A-Z])(?=.*\d).{8,}"},
        }))},
        {"name": "pay", "confirmation": {"prompt": "Pay {{ to }} {{ amount }}?"},
         "inputSchema": object(json!({"to": {"type": "string"}, "amount": {"type": "integer"}}))},
        {"name": "wipe", "confirmation": {"prompt": "Wipe {{ tenant }}?"}, "injected": {"tenant": "tenant"},
         "inputSchema": object(json!({"tenant": {"type": "string"}}))},
        {"name": "find", "inputSchema": filtered},
        {"name": "mirror", "outputSchema": filtered},
        {"name": "fail"},
        {"name": "panic"},
        {"name": "hang", "timeout": "200ms"},
        {"name": "twice"},
        {"name": "list", "paging": {"kind": "cursor", "cursor": "after"},
         "inputSchema": object(json!({"after": {"type": "string"}}))},
    ]);
    let mut contract = json!({"name": "bank", "version": "1.0.0", "tools": tools});
    for tool in contract["tools"].as_array_mut().unwrap() {
        tool["capability"] = format!("bank.use.{}", tool["name"].as_str().unwrap()).into();
        for schema in ["inputSchema", "outputSchema"] {
            tool.as_object_mut().unwrap().entry(schema).or_insert(json!({"type": "object"}));
        }
    }
    ToolsetSpec::from_json("bank", &contract.to_string()).unwrap()
}

impl Executor for Bank {
    fn execute<'a>(
        &'a self,
        tool: &'a ToolSpec,
        arguments: Json,
        cx: &'a Context,
    ) -> BoxFuture<'a, Result<Output, CallError>> {
        self.note(&arguments, cx);
        Box::pin(async move {
            match tool.id().name() {
                "fail" => Err(arguments.decode().unwrap()),
                "panic" => panic!("a panic that the test asked for"),
                "hang" => std::future::pending().await,
                "twice" => Ok(Output::new(Json::from_text(r#"{"a": 1, "a": 2}"#))),
                "list" => {
                    // `stuck` stays at its second page, and `round` goes back to it from the third.
                    let given = Fields::of(&arguments)?;
                    let goes_on = given.0.contains_key("round")
                        && given.text("after").is_some_and(|it| it == "b");
                    Ok(Output::new(json!({}).into())
                        .with_page(Page::more(1, if goes_on { "c" } else { "b" })))
                }
                _ => Ok(Output::new(arguments)),
            }
        })
    }
}

impl desk::Handler for Bank {
    async fn refund(&self, cx: &Context, refund: desk::RefundArgs) -> Result<u128, ToolError> {
        self.note(refund.cents, cx);
        Ok(refund.cents)
    }

    async fn chart(&self, _: &Context) -> Result<toolwright::Reply<String>, ToolError> {
        Ok(toolwright::Reply::new("Sales".into())
            .with_part(toolwright::Part::image("image/png", "chart")))
    }

    async fn photo(&self, _: &Context) -> Result<toolwright::Content, ToolError> {
        Ok(toolwright::Part::image("image/png", "photo").into())
    }

    async fn report(&self, cx: &Context, _: desk::ReportArgs) -> Result<String, ToolError> {
        self.note("report", cx);
        Ok(cx.call_id().into())
    }
}
