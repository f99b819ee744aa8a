//! Tools that come from a file or from a registry.

use toolwright::{agent, registry, toolset};

toolset! { pub Wiki = from_schemas("wiki", "schemas/untidy.jsonl") { skip: ["broken"] } }
toolset! { pub Tickets = from_schemas("tickets", "schemas/untidy.jsonl"); }

registry! { pub Company = "company" { url: "http://127.0.0.1:7700" } }
toolset! { pub Orders = from_registry(Company, "orders") { pin: "^1.2" } }

agent! {
    /// Has two tools called `find`.
    pub Reader = "reader" {
        use Wiki { Deferred("get-item") }
        use Tickets { Deferred() Deferred() }
    }
}

agent! {
    /// Has a toolset of a registry.
    pub Generalist = "generalist" { use Orders { Deferred() } }
}
