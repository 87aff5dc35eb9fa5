# Checks of the conformance suite that a server with only tools cannot pass, as
# scenario:check. The suite fails on any other failure, and if one of these passes.
server:
  # Needs a tool that asks the client for sampling; no tool needs a client capability.
  - server-stateless:sep-2575-server-rejects-undeclared-capability
  # The HTTP status of that same refusal.
  - server-stateless:sep-2575-missing-capability-http-400
  # There are no prompts, so under protocol.strict prompts/list is an unknown method.
  - caching:sep-2549-prompts-list-caching-hints
  # There are no resources, so under protocol.strict resources/list is an unknown method.
  - caching:sep-2549-resources-list-caching-hints
  # The same for resources/templates/list.
  - caching:sep-2549-resources-templates-list-caching-hints
