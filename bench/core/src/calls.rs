//! One call from JSON text to JSON text: validated by Toolwright, and unvalidated by two peers.

use std::hint::black_box;

use rmcp::{
    ServerHandler,
    handler::server::{tool::ToolCallContext, wrapper::Parameters},
    model::{CallToolRequestParams, CallToolResponse, RequestId},
    service::{RequestContext, serve_directly},
};
use test_design::typical::{Hits, Search};
use test_suite::generated::records;
use toolwright::{BoxError, Context, Json, ToolError};

use crate::best;

const ARGUMENTS: &str = r#"{"query":"late invoices","limit":20,"tags":["billing","eu"]}"#;

fn search(search: Search) -> Hits {
    Hits { total: search.limit, ids: search.tags }
}

pub struct Records;

impl records::Handler for Records {
    async fn search(&self, _: &Context, args: Search) -> Result<Hits, ToolError> {
        Ok(search(args))
    }
}

#[rmcp::tool_router]
impl Records {
    #[rmcp::tool(description = "Search records by text.")]
    async fn search(&self, Parameters(args): Parameters<Search>) -> rmcp::Json<Hits> {
        rmcp::Json(search(args))
    }
}

impl ServerHandler for Records {}

pub async fn measure() -> Result<(), BoxError> {
    let bare = async || serde_json::to_string(&search(serde_json::from_str(black_box(ARGUMENTS))?));

    let (service, cx) = (records::service(Records)?, Context::new());
    let ours = async || service.call("search", Json::from_text(black_box(ARGUMENTS)), &cx).await;

    let (router, (transport, _client)) = (Records::tool_router(), tokio::io::duplex(64));
    let server = serve_directly(Records, transport, None);
    let request = RequestContext::new(RequestId::Number(1), server.peer().clone());
    let rmcp = async || {
        let arguments = serde_json::from_str(black_box(ARGUMENTS))?;
        let call = CallToolRequestParams::new("search").with_arguments(arguments);
        match router.call(ToolCallContext::new(&Records, call, request.clone())).await? {
            CallToolResponse::Complete(result) => {
                Ok(serde_json::to_string(&result.structured_content)?)
            }
            _ => Err(BoxError::from("rmcp gave no result")),
        }
    };

    let answers = [bare().await?, ours().await?.value.to_string(), rmcp().await?];
    let [first, rest @ ..] =
        answers.map(|text| serde_json::from_str::<serde_json::Value>(&text).ok());
    assert!(rest.iter().all(|answer| *answer == first), "the three answers differ");

    let times = [best(20_000, bare).await, best(20_000, ours).await, best(20_000, rmcp).await];
    println!("a call, from JSON text to JSON text:");
    for (who, time) in ["serde_json", "Toolwright, validated both ways", "rmcp"].iter().zip(times) {
        let nanos = time.as_nanos();
        let [to_bare, to_rmcp] = [times[0], times[2]].map(|peer| time.div_duration_f64(peer));
        println!("  {who:32} {nanos:>6} ns  {to_bare:.2} x serde_json  {to_rmcp:.2} x rmcp");
    }
    Ok(())
}
