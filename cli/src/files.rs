//! Reads the files that commands are given.

use std::{
    fs::File,
    io::{Read, Write},
    path::Path,
};

use toolwright_contract::{
    listing::{self, Listing, MAX_FILE_BYTES, ReadError},
    openapi::{Choice, Document},
};

use crate::error::Error;

pub fn read_text(path: &Path) -> Result<String, Error> {
    let mut text = String::new();
    let mut file = File::open(path)
        .map_err(|source| Error::Unreadable { path: path.into(), source })?
        .take(MAX_FILE_BYTES as u64 + 1);
    let read = file.read_to_string(&mut text);
    if file.limit() == 0 {
        return Err(Error::NoTools { path: path.into(), source: ReadError::TooLarge });
    }
    read.map_err(|source| Error::Unreadable { path: path.into(), source })?;
    Ok(text)
}

/// Every toolset in a file. Tools that it puts in none are in one called `tools`.
pub fn read_listings(path: &Path) -> Result<Vec<Listing>, Error> {
    listings(path, &read_text(path)?)
}

/// The same, of the file's text.
pub fn listings(path: &Path, text: &str) -> Result<Vec<Listing>, Error> {
    let read = match Document::is_meant_by(text) {
        true => openapi(Some(path), text)
            .and_then(|it| it.listing("tools", &Choice::default()))
            .map(|it| vec![it]),
        false => listing::read(text, "tools"),
    };
    read.map_err(|source| Error::NoTools { path: path.into(), source })
}

/// A document that is a file may refer to others in its folder.
pub fn openapi(path: Option<&Path>, text: &str) -> Result<Document, ReadError> {
    let folder = path.and_then(|it| it.canonicalize().ok()?.parent().map(Path::to_owned));
    Document::read(text, &mut |other| {
        let folder = folder.as_ref()?;
        read_text(&folder.join(other).canonicalize().ok().filter(|it| it.starts_with(folder))?).ok()
    })
}

/// Each JSON value of a file, with its line.
pub fn read_lines(path: &Path) -> Result<Vec<(serde_json::Value, usize)>, Error> {
    let text = read_text(path)?;
    let (text, mut all, mut place) = (text.trim_start_matches('\u{feff}'), Vec::new(), (0, 1));
    let mut values = serde_json::Deserializer::from_str(text).into_iter();
    while let Some(value) = values.next() {
        let value =
            value.map_err(|cause| Error::NoTools { path: path.into(), source: cause.into() })?;
        place = (
            values.byte_offset(),
            place.1 + text[place.0..values.byte_offset()].matches('\n').count(),
        );
        all.push((value, place.1));
    }
    Ok(all)
}

/// The secret in a file, which is made if it is not there. Only its owner can read it.
pub fn kept_secret(path: &Path) -> Result<String, Error> {
    let write = || {
        let folder = path.parent().unwrap_or(path);
        std::fs::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        writeln!(file, "{}", toolwright_registry::new_secret().expose())?;
        file.as_file().sync_all()?;
        file.persist_noclobber(path).map(drop).map_err(|refusal| refusal.error)
    };
    if let Some(cause) = write().err().filter(|_| !path.exists()) {
        return Err(Error::bad_file(path, format!("{cause}; make its folder writable")));
    }
    Ok(read_text(path)?.trim().into())
}
