# An app builder whose edits take minutes. People connect with a key or with OAuth.
protocol:
  versions: [2025-06-18, 2025-03-26]
  progress_every: 10s

api:
  openapi: ./openapi.yaml
  error:
    when: .ok == false  # the API reports failures under HTTP 200
    message: .error     # the model sees this sentence and nothing else

auth:
  open: nothing
  identify: {operation: getAccount}
  api_key: {}                 # a key works as a bearer token
  oauth:
    sign_in: {with: api_key}  # the API takes only keys, so people type theirs on the consent page

tools:
  exclude: getAccount
  status_tool: edit_status
  rules:
    - match: editProject
      arguments:
        prompt: {name: instruction}
        model: {fixed: auto}
      progress: Still editing
      detach_after: 4m        # answer "running" before clients give up
      timeout: 30m            # the edit itself may take this long
      running: '{projectId: .project_id}'
