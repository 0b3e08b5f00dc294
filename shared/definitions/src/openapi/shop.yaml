# For the tests: a little of everything that the import knows, and of what it leaves out.
openapi: 3.0.3
info: {title: Shop API}
servers: [{url: "https://{region}.shop.test/v1/", variables: {region: {default: eu}}}]
security: [{basic: []}, {token: []}]
paths:
  /users/{user}/orders/{id}:
    parameters:
      - {name: user, in: path, required: true, schema: {type: string}}
      - $ref: "#/components/parameters/Id"
    get:
      operationId: getOrder
      tags: [Orders]
      parameters:
        - {name: expand, in: query, schema: {type: array, items: {type: string}}}
        - {name: fields, in: query, explode: false, schema: {type: array, items: {type: string}}}
        - {name: session, in: cookie, schema: {type: string}}
    put:
      operationId: orders/replace
      security: [{machine: [write, read]}]
      parameters:
        - {name: dry_run, in: query, schema: {type: boolean}}
        - {name: If-Match, in: header, schema: {type: string}}
        - {name: Idempotency-Key, in: header, required: true, schema: {type: string}}
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Order"}}}}
    delete: {}
    head: {}
  /bulk:
    post:
      operationId: bulk
      requestBody: {content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Order"}}}}}
  /logo:
    put: {requestBody: {content: {image/png: {}}}}
    get: {security: [{in_url: []}]}
    post: {requestBody: {$ref: "other.yaml#/Logo"}}
components:
  parameters:
    Id: {name: id, in: path, required: true, schema: {type: integer}}
  schemas:
    Order:
      type: object
      required: [number, cents]
      properties:
        number: {type: string, readOnly: true}
        id: {type: string}
        cents: {type: integer, minimum: 0, exclusiveMinimum: true}
        note: {type: string, nullable: true, example: "no"}
        replaces: {$ref: "#/components/schemas/Order"}
  securitySchemes:
    basic: {type: http, scheme: basic}
    token: {type: http, scheme: Bearer}
    in_url: {type: apiKey, in: query, name: key}
    machine: {type: oauth2, flows: {clientCredentials: {tokenUrl: /token, scopes: {}}}}
