// @generated as shipping.contract.rs by `cargo xtask gen` from `live_design`. Do not edit.

toolwright::__private::macros::contract! { r##"
{
  "name": "shipping",
  "version": "1.0.0",
  "description": "Parcels on their way.",
  "tools": [
    {
      "name": "track",
      "description": "Find out where a parcel is.",
      "capability": "parcel.query.location",
      "inputSchema": {
        "additionalProperties": false,
        "description": "Which parcel.",
        "properties": {
          "number": {
            "description": "Its number.",
            "type": "string"
          }
        },
        "required": [
          "number"
        ],
        "type": "object"
      },
      "outputSchema": {
        "description": "Where a parcel is.",
        "properties": {
          "city": {
            "description": "The city that it was last seen in.",
            "type": "string"
          }
        },
        "required": [
          "city"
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
