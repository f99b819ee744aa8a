use toolwright::{ScriptedPlanner, agent, tools};

struct Ops;

#[tools("ops")]
impl Ops {}

agent! { pub OnCall = "oncall" { use Ops; } }

fn main() {
    let _ = OnCall::start(ScriptedPlanner::new(), ());
}
