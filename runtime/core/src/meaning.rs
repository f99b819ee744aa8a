//! Search by meaning as well as by words. `toolwright-embeddings` has ready models.

use std::{
    collections::HashMap,
    fmt,
    sync::{Arc, Mutex, OnceLock, Weak},
    time::Duration,
};

use tokio::{
    sync::{mpsc, watch},
    time::{sleep, timeout},
};
use toolwright_contract::{
    Tool,
    search::{meaning, needs},
};

use crate::{BoxError, ToolId, async_trait, sync::lock};

/// A text, and its vector once there is one.
type Embedded = (Arc<str>, OnceLock<Box<[f32]>>);

const BATCH: usize = 32;
/// How long a search waits for its query's vector, and for tools that have just arrived.
const PATIENCE: Duration = Duration::from_secs(2);
const BRIEFLY: Duration = Duration::from_millis(250);

/// Turns texts into vectors.
#[async_trait]
pub trait Embedder: Send + Sync + 'static {
    /// One vector for each text about a tool. The same texts come again after a restart.
    async fn tools(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, BoxError>;

    /// One vector for each query.
    async fn queries(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, BoxError> {
        self.tools(texts).await
    }
}

/// Why a search went by words alone.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("this search went by words alone, because {0}")]
pub struct WordsAlone(String);

/// A tool's vector, which is filled in when its turn comes.
#[doc(hidden)]
#[derive(Clone, Debug)]
pub struct Vector(Arc<Embedded>);

type Known = HashMap<Arc<str>, Weak<Embedded>>;

/// How many tools wait to be embedded, and why the last attempt failed.
type Backlog = (usize, Option<String>);

/// Embeds tools in the background, and adds closeness in meaning to the ranking by words. Give it
/// to `RuntimeBuilder::ranker`. Clones share their vectors.
#[derive(Clone)]
pub struct Meaning {
    embedder: Arc<dyn Embedder>,
    known: Arc<Mutex<Known>>,
    queue: mpsc::UnboundedSender<Vector>,
    backlog: watch::Sender<Backlog>,
}

impl Meaning {
    /// It needs a Tokio runtime.
    pub fn new(embedder: impl Embedder) -> Self {
        let ((queue, waiting), backlog) = (mpsc::unbounded_channel(), watch::Sender::default());
        let embedder: Arc<dyn Embedder> = Arc::new(embedder);
        tokio::spawn(work(embedder.clone(), waiting, backlog.clone()));
        Self { embedder, known: Arc::default(), queue, backlog }
    }

    /// Waits until each tool that it has met is embedded, or the embedder fails. `waiting` hears
    /// how many are left.
    pub async fn caught_up(&self, mut waiting: impl FnMut(usize)) -> Result<(), WordsAlone> {
        let is_over = |(left, failure): &Backlog| {
            waiting(*left);
            *left == 0 || failure.is_some()
        };
        let failure = self.backlog.subscribe().wait_for(is_over).await.map(|it| it.1.clone());
        failure.ok().flatten().map_or(Ok(()), |cause| Err(WordsAlone(cause)))
    }

    /// It returns at once. Tools that say the same share one vector.
    #[doc(hidden)]
    pub fn vector(&self, id: &ToolId, tool: &Tool) -> Vector {
        let text: Arc<str> = meaning::text_of(id, tool).into();
        let mut known = lock(&self.known);
        if let Some(found) = known.get(&text).and_then(Weak::upgrade) {
            return Vector(found);
        }
        if known.len() == known.capacity() {
            known.retain(|_, vector| vector.strong_count() > 0);
        }
        let vector = Vector(Arc::new((text.clone(), OnceLock::new())));
        known.insert(text, Arc::downgrade(&vector.0));
        self.backlog.send_modify(|(left, _)| *left += 1);
        drop(self.queue.send(vector.clone()));
        vector
    }

    /// What `Index::scores` takes.
    #[doc(hidden)]
    pub async fn cosines(
        &self,
        query: &str,
        tools: &[Vector],
    ) -> Result<Vec<Vec<f32>>, WordsAlone> {
        self.compare(&self.ask(query).await?, tools)
    }

    /// A vector for each of the query's needs.
    #[doc(hidden)]
    pub async fn ask(&self, query: &str) -> Result<Vec<Box<[f32]>>, WordsAlone> {
        let needs = needs(query);
        drop(timeout(BRIEFLY, self.caught_up(drop)).await);
        let asked = timeout(PATIENCE, self.embedder.queries(&needs)).await;
        let asked = asked.unwrap_or_else(|_| Err("it did not answer in time".into()));
        units(asked, needs.len()).map_err(WordsAlone)
    }

    /// Tools that are not embedded yet would lose to the rest, so then none is compared.
    #[doc(hidden)]
    pub fn compare(
        &self,
        needs: &[Box<[f32]>],
        tools: &[Vector],
    ) -> Result<Vec<Vec<f32>>, WordsAlone> {
        let mut cosines = vec![Vec::with_capacity(tools.len()); needs.len()];
        for Vector(tool) in tools {
            let tool = tool.1.get().ok_or_else(|| {
                let (left, failure) = self.backlog.borrow().clone();
                WordsAlone(failure.unwrap_or(format!("{left} tools are still being embedded")))
            })?;
            cosines
                .iter_mut()
                .zip(needs)
                .for_each(|(all, need)| all.push(meaning::cosine(need, tool)));
        }
        Ok(cosines)
    }
}

impl fmt::Debug for Meaning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Meaning").field("waiting", &self.backlog.borrow().0).finish()
    }
}

async fn work(
    embedder: Arc<dyn Embedder>,
    mut waiting: mpsc::UnboundedReceiver<Vector>,
    backlog: watch::Sender<Backlog>,
) {
    let (mut batch, mut pause) = (Vec::new(), BRIEFLY);
    while !waiting.is_closed()
        && (!batch.is_empty() || waiting.recv_many(&mut batch, BATCH).await > 0)
    {
        let texts: Vec<_> = batch.iter().map(|Vector(it)| &*it.0).collect();
        match units(embedder.tools(&texts).await, texts.len()) {
            Ok(vectors) => {
                let count = vectors.len();
                batch.drain(..).zip(vectors).for_each(|(slot, vector)| drop(slot.0.1.set(vector)));
                backlog.send_modify(|backlog| *backlog = (backlog.0 - count, None));
                pause = BRIEFLY;
            }
            Err(cause) => {
                backlog.send_modify(|(_, failure)| *failure = Some(cause));
                sleep(pause).await;
                pause = (2 * pause).min(Duration::from_secs(30));
            }
        }
    }
}

/// Each scaled to length one.
fn units(answer: Result<Vec<Vec<f32>>, BoxError>, asked: usize) -> Result<Vec<Box<[f32]>>, String> {
    let vectors = answer.map_err(|cause| format!("the embedding model failed: {cause}"))?;
    if vectors.len() != asked || vectors.iter().flatten().any(|part| !part.is_finite()) {
        return Err("the embedding model did not give one vector for each text".into());
    }
    let unit = |vector: Vec<f32>| {
        let length = meaning::cosine(&vector, &vector).sqrt().max(f32::MIN_POSITIVE);
        vector.iter().map(|part| part / length).collect()
    };
    Ok(vectors.into_iter().map(unit).collect())
}
