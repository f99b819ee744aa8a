//! A support agent that pages through orders, consults a specialist, and asks before a refund.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toolwright::{agent, toolset};

/// Whose orders to list.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Customer {
    /// The customer.
    pub customer: String,
}

/// Whose orders to list, and from where.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Listing {
    /// The customer.
    pub customer: String,
    /// The last order of the page before.
    pub after: String,
}

/// One order.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Order {
    /// Its id.
    pub id: String,
    /// What was bought.
    pub item: String,
    /// What was paid, in cents.
    pub cents: u32,
    /// Whether it arrived damaged.
    pub damaged: bool,
}

/// A refund to make.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Refund {
    /// The customer.
    pub customer: String,
    /// The order's id.
    pub order: String,
    /// How much, in cents.
    #[schemars(range(min = 1))]
    pub cents: u32,
    /// Why.
    pub reason: Option<String>,
}

/// How a refund went.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Refunded {
    /// The order's id.
    pub order: String,
    /// Whether money went back.
    pub refunded: bool,
}

/// What the application shows for a refund.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Receipt {
    /// The ledger entry.
    pub entry: String,
}

/// What the specialist decides.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Ruling {
    /// The order's id.
    pub order: String,
    /// How much to give back, in cents.
    pub cents: u32,
}

toolset! {
    /// The signed-in customer's orders.
    pub Orders = "orders" {
        version: "1.0.0",

        /// List the customer's orders, oldest first.
        #[idempotent]
        #[inject("customer")]
        #[paged(next = "more")]
        tool list(Customer) -> Vec<Order>;

        /// Get the next page of orders.
        #[idempotent]
        #[inject("customer")]
        #[continuation(cursor = "after")]
        tool more(Listing) -> Vec<Order>;

        /// Pay money back for an order.
        #[inject("customer")]
        #[server_data(Receipt)]
        #[example(r#"{"order": "A-7", "cents": 1250}"#)]
        #[confirm(
            "Refund {{ cents }} cents for order {{ order }}{% if reason %} ({{ reason }}){% endif %}?",
            denied = r#"{"order": {{ order | json }}, "refunded": false}"#
        )]
        tool refund(Refund) -> Refunded;
    }
}

toolset! {
    /// Rulings on the returns policy.
    pub Returns = "returns" {
        /// Decide how much of an order is owed back.
        #[idempotent]
        tool assess(Order) -> Ruling;
    }
}

agent! {
    /// Knows the returns policy.
    pub Specialist = "specialist" {
        instructions: "A damaged order is owed back in full. Nothing else is.",
        export Returns;
    }
}

agent! {
    /// Helps a customer with their orders.
    pub Support = "support" {
        instructions: "Find the order, have it assessed, and refund what is owed.",
        use Orders;
        use Returns;
    }
}
