openapi: 3.0.3
info: {title: 'PracticeMakes planner (a stand-in, with inferred routes)', version: 0.0.0}
paths:
  /api/planner/me/tasks:
    get:
      operationId: get_my_planner_tasks
      summary: List my open tasks.
      parameters:
        - {name: view, in: query, schema: {type: string, enum: [backlog, scheduled]}}
        - &offset {$ref: 'shared.yaml#/parameters/offset'}
        - &limit {$ref: 'shared.yaml#/parameters/limit'}
      responses: &page {'200': {$ref: 'shared.yaml#/responses/page'}}
  /api/planner/tasks:
    get:
      operationId: search_tasks
      summary: Search tasks.
      parameters:
        - {name: query, in: query, schema: {type: string}}
        - name: showFields
          in: query
          description: Also show these tasks, which are otherwise left out.
          schema: {type: array, items: {type: string, enum: [completed, deleted, snoozed]}}
        - *offset
        - *limit
      responses: *page
    post:
      operationId: create_task
      summary: Create a task.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [title]
              properties:
                title: {type: string, minLength: 1}
                description: {type: string}
                assigneeId: &uuid {type: string, format: uuid}
                dueAt: {type: string, format: date-time}
      responses: {'201': {$ref: 'shared.yaml#/responses/item'}}
  /api/planner/tasks/{taskId}:
    parameters:
      - {name: taskId, in: path, required: true, schema: *uuid}
    get:
      operationId: get_task
      summary: Get a task.
      responses: &item {'200': {$ref: 'shared.yaml#/responses/item'}}
    post:
      operationId: save_task
      summary: Replace a task, if its ETag is the one in If-Match.
      requestBody: {required: true, content: {application/json: {schema: {type: object}}}}
      responses: *item
  /api/planner/workflows:
    get:
      operationId: list_workflows
      summary: List workflows.
      parameters: [*offset, *limit]
      responses: *page
  /api/planner/workflows/{workflowId}:
    get:
      operationId: get_workflow
      summary: Get a workflow.
      parameters:
        - {name: workflowId, in: path, required: true, schema: {type: string}}
      responses: *item
