//! Agents and toolsets that run from their declarations alone.

use std::{fmt, sync::Arc};

use crate::{
    __private::{Call, HasContract, Pending},
    BoxError, RegisterError, Service, ToolsetSpec,
};

/// A type whose methods are tools. [`#[tools]`](macro@crate::tools) implements this.
pub trait Tools: HasContract + Send + Sync + Sized {
    /// Their contract.
    fn spec() -> &'static ToolsetSpec {
        Self::compiled().spec()
    }

    /// The tools behind their checks, for an MCP server, a provider or a test.
    fn into_service(self) -> Result<Service, RegisterError> {
        Arc::new(self).shared_service()
    }

    /// The same for a value that others use too.
    fn shared_service(self: Arc<Self>) -> Result<Service, RegisterError> {
        Self::compiled().serve(self, |tools, call| tools.__route(call))
    }

    #[doc(hidden)]
    fn __route<'a>(&'a self, call: Call<'a>) -> Pending<'a>;
}

/// Stands for the handler of a toolset that another agent of the runtime exports.
#[derive(Clone, Copy, Debug)]
pub struct Exported;

/// Any error, for `main` to return. It prints as its message and advice, and not as a data structure.
pub struct Failure(pub BoxError);

impl<E: Into<BoxError>> From<E> for Failure {
    fn from(error: E) -> Self {
        Self(error.into())
    }
}

impl fmt::Debug for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.0, f)
    }
}
