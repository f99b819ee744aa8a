use test_design::{lab::Lab, sources::Company};

toolwright::toolset! {
    pub Orders = from_registry(Company, "orders") {
        tags: ["shop"],
        publish_to: Company,
        Only("status")

        /// An order's state.
        tool status() -> bool;
    }
}

toolwright::toolset! { pub Both = from_registry(Company, "both") { version: "1.0.0", pin: "^1" } }
toolwright::toolset! { pub Astray = from_registry(Lab, "astray"); }
toolwright::agent! { pub Narrow = "narrow" { use Orders { Only("status") } } }
toolwright::agent! { pub Exporter = "exporter" { export Orders; } }

fn main() {}
