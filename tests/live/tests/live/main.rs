//! Agents, a registry and providers together, on loopback.

mod foreign;
mod kinds;
mod outages;
mod providers;
mod replacement;
mod resolving;
mod scopes;
mod world;

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use registry_testkit::{eventually, orders, tool, toolset};
use serde_json::{Value, json};
use toolwright::{
    registry::{ResolveError, Wanted},
    *,
};
use toolwright_client::{
    Connect, Connection, Provider,
    api::{Code, Instance, Kind, Publish, Role, Runner},
};
use world::*;
