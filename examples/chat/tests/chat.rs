//! The example, run as a user runs it.

use std::{
    fs,
    io::{BufRead, BufReader, Read, Write},
    net::TcpListener,
    path::Path,
    process::Command,
};

use serde_json::{Value, json};

/// Says `line` in a new process, and gives what it printed. Every provider is at `url`.
fn chat(folder: &Path, args: &[&str], url: &str, line: &str) -> String {
    fs::write(folder.join("two.rs"), "fn a() {}\nfn b() {}\n").unwrap();
    fs::write(folder.join(".input"), line).unwrap();
    let urls = "OPENAI_BASE_URL ANTHROPIC_BASE_URL AWS_ENDPOINT_URL_BEDROCK_RUNTIME GOOGLE_GEMINI_BASE_URL \
                AZURE_OPENAI_ENDPOINT OPENROUTER_BASE_URL OLLAMA_HOST CHAT_BASE_URL";
    let others = "OPENAI_API_KEY ANTHROPIC_API_KEY AWS_BEARER_TOKEN_BEDROCK AWS_REGION GEMINI_API_KEY \
                  AZURE_OPENAI_API_KEY OPENROUTER_API_KEY";
    let (urls, others) = (urls.split(' '), others.split(' '));
    let mut command = Command::new(env!("CARGO_BIN_EXE_chat"));
    command.env_clear().envs(urls.map(|name| (name, url))).envs(others.map(|name| (name, "fake")));
    command.args(args).current_dir(folder);
    let output = command.stdin(fs::File::open(folder.join(".input")).unwrap()).output().unwrap();
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

/// The URL of a server that gives these replies in turn, at this path below it.
fn serve(path: &'static str, replies: Vec<Value>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/v1/gateway", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for (reply, connection) in replies.iter().zip(listener.incoming()) {
            let mut connection = BufReader::new(connection.unwrap());
            let mut head =
                (&mut connection).lines().map(Result::unwrap).take_while(|it| !it.is_empty());
            assert_eq!(head.next().unwrap(), format!("POST /v1/gateway{path} HTTP/1.1"));
            let length = head
                .filter_map(|it| it.strip_prefix("content-length: ")?.parse::<usize>().ok())
                .sum();
            connection.read_exact(&mut vec![0; length]).unwrap();
            write!(connection.get_mut(), "HTTP/1.1 200 OK\r\nconnection: close\r\n\r\n{reply}")
                .unwrap();
        }
    });
    url
}

#[test]
fn the_scripted_conversation_survives_a_restart_and_a_damaged_one_is_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    let say = |line| chat(folder.path(), &[], "unused", line);
    let first = say("count the lines in rs");
    assert!(first.contains("scripted") && first.contains(r#""lines":2"#), "{first}");
    let second = say("grep for b()");
    assert!(
        second.contains("4 earlier messages") && second.contains("[call files.find_text"),
        "{second}"
    );
    fs::write(folder.path().join(".chat.json"), "[{").unwrap();
    assert!(say("hello").contains("holds no conversation"));
    assert_eq!(fs::read(folder.path().join(".chat.json")).unwrap(), b"[{");
    let refused =
        chat(folder.path(), &["--history", "no/such.json"], "unused", "count lines in rs");
    assert!(
        refused.contains("cannot write no/such.json") && !refused.contains("[call"),
        "{refused}"
    );
}

#[test]
fn each_provider_searches_calls_and_answers() {
    let (name, query, input) =
        ("files_count_lines", json!({"query": "count"}), json!({"extension": "rs"}));
    let openai = [
        json!({"type": "tool_search_call", "call_id": "a", "execution": "client", "arguments": query}),
        json!({"type": "function_call", "call_id": "b", "namespace": name, "name": name, "arguments": input.to_string()}),
        json!({"type": "message", "content": [{"type": "output_text", "text": "Two."}]}),
    ];
    let openai = Vec::from(openai.map(|item| json!({"status": "completed", "output": [item]})));
    let found = json!({"tool_references": [{"type": "tool_reference", "tool_name": name}]});
    let claude = vec![
        json!({"stop_reason": "tool_use", "content": [
            {"type": "server_tool_use", "id": "a", "name": "tool_search_tool_regex", "input": query},
            {"type": "tool_search_tool_result", "tool_use_id": "a", "content": found},
            {"type": "tool_use", "id": "b", "name": name, "input": input},
        ]}),
        json!({"stop_reason": "end_turn", "content": [{"type": "text", "text": "Two."}]}),
    ];
    let call =
        |name, input| json!({"tool_calls": [{"function": {"name": name, "arguments": input}}]});
    let local = [call("tool_search", query), call(name, input), json!({"content": "Two."})];
    let local =
        Vec::from(local.map(|it| json!({"choices": [{"finish_reason": "stop", "message": it}]})));
    let folder = tempfile::tempdir().unwrap();
    let mut portable = openai.clone();
    portable[0]["output"][0] = json!({"type": "function_call", "call_id": "a", "name": "tool_search", "arguments": "{\"query\":\"count\"}"});
    portable[1]["output"][0]["namespace"].take();
    for (model, path, replies) in [
        ("openai:gpt-5.4", "/responses", &openai),
        ("anthropic:claude-opus-5-5", "/v1/messages", &claude),
        ("bedrock:claude-opus-5-5", "/model/claude-opus-5-5/invoke-with-response-stream", &claude),
        ("bedrock:openai.gpt-5.4", "/openai/v1/responses", &openai),
        ("chat:m", "/chat/completions", &local),
        ("openrouter:a/b:free", "/chat/completions", &local),
        ("ollama:qwen3:8b", "/v1/chat/completions", &local),
        ("gemini:gemini-3-pro", "/v1beta/openai/chat/completions", &local),
        ("azure:my-deployment", "/openai/v1/responses", &portable),
    ] {
        let args = [
            "--model",
            model,
            "--history",
            if model.starts_with("azure") { "new.json" } else { "shared.json" },
        ];
        let said = chat(folder.path(), &args, &serve(path, replies.clone()), "How much Rust?");
        assert!(said.contains("finds [files.count_lines]]\n[call files.count_lines"), "{said}");
        assert!(said.contains("Two.") && !said.contains("error"), "{said}");
    }
}

fn probe(model: &str, variables: &[(&str, &str)]) -> (bool, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_probe"));
    let output = command
        .env_clear()
        .envs(variables.iter().copied())
        .args([model, "--tokens", "48"])
        .output()
        .unwrap();
    (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn an_unknown_prefix_or_a_missing_key_says_what_to_set() {
    for (model, advice) in [
        ("gpt-5.4", "write PREFIX:MODEL"),
        ("mistral:large", "openrouter, ollama, chat"),
        ("anthropic:m", "ANTHROPIC_API_KEY is not set"),
        ("gemini:m", "GEMINI_API_KEY is not set"),
        ("azure:m", "AZURE_OPENAI_ENDPOINT is not set"),
        ("chat:m", "CHAT_BASE_URL is not set"),
    ] {
        let (has_passed, said) = probe(model, &[]);
        assert!(!has_passed && said.contains(advice), "{said}");
    }
}

#[test]
#[ignore = "needs TOOLWRIGHT_LOCAL_MODEL"]
fn a_real_server_accepts_the_probe_on_each_protocol() {
    let url = std::env::var("TOOLWRIGHT_LOCAL_MODEL").unwrap();
    let versioned = format!("{url}/v1");
    let variables = [
        ("CHAT_BASE_URL", &*versioned),
        ("OPENAI_BASE_URL", &versioned),
        ("ANTHROPIC_BASE_URL", &url),
        ("OPENAI_API_KEY", "none"),
        ("ANTHROPIC_API_KEY", "none"),
    ];
    for model in ["chat:smol", "openai:smol", "anthropic:smol"] {
        let (has_passed, said) = probe(model, &variables);
        println!("{model}\n{said}");
        assert!(has_passed && said.contains("this model does not take it"), "{said}");
    }
}
