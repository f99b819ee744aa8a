//! An axum service that had `GET /stock/{sku}`, and now offers the same as a tool under `/tools`.
//! Run it with `TOOLS_KEY` set to the key that callers of its tools must send.

mod generated {
    include!(concat!(env!("OUT_DIR"), "/generated/mod.rs"));
}

use std::{collections::HashMap, sync::Arc};

use adopt_api::{Article, Level};
use axum::{
    Router,
    extract::{Path, State},
    http::StatusCode,
    routing::get,
};
use generated::stock;
use tokio::net::TcpListener;
use toolwright::{BoxError, Context, ToolError};
use toolwright_client::Provider;

#[derive(Clone)]
struct Warehouse(Arc<HashMap<&'static str, u32>>);

impl Warehouse {
    fn find(&self, sku: &str) -> Option<Level> {
        self.0.get(sku).map(|&count| Level { count })
    }
}

async fn show(
    State(warehouse): State<Warehouse>,
    Path(sku): Path<String>,
) -> Result<String, StatusCode> {
    warehouse
        .find(&sku)
        .map(|level| format!("{} in stock", level.count))
        .ok_or(StatusCode::NOT_FOUND)
}

impl stock::Handler for Warehouse {
    async fn level(&self, _: &Context, article: Article) -> Result<Level, ToolError> {
        self.find(&article.sku).ok_or_else(|| ToolError::shown("no article has that SKU"))
    }
}

fn app(key: &str) -> Result<Router, BoxError> {
    let warehouse = Warehouse(Arc::new([("kettle", 12), ("mug", 0)].into()));
    let tools = Provider::new(key).service(stock::service(warehouse.clone())?);
    Ok(Router::new()
        .route("/stock/{sku}", get(show))
        .nest_service("/tools", tools.router())
        .with_state(warehouse))
}

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    let app = app(&std::env::var("TOOLS_KEY").map_err(|_| "set TOOLS_KEY to a long, random key")?)?;
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    println!("listening on http://{}", listener.local_addr()?);
    Ok(axum::serve(listener, app).await?)
}

#[tokio::test]
async fn the_generated_client_calls_the_mounted_tool() -> Result<(), BoxError> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let url = format!("http://{}/tools/stock", listener.local_addr()?);
    tokio::spawn(axum::serve(listener, app("key")?).into_future());
    let client =
        stock::Client::new(toolwright_client::Endpoint::new(&url, stock::spec(), Some("key"))?);
    let level = client.level(&Context::new(), &Article { sku: "kettle".into() }).await?;
    assert_eq!(level.count, 12);
    Ok(())
}
