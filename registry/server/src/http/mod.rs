//! The HTTP API: every route, with the least role that may use it.

mod api;
mod openapi;
pub mod reply;
mod route;

use std::convert::Infallible;

pub use api::authorize;
use api::{Api, Input, Nothing};
use axum::{
    Router,
    http::{Method, header::CONTENT_TYPE},
    response::{
        IntoResponse,
        sse::{Event, KeepAlive, Sse},
    },
};
use futures_util::StreamExt;
use route::Route;
use serde_json::json;
use toolwright_client::api::{
    AuditQuery, Call,
    Role::{Admin, Agent, Developer},
};

use crate::{Registry, Session};

const GET: Method = Method::GET;
const POST: Method = Method::POST;

pub fn router(registry: &Registry) -> Router {
    let mut api = Api::new(registry);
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
    api.json(route, async |it: Input<Nothing>| {
        let version = Some(&*it.path.version).filter(|version| *version != "latest");
        it.session.show(&it.path.name, version).await
    });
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
    api.json(route.about("Takes a version offline for good."), async |it: Input<Nothing>| {
        it.session.take_offline(&it.path.name, &it.path.version).await
    });
    let route = Route::new(GET, "/v1/sunsets", Agent, "sunsets");
    let route = route.about("Lists what goes offline when.");
    api.json(route, async |it: Input<Nothing>| it.session.sunsets().await);
    let route = Route::new(POST, "/v1/discover", Agent, "discover").about("Finds tools.");
    api.json(route, async |it: Input<_>| it.session.discover(it.value).await);
    let route = Route::new(GET, "/v1/events", Agent, "subscribe");
    let route = route.about("Sends `{revision, toolsets}` now, and at each change.");
    api.other(route, "text/event-stream", async |session: Session| {
        let event = |change| Event::default().event("change").data(json!(change).to_string());
        let events = session.subscribe().await?.map(event).map(Ok::<_, Infallible>);
        Ok(Sse::new(events).keep_alive(KeepAlive::default()).into_response())
    });
}

fn calls(api: &mut Api) {
    let route = Route::new(POST, "/v1/validate", Agent, "validate");
    let route = route.about("Checks arguments, and calls nothing.");
    api.json(route, async |it: Input<_>| it.session.validate(it.value).await);
    let route = Route::new(POST, "/v1/calls", Agent, "call");
    let route = route.about("Calls a tool, or gives the stored outcome of a call of this id.");
    api.json(route, async |mut it: Input<Call>| {
        it.value.traceparent = it.traceparent;
        it.session.call(it.value).await
    });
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
    let route = Route::new(GET, "/v1/audit", Admin, "audit").about("Reads the audit log.");
    api.json(route, async |it: Input<AuditQuery>| it.session.audit(it.value.after).await);
}

fn operations(api: &mut Api) {
    let route = Route::new(GET, "/readyz", Agent, "ready");
    let route = route.about("Succeeds while this replica reaches its store and takes calls.");
    api.other(route, "text/plain", async |session: Session| {
        session.revision().await?;
        if session.replica.closing.is_cancelled() {
            refuse!(Unavailable, "this replica is shutting down")
        }
        Ok("ready\n".into_response())
    });
    let route = Route::new(GET, "/metrics", Agent, "metrics").about("Gives Prometheus metrics.");
    api.other(route, "text/plain", async |session: Session| {
        // From the cached catalog, so that there are metrics in an outage too.
        let replica = &session.replica;
        let text = replica.metrics.render(&replica.cached(), replica.calls.len())?;
        Ok(([(CONTENT_TYPE, prometheus::TEXT_FORMAT)], text).into_response())
    });
}
