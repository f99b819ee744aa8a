//! Lets tool search go by meaning as well as by words.
//!
//! ```no_run
//! # async fn example(builder: toolwright::RuntimeBuilder) -> Result<(), toolwright::BoxError> {
//! let builder = builder.ranker(toolwright_embeddings::open("sentence-transformers/all-MiniLM-L6-v2").await?);
//! # Ok(()) }
//! ```

#[cfg(feature = "local")]
mod bert;
mod cache;
mod error;
#[cfg(feature = "local")]
mod hub;
mod remote;

use std::path::{Path, PathBuf};

use cache::Cached;
pub use error::Error;
use toolwright::meaning::Meaning;

/// Opens a model by name: `OWNER/NAME` on the Hugging Face hub, a folder, or `openai:MODEL` at the
/// endpoint that `OPENAI_BASE_URL` and `OPENAI_API_KEY` name. Downloads and vectors are kept in
/// [`cache_folder`].
pub async fn open(name: &str) -> Result<Meaning, Error> {
    open_in(name, &cache_folder()).await
}

/// The same, with another folder for downloads and vectors.
pub async fn open_in(name: &str, cache: &Path) -> Result<Meaning, Error> {
    if let Some(model) = name.strip_prefix("openai:") {
        let remote = remote::Remote::new(model)?;
        return Ok(Meaning::new(Cached::new(&remote.identity(), cache, remote)));
    }
    #[cfg(feature = "local")]
    {
        let (folder, cache) = (hub::folder_of(name, cache).await?, cache.to_owned());
        let load = move || {
            bert::Local::load(&folder)
                .map(|model| Cached::new(&model.identity.clone(), &cache, model))
        };
        let loaded =
            tokio::task::spawn_blocking(load).await.map_err(|it| Error::Model(it.to_string()))?;
        Ok(Meaning::new(loaded.map_err(|it| Error::Model(it.to_string()))?))
    }
    #[cfg(not(feature = "local"))]
    Err(Error::Name("this build runs no local model; build it with the feature for that, or name `openai:MODEL`".into()))
}

/// `TOOLWRIGHT_CACHE`, or else `toolwright` in the user's cache folder.
pub fn cache_folder() -> PathBuf {
    let variable = |name| std::env::var_os(name).filter(|it| !it.is_empty()).map(PathBuf::from);
    let users = variable("XDG_CACHE_HOME")
        .or(variable("LOCALAPPDATA"))
        .or(std::env::home_dir().map(|it| it.join(".cache")));
    variable("TOOLWRIGHT_CACHE").unwrap_or(users.unwrap_or(".".into()).join("toolwright"))
}
