// @generated as returns.contract.rs by `cargo xtask gen` from `example_design`. Do not edit.

toolwright::__private::macros::contract! { r##"
{
  "name": "returns",
  "description": "Rulings on the returns policy.",
  "tools": [
    {
      "name": "assess",
      "description": "Decide how much of an order is owed back.",
      "inputSchema": {
        "additionalProperties": false,
        "description": "One order.",
        "properties": {
          "id": {
            "description": "Its id.",
            "type": "string"
          },
          "item": {
            "description": "What was bought.",
            "type": "string"
          },
          "cents": {
            "description": "What was paid, in cents.",
            "maximum": 4294967295,
            "minimum": 0,
            "type": "integer"
          },
          "damaged": {
            "description": "Whether it arrived damaged.",
            "type": "boolean"
          }
        },
        "required": [
          "id",
          "item",
          "cents",
          "damaged"
        ],
        "type": "object"
      },
      "outputSchema": {
        "description": "What the specialist decides.",
        "properties": {
          "order": {
            "description": "The order's id.",
            "type": "string"
          },
          "cents": {
            "description": "How much to give back, in cents.",
            "maximum": 4294967295,
            "minimum": 0,
            "type": "integer"
          }
        },
        "required": [
          "order",
          "cents"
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
