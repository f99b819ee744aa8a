//! The `orders` toolset: sample orders, and refunds that go to a ledger file.

use std::{fs::OpenOptions, io::Write, path::PathBuf, time::Duration};

use example_design::support::{Customer, Listing, Order, Receipt, Refund, Refunded};
use serde_json::json;
use toolwright::{Context, Page, Reply, ToolError};

use crate::generated::orders;

const PAGE: usize = 2;

/// A shop in which every customer has the same five orders.
#[derive(Clone, Debug)]
pub struct Shop {
    /// Gets a line for each refund.
    pub ledger: PathBuf,
    /// How long the bank takes to confirm a refund that it has made.
    pub bank_delay: Duration,
}

fn all_orders() -> impl Iterator<Item = Order> {
    let items = [("kettle", 3400), ("mug", 900), ("lamp", 5200), ("rug", 8900), ("vase", 2600)];
    (1..).zip(items).map(|(number, (item, cents))| Order {
        id: format!("A-{number}"),
        item: item.into(),
        cents,
        damaged: item == "vase",
    })
}

fn page_after(last: Option<&String>) -> Reply<Vec<Order>> {
    let mut page: Vec<_> =
        all_orders().filter(|order| Some(&order.id) > last).take(PAGE + 1).collect();
    let bounds = match page.len() > PAGE {
        true => Page::more(PAGE, &page[PAGE - 1].id),
        false => Page::last(page.len()),
    };
    page.truncate(PAGE);
    Reply::new(page).with_page(bounds.with_total(all_orders().count()))
}

impl orders::Handler for Shop {
    async fn list(&self, _: &Context, _: Customer) -> Result<Reply<Vec<Order>>, ToolError> {
        Ok(page_after(None))
    }

    async fn more(&self, _: &Context, args: Listing) -> Result<Reply<Vec<Order>>, ToolError> {
        Ok(page_after(Some(&args.after)))
    }

    async fn refund(
        &self,
        cx: &Context,
        args: Refund,
    ) -> Result<Reply<Refunded, Receipt>, ToolError> {
        if !all_orders().any(|order| order.id == args.order && args.cents <= order.cents) {
            return Err(ToolError::shown("no order of that id cost that much"));
        }
        let entry = json!({"entry": cx.call_id(), "customer": args.customer, "order": args.order, "cents": args.cents});
        let mut ledger = OpenOptions::new().create(true).append(true).open(&self.ledger)?;
        ledger.write_all(format!("{entry}\n").as_bytes()).map_err(ToolError::outcome_unknown)?;
        tokio::time::sleep(self.bank_delay).await;
        let receipt = Receipt { entry: cx.call_id().into() };
        Ok(Reply::new(Refunded { order: args.order, refunded: true }).with_server_data(receipt))
    }
}
