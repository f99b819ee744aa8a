//! An endpoint that speaks OpenAI's `/embeddings`.

use std::time::Duration;

use reqwest::{Url, header::CONTENT_TYPE};
use serde::Deserialize;
use serde_json::json;
use toolwright::{BoxError, async_trait, meaning::Embedder};
use toolwright_http::{client, failure::root_cause};

use crate::Error;

pub struct Remote {
    http: reqwest::Client,
    url: Url,
    model: String,
}

#[derive(Deserialize)]
struct Reply {
    data: Vec<Item>,
}

#[derive(Deserialize)]
struct Item {
    #[serde(default)]
    index: usize,
    embedding: Vec<f32>,
}

impl Remote {
    pub fn new(model: &str) -> Result<Self, Error> {
        let variable = |name| std::env::var(name).ok().filter(|it| !it.trim().is_empty());
        let (base, key) = (variable("OPENAI_BASE_URL"), variable("OPENAI_API_KEY"));
        let make = || -> Result<_, BoxError> {
            base.as_ref()
                .or(key.as_ref())
                .ok_or("set OPENAI_API_KEY, or OPENAI_BASE_URL for a server of your own")?;
            let base = client::base_url(base.as_deref().unwrap_or("https://api.openai.com/v1"))?;
            let headers = key.as_deref().map(client::bearer).transpose()?.unwrap_or_default();
            let http = client::builder_for(&base, None)?
                .default_headers(headers)
                .timeout(Duration::from_secs(60))
                .build()?;
            Ok(Self { http, url: client::below(&base, ["embeddings"]), model: model.into() })
        };
        make().map_err(|cause| Error::Name(format!("`openai:{model}` cannot be used: {cause}")))
    }

    pub fn identity(&self) -> String {
        format!("{} {}", self.url, self.model)
    }
}

#[async_trait]
impl Embedder for Remote {
    async fn tools(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, BoxError> {
        let request = self.http.post(self.url.clone()).header(CONTENT_TYPE, "application/json");
        let sent =
            request.body(json!({"model": self.model, "input": texts}).to_string()).send().await;
        let response = sent.map_err(|cause| root_cause(&cause))?;
        if !response.status().is_success() {
            return Err(format!("its endpoint answered HTTP {}", response.status()).into());
        }
        let body = client::body(response, 64 << 20).await.map_err(|cause| root_cause(&cause))?;
        let mut reply: Reply = serde_json::from_slice(&body.unwrap_or_default())
            .map_err(|_| "its endpoint's answer has no embeddings")?;
        reply.data.sort_by_key(|item| item.index);
        Ok(reply.data.into_iter().map(|item| item.embedding).collect())
    }
}
