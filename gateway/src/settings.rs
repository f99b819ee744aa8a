use std::collections::BTreeSet;

use toolwright::Labels;

/// What an MCP client is offered. The default is a search tool and a call tool.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Gateway {
    /// The toolsets whose tools are listed, in place of those two.
    pub toolsets: BTreeSet<String>,
    /// Whether those two are listed all the same.
    pub search: bool,
    /// Labels for every call, besides those that the access token fixes.
    pub labels: Labels,
    /// How long a client waits with no sign of progress for a tool that has no limit of its own. If
    /// it is not set, that is for the source to say.
    pub call_timeout: Option<std::time::Duration>,
}
