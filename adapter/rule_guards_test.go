package adapter_test

import (
	"strings"
	"testing"
)

var looseAPI = describe(`
  /me: {get: {operationId: getMe}}
  /users/export: {get: {operationId: export}}
  /users/{name}: {get: {operationId: user}}
  /find:
    get:
      operationId: find
      parameters:
        - {name: filter, in: query, style: deepObject, schema: {type: object}}
        - {name: 'filter[org]', in: query}
        - {name: tenant, in: query}
        - {name: prompt, in: query}
        - {name: limit, in: query}
  /raw: {post: {operationId: raw, requestBody: {content: {application/x-www-form-urlencoded: {}}}}}
  /form:
    post:
      operationId: form
      requestBody: {content: {application/x-www-form-urlencoded: {schema: {properties: {api_key: {}, text: {}}}}}}
  /batch:
    post:
      operationId: batch
      requestBody: {content: {application/json: {schema: {items: {properties: {tenant: {}, prompt: {}}}}}}}
components: {securitySchemes: {key: {type: apiKey, in: query, name: api_key}}}`)

func TestRulesHoldInLooseShapes(t *testing.T) {
	t.Parallel()
	r := start(t, setup{Description: looseAPI, API: replyJSON(200, `{"id":"export"}`), Config: `
auth: {identify: {operation: getMe}}
tools:
  exclude: export
  rules:
    - match: '*'
      arguments:
        tenant: {fixed: acme}
        filter_org: {fixed: acme}
        name: {from: .id}
        prompt: {schema: {maxLength: 3}}
        limit: {schema: {maximum: 10}}`})
	r.Names()
	r.MustRefuse("raw", `{"body":"tenant=other"}`, "must be an object")
	r.MustRefuse("raw", `{"body":{"API_KEY":"other"}}`, "reserved")
	r.MustRefuse("form", `{"api_key":"other"}`, "not an argument")
	r.MustRefuse("batch", `{"body":[{"tenant":"other"}]}`, "body.tenant")
	r.MustRefuse("batch", `{"body":[{"prompt":"too long"}]}`, "at most 3")
	r.MustRefuse("find", `{"filter":{"org":["other"]}}`, "reserved")
	r.MustRefuse("find", `{"limit":"1000"}`, "at most 10")
	r.MustRefuse("user", `{}`, "another operation")
	contains(t, r.Warnings(), "tenant is inside the argument body")

	r.MustCall("find", `{"filter":{"organizer":["a"]},"limit":"7"}`)
	equal(t, "query", r.Only().URL.RawQuery, "filter%5Borganizer%5D%5B0%5D=a&filter%5Borg%5D=acme&tenant=acme&limit=7")
	r.MustCall("batch", `{"body":[{"prompt":"ok"}]}`)
}

func TestRepeatedNamesCannotMultiplyARequest(t *testing.T) {
	t.Parallel()
	r := start(t, setup{Description: looseAPI})
	multiplying := `{"` + strings.Repeat("k", 20_000) + `":[` + strings.Repeat("1,", 2000) + `1]}`
	r.MustRefuse("find", `{"filter":`+multiplying+`}`, "too large")
	r.MustRefuse("raw", `{"body":`+multiplying+`}`, "too large")
}
