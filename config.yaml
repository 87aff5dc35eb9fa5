# yaml-language-server: $schema=config/config.schema.json
# An example to start from. Only api.openapi is needed; docs/config.md has every key.
# `restmcp check` tests this file, and `restmcp serve` serves it.

api:
  openapi: cmd/internal/demo/openapi.yaml  # your API's description: a path or a URL
  base_url: http://127.0.0.1:8080          # your API; leave out to use the description's server

server:
  listen: 127.0.0.1:8400                   # clients connect to http://127.0.0.1:8400/mcp
  # public_url: https://mcp.example.com/mcp  # behind a proxy: the URL as clients type it

# Each caller sends their own key, and the API gets it where its description says.
auth:
  hint: Create a key in your account's settings.
  identify:
    operation: getMe                       # checks a key, and names its owner in the audit log

# tools:
#   read_only: true                        # serve only what does not write
#   exclude: [{tag: admin}]
