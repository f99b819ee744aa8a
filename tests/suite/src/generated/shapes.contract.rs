// @generated as shapes.contract.rs by `cargo xtask gen` from `test_design`. Do not edit.

toolwright::__private::macros::contract! { r##"
{
  "name": "shapes",
  "description": "Awkward tools. A description may hold */, \"quotes\", `ticks`, {braces} and <tags>.",
  "tools": [
    {
      "name": "count",
      "description": "Count folders.",
      "inputSchema": {
        "additionalProperties": false,
        "properties": {
          "children": {
            "items": {
              "$ref": "#"
            },
            "type": "array"
          }
        },
        "required": [
          "children"
        ],
        "type": "object"
      },
      "outputSchema": {
        "minimum": 0,
        "type": "integer"
      }
    },
    {
      "name": "find",
      "description": "Find a person.",
      "inputSchema": {
        "oneOf": [
          {
            "additionalProperties": false,
            "properties": {
              "by": {
                "const": "id",
                "type": "string"
              },
              "id": {
                "minimum": 0,
                "type": "integer"
              }
            },
            "required": [
              "by",
              "id"
            ],
            "type": "object"
          },
          {
            "additionalProperties": false,
            "properties": {
              "by": {
                "const": "mail",
                "type": "string"
              },
              "mail": {
                "type": "string"
              }
            },
            "required": [
              "by",
              "mail"
            ],
            "type": "object"
          }
        ],
        "type": "object"
      },
      "outputSchema": {
        "type": "string"
      }
    },
    {
      "name": "ship",
      "description": "Send a parcel.",
      "inputSchema": {
        "$defs": {
          "Address": {
            "additionalProperties": false,
            "properties": {
              "city": {
                "type": "string"
              }
            },
            "required": [
              "city"
            ],
            "type": "object"
          }
        },
        "oneOf": [
          {
            "properties": {
              "by": {
                "const": "id",
                "type": "string"
              },
              "id": {
                "minimum": 0,
                "type": "integer"
              }
            },
            "required": [
              "by",
              "id"
            ],
            "type": "object"
          },
          {
            "properties": {
              "by": {
                "const": "mail",
                "type": "string"
              },
              "mail": {
                "type": "string"
              }
            },
            "required": [
              "by",
              "mail"
            ],
            "type": "object"
          }
        ],
        "properties": {
          "to": {
            "$ref": "#/$defs/Address"
          },
          "labels": {
            "additionalProperties": {
              "type": "string"
            },
            "default": {},
            "type": "object"
          }
        },
        "required": [
          "to"
        ],
        "type": "object",
        "unevaluatedProperties": false
      },
      "outputSchema": {
        "$defs": {
          "Parcel": {
            "properties": {
              "id": {
                "minimum": 0,
                "type": "integer"
              }
            },
            "required": [
              "id"
            ],
            "type": "object"
          }
        },
        "properties": {
          "city": {
            "type": "string"
          },
          "parcel": {
            "$ref": "#/$defs/Parcel"
          }
        },
        "required": [
          "city",
          "parcel"
        ],
        "type": "object"
      }
    },
    {
      "name": "track",
      "description": "Track a parcel.",
      "inputSchema": {
        "additionalProperties": false,
        "properties": {
          "city": {
            "type": "string"
          },
          "number": {
            "minimum": 0,
            "type": "integer"
          }
        },
        "required": [
          "city",
          "number"
        ],
        "type": "object"
      },
      "outputSchema": {
        "type": "string"
      }
    },
    {
      "name": "open",
      "description": "Take any small numbers.",
      "inputSchema": {
        "additionalProperties": {
          "maximum": 255,
          "minimum": 0,
          "type": "integer"
        },
        "properties": {
          "known": {
            "maximum": 255,
            "minimum": 0,
            "type": "integer"
          }
        },
        "required": [
          "known"
        ],
        "type": "object"
      },
      "outputSchema": {
        "additionalProperties": {
          "maximum": 255,
          "minimum": 0,
          "type": "integer"
        },
        "type": "object"
      }
    },
    {
      "name": "type",
      "description": "A keyword.",
      "inputSchema": {
        "additionalProperties": false,
        "properties": {
          "value": {
            "maximum": 255,
            "minimum": 0,
            "type": "integer"
          }
        },
        "required": [
          "value"
        ],
        "type": "object"
      },
      "outputSchema": {
        "maximum": 255,
        "minimum": 0,
        "type": "integer"
      }
    },
    {
      "name": "get-item",
      "description": "A hyphen.",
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
      "name": "get_item",
      "description": "An underscore.",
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
      "name": "new",
      "description": "A name that the client has too.",
      "inputSchema": {
        "additionalProperties": false,
        "properties": {},
        "type": "object"
      },
      "outputSchema": {
        "type": "string"
      }
    }
  ]
}
"## }
