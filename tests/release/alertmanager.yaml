# Just enough for the declaration in docs/openapi.md to compile.
openapi: 3.1.0
paths:
  /alerts:
    get: {operationId: getAlerts}
  /silences:
    post: {operationId: postSilences}
