openapi: 3.0.3
info: {title: 'PracticeMakes organisations and profiles (a stand-in, with inferred routes)', version: 0.0.0}
paths:
  /api/organizations:
    get:
      operationId: list_organizations
      summary: List the organisations that I can see.
      parameters: &paged
        - $ref: shared.yaml#/parameters/offset
        - $ref: shared.yaml#/parameters/limit
      responses: &page {'200': {$ref: 'shared.yaml#/responses/page'}}
  /api/organizations/{organizationId}:
    get:
      operationId: get_organization
      summary: Get an organisation.
      parameters:
        - {name: organizationId, in: path, required: true, schema: &uuid {type: string, format: uuid}}
      responses: &item {'200': {$ref: 'shared.yaml#/responses/item'}}
  /api/profiles:
    get:
      operationId: list_profiles
      summary: List the people in the current organisation.
      parameters: *paged
      responses: *page
  /api/profiles/me:
    get:
      operationId: get_my_profile
      summary: Get my profile, role and current organisation.
      responses: *item
  /api/profiles/me/context:
    post:
      operationId: switch_org_context
      summary: Switch my current organisation.
      description: This changes what every later read returns.
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [organizationId], properties: {organizationId: *uuid}}
      responses: *item
  /api/profiles/{profileId}:
    get:
      operationId: get_profile
      summary: Get a person's profile.
      parameters:
        - {name: profileId, in: path, required: true, schema: *uuid}
      responses: *item
