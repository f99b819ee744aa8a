openapi: 3.1.0
info: {title: Prices, version: 1.0.0}
paths:
  /quote:
    post:
      operationId: quote
      summary: The price of editing a text.
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, properties: {words: {type: integer}}, required: [words]}
      responses:
        "200":
          description: The price.
          content:
            application/json:
              schema: {type: object, properties: {cents: {type: integer}}, required: [cents]}
