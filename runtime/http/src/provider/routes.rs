//! A provider as a tower service. The server behind it is no part of the API, so it can be upgraded.

use std::{
    convert::Infallible,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll},
};

use axum::{
    Router,
    routing::{get, post},
};
use bytes::Bytes;
use futures_util::TryFutureExt;
use http::{Request, Response};
use http_body::{Body, Frame, SizeHint};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use toolwright::{BoxError, BoxFuture};
use tower_service::Service;

use super::{answer, host::Host};

/// A provider's routes, as a [`Service`] for any server on `http` 1. A clone is cheap.
#[derive(Clone, Debug)]
pub struct Routes(Router);

impl Routes {
    /// The routes of a host's services.
    #[doc(hidden)]
    pub fn new(mut host: Host) -> Self {
        host.services = host.services.into_iter().map(|it| it.inside(&host.layers)).collect();
        let router = Router::new()
            .route("/{toolset}", get(answer::probe))
            .route("/{toolset}/{tool}", post(answer::call));
        Self(router.with_state(Arc::new(host)))
    }

    /// Serves until `closing`, and then finishes the open requests.
    #[doc(hidden)]
    pub async fn serve(self, listener: TcpListener, closing: CancellationToken) {
        // Serving never fails: it waits and accepts again.
        drop(axum::serve(listener, self.0).with_graceful_shutdown(closing.cancelled_owned()).await);
    }
}

impl<B> Service<Request<B>> for Routes
where
    B: Body<Data = Bytes, Error: Into<BoxError>> + Send + 'static,
{
    type Response = Response<RoutesBody>;
    type Error = Infallible;
    type Future = BoxFuture<'static, Result<Self::Response, Infallible>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, mut request: Request<B>) -> Self::Future {
        // Or an outer router's path parameters would be taken for ours.
        request.extensions_mut().clear();
        Box::pin(self.0.call(request).map_ok(|response| response.map(RoutesBody)))
    }
}

/// The body of a reply from [`Routes`].
#[derive(Debug)]
pub struct RoutesBody(axum::body::Body);

impl Body for RoutesBody {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, BoxError>>> {
        Pin::new(&mut self.0).poll_frame(cx).map_err(axum::Error::into_inner)
    }

    fn size_hint(&self) -> SizeHint {
        self.0.size_hint()
    }
}
