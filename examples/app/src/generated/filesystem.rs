// @generated as filesystem.rs by `cargo xtask gen` from `example_design`. Do not edit.

//! The toolset `filesystem`.
//!
//! secure-filesystem-server

use std::future::Future;
use std::sync::Arc;
use toolwright::{
    CallError,
    Context,
    Executor,
    Json,
    RegisterError,
    Service,
    ToolError,
    ToolId,
    ToolSpec,
    ToolsetSpec,
    __private as private,
};
use toolwright::serde_json::{Map, Number, Value};

/// The first half of each tool's id.
pub const NAME: &str = "filesystem";

/// The declared version.
pub const VERSION: Option<&str> = Some("0.2.0");

include!("filesystem.contract.rs");

pub(super) static COMPILED: private::Compiled = private::Compiled::new(
    CONTRACT,
    FINGERPRINT,
    None,
);

/// The checked contract, with its validators.
pub fn spec() -> &'static ToolsetSpec {
    COMPILED.spec()
}

/// The full contract, as a fresh value.
pub fn contract() -> toolwright::contract::Toolset {
    spec().to_contract()
}

/// The tools' ids. Each converts into a [`ToolId`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(clippy::enum_variant_names)]
pub enum Tool {
    /// `filesystem.read_file`
    ReadFile,
    /// `filesystem.read_text_file`
    ReadTextFile,
    /// `filesystem.read_media_file`
    ReadMediaFile,
    /// `filesystem.read_multiple_files`
    ReadMultipleFiles,
    /// `filesystem.write_file`
    WriteFile,
    /// `filesystem.edit_file`
    EditFile,
    /// `filesystem.create_directory`
    CreateDirectory,
    /// `filesystem.list_directory`
    ListDirectory,
    /// `filesystem.list_directory_with_sizes`
    ListDirectoryWithSizes,
    /// `filesystem.directory_tree`
    DirectoryTree,
    /// `filesystem.move_file`
    MoveFile,
    /// `filesystem.search_files`
    SearchFiles,
    /// `filesystem.get_file_info`
    GetFileInfo,
    /// `filesystem.list_allowed_directories`
    ListAllowedDirectories,
}

impl Tool {
    /// Every tool, in declared order.
    pub const ALL: &'static [Self] = &[
        Self::ReadFile,
        Self::ReadTextFile,
        Self::ReadMediaFile,
        Self::ReadMultipleFiles,
        Self::WriteFile,
        Self::EditFile,
        Self::CreateDirectory,
        Self::ListDirectory,
        Self::ListDirectoryWithSizes,
        Self::DirectoryTree,
        Self::MoveFile,
        Self::SearchFiles,
        Self::GetFileInfo,
        Self::ListAllowedDirectories,
    ];
}

impl Tool {
    /// Its local name.
    pub const fn name(self) -> &'static str {
        match self {
            Self::ReadFile => "read_file",
            Self::ReadTextFile => "read_text_file",
            Self::ReadMediaFile => "read_media_file",
            Self::ReadMultipleFiles => "read_multiple_files",
            Self::WriteFile => "write_file",
            Self::EditFile => "edit_file",
            Self::CreateDirectory => "create_directory",
            Self::ListDirectory => "list_directory",
            Self::ListDirectoryWithSizes => "list_directory_with_sizes",
            Self::DirectoryTree => "directory_tree",
            Self::MoveFile => "move_file",
            Self::SearchFiles => "search_files",
            Self::GetFileInfo => "get_file_info",
            Self::ListAllowedDirectories => "list_allowed_directories",
        }
    }
    /// Its checked contract.
    pub fn spec(self) -> &'static ToolSpec {
        &spec().tools()[self as usize]
    }
}

impl From<Tool> for ToolId {
    fn from(tool: Tool) -> Self {
        Self::new(NAME, tool.name())
    }
}

/// The arguments of `filesystem.read_file`.
#[derive(Clone, Debug, PartialEq, private::Imported)]
pub struct ReadFileArgs {
    /// The field "path".
    pub path: String,
    /// If provided, returns only the last N lines of the file
    #[json(optional)]
    pub tail: Option<Number>,
    /// If provided, returns only the first N lines of the file
    #[json(optional)]
    pub head: Option<Number>,
    /// Fields that the schema allows and does not name.
    #[json(rest)]
    pub other: Map<String, Value>,
}

impl ReadFileArgs {
    /// A value with only the required fields, in the order of their names.
    pub fn new(path: impl Into<String>) -> Self {
        Self {
            path: path.into(),
            tail: None,
            head: None,
            other: Map::new(),
        }
    }
}

/// The result of `filesystem.read_file`.
#[derive(Clone, Debug, PartialEq, private::Imported)]
pub struct ReadFileResult {
    /// The field "content".
    pub content: String,
}

impl ReadFileResult {
    /// A value with only the required fields, in the order of their names.
    pub fn new(content: impl Into<String>) -> Self {
        Self { content: content.into() }
    }
}

/// The arguments of `filesystem.read_text_file`.
#[derive(Clone, Debug, PartialEq, private::Imported)]
pub struct ReadTextFileArgs {
    /// The field "path".
    pub path: String,
    /// If provided, returns only the last N lines of the file
    #[json(optional)]
    pub tail: Option<Number>,
    /// If provided, returns only the first N lines of the file
    #[json(optional)]
    pub head: Option<Number>,
    /// Fields that the schema allows and does not name.
    #[json(rest)]
    pub other: Map<String, Value>,
}

impl ReadTextFileArgs {
    /// A value with only the required fields, in the order of their names.
    pub fn new(path: impl Into<String>) -> Self {
        Self {
            path: path.into(),
            tail: None,
            head: None,
            other: Map::new(),
        }
    }
}

/// The result of `filesystem.read_text_file`.
#[derive(Clone, Debug, PartialEq, private::Imported)]
pub struct ReadTextFileResult {
    /// The field "content".
    pub content: String,
}

impl ReadTextFileResult {
    /// A value with only the required fields, in the order of their names.
    pub fn new(content: impl Into<String>) -> Self {
        Self { content: content.into() }
    }
}

/// The arguments of `filesystem.read_media_file`.
#[derive(Clone, Debug, PartialEq, private::Imported)]
pub struct ReadMediaFileArgs {
    /// The field "path".
    pub path: String,
    /// Fields that the schema allows and does not name.
    #[json(rest)]
    pub other: Map<String, Value>,
}

impl ReadMediaFileArgs {
    /// A value with only the required fields, in the order of their names.
    pub fn new(path: impl Into<String>) -> Self {
        Self {
            path: path.into(),
            other: Map::new(),
        }
    }
}

/// The result of `filesystem.read_media_file`.
#[derive(Clone, Debug, PartialEq, private::Imported)]
pub struct ReadMediaFileResult {
    /// The field "content".
    pub content: Vec<ReadMediaFileResultContentItem>,
}

impl ReadMediaFileResult {
    /// A value with only the required fields, in the order of their names.
    pub fn new(content: Vec<ReadMediaFileResultContentItem>) -> Self {
        Self { content }
    }
}

/// One of several forms.
#[derive(Clone, Debug, PartialEq, private::Imported)]
pub enum ReadMediaFileResultContentItem {
    /// The form `Type`.
    Type(ReadMediaFileResultContentItemType),
    /// The form `Resource`.
    Resource(ReadMediaFileResultContentItemResource),
}

/// An object in a tool's schema.
#[derive(Clone, Debug, PartialEq, private::Imported)]
pub struct ReadMediaFileResultContentItemType {
    /// The field "type".
    #[json(rename = "type")]
    pub type_: ReadMediaFileResultContentItemTypeType,
    /// The field "data".
    pub data: String,
    /// The field "mimeType".
    #[json(rename = "mimeType")]
    pub mime_type: String,
}

impl ReadMediaFileResultContentItemType {
    /// A value with only the required fields, in the order of their names.
    pub fn new(
        data: impl Into<String>,
        mime_type: impl Into<String>,
        type_: ReadMediaFileResultContentItemTypeType,
    ) -> Self {
        Self {
            type_,
            data: data.into(),
            mime_type: mime_type.into(),
        }
    }
}

/// One of a fixed set of words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, private::Imported)]
pub enum ReadMediaFileResultContentItemTypeType {
    /// "image"
    #[json(rename = "image")]
    Image,
    /// "audio"
    #[json(rename = "audio")]
    Audio,
}

/// An object in a tool's schema.
#[derive(Clone, Debug, PartialEq, private::Imported)]
pub struct ReadMediaFileResultContentItemResource {
    /// The field "type".
    #[json(rename = "type")]
    pub type_: ReadMediaFileResultContentItemResourceType,
    /// The field "resource".
    pub resource: ReadMediaFileResultContentItemResourceResource,
}

impl ReadMediaFileResultContentItemResource {
    /// A value with only the required fields, in the order of their names.
    pub fn new(
        resource: ReadMediaFileResultContentItemResourceResource,
        type_: ReadMediaFileResultContentItemResourceType,
    ) -> Self {
        Self { type_, resource }
    }
}

/// One of a fixed set of words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, private::Imported)]
pub enum ReadMediaFileResultContentItemResourceType {
    /// "resource"
    #[json(rename = "resource")]
    Resource,
}

/// An object in a tool's schema.
#[derive(Clone, Debug, PartialEq, private::Imported)]
pub struct ReadMediaFileResultContentItemResourceResource {
    /// The field "uri".
    pub uri: String,
    /// The field "mimeType".
    #[json(rename = "mimeType", optional)]
    pub mime_type: Option<String>,
    /// The field "blob".
    pub blob: String,
}

impl ReadMediaFileResultContentItemResourceResource {
    /// A value with only the required fields, in the order of their names.
    pub fn new(blob: impl Into<String>, uri: impl Into<String>) -> Self {
        Self {
            uri: uri.into(),
            mime_type: None,
            blob: blob.into(),
        }
    }
}

/// The arguments of `filesystem.read_multiple_files`.
#[derive(Clone, Debug, PartialEq, private::Imported)]
pub struct ReadMultipleFilesArgs {
    /// Array of file paths to read. Each path must be a string pointing to a valid file within allowed directories.
    pub paths: Vec<String>,
    /// Fields that the schema allows and does not name.
    #[json(rest)]
    pub other: Map<String, Value>,
}

impl ReadMultipleFilesArgs {
    /// A value with only the required fields, in the order of their names.
    pub fn new(paths: Vec<String>) -> Self {
        Self { paths, other: Map::new() }
    }
}

/// The result of `filesystem.read_multiple_files`.
#[derive(Clone, Debug, PartialEq, private::Imported)]
pub struct ReadMultipleFilesResult {
    /// The field "content".
    pub content: String,
}

impl ReadMultipleFilesResult {
    /// A value with only the required fields, in the order of their names.
    pub fn new(content: impl Into<String>) -> Self {
        Self { content: content.into() }
    }
}

/// The arguments of `filesystem.write_file`.
#[derive(Clone, Debug, PartialEq, private::Imported)]
pub struct WriteFileArgs {
    /// The field "path".
    pub path: String,
    /// The field "content".
    pub content: String,
    /// Fields that the schema allows and does not name.
    #[json(rest)]
    pub other: Map<String, Value>,
}

impl WriteFileArgs {
    /// A value with only the required fields, in the order of their names.
    pub fn new(content: impl Into<String>, path: impl Into<String>) -> Self {
        Self {
            path: path.into(),
            content: content.into(),
            other: Map::new(),
        }
    }
}

/// The result of `filesystem.write_file`.
#[derive(Clone, Debug, PartialEq, private::Imported)]
pub struct WriteFileResult {
    /// The field "content".
    pub content: String,
}

impl WriteFileResult {
    /// A value with only the required fields, in the order of their names.
    pub fn new(content: impl Into<String>) -> Self {
        Self { content: content.into() }
    }
}

/// The arguments of `filesystem.edit_file`.
#[derive(Clone, Debug, PartialEq, private::Imported)]
pub struct EditFileArgs {
    /// The field "path".
    pub path: String,
    /// The field "edits".
    pub edits: Vec<EditFileEditsItem>,
    /// Preview changes using git-style diff format
    #[json(rename = "dryRun", optional)]
    pub dry_run: Option<bool>,
    /// Fields that the schema allows and does not name.
    #[json(rest)]
    pub other: Map<String, Value>,
}

impl EditFileArgs {
    /// A value with only the required fields, in the order of their names.
    pub fn new(edits: Vec<EditFileEditsItem>, path: impl Into<String>) -> Self {
        Self {
            path: path.into(),
            edits,
            dry_run: None,
            other: Map::new(),
        }
    }
}

/// An object in a tool's schema.
#[derive(Clone, Debug, PartialEq, private::Imported)]
pub struct EditFileEditsItem {
    /// Text to search for - must match exactly
    #[json(rename = "oldText")]
    pub old_text: String,
    /// Text to replace with
    #[json(rename = "newText")]
    pub new_text: String,
    /// Fields that the schema allows and does not name.
    #[json(rest)]
    pub other: Map<String, Value>,
}

impl EditFileEditsItem {
    /// A value with only the required fields, in the order of their names.
    pub fn new(new_text: impl Into<String>, old_text: impl Into<String>) -> Self {
        Self {
            old_text: old_text.into(),
            new_text: new_text.into(),
            other: Map::new(),
        }
    }
}

/// The result of `filesystem.edit_file`.
#[derive(Clone, Debug, PartialEq, private::Imported)]
pub struct EditFileResult {
    /// The field "content".
    pub content: String,
}

impl EditFileResult {
    /// A value with only the required fields, in the order of their names.
    pub fn new(content: impl Into<String>) -> Self {
        Self { content: content.into() }
    }
}

/// The arguments of `filesystem.create_directory`.
#[derive(Clone, Debug, PartialEq, private::Imported)]
pub struct CreateDirectoryArgs {
    /// The field "path".
    pub path: String,
    /// Fields that the schema allows and does not name.
    #[json(rest)]
    pub other: Map<String, Value>,
}

impl CreateDirectoryArgs {
    /// A value with only the required fields, in the order of their names.
    pub fn new(path: impl Into<String>) -> Self {
        Self {
            path: path.into(),
            other: Map::new(),
        }
    }
}

/// The result of `filesystem.create_directory`.
#[derive(Clone, Debug, PartialEq, private::Imported)]
pub struct CreateDirectoryResult {
    /// The field "content".
    pub content: String,
}

impl CreateDirectoryResult {
    /// A value with only the required fields, in the order of their names.
    pub fn new(content: impl Into<String>) -> Self {
        Self { content: content.into() }
    }
}

/// The arguments of `filesystem.list_directory`.
#[derive(Clone, Debug, PartialEq, private::Imported)]
pub struct ListDirectoryArgs {
    /// The field "path".
    pub path: String,
    /// Fields that the schema allows and does not name.
    #[json(rest)]
    pub other: Map<String, Value>,
}

impl ListDirectoryArgs {
    /// A value with only the required fields, in the order of their names.
    pub fn new(path: impl Into<String>) -> Self {
        Self {
            path: path.into(),
            other: Map::new(),
        }
    }
}

/// The result of `filesystem.list_directory`.
#[derive(Clone, Debug, PartialEq, private::Imported)]
pub struct ListDirectoryResult {
    /// The field "content".
    pub content: String,
}

impl ListDirectoryResult {
    /// A value with only the required fields, in the order of their names.
    pub fn new(content: impl Into<String>) -> Self {
        Self { content: content.into() }
    }
}

/// The arguments of `filesystem.list_directory_with_sizes`.
#[derive(Clone, Debug, PartialEq, private::Imported)]
pub struct ListDirectoryWithSizesArgs {
    /// The field "path".
    pub path: String,
    /// Sort entries by name or size
    #[json(rename = "sortBy", optional)]
    pub sort_by: Option<ListDirectoryWithSizesSortBy>,
    /// Fields that the schema allows and does not name.
    #[json(rest)]
    pub other: Map<String, Value>,
}

impl ListDirectoryWithSizesArgs {
    /// A value with only the required fields, in the order of their names.
    pub fn new(path: impl Into<String>) -> Self {
        Self {
            path: path.into(),
            sort_by: None,
            other: Map::new(),
        }
    }
}

/// Sort entries by name or size
#[derive(Clone, Copy, Debug, PartialEq, Eq, private::Imported)]
pub enum ListDirectoryWithSizesSortBy {
    /// "name"
    #[json(rename = "name")]
    Name,
    /// "size"
    #[json(rename = "size")]
    Size,
}

/// The result of `filesystem.list_directory_with_sizes`.
#[derive(Clone, Debug, PartialEq, private::Imported)]
pub struct ListDirectoryWithSizesResult {
    /// The field "content".
    pub content: String,
}

impl ListDirectoryWithSizesResult {
    /// A value with only the required fields, in the order of their names.
    pub fn new(content: impl Into<String>) -> Self {
        Self { content: content.into() }
    }
}

/// The arguments of `filesystem.directory_tree`.
#[derive(Clone, Debug, PartialEq, private::Imported)]
pub struct DirectoryTreeArgs {
    /// The field "path".
    pub path: String,
    /// The field "excludePatterns".
    #[json(rename = "excludePatterns", optional)]
    pub exclude_patterns: Option<Vec<String>>,
    /// Fields that the schema allows and does not name.
    #[json(rest)]
    pub other: Map<String, Value>,
}

impl DirectoryTreeArgs {
    /// A value with only the required fields, in the order of their names.
    pub fn new(path: impl Into<String>) -> Self {
        Self {
            path: path.into(),
            exclude_patterns: None,
            other: Map::new(),
        }
    }
}

/// The result of `filesystem.directory_tree`.
#[derive(Clone, Debug, PartialEq, private::Imported)]
pub struct DirectoryTreeResult {
    /// The field "content".
    pub content: String,
}

impl DirectoryTreeResult {
    /// A value with only the required fields, in the order of their names.
    pub fn new(content: impl Into<String>) -> Self {
        Self { content: content.into() }
    }
}

/// The arguments of `filesystem.move_file`.
#[derive(Clone, Debug, PartialEq, private::Imported)]
pub struct MoveFileArgs {
    /// The field "source".
    pub source: String,
    /// The field "destination".
    pub destination: String,
    /// Fields that the schema allows and does not name.
    #[json(rest)]
    pub other: Map<String, Value>,
}

impl MoveFileArgs {
    /// A value with only the required fields, in the order of their names.
    pub fn new(destination: impl Into<String>, source: impl Into<String>) -> Self {
        Self {
            source: source.into(),
            destination: destination.into(),
            other: Map::new(),
        }
    }
}

/// The result of `filesystem.move_file`.
#[derive(Clone, Debug, PartialEq, private::Imported)]
pub struct MoveFileResult {
    /// The field "content".
    pub content: String,
}

impl MoveFileResult {
    /// A value with only the required fields, in the order of their names.
    pub fn new(content: impl Into<String>) -> Self {
        Self { content: content.into() }
    }
}

/// The arguments of `filesystem.search_files`.
#[derive(Clone, Debug, PartialEq, private::Imported)]
pub struct SearchFilesArgs {
    /// The field "path".
    pub path: String,
    /// The field "pattern".
    pub pattern: String,
    /// The field "excludePatterns".
    #[json(rename = "excludePatterns", optional)]
    pub exclude_patterns: Option<Vec<String>>,
    /// Fields that the schema allows and does not name.
    #[json(rest)]
    pub other: Map<String, Value>,
}

impl SearchFilesArgs {
    /// A value with only the required fields, in the order of their names.
    pub fn new(path: impl Into<String>, pattern: impl Into<String>) -> Self {
        Self {
            path: path.into(),
            pattern: pattern.into(),
            exclude_patterns: None,
            other: Map::new(),
        }
    }
}

/// The result of `filesystem.search_files`.
#[derive(Clone, Debug, PartialEq, private::Imported)]
pub struct SearchFilesResult {
    /// The field "content".
    pub content: String,
}

impl SearchFilesResult {
    /// A value with only the required fields, in the order of their names.
    pub fn new(content: impl Into<String>) -> Self {
        Self { content: content.into() }
    }
}

/// The arguments of `filesystem.get_file_info`.
#[derive(Clone, Debug, PartialEq, private::Imported)]
pub struct GetFileInfoArgs {
    /// The field "path".
    pub path: String,
    /// Fields that the schema allows and does not name.
    #[json(rest)]
    pub other: Map<String, Value>,
}

impl GetFileInfoArgs {
    /// A value with only the required fields, in the order of their names.
    pub fn new(path: impl Into<String>) -> Self {
        Self {
            path: path.into(),
            other: Map::new(),
        }
    }
}

/// The result of `filesystem.get_file_info`.
#[derive(Clone, Debug, PartialEq, private::Imported)]
pub struct GetFileInfoResult {
    /// The field "content".
    pub content: String,
}

impl GetFileInfoResult {
    /// A value with only the required fields, in the order of their names.
    pub fn new(content: impl Into<String>) -> Self {
        Self { content: content.into() }
    }
}

/// The arguments of `filesystem.list_allowed_directories`.
#[derive(Clone, Debug, Default, PartialEq, private::Imported)]
pub struct ListAllowedDirectoriesArgs {
    /// Fields that the schema allows and does not name.
    #[json(rest)]
    pub other: Map<String, Value>,
}

impl ListAllowedDirectoriesArgs {
    /// A value with only the required fields, in the order of their names.
    pub fn new() -> Self {
        Self { other: Map::new() }
    }
}

/// The result of `filesystem.list_allowed_directories`.
#[derive(Clone, Debug, PartialEq, private::Imported)]
pub struct ListAllowedDirectoriesResult {
    /// The field "content".
    pub content: String,
}

impl ListAllowedDirectoriesResult {
    /// A value with only the required fields, in the order of their names.
    pub fn new(content: impl Into<String>) -> Self {
        Self { content: content.into() }
    }
}

/// The tools' code. Write each method as an `async fn`.
pub trait Handler: Send + Sync + 'static {
    /// Read the complete contents of a file as text. DEPRECATED: Use read_text_file instead.
    fn read_file(
        &self,
        cx: &Context,
        args: ReadFileArgs,
    ) -> impl Future<Output = Result<ReadFileResult, ToolError>> + Send;
    /// Read the complete contents of a file from the file system as text. Handles various text encodings and provides detailed error messages if the file cannot be read. Use this tool when you need to examine the contents of a single file. Use the 'head' parameter to read only the first N lines of a file, or the 'tail' parameter to read only the last N lines of a file. Operates on the file as text regardless of extension. Only works within allowed directories.
    fn read_text_file(
        &self,
        cx: &Context,
        args: ReadTextFileArgs,
    ) -> impl Future<Output = Result<ReadTextFileResult, ToolError>> + Send;
    /// Read a file and return it as a base64-encoded content block with its MIME type. Image and audio files are returned as image/audio content; any other file type is returned as an embedded resource. Only works within allowed directories.
    fn read_media_file(
        &self,
        cx: &Context,
        args: ReadMediaFileArgs,
    ) -> impl Future<Output = Result<ReadMediaFileResult, ToolError>> + Send;
    /// Read the contents of multiple files simultaneously. This is more efficient than reading files one by one when you need to analyze or compare multiple files. Each file's content is returned with its path as a reference. Failed reads for individual files won't stop the entire operation. Only works within allowed directories.
    fn read_multiple_files(
        &self,
        cx: &Context,
        args: ReadMultipleFilesArgs,
    ) -> impl Future<Output = Result<ReadMultipleFilesResult, ToolError>> + Send;
    /// Create a new file or completely overwrite an existing file with new content. Use with caution as it will overwrite existing files without warning. Handles text content with proper encoding. Only works within allowed directories.
    fn write_file(
        &self,
        cx: &Context,
        args: WriteFileArgs,
    ) -> impl Future<Output = Result<WriteFileResult, ToolError>> + Send;
    /// Make line-based edits to a text file. Each edit replaces exact line sequences with new content. Returns a git-style diff showing the changes made. Only works within allowed directories.
    fn edit_file(
        &self,
        cx: &Context,
        args: EditFileArgs,
    ) -> impl Future<Output = Result<EditFileResult, ToolError>> + Send;
    /// Create a new directory or ensure a directory exists. Can create multiple nested directories in one operation. If the directory already exists, this operation will succeed silently. Perfect for setting up directory structures for projects or ensuring required paths exist. Only works within allowed directories.
    fn create_directory(
        &self,
        cx: &Context,
        args: CreateDirectoryArgs,
    ) -> impl Future<Output = Result<CreateDirectoryResult, ToolError>> + Send;
    /// Get a detailed listing of all files and directories in a specified path. Results clearly distinguish between files and directories with \[FILE\] and \[DIR\] prefixes. This tool is essential for understanding directory structure and finding specific files within a directory. Only works within allowed directories.
    fn list_directory(
        &self,
        cx: &Context,
        args: ListDirectoryArgs,
    ) -> impl Future<Output = Result<ListDirectoryResult, ToolError>> + Send;
    /// Get a detailed listing of all files and directories in a specified path, including sizes. Results clearly distinguish between files and directories with \[FILE\] and \[DIR\] prefixes. This tool is useful for understanding directory structure and finding specific files within a directory. Only works within allowed directories.
    fn list_directory_with_sizes(
        &self,
        cx: &Context,
        args: ListDirectoryWithSizesArgs,
    ) -> impl Future<Output = Result<ListDirectoryWithSizesResult, ToolError>> + Send;
    /// Get a recursive tree view of files and directories as a JSON structure. Each entry includes 'name', 'type' (file/directory), and 'children' for directories. Files have no children array, while directories always have a children array (which may be empty). The output is formatted with 2-space indentation for readability. Only works within allowed directories.
    fn directory_tree(
        &self,
        cx: &Context,
        args: DirectoryTreeArgs,
    ) -> impl Future<Output = Result<DirectoryTreeResult, ToolError>> + Send;
    /// Move or rename files and directories. Can move files between directories and rename them in a single operation. If the destination exists, the operation will fail. Works across different directories and can be used for simple renaming within the same directory. Both source and destination must be within allowed directories.
    fn move_file(
        &self,
        cx: &Context,
        args: MoveFileArgs,
    ) -> impl Future<Output = Result<MoveFileResult, ToolError>> + Send;
    /// Recursively search for files and directories matching a pattern. The patterns should be glob-style patterns that match paths relative to the working directory. Use pattern like '*.ext' to match files in current directory, and '**/*.ext' to match files in all subdirectories. Returns full paths to all matching items. Great for finding files when you don't know their exact location. Only searches within allowed directories.
    fn search_files(
        &self,
        cx: &Context,
        args: SearchFilesArgs,
    ) -> impl Future<Output = Result<SearchFilesResult, ToolError>> + Send;
    /// Retrieve detailed metadata about a file or directory. Returns comprehensive information including size, creation time, last modified time, permissions, and type. This tool is perfect for understanding file characteristics without reading the actual content. Only works within allowed directories.
    fn get_file_info(
        &self,
        cx: &Context,
        args: GetFileInfoArgs,
    ) -> impl Future<Output = Result<GetFileInfoResult, ToolError>> + Send;
    /// Returns the list of directories that this server is allowed to access. Subdirectories within these allowed directories are also accessible. Use this to understand which directories and their nested paths are available before trying to access files.
    fn list_allowed_directories(
        &self,
        cx: &Context,
        args: ListAllowedDirectoriesArgs,
    ) -> impl Future<Output = Result<ListAllowedDirectoriesResult, ToolError>> + Send;
}

impl<H: Handler> Handler for Arc<H> {
    fn read_file(
        &self,
        cx: &Context,
        args: ReadFileArgs,
    ) -> impl Future<Output = Result<ReadFileResult, ToolError>> + Send {
        H::read_file(self, cx, args)
    }
    fn read_text_file(
        &self,
        cx: &Context,
        args: ReadTextFileArgs,
    ) -> impl Future<Output = Result<ReadTextFileResult, ToolError>> + Send {
        H::read_text_file(self, cx, args)
    }
    fn read_media_file(
        &self,
        cx: &Context,
        args: ReadMediaFileArgs,
    ) -> impl Future<Output = Result<ReadMediaFileResult, ToolError>> + Send {
        H::read_media_file(self, cx, args)
    }
    fn read_multiple_files(
        &self,
        cx: &Context,
        args: ReadMultipleFilesArgs,
    ) -> impl Future<Output = Result<ReadMultipleFilesResult, ToolError>> + Send {
        H::read_multiple_files(self, cx, args)
    }
    fn write_file(
        &self,
        cx: &Context,
        args: WriteFileArgs,
    ) -> impl Future<Output = Result<WriteFileResult, ToolError>> + Send {
        H::write_file(self, cx, args)
    }
    fn edit_file(
        &self,
        cx: &Context,
        args: EditFileArgs,
    ) -> impl Future<Output = Result<EditFileResult, ToolError>> + Send {
        H::edit_file(self, cx, args)
    }
    fn create_directory(
        &self,
        cx: &Context,
        args: CreateDirectoryArgs,
    ) -> impl Future<Output = Result<CreateDirectoryResult, ToolError>> + Send {
        H::create_directory(self, cx, args)
    }
    fn list_directory(
        &self,
        cx: &Context,
        args: ListDirectoryArgs,
    ) -> impl Future<Output = Result<ListDirectoryResult, ToolError>> + Send {
        H::list_directory(self, cx, args)
    }
    fn list_directory_with_sizes(
        &self,
        cx: &Context,
        args: ListDirectoryWithSizesArgs,
    ) -> impl Future<Output = Result<ListDirectoryWithSizesResult, ToolError>> + Send {
        H::list_directory_with_sizes(self, cx, args)
    }
    fn directory_tree(
        &self,
        cx: &Context,
        args: DirectoryTreeArgs,
    ) -> impl Future<Output = Result<DirectoryTreeResult, ToolError>> + Send {
        H::directory_tree(self, cx, args)
    }
    fn move_file(
        &self,
        cx: &Context,
        args: MoveFileArgs,
    ) -> impl Future<Output = Result<MoveFileResult, ToolError>> + Send {
        H::move_file(self, cx, args)
    }
    fn search_files(
        &self,
        cx: &Context,
        args: SearchFilesArgs,
    ) -> impl Future<Output = Result<SearchFilesResult, ToolError>> + Send {
        H::search_files(self, cx, args)
    }
    fn get_file_info(
        &self,
        cx: &Context,
        args: GetFileInfoArgs,
    ) -> impl Future<Output = Result<GetFileInfoResult, ToolError>> + Send {
        H::get_file_info(self, cx, args)
    }
    fn list_allowed_directories(
        &self,
        cx: &Context,
        args: ListAllowedDirectoriesArgs,
    ) -> impl Future<Output = Result<ListAllowedDirectoriesResult, ToolError>> + Send {
        H::list_allowed_directories(self, cx, args)
    }
}

/// Joins a handler to the contract.
pub fn service<H: Handler>(handler: H) -> Result<Service, RegisterError> {
    COMPILED
        .serve(
            handler,
            |handler, call| match call.name() {
                "read_file" => call.plain(|cx, args| H::read_file(handler, cx, args)),
                "read_text_file" => {
                    call.plain(|cx, args| H::read_text_file(handler, cx, args))
                }
                "read_media_file" => {
                    call.plain(|cx, args| H::read_media_file(handler, cx, args))
                }
                "read_multiple_files" => {
                    call.plain(|cx, args| H::read_multiple_files(handler, cx, args))
                }
                "write_file" => call.plain(|cx, args| H::write_file(handler, cx, args)),
                "edit_file" => call.plain(|cx, args| H::edit_file(handler, cx, args)),
                "create_directory" => {
                    call.plain(|cx, args| H::create_directory(handler, cx, args))
                }
                "list_directory" => {
                    call.plain(|cx, args| H::list_directory(handler, cx, args))
                }
                "list_directory_with_sizes" => {
                    call.plain(|cx, args| H::list_directory_with_sizes(
                        handler,
                        cx,
                        args,
                    ))
                }
                "directory_tree" => {
                    call.plain(|cx, args| H::directory_tree(handler, cx, args))
                }
                "move_file" => call.plain(|cx, args| H::move_file(handler, cx, args)),
                "search_files" => {
                    call.plain(|cx, args| H::search_files(handler, cx, args))
                }
                "get_file_info" => {
                    call.plain(|cx, args| H::get_file_info(handler, cx, args))
                }
                "list_allowed_directories" => {
                    call.plain(|cx, args| H::list_allowed_directories(handler, cx, args))
                }
                _ => call.unknown(),
            },
        )
}

/// What can run this toolset for an agent: a [`Handler`], or a [`Service`] with its contract.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not run the toolset `filesystem`; implement its `Handler`"
)]
pub trait Provider {
    /// The service that runs it.
    fn into_service(self) -> Result<Service, RegisterError>;
}

impl<H: Handler> Provider for H {
    fn into_service(self) -> Result<Service, RegisterError> {
        service(self)
    }
}

impl Provider for Service {
    fn into_service(self) -> Result<Service, RegisterError> {
        COMPILED.accept(self)
    }
}

/// Calls the tools with types, and validates both ways.
#[derive(Clone)]
pub struct Client(Arc<dyn Executor>);

impl Client {
    /// A client that sends its calls to `executor`, such as a [`Service`].
    pub fn new(executor: impl Executor) -> Self {
        Self(Arc::new(executor))
    }
    /// Read the complete contents of a file as text. DEPRECATED: Use read_text_file instead.
    pub async fn read_file(
        &self,
        cx: &Context,
        args: &ReadFileArgs,
    ) -> Result<ReadFileResult, CallError> {
        let arguments = Json::encode(args);
        private::call_plain(&self.0, Tool::ReadFile.spec(), arguments, cx).await
    }
    /// Read the complete contents of a file from the file system as text. Handles various text encodings and provides detailed error messages if the file cannot be read. Use this tool when you need to examine the contents of a single file. Use the 'head' parameter to read only the first N lines of a file, or the 'tail' parameter to read only the last N lines of a file. Operates on the file as text regardless of extension. Only works within allowed directories.
    pub async fn read_text_file(
        &self,
        cx: &Context,
        args: &ReadTextFileArgs,
    ) -> Result<ReadTextFileResult, CallError> {
        let arguments = Json::encode(args);
        private::call_plain(&self.0, Tool::ReadTextFile.spec(), arguments, cx).await
    }
    /// Read a file and return it as a base64-encoded content block with its MIME type. Image and audio files are returned as image/audio content; any other file type is returned as an embedded resource. Only works within allowed directories.
    pub async fn read_media_file(
        &self,
        cx: &Context,
        args: &ReadMediaFileArgs,
    ) -> Result<ReadMediaFileResult, CallError> {
        let arguments = Json::encode(args);
        private::call_plain(&self.0, Tool::ReadMediaFile.spec(), arguments, cx).await
    }
    /// Read the contents of multiple files simultaneously. This is more efficient than reading files one by one when you need to analyze or compare multiple files. Each file's content is returned with its path as a reference. Failed reads for individual files won't stop the entire operation. Only works within allowed directories.
    pub async fn read_multiple_files(
        &self,
        cx: &Context,
        args: &ReadMultipleFilesArgs,
    ) -> Result<ReadMultipleFilesResult, CallError> {
        let arguments = Json::encode(args);
        private::call_plain(&self.0, Tool::ReadMultipleFiles.spec(), arguments, cx).await
    }
    /// Create a new file or completely overwrite an existing file with new content. Use with caution as it will overwrite existing files without warning. Handles text content with proper encoding. Only works within allowed directories.
    pub async fn write_file(
        &self,
        cx: &Context,
        args: &WriteFileArgs,
    ) -> Result<WriteFileResult, CallError> {
        let arguments = Json::encode(args);
        private::call_plain(&self.0, Tool::WriteFile.spec(), arguments, cx).await
    }
    /// Make line-based edits to a text file. Each edit replaces exact line sequences with new content. Returns a git-style diff showing the changes made. Only works within allowed directories.
    pub async fn edit_file(
        &self,
        cx: &Context,
        args: &EditFileArgs,
    ) -> Result<EditFileResult, CallError> {
        let arguments = Json::encode(args);
        private::call_plain(&self.0, Tool::EditFile.spec(), arguments, cx).await
    }
    /// Create a new directory or ensure a directory exists. Can create multiple nested directories in one operation. If the directory already exists, this operation will succeed silently. Perfect for setting up directory structures for projects or ensuring required paths exist. Only works within allowed directories.
    pub async fn create_directory(
        &self,
        cx: &Context,
        args: &CreateDirectoryArgs,
    ) -> Result<CreateDirectoryResult, CallError> {
        let arguments = Json::encode(args);
        private::call_plain(&self.0, Tool::CreateDirectory.spec(), arguments, cx).await
    }
    /// Get a detailed listing of all files and directories in a specified path. Results clearly distinguish between files and directories with \[FILE\] and \[DIR\] prefixes. This tool is essential for understanding directory structure and finding specific files within a directory. Only works within allowed directories.
    pub async fn list_directory(
        &self,
        cx: &Context,
        args: &ListDirectoryArgs,
    ) -> Result<ListDirectoryResult, CallError> {
        let arguments = Json::encode(args);
        private::call_plain(&self.0, Tool::ListDirectory.spec(), arguments, cx).await
    }
    /// Get a detailed listing of all files and directories in a specified path, including sizes. Results clearly distinguish between files and directories with \[FILE\] and \[DIR\] prefixes. This tool is useful for understanding directory structure and finding specific files within a directory. Only works within allowed directories.
    pub async fn list_directory_with_sizes(
        &self,
        cx: &Context,
        args: &ListDirectoryWithSizesArgs,
    ) -> Result<ListDirectoryWithSizesResult, CallError> {
        let arguments = Json::encode(args);
        private::call_plain(&self.0, Tool::ListDirectoryWithSizes.spec(), arguments, cx)
            .await
    }
    /// Get a recursive tree view of files and directories as a JSON structure. Each entry includes 'name', 'type' (file/directory), and 'children' for directories. Files have no children array, while directories always have a children array (which may be empty). The output is formatted with 2-space indentation for readability. Only works within allowed directories.
    pub async fn directory_tree(
        &self,
        cx: &Context,
        args: &DirectoryTreeArgs,
    ) -> Result<DirectoryTreeResult, CallError> {
        let arguments = Json::encode(args);
        private::call_plain(&self.0, Tool::DirectoryTree.spec(), arguments, cx).await
    }
    /// Move or rename files and directories. Can move files between directories and rename them in a single operation. If the destination exists, the operation will fail. Works across different directories and can be used for simple renaming within the same directory. Both source and destination must be within allowed directories.
    pub async fn move_file(
        &self,
        cx: &Context,
        args: &MoveFileArgs,
    ) -> Result<MoveFileResult, CallError> {
        let arguments = Json::encode(args);
        private::call_plain(&self.0, Tool::MoveFile.spec(), arguments, cx).await
    }
    /// Recursively search for files and directories matching a pattern. The patterns should be glob-style patterns that match paths relative to the working directory. Use pattern like '*.ext' to match files in current directory, and '**/*.ext' to match files in all subdirectories. Returns full paths to all matching items. Great for finding files when you don't know their exact location. Only searches within allowed directories.
    pub async fn search_files(
        &self,
        cx: &Context,
        args: &SearchFilesArgs,
    ) -> Result<SearchFilesResult, CallError> {
        let arguments = Json::encode(args);
        private::call_plain(&self.0, Tool::SearchFiles.spec(), arguments, cx).await
    }
    /// Retrieve detailed metadata about a file or directory. Returns comprehensive information including size, creation time, last modified time, permissions, and type. This tool is perfect for understanding file characteristics without reading the actual content. Only works within allowed directories.
    pub async fn get_file_info(
        &self,
        cx: &Context,
        args: &GetFileInfoArgs,
    ) -> Result<GetFileInfoResult, CallError> {
        let arguments = Json::encode(args);
        private::call_plain(&self.0, Tool::GetFileInfo.spec(), arguments, cx).await
    }
    /// Returns the list of directories that this server is allowed to access. Subdirectories within these allowed directories are also accessible. Use this to understand which directories and their nested paths are available before trying to access files.
    pub async fn list_allowed_directories(
        &self,
        cx: &Context,
        args: &ListAllowedDirectoriesArgs,
    ) -> Result<ListAllowedDirectoriesResult, CallError> {
        let arguments = Json::encode(args);
        private::call_plain(&self.0, Tool::ListAllowedDirectories.spec(), arguments, cx)
            .await
    }
}

impl std::fmt::Debug for Client {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Client").field("toolset", &NAME).finish_non_exhaustive()
    }
}

type Declared = example_design::editor::Filesystem;

/// Whether the declaration is still what this module was made from.
pub(super) const FITS: bool = toolwright::__private::fits::<Declared>(&[
    "filesystem 0.2.0",

    "read_file 85b34d15fe97ffc8",

    "read_text_file a907a878b1659a1d",

    "read_media_file 9577705558f0fddb",

    "read_multiple_files 702c13ffb544a144",

    "write_file 6d6a223b02932ce8",

    "edit_file 8bcc0386928f2451",

    "create_directory 5aba8f7ea86c29a7",

    "list_directory eea65d6b763205ac",

    "list_directory_with_sizes 778e5f8d26f3fed1",

    "directory_tree 155003180aba215b",

    "move_file 84d1753d894925c8",

    "search_files bf42b817410f76ff",

    "get_file_info 8689f8780910b989",

    "list_allowed_directories 55b8d570824969f0",
]);
