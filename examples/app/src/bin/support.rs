//! A refund that waits for a person, and survives its process.
//!
//! `support FOLDER` starts the run, or picks it up if the folder holds one, and asks on the
//! terminal. Kill it at any point and start it again. The planners are scripted.

use std::{io::Write, path::PathBuf, time::Duration};

use example_app::{
    Shop,
    generated::{orders, returns, specialist, support},
};
use example_design::support::{Order, Refunded, Ruling};
use serde_json::json;
use toolwright::{
    BoxError, Event, EventKind, Message, RunErrorKind, Runtime, ScriptedPlanner, Step, ToolCall,
    Turn, checkpoint::SqliteStore,
};

const RUN: &str = "broken-vase";

#[tokio::main]
async fn main() -> std::process::ExitCode {
    match help_customer().await {
        Ok(()) => std::process::ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            std::process::ExitCode::FAILURE
        }
    }
}

async fn help_customer() -> Result<(), BoxError> {
    let mut arguments = std::env::args().skip(1);
    let folder =
        PathBuf::from(arguments.next().ok_or("usage: support FOLDER [BANK_DELAY_SECONDS]")?);
    let bank_delay = Duration::from_secs(arguments.next().map_or(Ok(0), |text| text.parse())?);
    std::fs::create_dir_all(&folder)?;

    let mut builder = Runtime::builder().checkpoints(SqliteStore::open(folder.join("runs.db"))?);
    let orders = Shop { ledger: folder.join("refunds.jsonl"), bank_delay };
    support::register(&mut builder, support_script(), support::Handlers { orders })?;
    specialist::register(&mut builder, ScriptedPlanner::new().then(rule))?;
    let runtime = builder.build()?;

    let run = support::Client::new(&runtime).run("My vase arrived broken.");
    let mut outcome = match run.id(RUN).label("customer", "c-17").on_event(narrate).await {
        Err(error) if matches!(error.kind, RunErrorKind::RunExists) => {
            runtime.resume(RUN).on_event(narrate).await?
        }
        other => other?,
    };
    while let Some(approval) = outcome.approvals().first() {
        print!("{} [y/n] ", approval.prompt);
        std::io::stdout().flush()?;
        let reply = std::io::stdin().lines().next().ok_or("no decision; the run still waits")??;
        let decision = if reply.trim() == "y" { approval.approve() } else { approval.deny() };
        outcome = runtime.decide(decision).on_event(narrate).await?;
    }
    println!("{}", outcome.answer().unwrap_or_default());
    for receipt in &outcome.server_data {
        println!("receipt {}", receipt.data.decode::<orders::RefundData>()?.entry);
    }
    Ok(())
}

fn narrate(event: Event) {
    if let EventKind::CallStarted { tool, arguments, .. } = event.kind {
        println!("{} calls {tool} {arguments}", event.agent);
    }
}

fn last_result<'a>(step: &Step<'a>) -> &'a str {
    let result = step.messages.last().and_then(|last| last.as_result()?.outcome.as_ref().ok());
    result.map_or("", |result| result.as_str())
}

fn support_script() -> ScriptedPlanner {
    let call = |tool: toolwright::ToolId, arguments| Turn::calls([ToolCall::new(tool, arguments)]);
    ScriptedPlanner::new()
        .call(orders::Tool::List, json!({}))
        .call(orders::Tool::More, json!({}))
        .call(orders::Tool::More, json!({}))
        .then(move |step| {
            let page: Vec<Order> = serde_json::from_str(last_result(step)).unwrap_or_default();
            call(returns::Tool::Assess.into(), json!(page.iter().find(|order| order.damaged)))
        })
        .then(move |step| match serde_json::from_str(last_result(step)) {
            Ok(Ruling { order, cents }) => call(
                orders::Tool::Refund.into(),
                json!({"order": order, "cents": cents, "reason": "damaged"}),
            ),
            Err(_) => Turn::answer("I could not have the order assessed."),
        })
        .then(|step| match serde_json::from_str(last_result(step)) {
            Ok(Refunded { order, refunded: true }) => {
                Turn::answer(format!("Order {order} is refunded."))
            }
            _ => Turn::answer("The order was not refunded."),
        })
}

/// The specialist reads the order from its task, as a model would.
fn rule(step: &Step<'_>) -> Turn {
    let Some(Message::User { text, .. }) = step.messages.first() else { return Turn::default() };
    let order = text.lines().find_map(|line| serde_json::from_str::<Order>(line).ok());
    let ruling = order.map(|order| Ruling {
        cents: if order.damaged { order.cents } else { 0 },
        order: order.id,
    });
    Turn::answer(json!(ruling).to_string())
}
