//! FastMCP and ContextForge, each installed on first use.

use std::{
    path::{Path, PathBuf},
    process::Command,
};

use serde_json::json;
use toolwright_registry::new_secret;

use crate::{Result, load::Target, process::Process};

const HERE: &str = env!("CARGO_MANIFEST_DIR");
const ADMIN: &str = "admin@example.com";

/// It may reach the server on loopback, has no rate limit, and reaches out to nothing else.
const CONTEXTFORGE_SETTINGS: [(&str, &str); 11] = [
    ("HOST", "127.0.0.1"),
    ("SSRF_ALLOW_LOCALHOST", "true"),
    ("RATE_LIMITING_ENABLED", "false"),
    ("RATE_LIMITING_REDIS_ENABLED", "false"),
    ("MCPGATEWAY_CATALOG_ENABLED", "false"),
    ("MCPGATEWAY_CATALOG_AUTO_HEALTH_CHECK", "false"),
    ("MCPGATEWAY_A2A_ENABLED", "false"),
    ("LLMCHAT_ENABLED", "false"),
    ("OTEL_ENABLE_OBSERVABILITY", "false"),
    ("CPEX_CONTROL_TELEMETRY_ENABLED", "false"),
    ("DATABASE_URL", "sqlite:///./contextforge.db"),
];

/// The Python of an environment that has this package.
fn install(name: &str, package: &str) -> Result<PathBuf> {
    let folder = Path::new(HERE).join("../../target/peers").join(name);
    let python = folder.join("bin/python");
    if !python.exists() {
        Command::new("python3").args(["-m", "venv"]).arg(&folder).status()?;
    }
    let pip = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check", package];
    match Command::new(&python).args(pip).status()?.success() {
        true => Ok(python),
        false => Err(format!("{package} could not be installed").into()),
    }
}

pub async fn fastmcp(folder: &Path, upstream: &str, mode: &str) -> Result<(Process, Target)> {
    let mut command = Command::new(install("fastmcp", "fastmcp==4.2.11")?);
    command.env("FASTMCP_CHECK_FOR_UPDATES", "off").env("FASTMCP_TELEMETRY_MODE", "off");
    let on_port = |port: &str| {
        command.arg(Path::new(HERE).join("fastmcp_proxy.py")).args([upstream, port, mode]);
        command
    };
    let process = Process::start(folder, on_port).await?;
    let target = Target { url: format!("{}/mcp", process.url), tool: "echo", token: None };
    Ok((process, target))
}

pub async fn contextforge(folder: &Path, upstream: &str) -> Result<(Process, Target)> {
    let python = install("contextforge", "mcp-contextforge-gateway==1.0.7.post20260921")?;
    let secrets = [
        "JWT_SECRET_KEY",
        "AUTH_ENCRYPTION_SECRET",
        "BASIC_AUTH_PASSWORD",
        "PLATFORM_ADMIN_PASSWORD",
        "DEFAULT_USER_PASSWORD",
    ];
    let secrets = secrets.map(|name| (name, format!("Zq!{}", new_secret().expose())));
    let module = |arguments: &[&str]| {
        let mut command = Command::new(&python);
        command.current_dir(folder).envs(CONTEXTFORGE_SETTINGS).envs(secrets.clone());
        command.arg("-m").args(arguments);
        command
    };
    let on_port = |port: &str| {
        let mut command = module(&["uvicorn", "mcpgateway.main:app", "--no-access-log"]);
        command.args(["--host", "127.0.0.1", "--port", port]).env("PORT", port);
        command
    };
    let process = Process::start(folder, on_port).await?;
    let mint = ["mcpgateway.utils.create_jwt_token", "--username", ADMIN, "--admin", "--exp", "60"];
    let printed = String::from_utf8(module(&mint).output()?.stdout)?;
    let token = printed.lines().last().ok_or("it made no token")?.trim().to_owned();
    let server = json!({"name": "up", "url": upstream, "transport": "STREAMABLEHTTP"});
    let request = crate::load::client()?.post(format!("{}/gateways", process.url));
    let request = request.bearer_auth(&token).header("content-type", "application/json");
    let reply = request.body(server.to_string()).send().await?;
    if !reply.status().is_success() {
        return Err(format!("it refused the server: {}", reply.text().await?).into());
    }
    let url = format!("{}/mcp/", process.url);
    Ok((process, Target { url, tool: "up-echo", token: Some(token) }))
}
