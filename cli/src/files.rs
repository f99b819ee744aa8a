//! Reads the files that commands are given.

use std::{fs::File, io::Read, path::Path};

use toolwright_contract::listing::{self, Listing, MAX_FILE_BYTES, ReadError};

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
    listing::read(&read_text(path)?, "tools")
        .map_err(|source| Error::NoTools { path: path.into(), source })
}
