//! A toolset that is published, and two agents that know it only through the registry.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toolwright::{agent, design, registry, toolset};

/// Which parcel.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Parcel {
    /// Its number.
    pub number: String,
}

/// Where a parcel is.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Whereabouts {
    /// The city that it was last seen in.
    pub city: String,
}

registry! {
    /// The company's tools.
    pub Company = "company" { url: "http://127.0.0.1:7700" }
}

toolset! {
    /// Parcels on their way.
    pub Shipping = "shipping" {
        version: "1.0.0",
        publish_to: Company,

        /// Find out where a parcel is.
        #[capability("parcel.query.location")]
        #[idempotent]
        tool track(Parcel) -> Whereabouts;
    }
}

toolset! {
    /// Whichever 1.x the registry has.
    pub PinnedShipping = from_registry(Company, "shipping") { pin: "^1" }
}

agent! {
    /// Uses whatever the company offers.
    pub Generalist = "generalist" {
        discovery: true,
        use Company { Deferred() }
    }
}

agent! {
    /// Stays on the first major version.
    pub Clerk = "clerk" { use PinnedShipping; }
}

design! { Generalist, Clerk, Shipping }
