//! The provider, and this program run again as a registry or a proxy.

use std::{
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
};

use axum::{
    Router,
    body::Bytes,
    http::{StatusCode, Uri},
    serve::ListenerExt,
};
use tokio::net::TcpListener;
use toolwright_client::{
    Client,
    api::{NewToken, Role},
};
use toolwright_registry::{Keys, Registry, Settings, Storage, new_secret};

use crate::Result;

pub struct Server {
    process: Child,
    pub url: String,
    pub token: String,
}

impl Server {
    pub fn start(role: &str, target: &str) -> Result<Self> {
        let mut command = Command::new(std::env::current_exe()?);
        let mut process = command.args([role, target]).stdout(Stdio::piped()).spawn()?;
        let mut line = String::new();
        BufReader::new(process.stdout.take().ok_or("no output")?).read_line(&mut line)?;
        let (url, token) = line.split_once(' ').ok_or("the server did not start")?;
        Ok(Self { process, url: url.into(), token: token.into() })
    }

    pub fn client(&self) -> Result<Client> {
        Ok(Client::new(&self.url, &self.token)?)
    }

    /// Sets 1,000 access rules, and gives an agent whom they open half of the toolsets to.
    pub async fn under_rules(&self) -> Result<Client> {
        let rule = |n: usize| {
            let tools = [if n == 0 { "orders.*".into() } else { format!("set{}.*", n % 500) }];
            serde_json::json!({"tools": tools, "allow": [format!("group:g{}", n % 2), format!("principal:p{n}")]})
        };
        let policy = serde_json::json!({"access": Vec::from_iter((0..1000).map(rule))});
        self.client()?.set_policy(&serde_json::from_value(policy)?).await?;
        let mut token = NewToken::new("agent", Role::Agent);
        token.groups.push("g0".into());
        Ok(Client::new(&self.url, self.client()?.create_token(&token).await?.secret.expose())?)
    }

    pub fn peak_memory(&self) -> String {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.process.id()));
        let kib = status.ok().and_then(|status| {
            status.split("VmHWM:").nth(1)?.split_whitespace().next()?.parse::<f64>().ok()
        });
        kib.map_or("not measured here".into(), |kib| format!("{:.0} MB", kib * 1024.0 / 1e6))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        drop(self.process.kill());
        drop(self.process.wait());
    }
}

pub async fn be(role: &str, target: &str) -> Result {
    let ((listener, url), secret) = (listen().await?, new_secret());
    let storage = match role {
        "sqlite" => Storage::Folder(target.into()),
        "redis" => Storage::Redis(target.into()),
        _ => {
            println!("{url} none");
            return serve(listener, proxy(target.to_owned().leak())?).await;
        }
    };
    let mut settings = Settings::new(storage);
    settings.keys = Some(Keys::parse(new_secret().expose())?);
    let registry = Registry::open(settings).await?;
    if let Some(weakness) = registry.weaknesses().await.pop() {
        return Err(weakness.into());
    }
    registry.add_admin(&secret).await?;
    println!("{url} {}", secret.expose());
    registry.serve(listener, None, std::future::pending::<()>()).await;
    Ok(())
}

fn proxy(provider: &'static str) -> Result<Router> {
    let client = reqwest::Client::builder().no_proxy().build()?;
    Ok(Router::new().fallback(move |uri: Uri, body: Bytes| async move {
        let pass = async {
            client.post(format!("{provider}{uri}")).body(body).send().await?.bytes().await
        };
        pass.await.map_err(|_| StatusCode::BAD_GATEWAY)
    }))
}

pub async fn provider() -> Result<String> {
    let (listener, url) = listen().await?;
    tokio::spawn(serve(
        listener,
        Router::new().fallback(async |_: Bytes| r#"{"state":"shipped"}"#),
    ));
    Ok(url)
}

async fn listen() -> Result<(TcpListener, String)> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let url = format!("http://{}", listener.local_addr()?);
    Ok((listener, url))
}

async fn serve(listener: TcpListener, router: Router) -> Result {
    Ok(axum::serve(listener.tap_io(|stream| drop(stream.set_nodelay(true))), router).await?)
}
