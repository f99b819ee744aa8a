//! The `files` toolset, on a real folder.

use std::path::PathBuf;

use example_design::files::{Count, Find, Kind, Match};
use toolwright::{Context, Page, Reply, ToolError};

use crate::generated::files;

const PAGE: usize = 20;

/// Reads the text files under a path, except hidden ones and those that git ignores.
#[derive(Clone, Debug)]
pub struct Folder(pub PathBuf);

impl Folder {
    /// Each file's path and text. The walk blocks, so it gets a thread of its own.
    async fn read(&self, extension: Option<String>) -> Result<Vec<(String, String)>, ToolError> {
        let root = self.0.clone();
        let walk = move || {
            let entries = ignore::WalkBuilder::new(&root)
                .require_git(false)
                .sort_by_file_path(Ord::cmp)
                .build();
            let paths =
                entries.flatten().filter(|e| e.file_type().is_some_and(|kind| kind.is_file()));
            let wanted = paths.map(ignore::DirEntry::into_path).filter(|path| {
                extension
                    .as_deref()
                    .is_none_or(|wanted| path.extension().is_some_and(|its| its == wanted))
            });
            let read = |path: PathBuf| {
                let text = std::fs::read_to_string(&path).ok()?;
                Some((path.strip_prefix(&root).ok()?.display().to_string(), text))
            };
            wanted.filter_map(read).collect()
        };
        Ok(tokio::task::spawn_blocking(walk).await?)
    }
}

fn first_page<T>(mut items: Vec<T>, hint: &str) -> Reply<Vec<T>> {
    let total = items.len();
    items.truncate(PAGE);
    let page = if total > PAGE { Page::narrow(PAGE, hint) } else { Page::last(total) };
    Reply::new(items).with_page(page.with_total(total))
}

impl files::Handler for Folder {
    async fn list(&self, _: &Context, args: Kind) -> Result<Reply<Vec<String>>, ToolError> {
        let paths = self.read(Some(args.extension)).await?.into_iter().map(|(path, _)| path);
        Ok(first_page(paths.collect(), "look for some text instead"))
    }

    async fn find_text(&self, _: &Context, args: Find) -> Result<Reply<Vec<Match>>, ToolError> {
        let mut matches = Vec::new();
        for (path, text) in self.read(None).await? {
            let lines = (1..).zip(text.lines()).filter(|(_, line)| line.contains(&args.text));
            matches.extend(lines.map(|(line, _)| Match { path: path.clone(), line }));
        }
        Ok(first_page(matches, "look for longer text"))
    }

    async fn count_lines(&self, _: &Context, args: Kind) -> Result<Count, ToolError> {
        let files = self.read(Some(args.extension)).await?;
        if files.is_empty() {
            return Err(ToolError::shown("the folder has no file of that kind"));
        }
        Ok(Count {
            files: files.len(),
            lines: files.iter().map(|(_, text)| text.lines().count()).sum(),
        })
    }
}
