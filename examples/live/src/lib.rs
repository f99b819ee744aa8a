//! The generated code and the handlers of the example on live catalogs.

/// What `cargo xtask gen` makes of `examples/live/design`.
pub mod generated;

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use generated::shipping;
use live_design::{Parcel, Whereabouts};
use serde_json::json;
use toolwright::{Context, ContractError, Output, Service, ToolError, ToolsetSpec};

/// Runs the generated version of `shipping`.
pub struct Depot;

impl shipping::Handler for Depot {
    async fn track(&self, _: &Context, parcel: Parcel) -> Result<Whereabouts, ToolError> {
        match parcel.number.starts_with('P') {
            true => Ok(Whereabouts { city: "Lisbon".into() }),
            false => Err(ToolError::shown("no parcel has that number")),
        }
    }
}

/// `shipping` built at run time, with a `place` where the `city` was. Once `has_drifted` is set,
/// it gives what it never promised.
pub fn reworked(version: &str, has_drifted: Arc<AtomicBool>) -> Result<Service, ContractError> {
    let mut contract = shipping::contract();
    contract.version = Some(version.into());
    contract.tools[0].output_schema = json!({
        "type": "object",
        "properties": {"place": {"type": "string"}},
        "required": ["place"],
    });
    Ok(Service::from_fn(ToolsetSpec::new(contract)?, move |_, _, _| {
        let drifted = has_drifted.load(Ordering::Relaxed);
        let place = if drifted { json!([38.7, -9.1]) } else { json!("Lisbon, Portugal") };
        async move { Ok(Output::new(json!({"place": place}).into())) }
    }))
}

/// `fleet`, whose one tool promises nothing about its result. Once `has_drifted` is set, the field
/// `driver` is called `courier`.
pub fn fleet(has_drifted: Arc<AtomicBool>) -> Result<Service, ContractError> {
    let van = json!({
        "name": "van",
        "description": "Says who drives the van.",
        "capability": "fleet.query.van",
        "inputSchema": {"type": "object"},
        "outputSchema": {},
    });
    let contract = json!({"version": "1.0.0", "tools": [van]});
    Ok(Service::from_fn(ToolsetSpec::from_json("fleet", &contract.to_string())?, move |_, _, _| {
        let field = if has_drifted.load(Ordering::Relaxed) { "courier" } else { "driver" };
        async move { Ok(Output::new(json!({field: "Ann", "stops": 7}).into())) }
    }))
}
