use test_design::{
    lab::{Lab, Lab as Alias},
    sources::{Company, Orders},
};

toolwright::agent! { pub Twice = "twice" { use Lab; use Alias { Deferred() } } }
toolwright::agent! { pub Registries = "registries" { use Company; use Company; } }
toolwright::agent! { pub WholeFirst = "whole" { use Company; use Orders; } }
toolwright::agent! { pub PartFirst = "part" { use Orders; use Company; } }

fn main() {}
