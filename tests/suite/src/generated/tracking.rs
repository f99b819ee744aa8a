// @generated as tracking.rs by `cargo xtask gen` from `test_design`. Do not edit.

//! The chain `tracking`.
//!
//! Ships a parcel, then tracks it.

use std::sync::Arc;
use toolwright::{
    Chain,
    ChainError,
    Context,
    Executor,
    Json,
};
use toolwright::__private::serde::{Deserialize, Serialize};

/// The chain's name.
pub const NAME: &str = "tracking";

/// Runs the chain.
#[derive(Clone, Debug)]
pub struct Client(Chain);

impl Client {
    /// A client that sends each toolset's calls to its executor, such as a service.
    pub fn new(shapes: impl Executor) -> Self {
        let shapes = Arc::new(shapes);
        Self(
            Chain::new(super::shapes::Tool::Ship.spec(), shapes.clone())
                .then_wired(
                    super::shapes::Tool::Track.spec(),
                    shapes.clone(),
                    &[("number", &["parcel.id"])],
                ),
        )
    }
    /// Runs the steps in order, validating each, and gives the last one's result.
    pub async fn run(
        &self,
        cx: &Context,
        args: &super::shapes::ShipArgs,
    ) -> Result<super::shapes::TrackResult, ChainError>
    where
        for<'a> super::shapes::ShipArgs: Serialize,
        for<'a> super::shapes::TrackResult: Deserialize<'a>,
    {
        self.0
            .run_typed::<super::shapes::TrackResult, ()>(Json::encode(args), cx)
            .await
            .map(|reply| reply.value)
    }
}

type Declared = test_design::shapes::Tracking;

/// Whether the declaration is still what this module was made from.
pub(super) const FITS: bool = toolwright::__private::fits::<Declared>(&[
    "tracking",

    "Shapes.ship",

    "Shapes.track number: parcel.id",
]);
