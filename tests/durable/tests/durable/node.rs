//! Processes of the `node` program, and a client for their task queue.

use std::process::{Child, Command, Stdio};

use test_durable::settings;
use toolwright::Runtime;

/// Killed when it is dropped.
pub struct Node(Child);

impl Node {
    pub fn start(arguments: &[&str]) -> Self {
        Self(
            Command::new(env!("CARGO_BIN_EXE_node"))
                .args(arguments)
                .stdin(Stdio::piped())
                .spawn()
                .unwrap(),
        )
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        drop((self.0.kill(), self.0.wait()));
    }
}

pub async fn client(task_queue: &str) -> Runtime {
    let settings = settings(task_queue).worker_lost_after(test_durable::LOST_AFTER);
    Runtime::builder().engine(settings.connect().await.unwrap()).build().unwrap()
}
