openapi: 3.1.0
info: {title: App Builder, version: "1.0"}
servers: [{url: "https://api.example.com"}]
security: [{key: []}]
components:
  securitySchemes:
    key: {type: http, scheme: bearer}
paths:
  /account:
    get: {operationId: getAccount, summary: Say whose key this is}
  /projects:
    get: {operationId: listProjects, summary: List your projects}
  /projects/{project_id}/edits:
    post:
      operationId: editProject
      summary: Change a project
      description: Rewrites the project's code as told. A large change takes several minutes.
      parameters:
        - {name: project_id, in: path, required: true, schema: {type: string}}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [prompt, model]
              properties:
                prompt: {type: string, description: "What to change, in plain words."}
                model: {type: string, enum: [auto, fast, thorough]}
