use toolwright::{agent, toolset};

toolset! {
    pub Alerts = "alerts" {
        /// Silence an alert.
        #[idempotnt]
        tool post_silence();
    }
}

toolset! { pub Triage = "triage" {} }

agent! {
    pub OnCall = "oncall" {
        policy { max_tool_cals: 3 }
        use Triag;
        use Alerts { Confirm("post_silences") }
    }
}

fn main() {}
