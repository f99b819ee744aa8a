// @generated as lab.contract.rs by `cargo xtask gen` from `test_design`. Do not edit.

toolwright::__private::macros::contract! { r##"
{
  "name": "lab",
  "version": "1.0.0",
  "description": "Tools to test a runtime with.",
  "owner": "platform",
  "tags": [
    "lab"
  ],
  "tools": [
    {
      "name": "add",
      "description": "Add two numbers.",
      "capability": "number.compute.sum",
      "tags": [
        "math"
      ],
      "inputSchema": {
        "additionalProperties": false,
        "properties": {
          "first": {
            "description": "The first term.",
            "examples": [
              7
            ],
            "maximum": 255,
            "minimum": 0,
            "type": "integer"
          },
          "second": {
            "default": 0,
            "maximum": 255,
            "minimum": 0,
            "type": "integer"
          }
        },
        "required": [
          "first"
        ],
        "type": "object"
      },
      "outputSchema": {
        "maximum": 65535,
        "minimum": 0,
        "type": "integer"
      },
      "annotations": {
        "idempotentHint": true
      },
      "examples": [
        {
          "first": 1,
          "second": 2
        }
      ]
    },
    {
      "name": "now",
      "description": "Tell the time.",
      "keywords": [
        "clock"
      ],
      "inputSchema": {
        "additionalProperties": false,
        "properties": {},
        "type": "object"
      },
      "outputSchema": {
        "type": "string"
      },
      "annotations": {
        "idempotentHint": true
      }
    },
    {
      "name": "meet",
      "description": "Return once this many calls have been made.",
      "inputSchema": {
        "additionalProperties": false,
        "properties": {
          "size": {
            "minimum": 0,
            "type": "integer"
          }
        },
        "required": [
          "size"
        ],
        "type": "object"
      },
      "outputSchema": {
        "type": "boolean"
      }
    },
    {
      "name": "act",
      "description": "Change something.",
      "inputSchema": {
        "$defs": {
          "How": {
            "enum": [
              "succeed",
              "refuse",
              "fail",
              "panic",
              "hang",
              "lie"
            ],
            "type": "string"
          }
        },
        "additionalProperties": false,
        "properties": {
          "how": {
            "$ref": "#/$defs/How"
          }
        },
        "required": [
          "how"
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
    },
    {
      "name": "look",
      "description": "Change nothing.",
      "inputSchema": {
        "$defs": {
          "How": {
            "enum": [
              "succeed",
              "refuse",
              "fail",
              "panic",
              "hang",
              "lie"
            ],
            "type": "string"
          }
        },
        "additionalProperties": false,
        "properties": {
          "how": {
            "$ref": "#/$defs/How"
          }
        },
        "required": [
          "how"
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
      },
      "annotations": {
        "idempotentHint": true
      }
    },
    {
      "name": "stall",
      "description": "Never return.",
      "inputSchema": {
        "additionalProperties": false,
        "properties": {},
        "type": "object"
      },
      "outputSchema": {
        "type": "boolean"
      },
      "annotations": {
        "idempotentHint": true
      },
      "timeout": "50ms"
    },
    {
      "name": "delete",
      "description": "Delete a record.",
      "inputSchema": {
        "additionalProperties": false,
        "properties": {
          "recordId": {
            "type": "string"
          },
          "why": {
            "type": [
              "string",
              "null"
            ]
          }
        },
        "required": [
          "recordId"
        ],
        "type": "object"
      },
      "outputSchema": {
        "properties": {
          "id": {
            "type": "string"
          },
          "note": {
            "type": "string"
          }
        },
        "required": [
          "id",
          "note"
        ],
        "type": "object"
      },
      "confirmation": {
        "prompt": "Delete {{ recordId }}{% if why %} because {{ why }}{% endif %}?",
        "denied": "{\"id\": {{ recordId | json }}, \"note\": \"kept {{ recordId }}\"}"
      }
    },
    {
      "name": "scan",
      "description": "Give three pages, each on a further call.",
      "inputSchema": {
        "additionalProperties": false,
        "properties": {
          "text": {
            "type": "string"
          },
          "cursor": {
            "type": [
              "string",
              "null"
            ]
          }
        },
        "required": [
          "text"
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
        "kind": "cursor",
        "cursor": "cursor"
      }
    },
    {
      "name": "list",
      "description": "Give the first of three pages.",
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
        "items": {
          "type": "string"
        },
        "type": "array"
      },
      "annotations": {
        "idempotentHint": true
      },
      "paging": {
        "kind": "partner",
        "next": "more"
      }
    },
    {
      "name": "more",
      "description": "Give a later page.",
      "inputSchema": {
        "additionalProperties": false,
        "properties": {
          "text": {
            "type": "string"
          },
          "cursor": {
            "type": [
              "string",
              "null"
            ]
          }
        },
        "required": [
          "text"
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
        "kind": "continuation",
        "cursor": "cursor"
      }
    },
    {
      "name": "top",
      "description": "Give a page that is cut short.",
      "inputSchema": {
        "additionalProperties": false,
        "properties": {},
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
      "name": "account",
      "description": "Name the tenant and the region.",
      "inputSchema": {
        "additionalProperties": false,
        "properties": {
          "tenant": {
            "type": "string"
          },
          "score": {
            "default": 0,
            "maximum": 255,
            "minimum": 0,
            "type": "integer"
          }
        },
        "required": [
          "tenant"
        ],
        "type": "object"
      },
      "outputSchema": {
        "type": "string"
      },
      "annotations": {
        "idempotentHint": true
      },
      "requiredLabels": [
        "region"
      ],
      "injected": {
        "tenant": "tenant"
      },
      "serverDataSchema": {
        "properties": {
          "secret": {
            "type": "string"
          },
          "score": {
            "maximum": 10,
            "minimum": 0,
            "type": "integer"
          }
        },
        "required": [
          "secret",
          "score"
        ],
        "type": "object"
      }
    },
    {
      "name": "finish",
      "description": "End the run.",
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
        "type": "string"
      },
      "control": "endsRun"
    },
    {
      "name": "note",
      "description": "Keep a note.",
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
        "type": "boolean"
      },
      "control": "bookkeeping"
    }
  ]
}
"## }
