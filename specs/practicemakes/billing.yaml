openapi: 3.0.3
info: {title: 'PracticeMakes billing (a stand-in, with inferred routes)', version: 0.0.0}
paths:
  /api/billing/config:
    get:
      operationId: get_billing_config
      summary: Get the billing configuration for a platform.
      parameters:
        - {name: platform, in: query, required: true, schema: {type: string}}
      responses: {'200': {$ref: 'shared.yaml#/responses/item'}}
