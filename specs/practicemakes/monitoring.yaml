openapi: 3.0.3
info: {title: 'PracticeMakes monitoring (a stand-in, with inferred routes)', version: 0.0.0}
paths:
  /api/server:
    get:
      operationId: list_servers
      summary: List servers, each with its `serverId` and `serverShortLink`.
      responses: &page {'200': {$ref: 'shared.yaml#/responses/page'}}
  /api/server/statuses:
    get:
      operationId: list_server_statuses
      summary: List each server's current status.
      responses: *page
  /api/server/{serverId}:
    get:
      operationId: get_server
      summary: Get a monitored server.
      parameters:
        - &id {name: serverId, in: path, required: true, schema: {type: string}}
      responses: &item {'200': {$ref: 'shared.yaml#/responses/item'}}
  /api/server/{serverId}/incidents:
    get:
      operationId: list_server_incidents
      summary: List a server's incidents.
      parameters:
        - *id
        - $ref: shared.yaml#/parameters/offset
        - $ref: shared.yaml#/parameters/limit
      responses: *page
  /api/public/{serverShortLink}/uptime:
    get:
      operationId: get_server_uptime
      summary: Get a server's uptime over the last hours.
      parameters:
        - &short-link {name: serverShortLink, in: path, required: true, schema: {type: string}}
        - {name: hours, in: query, schema: {type: integer, minimum: 1, maximum: 168}}
      responses: *item
  /api/public/{serverShortLink}/uptime/daily:
    get:
      operationId: get_server_uptime_daily
      summary: Get a server's uptime by day.
      parameters: [*short-link]
      responses: *item
