// @generated as files.contract.rs by `cargo xtask gen` from `example_design`. Do not edit.

toolwright::__private::macros::contract! { r##"
{
  "name": "files",
  "version": "1.0.0",
  "description": "The text files in one folder.",
  "tools": [
    {
      "name": "list",
      "description": "List the paths of the files of one kind.",
      "inputSchema": {
        "additionalProperties": false,
        "description": "Which files to look at.",
        "properties": {
          "extension": {
            "description": "A file name's extension, without the dot.",
            "examples": [
              "rs"
            ],
            "pattern": "^[A-Za-z0-9]+$",
            "type": "string"
          }
        },
        "required": [
          "extension"
        ],
        "type": "object"
      },
      "outputSchema": {
        "items": {
          "type": "string"
        },
        "type": "array"
      },
      "annotations": {
        "idempotentHint": true
      },
      "paging": {
        "kind": "bounded"
      }
    },
    {
      "name": "find_text",
      "description": "Find the lines that contain some text.",
      "keywords": [
        "grep",
        "search"
      ],
      "inputSchema": {
        "additionalProperties": false,
        "description": "What to look for.",
        "properties": {
          "text": {
            "description": "The exact text.",
            "minLength": 1,
            "type": "string"
          }
        },
        "required": [
          "text"
        ],
        "type": "object"
      },
      "outputSchema": {
        "$defs": {
          "Match": {
            "description": "A line of a file.",
            "properties": {
              "path": {
                "description": "The file's path inside the folder.",
                "type": "string"
              },
              "line": {
                "description": "The line's number, from 1.",
                "minimum": 0,
                "type": "integer"
              }
            },
            "required": [
              "path",
              "line"
            ],
            "type": "object"
          }
        },
        "items": {
          "$ref": "#/$defs/Match"
        },
        "type": "array"
      },
      "annotations": {
        "idempotentHint": true
      },
      "paging": {
        "kind": "bounded"
      }
    },
    {
      "name": "count_lines",
      "description": "Count the files of one kind, and their lines.",
      "keywords": [
        "size",
        "statistics"
      ],
      "inputSchema": {
        "additionalProperties": false,
        "description": "Which files to look at.",
        "properties": {
          "extension": {
            "description": "A file name's extension, without the dot.",
            "examples": [
              "rs"
            ],
            "pattern": "^[A-Za-z0-9]+$",
            "type": "string"
          }
        },
        "required": [
          "extension"
        ],
        "type": "object"
      },
      "outputSchema": {
        "description": "The size of some files.",
        "properties": {
          "files": {
            "description": "How many files there are.",
            "minimum": 0,
            "type": "integer"
          },
          "lines": {
            "description": "How many lines they have in all.",
            "minimum": 0,
            "type": "integer"
          }
        },
        "required": [
          "files",
          "lines"
        ],
        "type": "object"
      },
      "annotations": {
        "idempotentHint": true
      }
    }
  ]
}
"## }
