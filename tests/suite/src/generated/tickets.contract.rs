// @generated as tickets.contract.rs by `cargo xtask gen` from `test_design`. Do not edit.

toolwright::__private::macros::contract! { r##"
{
  "name": "tickets",
  "tools": [
    {
      "name": "find",
      "description": "Find a ticket.",
      "inputSchema": {
        "additionalProperties": false,
        "properties": {
          "number": {
            "type": "integer"
          }
        },
        "required": [
          "number"
        ],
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
