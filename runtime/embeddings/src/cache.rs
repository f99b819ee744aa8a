//! Vectors by model and text, in a file that only grows. Each line has a text's hash, its vector in
//! hex and a check, so a line that a crash has cut short is passed over.

use std::{
    collections::HashMap,
    fs::{self, File},
    io::{BufRead, BufReader, Read, Seek, SeekFrom, Write},
    path::Path,
    sync::{Mutex, MutexGuard},
};

use toolwright::{__private::lock, BoxError, async_trait, meaning::Embedder};
use toolwright_contract::{fingerprint, names};

type Indexed = (File, HashMap<String, (u64, usize)>);

pub struct Cached<E> {
    inner: E,
    /// With the start and the length of each text's line.
    file: Mutex<Option<Indexed>>,
}

fn key(text: &str) -> String {
    fingerprint::of_json(&text.into())[..32].into()
}

fn line(key: &str, vector: &[f32]) -> String {
    let bytes: Vec<_> = vector.iter().flat_map(|part| part.to_be_bytes()).collect();
    let content = format!("{key} {}", fingerprint::hex(&bytes));
    format!("\n{content} {:x}", names::hash(&content))
}

fn vector(line: &str) -> Option<Vec<f32>> {
    let (content, check) = line.rsplit_once(' ')?;
    let digits =
        content.split_once(' ').filter(|_| check == format!("{:x}", names::hash(content)))?.1;
    let part = |digits: &[u8]| {
        u32::from_str_radix(str::from_utf8(digits).ok()?, 16).ok().map(f32::from_bits)
    };
    digits.as_bytes().chunks(8).map(part).collect()
}

impl<E> Cached<E> {
    pub fn new(identity: &str, cache: &Path, inner: E) -> Self {
        let open =
            || {
                fs::create_dir_all(cache.join("vectors"))?;
                let file = File::options()
                    .read(true)
                    .append(true)
                    .create(true)
                    .open(cache.join("vectors").join(key(identity)))?;
                let (mut places, mut start) = (HashMap::new(), 0);
                for line in BufReader::new(&file).split(b'\n') {
                    let line = line?;
                    places.extend(line.get(..32).map(|key| {
                        (String::from_utf8_lossy(key).into_owned(), (start, line.len()))
                    }));
                    start += line.len() as u64 + 1;
                }
                std::io::Result::Ok((file, places))
            };
        let file = open().inspect_err(|cause| {
            tracing::warn!("vectors cannot be kept in {}: {cause}", cache.display())
        });
        Self { inner, file: Mutex::new(file.ok()) }
    }

    fn file(&self) -> MutexGuard<'_, Option<Indexed>> {
        lock(&self.file)
    }

    fn get(&self, text: &str) -> Option<Vec<f32>> {
        let (key, mut file) = (key(text), self.file());
        let (file, places) = file.as_mut()?;
        let (&(start, length), mut line) = (places.get(&key)?, String::new());
        file.seek(SeekFrom::Start(start)).ok()?;
        Read::by_ref(file).take(length as u64).read_to_string(&mut line).ok()?;
        vector(&line).filter(|_| line.starts_with(&key))
    }

    fn put(&self, text: &str, vector: &[f32]) -> Option<()> {
        let (key, mut file) = (key(text), self.file());
        let ((file, places), line) = (file.as_mut()?, line(&key, vector));
        file.write_all(line.as_bytes()).ok()?;
        let length = line.len() - 1;
        places
            .insert(key, (file.stream_position().ok()?.checked_sub(length as u64)?, length))
            .map(drop)
    }
}

#[async_trait]
impl<E: Embedder> Embedder for Cached<E> {
    async fn tools(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, BoxError> {
        let known: Vec<_> = texts.iter().map(|text| self.get(text)).collect();
        let missing: Vec<_> = texts
            .iter()
            .zip(&known)
            .filter(|(_, it)| it.is_none())
            .map(|(text, _)| *text)
            .collect();
        let made = if missing.is_empty() { Vec::new() } else { self.inner.tools(&missing).await? };
        if made.len() == missing.len() {
            missing.iter().zip(&made).for_each(|(text, vector)| _ = self.put(text, vector));
        }
        let mut made = made.into_iter();
        Ok(known.into_iter().filter_map(|it| it.or_else(|| made.next())).collect())
    }

    async fn queries(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, BoxError> {
        self.inner.queries(texts).await
    }
}
