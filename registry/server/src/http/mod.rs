//! The HTTP API: every route, with the least role that may use it.

mod api;
mod openapi;
pub mod reply;
mod route;

pub use api::authorize;
use api::{Api, Input, Nothing};
use axum::{
    Router,
    body::Body,
    http::{
        HeaderMap, Method,
        header::{CONTENT_TYPE, HOST},
    },
    response::IntoResponse,
};
use route::Route;
use toolwright_client::api::{
    AuditQuery, Call, Only,
    Role::{Admin, Agent, Developer},
    Transfer,
};

use crate::{Registry, Session, backup};

const GET: Method = Method::GET;
const POST: Method = Method::POST;

/// A registry as it is served.
#[derive(Clone)]
pub struct Front {
    pub registry: Registry,
    pub has_tls: bool,
}

impl Front {
    /// Where the sender of a request reaches the registry.
    pub fn base_url(&self, request: &HeaderMap) -> String {
        if let Some(url) = &self.registry.0.settings.public_url {
            return url.trim_end_matches('/').into();
        }
        let host = request
            .get(HOST)
            .and_then(|it| axum::http::uri::Authority::try_from(it.as_bytes()).ok());
        let scheme = if self.has_tls { "https" } else { "http" };
        format!("{scheme}://{}", host.as_ref().map_or("localhost", |it| it.as_str()))
    }
}

/// The version in a path, where `latest` names none.
fn version<T>(it: &Input<T>) -> Option<&str> {
    Some(&*it.path.version).filter(|version| *version != "latest")
}

pub fn router(front: &Front) -> Router {
    let mut api = Api::new(&front.registry);
    drift(&mut api);
    catalog(&mut api);
    calls(&mut api);
    administration(&mut api);
    operations(&mut api);
    api.finish()
}

fn catalog(api: &mut Api) {
    let route = Route::new(POST, "/v1/toolsets", Developer, "publish");
    let route = route.about("Publishes a version, edits how one runs, or replaces one.");
    api.json(route.taking(crate::limits::PUBLISH_BYTES), async |it: Input<_>| {
        it.session.publish(it.value).await
    });
    let route = Route::new(GET, "/v1/toolsets", Agent, "list").conditional();
    let route = route.about("Lists registrations, by name and then newest first.");
    api.json(route, async |it: Input<_>| it.session.list_page(it.value).await);
    let route = Route::new(GET, "/v1/toolsets/{name}", Agent, "resolve").conditional();
    let route = route.about("Gives the contract and the token to call a toolset with.");
    api.json(route, async |it: Input<_>| it.session.resolve(&it.path.name, it.value).await);
    let route = Route::new(GET, "/v1/toolsets/{name}/{version}", Agent, "show").conditional();
    let route = route.about("Shows a version, or `latest`, whatever its status and health.");
    api.json(route, async |it: Input<Nothing>| it.session.show(&it.path.name, version(&it)).await);
    let route = Route::new(POST, "/v1/toolsets/{name}/{version}/deprecate", Developer, "deprecate");
    api.json(route.about("Deprecates a version or one of its tools."), async |it: Input<_>| {
        it.session.deprecate(&it.path.name, &it.path.version, it.value).await
    });
    let route = Route::new(Method::PUT, "/v1/toolsets/{name}/{version}/lease", Developer, "lease");
    api.json(
        route.about("Takes, renews or gives up an instance's lease."),
        async |it: Input<_>| it.session.lease(&it.path.name, &it.path.version, it.value).await,
    );
    let route = Route::new(GET, "/v1/toolsets/{name}/{version}/impact", Developer, "impact");
    let route = route.about("Tells who depends on a version, and who called it lately.");
    api.json(route, async |it: Input<Nothing>| {
        it.session.impact(&it.path.name, &it.path.version).await
    });
    let route = Route::new(POST, "/v1/toolsets/{name}/{version}/offline", Admin, "takeOffline");
    api.json(route.about("Takes a version offline for good."), async |it: Input<_>| {
        it.session.take_offline_with(&it.path.name, &it.path.version, it.value).await
    });
    let route = Route::new(POST, "/v1/toolsets/{name}/{version}/purge", Admin, "purge");
    api.json(route.about("Erases a version."), async |it: Input<_>| {
        it.session.purge(&it.path.name, &it.path.version, it.value).await
    });
    let route = Route::new(Method::PUT, "/v1/owners/{name}", Admin, "transfer");
    api.json(route.about("Hands a toolset to another principal."), async |it: Input<Transfer>| {
        it.session.transfer(&it.path.name, &it.value.owner).await
    });
    let route = Route::new(POST, "/v1/previews", Developer, "preview");
    let route = route.about("Says what publishing would do, and whom it would reach.");
    api.json(route.taking(crate::limits::PUBLISH_BYTES), async |it: Input<_>| {
        it.session.preview(it.value).await
    });
    let route = Route::new(GET, "/v1/sunsets", Agent, "sunsets");
    let route = route.about("Lists what goes offline when.");
    api.json(route, async |it: Input<Nothing>| it.session.sunsets().await);
    let route = Route::new(POST, "/v1/discover", Agent, "discover").about("Finds tools.");
    api.json(route, async |it: Input<_>| it.session.discover(it.value).await);
    let route = Route::new(GET, "/v1/events", Agent, "subscribe");
    let route = route.about("Sends `{revision, toolsets}` now, and at each change.");
    api.other(route, "text/event-stream", async |session: Session| {
        Ok(reply::events("change", session.subscribe().await?))
    });
}

fn drift(api: &mut Api) {
    let route = Route::new(GET, "/v1/drift", Agent, "drift").about("Lists how tools have drifted.");
    api.json(route, async |it: Input<Only>| it.session.drift(it.value.name.as_deref()).await);
    let route = Route::new(GET, "/v1/toolsets/{name}/{version}/shapes", Developer, "learned");
    let route = route.about("Gives the contract with the output schemas that were learned.");
    api.json(route, async |it: Input<Nothing>| {
        it.session.learned(&it.path.name, version(&it)).await
    });
    let route = Route::new(POST, "/v1/toolsets/{name}/{version}/shapes", Developer, "acceptShapes");
    api.json(route.about("Takes the new shape of results for right."), async |it: Input<Only>| {
        it.session.accept_shapes(&it.path.name, version(&it), it.value.name.clone()).await
    });
}

fn traced(mut call: Call, traceparent: Option<String>) -> Call {
    call.traceparent = traceparent;
    call
}

fn calls(api: &mut Api) {
    let route = Route::new(GET, "/v1/calls", Agent, "calls").about("Reads the call log.");
    api.json(route, async |it: Input<_>| it.session.calls(it.value).await);
    let route = Route::new(POST, "/v1/relays/{name}", Agent, "relay");
    let route = route.about("Passes a request for resources or prompts to a toolset's MCP server.");
    api.json(route, async |it: Input<toolwright_client::api::Relayed>| {
        it.session.relay(&it.path.name, &it.value.method, it.value.params, it.value.labels).await
    });
    let route = Route::new(POST, "/v1/validate", Agent, "validate");
    let route = route.about("Checks arguments, and calls nothing.");
    api.json(route, async |it: Input<_>| it.session.validate(it.value).await);
    let route = Route::new(POST, "/v1/calls", Agent, "call");
    let route = route.about("Calls a tool, or gives the stored outcome of a call of this id.");
    api.json(route, async |it: Input<Call>| {
        it.session.call(traced(it.value, it.traceparent)).await
    });
    let route = Route::new(POST, "/v1/calls/stream", Agent, "stream");
    let route =
        route.about("Calls a tool, and sends its progress and questions before its outcome.");
    api.events(route, async |it: Input<Call>| {
        it.session.stream(traced(it.value, it.traceparent)).await
    });
    let route = Route::new(POST, "/v1/calls/{id}/reply", Agent, "reply");
    let route = route.about("Answers a streamed call's question, or cancels the call.");
    api.json(route, async |it: Input<_>| it.session.reply(&it.path.id, it.value).await);
    let route = Route::new(GET, "/v1/calls/{id}", Agent, "outcome");
    let route = route.about("Waits for the outcome of one of your calls.");
    api.json(route, async |it: Input<Nothing>| it.session.outcome(&it.path.id).await);
}

fn administration(api: &mut Api) {
    let route = Route::new(POST, "/v1/tokens", Admin, "createToken").about("Makes a token.");
    api.json(route, async |it: Input<_>| it.session.create_token(it.value).await);
    let route = Route::new(GET, "/v1/tokens", Admin, "tokens").about("Lists the tokens.");
    api.json(route, async |it: Input<Nothing>| it.session.tokens().await);
    let route = Route::new(Method::DELETE, "/v1/tokens/{id}", Admin, "revokeToken");
    let route = route.about("Revokes a token.");
    api.json(route, async |it: Input<Nothing>| it.session.revoke_token(&it.path.id).await);
    let route = Route::new(GET, "/v1/policy", Admin, "policy").about("Shows the policy.");
    api.json(route, async |it: Input<Nothing>| it.session.policy().await);
    let route = Route::new(Method::PUT, "/v1/policy", Admin, "setPolicy");
    let route = route.about("Replaces the policy.");
    api.json(route, async |it: Input<_>| it.session.set_policy(it.value).await);
    let route = Route::new(Method::PUT, "/v1/policy/force", Admin, "forcePolicy");
    let route = route.about("Replaces the policy, even if that drops rules.");
    api.json(route, async |it: Input<_>| it.session.force_policy(it.value).await);
    let route = Route::new(POST, "/v1/access", Admin, "access");
    let route = route.about("Explains whether a principal may call a tool.");
    api.json(route, async |it: Input<_>| it.session.access(it.value).await);
    let route = Route::new(GET, "/v1/backup", Admin, "backup").about("Gives a backup.");
    api.other(route, "application/jsonl", async |session: Session| {
        session.catalog(Admin).await?;
        drop(session.replica.recorder.flush().await);
        let lines = backup::lines(session.replica.store.clone());
        Ok(([(CONTENT_TYPE, "application/jsonl")], Body::from_stream(lines)).into_response())
    });
    let route = Route::new(GET, "/v1/audit", Admin, "audit").about("Reads the audit log.");
    api.json(route, async |it: Input<AuditQuery>| it.session.audit(it.value.after).await);
}

fn operations(api: &mut Api) {
    let route = Route::new(GET, "/metrics", Agent, "metrics").about("Gives Prometheus metrics.");
    api.other(route, "text/plain", async |session: Session| {
        // From the cached catalog, so that there are metrics in an outage too.
        let replica = &session.replica;
        let text = replica
            .metrics
            .render(&*session.view_of(replica.cached()).await?, replica.calls.len())?;
        Ok(([(CONTENT_TYPE, prometheus::TEXT_FORMAT)], text).into_response())
    });
}
