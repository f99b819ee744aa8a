use toolwright::{ToolError, agent, tools};

struct Ops;

#[tools("ops", versoin = "1.0.0")]
impl Ops {
    /// Takes a reference.
    async fn borrow(&self, name: &str) -> Result<(), ToolError> {
        Ok(drop(name))
    }

    /// Takes a pattern.
    async fn pair(&self, (a, b): (u8, u8)) -> Result<u8, ToolError> {
        Ok(a + b)
    }

    /// Takes two kinds of arguments.
    async fn mixed(&self, #[arguments] all: u8, one: u8) -> Result<u8, ToolError> {
        Ok(all + one)
    }

    /// Has a page, and nowhere to put it.
    #[paged]
    async fn list(&self) -> Result<u8, ToolError> {
        Ok(1)
    }

    /// Is no tool.
    #[confirm]
    fn plain(&self) {}
}

struct Unnamed;

#[tools]
impl Unnamed {}

struct Generic<T>(T);

#[tools("generic")]
impl<T> Generic<T> {}

#[tools("function")]
fn function() {}

toolwright::toolset! {
    pub Named = "named" {
        /// Has a foreign attribute.
        tool odd(#[inline] name: String);
    }
}

agent! { pub OnCall = "oncall" { use Ops { Deferred("lisst") } } }

fn main() {}
