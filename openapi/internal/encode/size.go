package encode

import (
	"fmt"

	"restmcp/openapi/internal/tree"
)

const (
	maxPairs     = 100_000
	maxNameBytes = 4 << 20
)

// CheckPairs refuses a value that could take far more room as pairs than as JSON,
// since each pair repeats the names on the way to its value.
func CheckPairs(value *tree.Value) error {
	if pairs, nameBytes := measure(value, 0); pairs > maxPairs || nameBytes > maxNameBytes {
		return fmt.Errorf("is too large for a query or a form: at most %d values, and %d MiB of names", maxPairs, maxNameBytes>>20)
	}
	return nil
}

func measure(value *tree.Value, nameLength int) (pairs, nameBytes int) {
	pairs, nameBytes = 1, nameLength
	for _, item := range value.Items() {
		p, n := measure(item, nameLength+len("[0]"))
		pairs, nameBytes = pairs+p, nameBytes+n
	}
	for _, m := range value.Members() {
		p, n := measure(m.Value, nameLength+len(m.Name)+len("[]"))
		pairs, nameBytes = pairs+p, nameBytes+n
	}
	return pairs, nameBytes
}
