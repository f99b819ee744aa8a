// @generated as records.contract.rs by `cargo xtask gen` from `test_design`. Do not edit.

toolwright::__private::macros::contract! { r##"
{
  "name": "records",
  "tools": [
    {
      "name": "search",
      "description": "Search records by text.",
      "inputSchema": {
        "additionalProperties": false,
        "properties": {
          "query": {
            "minLength": 1,
            "type": "string"
          },
          "limit": {
            "maximum": 100,
            "minimum": 1,
            "type": "integer"
          },
          "tags": {
            "items": {
              "type": "string"
            },
            "type": "array"
          }
        },
        "required": [
          "query",
          "limit",
          "tags"
        ],
        "type": "object"
      },
      "outputSchema": {
        "properties": {
          "total": {
            "maximum": 4294967295,
            "minimum": 0,
            "type": "integer"
          },
          "ids": {
            "items": {
              "type": "string"
            },
            "type": "array"
          }
        },
        "required": [
          "total",
          "ids"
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
