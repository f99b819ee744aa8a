// @generated as orders.contract.rs by `cargo xtask gen` from `example_design`. Do not edit.

toolwright::__private::macros::contract! { r##"
{
  "name": "orders",
  "version": "1.0.0",
  "description": "The signed-in customer's orders.",
  "tools": [
    {
      "name": "list",
      "description": "List the customer's orders, oldest first.",
      "inputSchema": {
        "additionalProperties": false,
        "description": "Whose orders to list.",
        "properties": {
          "customer": {
            "description": "The customer.",
            "type": "string"
          }
        },
        "required": [
          "customer"
        ],
        "type": "object"
      },
      "outputSchema": {
        "$defs": {
          "Order": {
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
          }
        },
        "items": {
          "$ref": "#/$defs/Order"
        },
        "type": "array"
      },
      "annotations": {
        "idempotentHint": true
      },
      "paging": {
        "kind": "partner",
        "next": "more"
      },
      "injected": {
        "customer": "customer"
      }
    },
    {
      "name": "more",
      "description": "Get the next page of orders.",
      "inputSchema": {
        "additionalProperties": false,
        "description": "Whose orders to list, and from where.",
        "properties": {
          "customer": {
            "description": "The customer.",
            "type": "string"
          },
          "after": {
            "description": "The last order of the page before.",
            "type": "string"
          }
        },
        "required": [
          "customer",
          "after"
        ],
        "type": "object"
      },
      "outputSchema": {
        "$defs": {
          "Order": {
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
          }
        },
        "items": {
          "$ref": "#/$defs/Order"
        },
        "type": "array"
      },
      "annotations": {
        "idempotentHint": true
      },
      "paging": {
        "kind": "continuation",
        "cursor": "after"
      },
      "injected": {
        "customer": "customer"
      }
    },
    {
      "name": "refund",
      "description": "Pay money back for an order.",
      "inputSchema": {
        "additionalProperties": false,
        "description": "A refund to make.",
        "properties": {
          "customer": {
            "description": "The customer.",
            "type": "string"
          },
          "order": {
            "description": "The order's id.",
            "type": "string"
          },
          "cents": {
            "description": "How much, in cents.",
            "maximum": 4294967295,
            "minimum": 1,
            "type": "integer"
          },
          "reason": {
            "description": "Why.",
            "type": [
              "string",
              "null"
            ]
          }
        },
        "required": [
          "customer",
          "order",
          "cents"
        ],
        "type": "object"
      },
      "outputSchema": {
        "description": "How a refund went.",
        "properties": {
          "order": {
            "description": "The order's id.",
            "type": "string"
          },
          "refunded": {
            "description": "Whether money went back.",
            "type": "boolean"
          }
        },
        "required": [
          "order",
          "refunded"
        ],
        "type": "object"
      },
      "confirmation": {
        "prompt": "Refund {{ cents }} cents for order {{ order }}{% if reason %} ({{ reason }}){% endif %}?",
        "denied": "{\"order\": {{ order | json }}, \"refunded\": false}"
      },
      "injected": {
        "customer": "customer"
      },
      "serverDataSchema": {
        "description": "What the application shows for a refund.",
        "properties": {
          "entry": {
            "description": "The ledger entry.",
            "type": "string"
          }
        },
        "required": [
          "entry"
        ],
        "type": "object"
      },
      "examples": [
        {
          "order": "A-7",
          "cents": 1250
        }
      ]
    }
  ]
}
"## }
