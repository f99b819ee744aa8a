// @generated as research.contract.rs by `cargo xtask gen` from `test_design`. Do not edit.

toolwright::__private::macros::contract! { r##"
{
  "name": "research",
  "description": "What the researcher answers.",
  "tools": [
    {
      "name": "investigate",
      "description": "Look into a topic.",
      "inputSchema": {
        "additionalProperties": false,
        "properties": {
          "text": {
            "type": "string"
          }
        },
        "required": [
          "text"
        ],
        "type": "object"
      },
      "outputSchema": {
        "properties": {
          "count": {
            "maximum": 1,
            "minimum": 0,
            "type": "integer"
          }
        },
        "required": [
          "count"
        ],
        "type": "object"
      }
    }
  ]
}
"## }
