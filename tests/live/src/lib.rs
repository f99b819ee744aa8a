//! Compiles the examples in the manual's page on live catalogs.

#[cfg(doctest)]
#[doc = include_str!("../../../docs/live.md")]
struct Manual;
