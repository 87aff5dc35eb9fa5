package config

import _ "embed" // for the schema

// schema_derive_test.go makes this file from the types.
//
//go:embed config.schema.json
var jsonSchema string

// JSONSchema returns a draft-07 JSON Schema of the config file, for editors.
// It knows each key's shape; Load checks more.
func JSONSchema() string { return jsonSchema }
