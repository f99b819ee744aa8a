// @generated as share.rs by `cargo xtask gen` from `formats::program_0_1_0::design`. Do not edit.

//! The chain `share`.

use std::sync::Arc;
use toolwright::__private::{self as private, serde::{Deserialize, Serialize}};
use toolwright::{Chain, ChainError, Context, Executor, Json, Reply};

/// The chain's name.
pub const NAME: &str = "share";

/// Runs the chain.
#[derive(Clone, Debug)]
pub struct Client(Chain);

impl Client {
    /// A client that sends each toolset's calls to its executor, such as a service.
    pub fn new(notes: impl Executor, wiki: impl Executor) -> Self {
        let notes = Arc::new(notes);
        let wiki = Arc::new(wiki);
        Self(
            Chain::new(super::notes::Tool::Latest.spec(), notes.clone())
                .then_wired(
                    super::wiki::Tool::Post.spec(),
                    wiki.clone(),
                    &[("text", &["text"])],
                ),
        )
    }
    /// Runs the steps in order, validating each, and gives the last one's result.
    pub async fn run(&self, cx: &Context) -> Result<super::wiki::PostResult, ChainError>
    where
        for<'a> super::wiki::PostResult: Deserialize<'a>,
    {
        self.0
            .run_typed::<
                super::wiki::PostResult,
                (),
            >(Json::encode(&private::NoArgs {}), cx)
            .await
            .map(|reply| reply.value)
    }
}
