// @generated as wiki.contract.rs by `cargo xtask gen` from `test_design`. Do not edit.

toolwright::__private::macros::contract! { r##"
{
  "name": "wiki",
  "tools": [
    {
      "name": "find",
      "description": "Find a page.\n\n    indented, so not a doc test\n```\nfenced\n```",
      "inputSchema": {
        "$defs": {
          "node": {
            "properties": {
              "next": {
                "$ref": "#/$defs/node"
              }
            },
            "type": "object"
          }
        },
        "properties": {
          "pageTitle": {
            "type": "string"
          },
          "type": {
            "enum": [
              "a-b",
              "a_b",
              "1"
            ]
          },
          "limit": {
            "type": [
              "integer",
              "null"
            ]
          },
          "either": {
            "type": [
              "string",
              "array"
            ]
          },
          "tree": {
            "$ref": "#/$defs/node"
          }
        },
        "required": [
          "pageTitle"
        ],
        "type": "object"
      },
      "outputSchema": {
        "properties": {
          "echo": {}
        },
        "required": [
          "echo"
        ],
        "type": "object"
      }
    },
    {
      "name": "get-item",
      "inputSchema": {
        "type": "object"
      },
      "outputSchema": {
        "properties": {
          "content": {
            "items": {
              "properties": {
                "type": {
                  "type": "string"
                }
              },
              "required": [
                "type"
              ],
              "type": "object"
            },
            "type": "array"
          },
          "structuredContent": {}
        },
        "required": [
          "content"
        ],
        "type": "object"
      }
    },
    {
      "name": "get_item",
      "description": "A bare map.",
      "inputSchema": {
        "properties": {
          "id": {
            "type": "integer"
          }
        },
        "type": "object"
      },
      "outputSchema": {
        "properties": {
          "content": {
            "items": {
              "properties": {
                "type": {
                  "type": "string"
                }
              },
              "required": [
                "type"
              ],
              "type": "object"
            },
            "type": "array"
          },
          "structuredContent": {}
        },
        "required": [
          "content"
        ],
        "type": "object"
      }
    }
  ]
}
"## }
