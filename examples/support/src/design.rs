//! The agent, its tools, and a script that stands in for a model.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use toolwright::{Context, Failure, Planner, ScriptedPlanner, ToolError, ToolId};
use toolwright_models::{ModelPlanner, from_name};

/// How a case ended.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Resolution {
    /// What to tell the customer.
    reply: String,
    refunded_cents: u32,
}

pub struct Shop;

#[toolwright::tools("shop")]
impl Shop {
    /// Ask the customer a question.
    #[external]
    #[hint("{{ question }}")]
    async fn ask(&self, question: String) -> Result<String, ToolError>;

    /// Export every order of the year.
    #[idempotent]
    #[hint("Exporting the orders")]
    async fn export(&self, cx: &Context) -> Result<Vec<String>, ToolError> {
        cx.progress("Reading 50,000 orders", 0.5);
        Ok((0..50_000).map(|id| format!("ORD-{id}: a kettle, 4900 cents")).collect())
    }

    /// Pay an order back.
    #[confirm("Refund {{ cents }} cents for {{ order }}?", when = "cents > 1000")]
    #[hint("Refunding {{ order }}")]
    async fn refund(&self, order: String, cents: u32) -> Result<String, ToolError> {
        Ok(format!("{cents} cents for {order} are on their way"))
    }

    /// Send a gift card.
    #[confirm("Send a gift card of {{ cents }} cents?")]
    async fn gift(&self, cents: u32) -> Result<u32, ToolError> {
        Ok(cents)
    }
}

toolwright::agent! {
    pub Support = "support" {
        instructions: "Ask which order it is, find its price in the export, refund it, and send a gift card.",
        answer: Resolution,
        use Shop;
    }
}

pub fn planner(model: Option<&str>) -> Result<Arc<dyn Planner>, Failure> {
    if let Some(name) = model {
        return Ok(Arc::new(ModelPlanner::new(from_name(name)?, 4096)));
    }
    let shop = |name| ToolId::new("shop", name);
    let script = ScriptedPlanner::new()
        .call(shop("ask"), json!({"question": "I can see the crack. Which order is it?"}))
        .call(shop("export"), json!({}))
        .call(ToolId::new("toolwright", "read_result"), json!({"result": 1, "search": "ORD-41999"}))
        .call(shop("refund"), json!({"order": "ORD-41999", "cents": 4900}))
        .call(shop("gift"), json!({"cents": 5000}))
        .answer(r#"{"reply": "Your refund is on its way.", "refunded_cents": 4900}"#);
    Ok(Arc::new(script))
}
