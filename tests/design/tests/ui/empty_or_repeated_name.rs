use test_design::{lab::Lab, shapes::Shapes};

toolwright::agent! {
    pub Assistant = "assistant" {
        use Lab { Deferred("", "add", "add") }
        use Shapes { Deferred("find") Deferred("ship", "find") Only() }
    }
}

fn main() {}
