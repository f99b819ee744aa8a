toolwright::toolset! {
    pub Records = "records" {
        Deferred("search")

        /// Search records.
        #[deferred]
        tool search() -> bool;
    }
}

toolwright::agent! { pub Assistant = "assistant" { export Records { Deferred() } } }

fn main() {}
