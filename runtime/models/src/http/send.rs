//! Sends a request, reads its reply within the limits, and tries again where that is safe.

use bytes::Bytes;
use futures_util::{
    StreamExt, TryStreamExt, future,
    stream::{self, BoxStream},
};
use reqwest::{Response, header::CONTENT_TYPE};
use sse_stream::SseByteStream;
use tokio::time::{sleep, timeout};
use toolwright::Progress;

use super::{Post, Reply, failure, raw};
use crate::{Endpoint, ModelError};

const MAX_REPLY_BYTES: usize = 64 * 1024 * 1024;

type Pieces<T> = BoxStream<'static, Result<T, ModelError>>;

impl Endpoint {
    /// `show` gets the reply's text, in pieces that are never empty.
    pub(crate) async fn send<R: Reply>(
        &self,
        post: Post<'_>,
        progress: &Progress,
        show: &mut (dyn FnMut(&str) + Send),
    ) -> Result<R, ModelError> {
        let (url, body) =
            (self.url(post.path), Bytes::from(String::from(Box::<str>::from(raw(post.body)))));
        let mut retried = 0;
        loop {
            let mut request =
                self.client.post(url.clone()).header(CONTENT_TYPE, "application/json");
            for (name, value) in post.headers {
                request = request.header(*name, value);
            }
            let illegal =
                |_| ModelError::Invalid("a setting cannot be sent as a header; fix it".into());
            let mut request = request.body(body.clone()).build().map_err(illegal)?;
            let secrets = self.credentials.authorize(&mut request, self.region.as_deref())?;
            tracing::debug!(%url, bytes = body.len(), retried, "asking a model");
            let mut has_shown = false;
            let mut show_piece = |piece: &str| {
                if !piece.is_empty() {
                    has_shown = true;
                    show(piece);
                }
            };
            let attempt = timeout(self.timeout, self.attempt::<R>(request, &mut show_piece)).await;
            let error = match attempt.unwrap_or(Err(ModelError::TimedOut)) {
                Ok(reply) => {
                    Some(reply.text())
                        .iter()
                        .filter(|text| !has_shown && !text.is_empty())
                        .for_each(|text| show(text));
                    return Ok(reply);
                }
                Err(error) => failure::redact(error, &secrets),
            };
            // Text that the user has seen cannot be taken back.
            let may_retry = retried < self.retries && !has_shown;
            let Some(wait) = failure::wait(&error, retried).filter(|_| may_retry) else {
                return Err(error);
            };
            progress.notice("model_retry", format_args!("trying again in {wait:.1?}: {error}"));
            sleep(wait).await;
            retried += 1;
        }
    }

    async fn attempt<R: Reply>(
        &self,
        request: reqwest::Request,
        show: &mut (dyn FnMut(&str) + Send),
    ) -> Result<R, ModelError> {
        let response = self.client.execute(request).await.map_err(failure::unreachable)?;
        let (status, headers) = (response.status(), response.headers().clone());
        let chunks = self.chunks(response);
        if !status.is_success() {
            let body = whole(chunks).await.unwrap_or_default();
            return Err(failure::refused(status.as_u16(), &headers, &body).into());
        }
        let kind =
            headers.get(CONTENT_TYPE).and_then(|kind| kind.to_str().ok()).unwrap_or_default();
        let mut events = match kind.split(';').next().unwrap_or_default().trim() {
            "text/event-stream" => server_sent_events(chunks),
            #[cfg(feature = "bedrock")]
            "application/vnd.amazon.eventstream" => super::aws::events(chunks).boxed(),
            _ => return R::whole(&whole(chunks).await?),
        };
        let mut reply = R::default();
        while let Some(event) = events.try_next().await? {
            if reply.absorb(&event, show)? {
                return Ok(reply);
            }
        }
        Some(reply).filter(R::is_complete).ok_or(ModelError::CutShort)
    }

    fn chunks(&self, response: Response) -> Pieces<Bytes> {
        let idle = self.idle_timeout;
        let next = move |(mut response, read): (Response, usize)| async move {
            let chunk = timeout(idle, response.chunk()).await.map_err(|_| ModelError::TimedOut)?;
            let Some(chunk) = chunk.map_err(|_| ModelError::CutShort)? else { return Ok(None) };
            match read + chunk.len() {
                read @ ..=MAX_REPLY_BYTES => Ok(Some((chunk, (response, read)))),
                _ => Err(ModelError::malformed("it is larger than 64 MiB")),
            }
        };
        stream::try_unfold((response, 0), next).boxed()
    }
}

async fn whole(chunks: Pieces<Bytes>) -> Result<String, ModelError> {
    let chunks: Vec<_> = chunks.try_collect().await?;
    String::from_utf8(chunks.concat()).map_err(ModelError::malformed)
}

fn server_sent_events(chunks: Pieces<Bytes>) -> Pieces<String> {
    let ours = |error| match error {
        sse_stream::Error::Body(cause) => cause.downcast().map_or(ModelError::CutShort, |it| *it),
        other => ModelError::malformed(other),
    };
    let data =
        |event: sse_stream::Sse| future::ok(event.data.filter(|data| !data.trim().is_empty()));
    SseByteStream::new(chunks).map_err(ours).try_filter_map(data).boxed()
}
