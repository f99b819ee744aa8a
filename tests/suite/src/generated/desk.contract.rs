// @generated as desk.contract.rs by `cargo xtask gen` from `test_design`. Do not edit.

toolwright::__private::macros::contract! { r##"
{
  "name": "desk",
  "version": "1.0.0",
  "description": "A service desk.",
  "tools": [
    {
      "name": "refund",
      "description": "Refund an order, and give the cents.",
      "capability": "desk.update.refund",
      "inputSchema": {
        "additionalProperties": false,
        "properties": {
          "order_id": {
            "format": "uuid",
            "type": "string"
          },
          "cents": {
            "default": 0,
            "minimum": 0,
            "type": "integer"
          },
          "items": {
            "default": 0,
            "maximum": 255,
            "minimum": 0,
            "type": "integer"
          }
        },
        "required": [
          "order_id"
        ],
        "type": "object"
      },
      "outputSchema": {
        "minimum": 0,
        "type": "integer"
      },
      "confirmation": {
        "prompt": "Refund {{ order_id }}?"
      }
    },
    {
      "name": "report",
      "description": "Report on a time, and give the call's id.",
      "capability": "desk.query.report",
      "inputSchema": {
        "$defs": {
          "Window": {
            "oneOf": [
              {
                "additionalProperties": false,
                "properties": {
                  "kind": {
                    "const": "since",
                    "type": "string"
                  },
                  "from": {
                    "format": "date-time",
                    "type": "string"
                  }
                },
                "required": [
                  "kind",
                  "from"
                ],
                "type": "object"
              },
              {
                "additionalProperties": false,
                "properties": {
                  "kind": {
                    "const": "last",
                    "type": "string"
                  },
                  "days": {
                    "maximum": 255,
                    "minimum": 0,
                    "type": "integer"
                  }
                },
                "required": [
                  "kind",
                  "days"
                ],
                "type": "object"
              }
            ]
          }
        },
        "additionalProperties": false,
        "properties": {
          "window": {
            "$ref": "#/$defs/Window"
          }
        },
        "required": [
          "window"
        ],
        "type": "object"
      },
      "outputSchema": {
        "type": "string"
      }
    },
    {
      "name": "chart",
      "description": "Draw a chart, and give its title.",
      "capability": "desk.query.chart",
      "inputSchema": {
        "additionalProperties": false,
        "properties": {},
        "type": "object"
      },
      "outputSchema": {
        "type": "string"
      }
    },
    {
      "name": "photo",
      "description": "Take a photo.",
      "capability": "desk.query.photo",
      "inputSchema": {
        "additionalProperties": false,
        "properties": {},
        "type": "object"
      },
      "outputSchema": {
        "type": "object",
        "properties": {
          "content": {
            "type": "array",
            "items": {
              "type": "object",
              "properties": {
                "type": {
                  "type": "string"
                }
              },
              "required": [
                "type"
              ]
            }
          },
          "structuredContent": {}
        },
        "required": [
          "content"
        ]
      }
    }
  ]
}
"## }
