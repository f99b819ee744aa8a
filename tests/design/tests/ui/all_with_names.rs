toolwright::agent! {
    pub Assistant = "assistant" {
        use test_design::lab::Lab { Deferred() Deferred("add") }
    }
}

fn main() {}
