//! `toolwright mcp`.

use toolwright_client::Client;
use toolwright_registry::Gateway;

use super::{Report, pair};
use crate::error::Error;

#[derive(clap::Args)]
pub struct Args {
    /// List this toolset's tools, in place of the search tool and the call tool
    #[arg(long, value_name = "NAME")]
    toolset: Vec<String>,
    /// List those two all the same
    #[arg(long)]
    search: bool,
    /// A label for every call
    #[arg(long, value_name = "NAME=VALUE", value_parser = pair)]
    label: Vec<(String, String)>,
}

pub(super) async fn run(args: Args, client: &Client, _: &mut Report<'_>) -> Result<(), Error> {
    // A wrong token or name is better told now, to a person, than later to a model.
    client.sunsets().await?;
    for toolset in &args.toolset {
        client.show(toolset, None).await?;
    }
    let mut gateway = Gateway::default();
    gateway.toolsets.extend(args.toolset);
    gateway.labels.extend(args.label);
    gateway.search = args.search;
    Ok(gateway.serve_stdio(client.clone()).await?)
}
