//! An agent that works on a folder through the reference MCP filesystem server.

use toolwright::{agent, toolset};

// The file is the output of `toolwright import filesystem -- mcp-server-filesystem FOLDER`.
toolset! { pub Filesystem = from_schemas("filesystem", "schemas/filesystem.json"); }

agent! {
    /// Reads and edits the files of one folder.
    pub Editor = "editor" {
        instructions: "Read before you write. Change only what you are asked to.",
        use Filesystem { Deferred("write_file", "edit_file", "create_directory", "move_file") }
    }
}
