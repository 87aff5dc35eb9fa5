openapi: 3.1.0
info: {title: Shop, version: "1.0"}
servers: [{url: "https://api.shop.example"}]
security: [{key: []}]
paths:
  /key:
    get:
      operationId: getKey
      summary: Say whose key this is, and whether it may write
      responses: {"200": {description: The merchant's id and the key's access}}
  /orders:
    get:
      operationId: listOrders
      summary: List the latest orders
      responses: {"200": {description: The orders}}
  /orders/{id}/refund:
    post:
      operationId: refundOrder
      summary: Refund an order in full
      parameters: [{name: id, in: path, required: true, schema: {type: integer}}]
      responses: {"200": {description: The refunded order}}
components:
  securitySchemes:
    key: {type: http, scheme: bearer}
