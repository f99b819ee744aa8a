toolwright::toolset! {
    pub Records = "records" {
        /// One.
        tool one() -> bool;

        /// Two.
        tool two() -> bool;

        /// Three.
        tool three()
    }
}

// The good tools still expand: only the typo is a further error.
toolwright::agent! { pub Assistant = "assistant" { use Records { Deferred("one", "tow", "three") } } }

fn main() {}
