//! A real Gitea and a real Alertmanager, through generated stubs and through the gateway.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    os::unix::{fs::MetadataExt, process::CommandExt},
    process::{Command, Stdio},
};

use reqwest::StatusCode;
use serde_json::{Value, json};
use tempfile::TempDir;
use test_mcp::{OfficialClient, code, peer};
use test_suite::Project;
use toolwright::{Context, ErrorCode, Executor, Json, Service, ToolsetSpec};
use toolwright_openapi::Rest;

use crate::{openapi::document, server::Server, toolwright};

pub struct Real {
    _process: tokio::process::Child,
    _folder: TempDir,
    pub url: String,
    pub authorization: String,
    pub document: String,
}

async fn first_answer(url: &str) -> String {
    let http = reqwest::Client::builder().no_proxy().build().unwrap();
    for _ in 0..600 {
        if let Ok(reply) = http.get(url).send().await.and_then(|it| it.error_for_status()) {
            return reply.text().await.unwrap();
        }
        tokio::time::sleep(std::time::Duration::from_millis(100)).await;
    }
    panic!("{url} does not answer");
}

fn start(command: Command) -> tokio::process::Child {
    let mut command = tokio::process::Command::from(command);
    command.stdout(Stdio::null()).stderr(Stdio::null()).kill_on_drop(true).spawn().unwrap()
}

fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

impl Real {
    pub async fn gitea() -> Option<Self> {
        let (program, folder) =
            (peer("TOOLWRIGHT_GITEA", "conda/bin/gitea")?, tempfile::tempdir().unwrap());
        let port = free_port();
        let settings = format!(
            "[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
"
        );
        fs::write(folder.path().join("app.ini"), settings).unwrap();
        // Gitea does not run as root, so there it gets an account with no rights.
        let nobody = (folder.path().metadata().unwrap().uid() == 0).then_some(65534);
        for path in [folder.path(), &folder.path().join("app.ini")] {
            std::os::unix::fs::chown(path, nobody, nobody).unwrap();
        }
        let gitea = |line: &str| {
            let mut command = Command::new(&program);
            if let Some(id) = nobody {
                command.uid(id).gid(id).current_dir(&folder);
            }
            command.args(line.split(' ')).arg("--config").arg(folder.path().join("app.ini"));
            command
                .env("GITEA_WORK_DIR", folder.path())
                .env("HOME", folder.path())
                .env("USER", "gitea");
            command
        };
        let run = |line| String::from_utf8(gitea(line).output().unwrap().stdout).unwrap();
        run("migrate");
        run(
            "admin user create --username ann --random-password --email ann@example.com --must-change-password=false",
        );
        let token = run("admin user generate-access-token --username ann --scopes all --raw");
        let (process, url) = (start(gitea("web")), format!("http://127.0.0.1:{port}"));
        let document = first_answer(&format!("{url}/swagger.v1.json")).await;
        let authorization = format!("token {}", token.lines().last().unwrap());
        Some(Self {
            _process: process,
            _folder: folder,
            url: format!("{url}/api/v1"),
            authorization,
            document,
        })
    }

    pub async fn alertmanager() -> Option<Self> {
        let program = peer("TOOLWRIGHT_ALERTMANAGER", "none")?;
        let (folder, address) =
            (tempfile::tempdir().unwrap(), format!("127.0.0.1:{}", free_port()));
        fs::write(
            folder.path().join("a.yml"),
            "route: {receiver: none}\nreceivers: [{name: none}]\n",
        )
        .unwrap();
        let mut command = Command::new(&program);
        command.arg("--config.file").arg(folder.path().join("a.yml"));
        command.arg("--storage.path").arg(folder.path().join("data"));
        command.args(["--cluster.listen-address=", "--web.listen-address", &address]);
        // The unpacked package finds its templates from its root, above `usr/bin`.
        command.current_dir(
            std::path::Path::new(&program).ancestors().nth(3).unwrap_or(folder.path()),
        );
        let (process, url) = (start(command), format!("http://{address}/api/v2"));
        first_answer(&format!("{url}/status")).await;
        Some(Self {
            _process: process,
            _folder: folder,
            url,
            authorization: "none".into(),
            document: document("alertmanager.yaml"),
        })
    }

    fn contract(&self, name: &str, only: &str) -> String {
        toolwright(
            &["import", name, "--openapi", "file", "--only", only],
            &[("file", &self.document)],
        )
        .stdout
    }

    pub fn service(&self, name: &str, only: &str) -> Service {
        let rest =
            Rest::new(&self.url).unwrap().header("Authorization", &self.authorization).unwrap();
        Service::new(ToolsetSpec::from_json(name, &self.contract(name, only)).unwrap(), rest)
    }

    /// A registry with these operations, and the official client at its gateway.
    async fn behind_gateway(
        &self,
        name: &str,
        only: &str,
    ) -> Option<(OfficialClient, Server, TempDir)> {
        let folder = tempfile::tempdir().unwrap();
        let registry = Server::start(folder.path(), &[]);
        fs::write(folder.path().join("file"), self.contract(name, only)).unwrap();
        let mut publish = Command::new(env!("CARGO_BIN_EXE_toolwright"));
        publish.args([
            "publish",
            "file",
            "--version",
            "1.0.0",
            "--rest",
            &self.url,
            "--header",
            "Authorization=env:KEY",
        ]);
        publish.env("TOOLWRIGHT_URL", &registry.url).env("TOOLWRIGHT_TOKEN", &registry.token);
        assert!(
            publish
                .env("KEY", &self.authorization)
                .current_dir(&folder)
                .status()
                .unwrap()
                .success()
        );
        let url = format!("{}/mcp?toolsets={name}", registry.url);
        let client = OfficialClient::connect(
            json!({"mode": "auto", "url": url, "token": registry.token.trim()}),
        )?;
        Some((client, registry, folder))
    }

    /// Generates stubs, and runs `body` on a client of them. Its executor hands each call to this
    /// test, which has `Rest` built already.
    async fn run_stubs(&self, name: &str, only: &str, body: &str) {
        let (project, service) = (Project::new(name), self.service(name, only));
        project.write("design/api", &self.document);
        let only = Vec::from_iter(only.split(','));
        let design = format!(
            "toolwright::toolset! {{ pub Api = from_openapi({name:?}, \"api\") {{ only: {only:?} }} }}"
        );
        project.write("design/src/lib.rs", &format!("{design}\ntoolwright::design! {{ Api }}\n"));
        project.write("app/src/main.rs", &APP.replace("BODY", body));
        project.ok("xtask", "run -- gen");
        project.ok("app", "build");
        let mut app = Command::new(project.path(&format!("../../trybuild/debug/{name}-app")));
        let mut app = app.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut replies, calls) = (app.stdin.take().unwrap(), app.stdout.take().unwrap());
        for line in BufReader::new(calls).lines().map(Result::unwrap) {
            let (tool, arguments) = line.split_once(' ').unwrap();
            let tool = service.spec().tool(tool).unwrap();
            match service.execute(tool, Json::from_text(arguments), &Context::new()).await {
                Ok(output) => {
                    writeln!(replies, "{}", output.value.decode::<Value>().unwrap()).unwrap()
                }
                Err(error) => writeln!(replies, "error {:?}", error.message).unwrap(),
            }
        }
        assert!(app.wait().unwrap().success());
    }
}

const APP: &str = r#"
#[allow(dead_code)]
mod generated;
use generated::api::*;
use toolwright::{Context, Json, Output, Service, ToolError, serde_json::{from_value, json}};

#[tokio::main]
async fn main() -> Result<(), toolwright::BoxError> {
    let relay = Service::from_fn(spec().clone(), async |tool, arguments, _| {
        println!("{} {arguments}", tool.id().name());
        let line = std::io::stdin().lines().next().unwrap()?;
        match line.strip_prefix("error ") {
            Some(message) => Err(ToolError::shown(message)),
            None => Ok(Output::new(Json::from_text(line))),
        }
    });
    let (api, cx) = (Client::new(relay), &Context::new());
    BODY
    Ok(())
}
"#;

const REPOSITORIES: &str = "createCurrentUserRepo,repoGet,userCurrentListRepos,repoEdit,repoDelete";
const SILENCES: &str = "postSilences,getSilence,getSilences,deleteSilence";

pub fn silence(comment: &str) -> Value {
    json!({
        "matchers": [{"name": "job", "value": "db", "isRegex": false}],
        "startsAt": "2100-01-01T00:00:00Z", "endsAt": "2100-01-02T00:00:00Z",
        "createdBy": "ann", "comment": comment,
    })
}

#[tokio::test(flavor = "multi_thread")]
async fn gitea_is_used_through_stubs_and_through_the_gateway() {
    let Some(gitea) = Real::gitea().await else { return };
    let body = r#"
    let made = api.create_current_user_repo(cx, &from_value(json!({"body": {"name": "a"}}))?).await?;
    assert_eq!(made.full_name.as_deref(), Some("ann/a"));
    api.repo_edit(cx, &from_value(json!({"owner": "ann", "repo": "a", "body": {"description": "é"}}))?).await?;
    assert_eq!(api.repo_get(cx, &RepoGetArgs::new("ann", "a")).await?.description.as_deref(), Some("é"));
    assert_eq!(api.user_current_list_repos(cx, &UserCurrentListReposArgs::new()).await?.len(), 1);
    api.repo_delete(cx, &RepoDeleteArgs::new("ann", "a")).await?;
    assert!(api.repo_get(cx, &RepoGetArgs::new("ann", "a")).await.unwrap_err().message.contains("404"));"#;
    gitea.run_stubs("gitea", REPOSITORIES, body).await;

    let Some((mut client, registry, _folder)) = gitea.behind_gateway("git", REPOSITORIES).await
    else {
        return;
    };
    let at = |repo| json!({"owner": "ann", "repo": repo});
    let made = client.call("git_createCurrentUserRepo", json!({"body": {"name": "b"}})).await;
    assert_eq!(made["structuredContent"]["full_name"], "ann/b", "{made}");
    client
        .call("git_repoEdit", json!({"owner": "ann", "repo": "b", "body": {"description": "é"}}))
        .await;
    assert_eq!(client.call("git_repoGet", at("b")).await["structuredContent"]["description"], "é");
    assert!(
        client
            .call("git_userCurrentListRepos", json!({"limit": 5}))
            .await
            .to_string()
            .contains("ann/b")
    );
    for (repo, expected) in
        [("b/issues?x", "tool_failed"), ("..", "invalid_arguments"), ("", "invalid_arguments")]
    {
        assert_eq!(code(&client.call("git_repoGet", at(repo)).await), expected, "{repo}");
    }
    assert_eq!(registry.run(r#"call git.repoGet {"owner":"ann","repo":".."} --dry-run"#).status, 1);
    assert_ne!(client.call("git_repoDelete", at("b")).await["isError"], true);
    assert_eq!(code(&client.call("git_repoGet", at("b")).await), "tool_failed");
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs TOOLWRIGHT_DATA"]
async fn alertmanager_is_used_through_stubs_and_through_the_gateway() {
    let Some(alerts) = Real::alertmanager().await else { return };
    let body = r#"
    let mut silence = json!(SILENCE);
    let id = api.post_silences(cx, &from_value(json!({"body": silence}))?).await?.silence_id.unwrap();
    (silence["id"], silence["comment"]) = (json!(id), json!("changed"));
    api.post_silences(cx, &from_value(json!({"body": silence}))?).await?;
    assert_eq!(json!(api.get_silence(cx, &GetSilenceArgs::new(&*id)).await?)["comment"], "changed");
    assert_eq!(api.get_silences(cx, &GetSilencesArgs::new()).await?.len(), 1);
    api.delete_silence(cx, &DeleteSilenceArgs::new(&*id)).await?;
    assert!(api.get_silence(cx, &GetSilenceArgs::new("x")).await.unwrap_err().message.contains("uuid"));"#;
    alerts
        .run_stubs("alerts", SILENCES, &body.replace("SILENCE", &silence("first").to_string()))
        .await;

    let Some((mut client, _registry, _folder)) = alerts.behind_gateway("am", SILENCES).await else {
        return;
    };
    let at = client.call("am_postSilences", json!({"body": silence("second")})).await["structuredContent"].take();
    let mut changed = silence("third");
    changed["id"] = at["silenceID"].clone();
    client.call("am_postSilences", json!({"body": changed})).await;
    assert_eq!(
        client.call("am_getSilence", at.clone()).await["structuredContent"]["comment"],
        "third"
    );
    assert!(
        client
            .call("am_getSilences", json!({"filter": ["job=\"db\""]}))
            .await
            .to_string()
            .contains("third")
    );
    client.call("am_deleteSilence", at.clone()).await;
    assert_eq!(
        client.call("am_getSilence", at).await["structuredContent"]["status"]["state"],
        "expired"
    );
    assert_eq!(
        code(&client.call("am_getSilences", json!({"filter": ["=~="]})).await),
        "tool_failed"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn an_argument_cannot_change_the_target_and_an_error_shows_no_credential() {
    let provider = registry_testkit::Provider::start().await;
    let query = |name, schema| json!({"name": name, "in": "query", "schema": schema});
    let parameters =
        [query("tenant", json!({"enum": ["a"]})), query("filter", json!({"type": "object"}))];
    let post = json!({"operationId": "make", "parameters": parameters, "responses": {}});
    let document = json!({"openapi": "3.1.0", "paths": {"/things": {"post": post}}}).to_string();
    let contract = toolwright(&["import", "x", "--openapi", "f"], &[("f", &document)]).stdout;
    let rest = Rest::new(&provider.url).unwrap().header("Authorization", "Bearer s3cret").unwrap();
    let service = Service::new(ToolsetSpec::from_json("x", &contract).unwrap(), rest);
    let call =
        async |arguments: Value| service.call("make", arguments.into(), &Context::new()).await;

    let refused = call(json!({"tenant": "a", "filter": {"tenant": "b"}})).await.unwrap_err();
    assert!(
        refused.code == ErrorCode::InvalidArguments && provider.calls().is_empty(),
        "{refused}"
    );
    provider.reply((StatusCode::BAD_REQUEST, r#"{"message": "bad key s3cret"}"#));
    assert!(call(json!({})).await.unwrap_err().message.ends_with("bad key ***"));
    provider.reply((StatusCode::SEE_OTHER, [("location", "/things/7")]));
    assert!(call(json!({})).await.unwrap().value.as_str().contains("/things/7"));
    provider.reply(StatusCode::BAD_GATEWAY);
    assert_eq!(call(json!({})).await.unwrap_err().code, ErrorCode::OutcomeUnknown);
    assert_eq!(provider.calls().len(), 3);
}
