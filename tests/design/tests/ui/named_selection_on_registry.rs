use test_design::sources::{Company, Orders};

toolwright::agent! { pub One = "one" { use Orders { Deferred("status") Confirm("cancel") } } }
toolwright::agent! { pub All = "all" { use Company { Deferred("status") } } }

fn main() {}
