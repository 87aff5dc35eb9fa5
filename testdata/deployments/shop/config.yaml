# A shop whose merchants connect with the API keys that they already have.
server:
  name: shop
  public_url: ${PUBLIC_URL:-http://127.0.0.1:8400/mcp}
  # With no origins and no cors, a page on another site cannot call it.

protocol:
  versions: [2026-07-28, 2025-11-25, 2025-06-18]
  unmarked: modern

api:
  openapi: ./openapi.yaml
  timeout: 60s

tools:
  exclude: getKey

auth:
  open: handshake               # all else needs a key
  hint: Create a key under Settings, API keys.
  identify: {operation: getKey} # its reply is the claims below

policy:
  may_write: .access == "write" # a read-only key does not see the tools that write
  over_limit: http              # 429 with Retry-After
  limits:
    - {name: minute, window: 1m, per: credential, max: 240}
