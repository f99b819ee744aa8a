//! A version that is up for publication, and how it compares with the published ones.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use semver::Version;
use toolwright::{__private::lock, ToolsetSpec};
use toolwright_client::api::Publish;
use toolwright_contract::diff;

use crate::{catalog::Entry, error::Result};

/// A contract that is sound on its own, with the rest of its request.
pub(super) struct Candidate {
    pub contract: ToolsetSpec,
    pub version: Version,
    /// The registration's token, if it gets a new one.
    pub token: String,
    pub request: Publish,
    pub warnings: Vec<String>,
    /// By the other version's token, so that planning again compares nothing twice.
    pub compared: Mutex<HashMap<String, Arc<diff::Report>>>,
}

impl Candidate {
    /// With the lower version as the old one.
    pub fn compared_with(&self, other: &Entry) -> Result<Arc<diff::Report>> {
        if let Some(known) = lock(&self.compared).get(&other.record.token) {
            return Ok(known.clone());
        }
        let (ours, mut theirs) = (self.contract.to_contract(), other.contract.whole()?);
        theirs.owner.clone_from(&ours.owner);
        let report = Arc::new(match other.version <= self.version {
            true => diff::compare(&theirs, &ours),
            false => diff::compare(&ours, &theirs),
        });
        lock(&self.compared).insert(other.record.token.clone(), report.clone());
        Ok(report)
    }
}
