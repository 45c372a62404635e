# What the stand-in documents have in common.
parameters:
  offset: {name: offset, in: query, schema: {type: integer, minimum: 0}}
  limit: {name: limit, in: query, schema: {type: integer, minimum: 1}}
responses:
  item:
    description: The item
    content: {application/json: {schema: {type: object}}}
  page:
    description: One page of a list
    content:
      application/json:
        schema:
          type: object
          properties:
            items: {type: array, items: {type: object}}
            total: {type: integer}
