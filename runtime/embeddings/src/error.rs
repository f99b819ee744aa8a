//! What goes wrong in opening a model.

/// Why a model cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The name is none of the forms that [`open`](crate::open) takes.
    #[error("{0}")]
    Name(String),
    /// Its files cannot be had.
    #[error("cannot download {0}; check the model's name, or give a folder that has it")]
    Download(String),
    /// Its files are not those of a model that can be run here.
    #[error("the model cannot be used: {0}; name a sentence-transformers model of the BERT family")]
    Model(String),
}
