toolwright::toolset! {
    pub Records = "my.records" {
        version: "1.0",

        /// Search records.
        tool search() -> bool;

        /// Search again.
        tool search() -> bool;

        /// A name with a space.
        #[name("look up")]
        #[capability("Record.query")]
        #[timeout("soon")]
        tool lookup() -> bool;

        tool undescribed() -> bool;
    }
}

toolwright::registry! { pub Company = "company" { url: "127.0.0.1:7700", cache: "5" } }
toolwright::toolset! { pub Orders = from_registry(Company, "orders") { pin: "one" } }
toolwright::agent! { pub Assistant = "assistant" { policy { time_budget: "2 moons", max_tool_call: 1 } } }

fn main() {}
