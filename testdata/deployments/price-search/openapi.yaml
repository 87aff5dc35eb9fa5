openapi: 3.1.0
info: {title: Price search, version: "1.0"}
servers: [{url: "https://api.prices.example"}]
security: [{token: []}]
paths:
  /account:
    get:
      operationId: getAccount
      summary: Say who is signed in
      responses: {"200": {description: "id, plan, family_id, email_verified and locale"}}
  /search:
    get:
      operationId: searchPrices
      summary: Search for products and their lowest prices
      security: [{}, {token: []}]
      parameters:
        - {name: q, in: query, required: true, schema: {type: string}}
        - {name: page, in: query, schema: {type: integer, minimum: 1}}
        - $ref: "#/components/parameters/lang"
      responses: {"200": {description: A page of products and how many were found}}
  /products/{id}:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/lang"}]
    get:
      operationId: getProduct
      summary: Get a product's price in every shop
      responses: {"200": {description: The product}}
  /products/{id}/reports:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/lang"}]
    post:
      operationId: reportPrice
      summary: Report that a product's price is wrong
      responses: {"200": {description: The report}}
  /watches:
    get:
      operationId: listWatches
      summary: List the products whose price is watched
      responses: {"200": {description: The watches}}
  /watches/{id}:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/lang"}]
    put:
      operationId: addWatch
      summary: Watch a product's price
      responses: {"200": {description: The watch}}
components:
  parameters:
    id: {name: id, in: path, required: true, description: The product's id, schema: {type: integer}}
    lang: {name: lang, in: query, description: The person's language, schema: {type: string, enum: [en, ro]}}
  securitySchemes:
    token: {type: http, scheme: bearer}
