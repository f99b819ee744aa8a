//! Holds a short conversation with a real model, and says what held and what it cost.

use std::{
    process::ExitCode,
    sync::{Arc, Mutex},
    time::Instant,
};

use clap::Parser;
use serde_json::json;
use toolwright::{
    Agent, BoxError, Event, EventKind, History, Limits, Message, Output, Part, RunErrorKind,
    Runtime, Service, ToolsetSpec, Usage, Use,
};
use toolwright_models::{ModelError, ModelPlanner, from_name};

/// Check a provider with your own key. This sends it about a dozen small requests.
#[derive(Parser)]
#[command(bin_name = "cargo xtask probe")]
struct Args {
    /// Such as anthropic:claude-opus-5-5, or ollama:qwen3
    model: String,
    /// The output tokens that one step may take
    #[arg(long, default_value_t = 2048)]
    tokens: u32,
}

/// What one exchange showed.
#[derive(Default)]
struct Seen {
    answer: String,
    events: Vec<EventKind>,
}

impl Seen {
    fn calls(&self, name: &str) -> bool {
        self.has(|it| matches!(it, EventKind::CallStarted { tool, .. } if tool.name() == name))
    }

    fn has(&self, fits: impl Fn(&EventKind) -> bool) -> bool {
        self.events.iter().any(fits)
    }
}

/// A name, a message, and what a capable model then does.
type Check = (&'static str, &'static str, fn(&Seen) -> bool);

const CHECKS: [Check; 6] = [
    ("a call", "What is the weather in Oslo?", |it| {
        it.calls("weather") && it.answer.contains("17")
    }),
    ("parallel calls", "Get the weather in Lima and in Accra, both at once.", |it| {
        it.has(|event| matches!(event, EventKind::Planned { calls: 2.., .. }))
    }),
    ("a deferred search", "Find a tool that tracks parcels, and track parcel P-7.", |it| {
        it.has(|event| matches!(event, EventKind::Searched { .. })) && it.calls("track")
    }),
    ("a second turn", "Which city did I ask about first?", |it| it.answer.contains("Oslo")),
    (IMAGE, "In one word, what colour is this image?", |it| {
        it.answer.to_lowercase().contains("red")
    }),
    (REPLAY, "Where was that parcel?", |it| it.answer.contains("Tartu")),
];
const IMAGE: &str = "an image";
const REPLAY: &str = "a replay from JSON";

fn runtime(args: &Args) -> Result<Runtime, BoxError> {
    let tool = |name: &str, description: &str, argument: &str| {
        let input = json!({"properties": {argument: {"type": "string"}}, "required": [argument]});
        json!({"name": name, "description": description, "inputSchema": input, "outputSchema": {}})
    };
    let tools = [
        tool("weather", "Get a city's weather.", "city"),
        tool("track", "Track a parcel.", "parcel"),
    ];
    let spec = ToolsetSpec::from_json("probe", &json!(tools).to_string())?;
    let service = Service::from_fn(spec, async |tool, _, _| {
        let is_weather = tool.id().name() == "weather";
        Ok(Output::new(
            if is_weather { json!({"celsius": 17}) } else { json!({"at": "Tartu"}) }.into(),
        ))
    });
    let mut agent = Agent::new("probe").uses(Use::toolset("probe").defer(["track"]));
    agent.instructions = "Use the tools, and answer in one short sentence.".into();
    let mut builder = Runtime::builder();
    builder.register(
        agent,
        ModelPlanner::new(from_name(&args.model)?, args.tokens).max_rounds(3),
        [service],
    )?;
    Ok(builder.build()?)
}

/// Whether the provider and the adapter failed each other, and not merely the model its task.
fn is_a_fault(error: &RunErrorKind) -> bool {
    let RunErrorKind::Planner(cause) = error else { return false };
    !matches!(
        cause.downcast_ref(),
        Some(
            ModelError::BudgetSpent { .. }
                | ModelError::TooManyRounds { .. }
                | ModelError::Stopped { .. }
        )
    )
}

fn cost(seen: &Seen, error: Option<&RunErrorKind>) -> Usage {
    let mut all = match error {
        Some(RunErrorKind::Planner(cause)) => {
            cause.downcast_ref().map(ModelError::usage).unwrap_or_default()
        }
        _ => Usage::default(),
    };
    for event in &seen.events {
        if let EventKind::Planned { usage, .. } = event {
            all += *usage;
        }
    }
    all
}

async fn probe(args: Args) -> Result<ExitCode, BoxError> {
    let (runtime, mut history, mut total) =
        (runtime(&args)?, Vec::<Message>::new(), Usage::default());
    let (began, mut limits, mut status) = (Instant::now(), Limits::default(), ExitCode::SUCCESS);
    limits.max_tool_calls = 4;
    for (name, message, holds) in CHECKS {
        if name == REPLAY {
            History(history) = serde_json::from_str(&serde_json::to_string(&History(history))?)?;
        }
        let events = Arc::new(Mutex::new(Vec::new()));
        let (sink, mut run) =
            (events.clone(), runtime.run("probe", message).history(history).limits(limits));
        if name == IMAGE {
            run = run.attach(Part::image("image/png", include_bytes!("red.png")));
        }
        let outcome = run
            .on_event(move |event: Event| drop(sink.lock().map(|mut it| it.push(event.kind))))
            .await;
        let events = events.lock().map(|it| it.clone()).unwrap_or_default();
        let answer = outcome.as_ref().ok().and_then(|it| it.answer()).unwrap_or_default().into();
        let (seen, error) = (Seen { answer, events }, outcome.as_ref().err().map(|it| &it.kind));
        let verdict = match error {
            Some(error) if is_a_fault(error) => {
                status = ExitCode::FAILURE;
                format!("FAILED: {error}")
            }
            Some(error) => format!("accepted, but {error}"),
            None if holds(&seen) => "held".into(),
            None => format!(
                "accepted, but the model did otherwise: {:?}",
                String::from_iter(seen.answer.chars().take(80))
            ),
        };
        let usage = cost(&seen, error);
        println!(
            "{name:<19} {:>5} in {:>4} out  {verdict}",
            usage.input_tokens, usage.output_tokens
        );
        for event in &seen.events {
            if let EventKind::Notice { message, .. } = event {
                println!("    note: {message}");
            }
        }
        total += usage;
        history = outcome.map_or_else(|error| error.run.messages, |outcome| outcome.messages);
    }
    let Usage { input_tokens, output_tokens, cached_tokens, .. } = total;
    println!(
        "{input_tokens} tokens in ({cached_tokens} cached) and {output_tokens} out, in {:.1?}",
        began.elapsed()
    );
    Ok(status)
}

#[tokio::main]
async fn main() -> ExitCode {
    probe(Args::parse()).await.unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::FAILURE
    })
}
