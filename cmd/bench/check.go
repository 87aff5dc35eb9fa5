package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
)

const requestID = 1

// A check returns an error unless a reply is the right one.
type check func(reply) error

// remembering spares the cores that the servers need: a reply that equals, byte
// for byte, one that has passed is not decoded again.
func remembering(c check) check {
	var passed atomic.Pointer[reply]
	return func(r reply) error {
		if p := passed.Load(); p != nil && p.status == r.status && p.isStream() == r.isStream() && bytes.Equal(p.body, r.body) {
			return nil
		}
		if err := c(r); err != nil {
			return fmt.Errorf("wrong reply: %w: %d %.300s", err, r.status, r.body)
		}
		passed.Store(&reply{r.status, r.header, bytes.Clone(r.body)})
		return nil
	}
}

func restCheck(want []byte) check {
	return remembering(func(r reply) error {
		if r.status != http.StatusOK || !bytes.Equal(r.body, want) {
			return errors.New("it is not the API's")
		}
		return nil
	})
}

func mcpCheck(checkResult func(result) error) check {
	return remembering(func(r reply) error {
		message := r.body
		if r.isStream() {
			events := bytes.Split(message, []byte("data:"))
			message = events[len(events)-1]
		}
		var response struct {
			ID     int
			Result *result
		}
		if r.status != http.StatusOK || json.Unmarshal(message, &response) != nil || response.ID != requestID || response.Result == nil {
			return errors.New("it is no result for the request")
		}
		return checkResult(*response.Result)
	})
}

func checkBusy(r reply) error {
	if r.status != http.StatusServiceUnavailable || r.header.Get("Retry-After") == "" {
		return fmt.Errorf("wrong reply: it is no 503 with Retry-After: %d %.300s", r.status, r.body)
	}
	return nil
}

// A result is that of tools/call or of tools/list.
type result struct {
	Content           []struct{ Text string }
	StructuredContent json.RawMessage
	IsError           bool
	Tools             []struct {
		Name        string
		InputSchema struct{ Type string }
	}
}

// holds checks that the result is this JSON, both as structure and as text.
func (r result) holds(want []byte) error {
	if r.IsError || len(r.Content) != 1 || !sameJSON(r.StructuredContent, want) || !sameJSON([]byte(r.Content[0].Text), want) {
		return errors.New("the result is not the API's reply")
	}
	return nil
}

// holdsStartOf checks that the result has an item's first parts, and says that it was cut.
func (r result) holdsStartOf(item []byte) error {
	var got, whole struct {
		ID        int
		Parts     []json.RawMessage
		Truncated json.RawMessage `json:"_truncated"`
	}
	if err := errors.Join(r.holds(r.StructuredContent), json.Unmarshal(r.StructuredContent, &got), json.Unmarshal(item, &whole)); err != nil {
		return err
	}
	kept := len(got.Parts)
	if got.ID != whole.ID || got.Truncated == nil || kept == 0 || kept >= len(whole.Parts) || !reflect.DeepEqual(got.Parts, whole.Parts[:kept]) {
		return errors.New("the result is not the start of the API's reply")
	}
	return nil
}

func (r result) refuses(field string) error {
	if !r.IsError || len(r.Content) == 0 || !strings.Contains(r.Content[0].Text, field) {
		return fmt.Errorf("an invalid %s was not refused", field)
	}
	return nil
}

func (r result) lists(want []string) error {
	var names []string
	for _, tool := range r.Tools {
		if tool.InputSchema.Type == "object" {
			names = append(names, tool.Name)
		}
	}
	if slices.Sort(names); !slices.Equal(names, slices.Sorted(slices.Values(want))) {
		return errors.New("the list is not the API's operations")
	}
	return nil
}

func sameJSON(a, b []byte) bool {
	var x, y any
	return bytes.Equal(a, b) || json.Unmarshal(a, &x) == nil && json.Unmarshal(b, &y) == nil && reflect.DeepEqual(x, y)
}
