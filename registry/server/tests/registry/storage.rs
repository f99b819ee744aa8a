//! Keys, backups, and what is on the disk.

use std::path::Path;

use registry_testkit::{eventually, orders};
use toolwright_registry::{StartError, restore};

use super::*;

const NEW_KEY: &str = "another-key-that-only-these-tests-use";
const HEADER: &str = "the-providers-credential";

on_both_stores!(
    secrets_are_sealed_under_a_key_that_can_change,
    a_backup_restores_onto_either_store,
    large_results_keep_to_their_budget,
);

fn is_in(folder: &Path, text: &str) -> bool {
    folder.read_dir().unwrap().map(|it| it.unwrap().path()).any(|path| match std::fs::read(&path) {
        Ok(bytes) => String::from_utf8_lossy(&bytes).contains(text),
        Err(_) => path.is_dir() && is_in(&path, text),
    })
}

/// Whether the store's files still have this text, once Redis has rewritten its own.
pub async fn holds(world: &World, text: &str) -> bool {
    let Some(redis) = &world.redis else {
        return is_in(world.folder.as_ref().unwrap().path(), text);
    };
    eventually("Redis rests", async || !redis.is_rewriting()).await;
    // It deletes the old files a moment later.
    for _ in (0..50).take_while(|_| is_in(redis.folder(), text)) {
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
    is_in(redis.folder(), text)
}

/// Publishes with a header, and makes one call.
async fn stock(world: &World) -> Call {
    let mut request = world.request(orders("1.0.0"));
    request.runner.headers.insert("x-key".into(), HEADER.into());
    let call = world.call(&world.shop.publish(&request).await.unwrap().summary.token);
    world.agent.call(&call).await.unwrap();
    call
}

async fn secrets_are_sealed_under_a_key_that_can_change(world: World) {
    let call = stock(&world).await;
    assert!(holds(&world, "order.query.status").await);
    assert!(!holds(&world, HEADER).await && !holds(&world, "shipped").await);
    let file = world.folder.as_ref().map(|it| it.path().join("registry.key"));
    let old = file.map_or(KEY.into(), |it| std::fs::read_to_string(it).unwrap());
    let with_keys = |keys: &str| keyed(world.settings.storage.clone(), keys);
    assert!(matches!(Registry::open(with_keys(NEW_KEY)).await, Err(StartError::Key(_))));

    let both = World::on(with_keys(&format!("{NEW_KEY},{old}"))).await;
    assert_eq!(both.agent.call(&call).await.unwrap().result.as_str(), r#"{"state":"shipped"}"#);
    let rotated = World::on(with_keys(NEW_KEY)).await;
    rotated.agent.call(&world.call(&call.token)).await.unwrap();
    assert_eq!(world.provider.calls()[1].header("x-key"), HEADER);

    let mut lost = with_keys(&"x".repeat(32));
    lost.replace_key = true;
    let lost = World::on(lost).await;
    assert_eq!(
        refused(lost.agent.call(&call).await, Code::CallIdExpired).ran,
        toolwright::Ran::Unknown
    );
    says(
        &refused(lost.agent.call(&world.call(&call.token)).await, Code::Down).message,
        &["headers"],
    );
    assert_eq!(world.provider.calls().len(), 2);
    let mut again = world.request(orders("1.0.0"));
    again.runner.headers.insert("x-key".into(), "given-again".into());
    lost.shop.publish(&again).await.unwrap();
    lost.agent.call(&world.call(&call.token)).await.unwrap();
    assert_eq!(world.provider.calls()[2].header("x-key"), "given-again");
}

async fn a_backup_restores_onto_either_store(world: World) {
    let (call, folder) = (stock(&world).await, tempfile::tempdir().unwrap());
    world.set_policy(json!({"disabled": ["risky.*"]})).await;
    let secret = world.secret(json!({"principal": "bot", "role": "agent"})).await;
    let (mut bytes, file) = (Vec::new(), folder.path().join("backup"));
    world.admin.backup(&mut bytes).await.unwrap();
    let (audit, late) = (world.audit().await, world.call(&call.token));
    world.agent.call(&late).await.unwrap();
    let text = String::from_utf8(bytes).unwrap();
    assert!([HEADER, "shipped", &secret].iter().all(|it| !text.contains(it)));
    let key = world.folder.as_ref().map(|it| it.path().join("registry.key"));
    let key = key.map_or(KEY.into(), |it| std::fs::read_to_string(it).unwrap());
    let in_folder = |name| Storage::Folder(folder.path().join(name));

    std::fs::write(&file, &text[..text.trim_end().rfind('\n').unwrap()]).unwrap();
    assert!(matches!(
        restore(&file, &Settings::new(in_folder("cut"))).await,
        Err(StartError::Backup(_))
    ));
    std::fs::write(&file, &text).unwrap();
    assert_eq!(
        restore(&file, &Settings::new(in_folder("keyless"))).await.unwrap(),
        ["orders@1.0.0"]
    );
    World::on(Settings::new(in_folder("keyless"))).await.show("orders").await;

    let redis = RedisServer::start();
    for storage in redis.iter().map(|it| Storage::Redis(it.url().into())).chain([in_folder("copy")])
    {
        let (settings, sent) = (keyed(storage, &key), world.provider.calls().len());
        assert!(restore(&file, &settings).await.unwrap().is_empty());
        assert!(matches!(restore(&file, &settings).await, Err(StartError::Backup(_))));
        let copy = World::on(settings).await;
        let agent = Client::new(&copy.url, &secret).unwrap();
        assert!(copy.audit().await.starts_with(audit.trim_end_matches(']')));
        assert_eq!(copy.admin.policy().await.unwrap().disabled, ["risky.*"]);
        assert_eq!(agent.calls(&CallQuery::default()).await.unwrap().calls[0].id, call.id);
        assert_eq!(copy.shop.impact("orders", "1.0.0").await.unwrap().callers[0].calls, 1);
        agent.call(&call).await.unwrap();
        refused(agent.call(&late).await, Code::CallIdExpired);
        assert_eq!(world.provider.calls().len(), sent, "no call runs twice");
        agent.call(&copy.call(&call.token)).await.unwrap();
        assert_eq!(world.provider.calls()[sent].header("x-key"), HEADER);
    }
}

async fn large_results_keep_to_their_budget(world: World) {
    let mut settings = world.settings.clone();
    settings.result_bytes = 1 << 20;
    let (token, tight) = (world.publish(orders("1.0.0")).await, World::on(settings).await);
    world.provider.reply(json!({"state": "x".repeat(300_000)}).to_string());
    let calls = Vec::from_iter((0..6).map(|_| world.call(&token)));
    for call in &calls {
        tight.agent.call(call).await.unwrap();
    }
    tight.agent.call(&calls[5]).await.unwrap();
    assert!(tight.agent.call(&calls[0]).await.is_err());
    assert_eq!(world.provider.calls().len(), 6, "a call whose result is gone does not run again");
}

#[tokio::test]
async fn the_database_file_alone_is_whole_after_a_clean_stop() {
    let (world, copy) = (World::on_sqlite().await, tempfile::tempdir().unwrap());
    let call = stock(&world).await;
    let issued = world.admin.create_token(&NewToken::new("gone", Role::Agent)).await.unwrap();
    world.admin.revoke_token(&issued.token.id).await.unwrap();
    assert!(world.registry.shut_down().await);
    for name in ["registry.sqlite", "registry.key"] {
        std::fs::copy(world.folder.as_ref().unwrap().path().join(name), copy.path().join(name))
            .unwrap();
    }
    let copy = World::on(Settings::new(Storage::Folder(copy.path().into()))).await;
    assert!(copy.registry.authenticate(issued.secret.expose()).await.is_err());
    copy.agent.call(&call).await.unwrap();
    assert_eq!(world.provider.calls().len(), 1);
}

#[tokio::test]
async fn a_redis_needs_a_key_and_must_keep_its_writes() {
    let Some(redis) = RedisServer::start() else { return };
    let storage = Storage::Redis(redis.url().into());
    assert!(matches!(
        Registry::open(Settings::new(storage.clone())).await,
        Err(StartError::Key(_))
    ));
    assert_eq!(redis.command("DBSIZE"), ":0");
    redis.command("CONFIG SET appendonly no");
    let mut settings = keyed(storage, KEY);
    assert!(matches!(Registry::open(settings.clone()).await, Err(StartError::Lossy(_))));
    settings.accept_data_loss = true;
    says(&Registry::open(settings).await.unwrap().weaknesses().await.concat(), &["appendonly"]);
}

#[tokio::test]
async fn a_full_redis_is_not_ready_and_still_takes_a_revocation() {
    let Some(world) = World::on_redis().await else { return };
    let issued = world.admin.create_token(&NewToken::new("gone", Role::Agent)).await.unwrap();
    let ready = async || http().get(format!("{}/readyz", world.url)).send().await.unwrap().status();
    world.redis.as_ref().unwrap().command("CONFIG SET maxmemory 1");
    assert_eq!(ready().await, 503);
    world.admin.revoke_token(&issued.token.id).await.unwrap();
    world.redis.as_ref().unwrap().command("CONFIG SET maxmemory 0");
    assert_eq!(ready().await, 200);
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_full_disk_is_not_ready_and_recovers_by_itself() {
    let world = World::on_sqlite().await;
    let (call, reserve) =
        (stock(&world).await, world.folder.as_ref().unwrap().path().join("reserve"));
    let ready = async || http().get(format!("{}/readyz", world.url)).send().await.unwrap().status();
    let issued = world.admin.create_token(&NewToken::new("app", Role::Agent)).await.unwrap();
    // The reserve's next write finds no room, and giving the reserve up makes room again.
    eventually("it is not ready", async || {
        drop((std::fs::remove_file(&reserve), std::os::unix::fs::symlink("/dev/full", &reserve)));
        ready().await == 503
    })
    .await;
    assert!(world.admin.revoke_token(&issued.token.id).await.unwrap().revoked_at.is_some());
    eventually("it is ready again", async || ready().await == 200).await;
    world.agent.call(&world.call(&call.token)).await.unwrap();
}
