package main

import (
	"bufio"
	"bytes"
	"context"
	"net"
	"net/http"
	"strings"
	"time"
)

// patience is the longest that anything may keep the benchmark waiting.
const patience = time.Minute

// A connection sends requests that are already encoded. It costs much less than an
// http.Client, which matters as the caller shares its cores with the servers.
type connection struct {
	net.Conn
	reader *bufio.Reader
	body   bytes.Buffer
	detach func() bool
}

// A reply's body is valid until the connection's next call.
type reply struct {
	status int
	header http.Header
	body   []byte
}

func (r reply) isStream() bool {
	return strings.HasPrefix(r.header.Get("Content-Type"), "text/event-stream")
}

// dial returns a connection that closes when ctx ends.
func dial(ctx context.Context, origin string) (*connection, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", strings.TrimPrefix(origin, "http://"))
	if err != nil {
		return nil, err
	}
	return &connection{Conn: conn, reader: bufio.NewReader(conn), detach: context.AfterFunc(ctx, func() { _ = conn.Close() })}, nil
}

func (c *connection) Close() error {
	c.detach()
	return c.Conn.Close()
}

// call returns the time until the reply's last byte, which leaves out its check.
func (c *connection) call(request []byte, check check) (time.Duration, error) {
	began := time.Now()
	if err := c.SetDeadline(began.Add(patience)); err != nil {
		return 0, err
	}
	if _, err := c.Write(request); err != nil {
		return 0, err
	}
	response, err := http.ReadResponse(c.reader, nil)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	c.body.Reset()
	if _, err := c.body.ReadFrom(response.Body); err != nil {
		return 0, err
	}
	took := time.Since(began)
	return took, check(reply{response.StatusCode, response.Header, c.body.Bytes()})
}
