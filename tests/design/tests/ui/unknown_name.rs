// The toolsets are in another module, in another crate, under an alias, exported and imported.
use test_design::lab::{Lab as Aliased, Research};

mod tools {
    toolwright::toolset! {
        pub Records = "records" {
            /// Search records.
            tool search() -> bool;
            /// Search the web.
            #[name("web-search")]
            tool web_search() -> bool;
        }
    }
}

toolwright::agent! {
    pub Assistant = "assistant" {
        use tools::Records { Deferred("serch", "records.search", "Search", "web_search", "weather") }
        use Aliased { Only("delte", "add") Confirm("now") }
        use Research { Deferred("investigat") }
        use test_design::sources::Wiki { Deferred("fnd", "broken") }
    }
}

fn main() {}
