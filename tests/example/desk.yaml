openapi: 3.0.3
info: {title: Desk, version: "1"}
x-mcp:
  prompts:
    reply:
      description: Draft a reply to a ticket.
      text: Read ticket {id} and draft a {tone} reply.
      arguments:
        id: {description: The ticket's number}
        tone: {description: How it should sound, default: friendly}
paths:
  /tickets:
    get:
      operationId: listTickets
      summary: List the tickets
      responses: {"200": {description: The tickets}}
  /tickets/{id}/close:
    post:
      operationId: closeTicket
      summary: Close a ticket
      parameters: [{name: id, in: path, required: true, schema: {type: integer}}]
      responses: {"200": {description: The ticket}}
