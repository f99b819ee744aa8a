//! Tools and agents for the tests of people, logs, bounds and typed answers.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toolwright::{
    AgentClient, Context, Exported, Part, Planner, Reply, Runtime, RuntimeBuilder, ToolError,
    ToolId, agent,
};

use super::script;

/// Stricter than its schema.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Host {
    pub address: std::net::IpAddr,
}

pub struct Shop;

#[toolwright::tools("shop")]
impl Shop {
    /// Deploy a build.
    #[confirm("Deploy to {{ env }} with {{ api_token }}?", when = "env == 'production'")]
    #[secret("api_token")]
    #[hint("Deploying to {{ env }} with {{ api_token }}")]
    async fn deploy(
        &self,
        cx: &Context,
        env: Option<String>,
        api_token: String,
    ) -> Result<bool, ToolError> {
        cx.progress("Half way", 0.5);
        match env.as_deref() {
            Some("broken") => Err(ToolError::shown(format!("{api_token} was refused"))),
            _ => Ok(true),
        }
    }

    /// Sign in, and say with what.
    #[secret("login")]
    async fn sign_in(&self, cx: &Context, login: Vec<String>) -> Result<Reply<String>, ToolError> {
        let said = format!("Signed in with {}.", login.join(" and "));
        cx.progress(&said, None);
        Ok(Reply::new(said.clone()).with_part(Part::text(said)))
    }

    /// Wait until the run stops.
    #[idempotent]
    async fn linger(&self, cx: &Context) -> Result<(), ToolError> {
        cx.cancellation().cancelled().await;
        Ok(())
    }

    /// Ask the user for a host.
    #[external]
    #[hint("{{ question }}")]
    pub async fn ask(&self, question: String) -> Result<Host, ToolError>;

    /// Export rows, with a chart.
    #[idempotent]
    async fn export(&self, rows: u32) -> Result<Reply<Vec<String>>, ToolError> {
        // Noise, which Temporal cannot compress to nothing.
        let row = |at: u32| {
            format!(
                "row {at} {:x}",
                u128::from(at + 1).wrapping_mul(0x9e3779b97f4a7c15f39cc0605cedc835)
            )
        };
        Ok(Reply::new((0..rows).map(row).collect())
            .with_part(Part::image("image/png", [7; 50_000])))
    }
}

toolwright::toolset! {
    pub Finder = "finder" {
        /// Find a host.
        tool find() -> Host;
    }
}

agent! { pub Clerk = "clerk" { use Shop; use Finder; } }
agent! { pub Scout = "scout" { use Shop; export Finder; } }
agent! { pub Typed = "typed" { answer: Host, policy { max_tokens: 100, max_result: 2000 } } }

pub fn shop(name: &str) -> ToolId {
    ToolId::new(if name == "find" { "finder" } else { "shop" }, name)
}

pub async fn with_scout(
    mut builder: RuntimeBuilder,
    clerk: impl Planner,
    scout: impl Planner,
) -> AgentClient {
    Clerk::register(&mut builder, clerk, Shop, Exported).unwrap();
    Scout::register(&mut builder, scout, Shop).unwrap();
    Clerk::client(&crate::start_with_store(builder).await)
}

pub async fn clerk(planner: impl Planner) -> AgentClient {
    with_scout(Runtime::builder(), planner, script()).await
}
