//! Downloads a model from the Hugging Face hub, once.

use std::{
    io::Write,
    path::{Path, PathBuf},
    time::Duration,
};

use indicatif::{ProgressBar, ProgressStyle};
use reqwest::{Client, StatusCode, redirect::Policy};
use toolwright::BoxError;
use toolwright_http::{client, failure::root_cause};

use crate::{
    Error,
    bert::{CONFIG, POOLING, TOKENIZER, WEIGHTS},
};

pub async fn folder_of(name: &str, cache: &Path) -> Result<PathBuf, Error> {
    if Path::new(name).is_dir() {
        return Ok(name.into());
    }
    let is_part = |part: &str| {
        part.starts_with(char::is_alphanumeric)
            && part.chars().all(|it| it.is_ascii_alphanumeric() || "-_.".contains(it))
    };
    if name.split('/').count() != 2 || !name.split('/').all(is_part) {
        return Err(Error::Name(format!(
            "{name:?} is no folder; give one, a model such as `sentence-transformers/all-MiniLM-L6-v2`, or `openai:MODEL`"
        )));
    }
    let folder = cache.join("models").join(name);
    // The weights come last, so a folder that has them is whole.
    if !folder.join(WEIGHTS).exists() {
        let fault = |file, cause: BoxError| {
            Error::Download(format!("{file} of `{name}`: {}", root_cause(&*cause)))
        };
        let http = client::builder()
            .redirect(Policy::limited(5))
            .read_timeout(Duration::from_secs(300))
            .build();
        let http = http.map_err(|cause| fault(CONFIG, cause.into()))?;
        for file in [CONFIG, POOLING, TOKENIZER, WEIGHTS] {
            download(&http, name, file, &folder.join(file))
                .await
                .map_err(|cause| fault(file, cause))?;
        }
    }
    Ok(folder)
}

async fn download(http: &Client, model: &str, file: &str, to: &Path) -> Result<(), BoxError> {
    let hub = std::env::var("HF_ENDPOINT").unwrap_or("https://huggingface.co".into());
    let request = http.get(format!("{}/{model}/resolve/main/{file}", hub.trim_end_matches('/')));
    let mut response = std::env::var("HF_TOKEN")
        .into_iter()
        .fold(request, |it, token| it.bearer_auth(token))
        .send()
        .await?;
    match response.status() {
        StatusCode::NOT_FOUND if file == POOLING => return Ok(()),
        status if !status.is_success() => {
            return Err(format!("the hub answered HTTP {status}").into());
        }
        _ => tracing::info!("downloading {file} of {model}"),
    }
    let folder = to.parent().unwrap_or(to);
    std::fs::create_dir_all(folder)?;
    let style = ProgressStyle::with_template("{msg} {wide_bar} {bytes}/{total_bytes}")?;
    let bar = ProgressBar::new(response.content_length().unwrap_or(0))
        .with_style(style)
        .with_message(file.to_owned());
    let mut part = tempfile::NamedTempFile::new_in(folder)?;
    while let Some(chunk) = response.chunk().await? {
        part.write_all(&chunk)?;
        bar.inc(chunk.len() as u64);
    }
    bar.finish_and_clear();
    part.as_file().sync_all()?;
    Ok(part.persist(to).map(drop)?)
}
