// @generated as words.contract.rs by `cargo xtask gen` from `design`. Do not edit.

toolwright::__private::macros::contract! { r##"
{
  "name": "words",
  "version": "1.0.0",
  "description": "Facts about text.",
  "tools": [
    {
      "name": "count",
      "description": "Count the words of a text.",
      "capability": "text.count.words",
      "inputSchema": {
        "additionalProperties": false,
        "description": "Some text to measure.",
        "properties": {
          "text": {
            "description": "The text itself.",
            "type": "string"
          }
        },
        "required": [
          "text"
        ],
        "type": "object"
      },
      "outputSchema": {
        "minimum": 0,
        "type": "integer"
      },
      "annotations": {
        "idempotentHint": true
      }
    }
  ]
}
"## }
