//! The Toolwright registry: one governed catalog of tools, and a broker for their calls.
//!
//! A [`Registry`] is one replica. Everything that it can do is a method of a [`Session`], with or
//! without HTTP in front.
//!
//! ```
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! use toolwright_client::api::{ListQuery, Role};
//! use toolwright_registry::{Registry, Settings, Storage};
//!
//! let registry = Registry::open(Settings::new(Storage::Memory)).await?;
//! let listing = registry.session("shop", Role::Agent)?.list(ListQuery::default()).await?;
//! assert!(listing.items.is_empty());
//! # Ok(()) }
//! ```

/// A struct literal for the API's types, which are closed to literals so that they can grow.
macro_rules! build {
    ($name:ty { $($field:ident $(: $value:expr)?),* $(,)? }) => {{
        let mut built = <$name>::default();
        $(built.$field = build!(@value $field $($value)?);)*
        built
    }};
    (@value $field:ident) => { $field };
    (@value $field:ident $value:expr) => { $value };
}

/// Returns an error that has this code and a formatted message.
macro_rules! refuse {
    ($code:ident, $($message:tt)*) => {
        return Err(toolwright_client::api::ApiError::new(
            toolwright_client::api::Code::$code,
            format!($($message)*),
        ))
    };
}

mod background;
mod backup;
mod broker;
mod catalog;
mod error;
mod gateway;
mod guard;
mod health;
mod http;
mod keys;
mod limits;
mod metrics;
mod migration;
mod oidc;
mod probing;
mod registry;
mod replica;
mod rows;
mod runners;
mod secrets;
mod server;
mod session;
mod settings;
mod shapes;
mod shares;
mod store;
mod web;

pub use backup::{check_backup, restore};
pub use error::StartError;
pub use guard::Allowed;
pub use keys::Keys;
pub use oidc::Oidc;
pub use registry::Registry;
pub use secrets::new_secret;
pub use server::Tls;
pub use session::Session;
pub use settings::{Clock, Settings, Storage};
pub use toolwright_gateway::Gateway;
