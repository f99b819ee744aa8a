//! The adapters over real HTTP, against servers on loopback that follow a script.

mod answers;
mod anthropic;
mod catalogs;
mod changes;
mod chat;
mod every_provider;
mod files;
mod fixture;
mod histories;
mod local_model;
mod openai;
mod planner;
mod replies;
mod script;
mod server;
mod transport;
