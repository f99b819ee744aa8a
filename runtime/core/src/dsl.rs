//! The DSL's entry points. Each hands `$crate` to its procedural macro, so that expansions work
//! under any name for this crate. `docs/dsl.md` is the reference.

/// Declares a toolset: its own tools, tools from a file, or a reference into a registry.
///
/// ```
/// # #[derive(serde::Deserialize, schemars::JsonSchema)] pub struct Lookup { id: u32 }
/// # #[derive(serde::Serialize, schemars::JsonSchema)] pub struct Record { name: String }
/// toolwright::toolset! {
///     /// Customer records.
///     pub Records = "records" {
///         version: "1.0.0",
///
///         /// Fetch one record by its id.
///         #[idempotent]
///         tool lookup(Lookup) -> Record;
///     }
/// }
/// ```
#[macro_export]
macro_rules! toolset {
    ($($body:tt)*) => { $crate::__private::macros::toolset! { $crate $($body)* } };
}

/// Declares an agent: its instructions, the toolsets that it uses and exports, and its limits.
///
/// ```
/// # toolwright::toolset! { pub Clock = "clock" { #[doc = "The time."] tool now() -> String; } }
/// toolwright::agent! {
///     /// Tells the time.
///     pub Assistant = "assistant" {
///         instructions: "Be brief.",
///         use Clock { Deferred("now") }
///         policy { max_tool_calls: 8, time_budget: "2m" }
///     }
/// }
/// ```
#[macro_export]
macro_rules! agent {
    ($($body:tt)*) => { $crate::__private::macros::agent! { $crate $($body)* } };
}

/// Declares a registry, which agents can `use` whole or a toolset at a time.
///
/// ```
/// toolwright::registry! { pub Company = "company" { url: "http://127.0.0.1:7700" } }
/// toolwright::toolset! { pub Orders = from_registry(Company, "orders") { pin: "^1.2" } }
/// ```
#[macro_export]
macro_rules! registry {
    ($($body:tt)*) => { $crate::__private::macros::registry! { $crate $($body)* } };
}

/// Declares tools that run in a row, each on the result of the one before.
///
/// ```
/// # toolwright::toolset! { pub Shop = "shop" { #[doc = "A."] tool order() -> String; #[doc = "B."] tool track() -> String; } }
/// toolwright::chain! {
///     pub Tracking = "tracking" {
///         step Shop.order;
///         step Shop.track { parcel: "shipment.id" }
///     }
/// }
/// ```
#[macro_export]
macro_rules! chain {
    ($($body:tt)*) => { $crate::__private::macros::chain! { $crate $($body)* } };
}

/// Names the roots of a design, and declares the `Design` to hand to the generator. What the roots
/// use comes along. Put it in a module that the application can name, usually the crate's root.
///
/// ```
/// toolwright::agent! { pub Assistant = "assistant" {} }
/// toolwright::design! { Assistant }
/// ```
#[macro_export]
macro_rules! design {
    ($($body:tt)*) => { $crate::__private::macros::design! { $crate $($body)* } };
}
