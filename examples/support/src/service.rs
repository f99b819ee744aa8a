//! The service: one route, which takes a message or a decision and streams events back.

use axum::extract::{Json, Path, State};
use axum::response::{IntoResponse, Sse, sse::Event};
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};
use toolwright::{AgentClient, Failure, Part, Runtime, checkpoint::SqliteStore};

use crate::design::{Resolution, Shop, Support, planner};

pub async fn serve(file: &str, model: Option<&str>) -> Result<(), Failure> {
    let mut builder = Runtime::builder().checkpoints(SqliteStore::open(file)?);
    Support::register(&mut builder, planner(model)?, Shop)?;
    let routes = axum::Router::new().route("/chats/{id}", axum::routing::post(chat));
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    println!("http://{}", listener.local_addr()?);
    Ok(axum::serve(listener, routes.with_state(Support::client(&builder.build()?))).await?)
}

type Agent = State<AgentClient<Resolution>>;

async fn chat(agent: Agent, Path(id): Path<String>, Json(sent): Json<Value>) -> impl IntoResponse {
    let (session, text) = (agent.session(id), sent["text"].as_str().unwrap_or_default());
    let waiting = session.approvals().await.unwrap_or_default();
    let run = match waiting.iter().find(|it| sent["call_id"] == it.call_id) {
        Some(call) if call.result_schema.is_some() => agent.decide(call.answer(json!(text))),
        Some(call) if sent["approve"] == true => agent.decide(call.approve()),
        Some(call) => agent.decide(call.deny().because(text)),
        None => session.send(text),
    };
    let photo = Part::from_block(sent["photo"].clone());
    let (run, events) = photo.into_iter().fold(run, |run, it| run.attach(it)).with_events();
    let ended = stream::once(tokio::spawn(run.answer()));
    let answer = ended.filter_map(async |it| Some(json!({"answer": it.ok()?.ok()?}).into()));
    let shown = events.filter_map(async |event| event.for_browser()).chain(answer);
    Sse::new(shown.map(|it| Ok::<_, String>(Event::default().data(it.as_str()))))
}
