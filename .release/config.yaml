# yaml-language-server: $schema=/usr/share/restmcp/config.schema.json
# The service reads this file. /usr/share/doc/restmcp/docs/config.md has every key.
# Everyone on this machine can read it: keep secrets in /etc/restmcp/env, and write ${NAME} here.

api:
  openapi: openapi.yaml  # your API's description: a URL, or a path from this folder
  # base_url: https://api.example.com

server:
  listen: 127.0.0.1:8400
  # public_url: https://mcp.example.com/mcp

auth:
  api_key: {}  # each caller sends their own key

store:
  # The default is beside this file, where the service cannot write.
  url: sqlite:/var/lib/restmcp/restmcp.db
