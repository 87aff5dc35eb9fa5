// Proxy is the benchmark's measure: a tuned httputil.ReverseProxy, which is the
// least that can stand before an API.
package main

import (
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"sync"

	"restmcp/cmd/bench/internal/child"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: proxy API_URL")
	}
	if err := child.Serve(func(string) (http.Handler, error) { return newProxy(os.Args[1]) }); err != nil {
		log.Fatal(err)
	}
}

func newProxy(api string) (http.Handler, error) {
	target, err := url.Parse(api)
	return &httputil.ReverseProxy{
		Rewrite:    func(r *httputil.ProxyRequest) { r.SetURL(target) },
		Transport:  &http.Transport{MaxIdleConnsPerHost: child.IdleConnections},
		BufferPool: &bufferPool{},
	}, err
}

const bufferSize = 32 << 10

type bufferPool struct{ pool sync.Pool }

func (p *bufferPool) Get() []byte {
	if buffer, ok := p.pool.Get().(*[bufferSize]byte); ok {
		return buffer[:]
	}
	return make([]byte, bufferSize)
}

func (p *bufferPool) Put(buffer []byte) { p.pool.Put((*[bufferSize]byte)(buffer)) }
