package upstream

import (
	"fmt"

	"restmcp/config"
)

const (
	roomForNote = 768
	// minLimitWithNote is the least max_result that _truncated counts against.
	// Under a smaller one it would leave no room for the reply, so it comes on top.
	minLimitWithNote = 1 << 10
)

// budget returns what a result of this size may take. One that must be cut
// leaves room for saying so.
func (c *Client) budget(size int) int {
	if size <= c.maxResult {
		return size
	}
	return c.maxResult - min(roomForNote, c.maxResult/4)
}

// fit returns what is kept of an object, and its note: the given one, unless it has to be cut.
func (c *Client) fit(object []byte, note string, selectable bool) (kept []byte, _ string) {
	if note != "" {
		note = shorten(note, max(c.maxResult, minLimitWithNote)/2)
	}
	excess := c.excess(object, note)
	if excess <= 0 {
		return object, note
	}
	for budget := min(c.budget(c.maxResult+excess), len(object)-1); excess > 0; budget = len(kept) - excess {
		var leftOut string
		kept, leftOut = cutJSON(object, budget)
		note = c.truncation(leftOut, selectable)
		excess = c.excess(kept, note)
	}
	return kept, note
}

// excess returns by how much an object with its note is over the limit.
func (c *Client) excess(object []byte, note string) int {
	size := len(object)
	if note != "" && c.maxResult >= minLimitWithNote {
		size += len(withNotes(nil, nil, note)) - len("{}") + len(",")
	}
	return size - c.maxResult
}

func (c *Client) truncation(leftOut string, selectable bool) string {
	advice := "To see the rest, ask for less: use a filter, a smaller page or the next page"
	if selectable {
		advice += ", or name the fields you need in select"
	}
	const maxLeftOut = 560 // With the words around it, that is within roomForNote.
	return fmt.Sprintf("The reply was cut to fit %s: %s. %s.", config.Size(c.maxResult), shorten(leftOut, maxLeftOut), advice)
}
