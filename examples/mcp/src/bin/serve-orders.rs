//! The `orders` toolset as an MCP server on stdio: `serve-orders CUSTOMER LEDGER`.

use example_app::{Shop, generated::orders};
use toolwright::BoxError;
use toolwright_mcp::Server;

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    let [_, customer, ledger] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: serve-orders CUSTOMER LEDGER".into());
    };
    let shop = Shop { ledger: ledger.into(), bank_delay: Default::default() };
    Ok(Server::new(orders::service(shop)?).label("customer", customer).serve_stdio().await?)
}
