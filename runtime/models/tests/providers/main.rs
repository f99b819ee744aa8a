//! The adapters over real HTTP, against servers on loopback that follow a script.

mod anthropic;
mod catalogs;
mod changes;
mod chat;
mod every_provider;
mod fixture;
mod openai;
mod script;
mod server;
mod transport;
