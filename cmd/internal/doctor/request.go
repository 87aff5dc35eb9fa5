package doctor

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strings"
)

const (
	maxReply    = 16 << 20
	maxDocument = 1 << 20

	jsonType   = "application/json"
	streamType = "text/event-stream"
)

var errTooLarge = errors.New("the reply is too large")

// A request is one HTTP request, and how much of the answer to wait for.
type request struct {
	name        string // what findings call it
	method, url string
	header      http.Header
	body        []byte
	id          int // of the JSON-RPC request in the body, if any
	limit       int64
	headersOnly bool
}

// A reply is what came of a request.
type reply struct {
	name   string
	err    error // why there is no answer, or only part of one
	status int   // 0 with no answer
	header http.Header
	body   []byte // of a stream, the last event read

	answered bool            // the body is the JSON-RPC response to the request
	result   json.RawMessage // set only if a client would accept the reply
	refusal  *rpcError
	oldSSE   bool // the stream opened as those of the HTTP+SSE transport do
}

type rpcError struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

func (r *reply) succeeded() bool { return r.err == nil && r.status/100 == 2 }

func (r *reply) isRedirect() bool { return r.status/100 == 3 && r.header.Get("Location") != "" }

func (r *reply) mediaType() string {
	media, _, _ := mime.ParseMediaType(r.header.Get("Content-Type"))
	return media
}

func (r *reply) isPage() bool {
	return !json.Valid(r.body) && (r.mediaType() == "text/html" || strings.HasPrefix(http.DetectContentType(r.body), "text/html"))
}

// send makes every request of the exam. It follows no redirect, so a credential goes nowhere but to q.url.
func (e *exam) send(ctx context.Context, q request) *reply {
	ctx, cancel := context.WithTimeout(ctx, e.Timeout)
	defer cancel()
	out, err := http.NewRequestWithContext(ctx, q.method, q.url, bytes.NewReader(q.body))
	if err != nil {
		return &reply{name: q.name, err: err}
	}
	out.Header = q.header
	out.Header.Set("User-Agent", clientName+"/"+e.Version)
	response, err := e.Transport.RoundTrip(out)
	if err != nil {
		return &reply{name: q.name, err: err}
	}
	defer response.Body.Close()

	r := &reply{name: q.name, status: response.StatusCode, header: response.Header}
	if q.headersOnly {
		return r
	}
	limit := cmp.Or(q.limit, maxReply)
	body := &io.LimitedReader{R: response.Body, N: limit + 1}
	if r.mediaType() == streamType {
		r.err = r.readStream(body, q.id)
	} else if r.body, r.err = io.ReadAll(body); r.err == nil {
		r.readResponse(q.id)
	}
	if body.N == 0 {
		r.err = fmt.Errorf("%w: over %d MiB", errTooLarge, limit>>20)
	}
	if r.err != nil {
		r.body, r.result = nil, nil
	}
	return r
}

// readStream stops at the response to id, since a server may keep the stream open after it.
func (r *reply) readStream(stream io.Reader, id int) error {
	lines := bufio.NewScanner(stream)
	lines.Buffer(nil, 2*maxReply)
	var event string
	var data []byte
	for !r.answered && !r.oldSSE && lines.Scan() {
		field, value, _ := strings.Cut(strings.TrimPrefix(lines.Text(), "\ufeff"), ":")
		switch {
		case field == "event":
			event = strings.TrimSpace(value)
		case field == "data":
			data = append(append(data, value...), '\n')
		case lines.Text() == "":
			r.oldSSE = event == "endpoint"
			if event == "" || event == "message" {
				r.body = data
				r.readResponse(id)
			}
			event, data = "", nil
		}
	}
	return lines.Err()
}

func (r *reply) readResponse(id int) {
	var message struct {
		JSONRPC string          `json:"jsonrpc"`
		ID      any             `json:"id"`
		Result  json.RawMessage `json:"result"`
		Error   *rpcError       `json:"error"`
	}
	if json.Unmarshal(r.body, &message) != nil || message.JSONRPC != "2.0" {
		return
	}
	hasResult := message.ID == float64(id) && bytes.HasPrefix(message.Result, []byte("{"))
	r.answered, r.refusal = hasResult || message.Error != nil, message.Error
	if hasResult && r.refusal == nil && r.succeeded() && (r.mediaType() == jsonType || r.mediaType() == streamType) {
		r.result = message.Result
	}
}
