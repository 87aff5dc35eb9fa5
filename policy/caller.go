// Package policy decides what a caller may do. It knows no HTTP and no SQL.
package policy

// A Caller is who makes a request.
type Caller struct {
	// Subject names the caller. Its prefix keeps the sources apart, so that no
	// user name can pass for a key or an address: "user:" is what the API calls
	// them, "key:" a hash of their key, and "address:" a caller with no credential.
	Subject string
	// Claims are what is known of the caller, as decoded JSON. They are shared: do not change them.
	Claims map[string]any
}
