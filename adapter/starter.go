package adapter

import (
	"context"
	"net/http"

	"restmcp/adapter/internal/starter"
	"restmcp/config"
	"restmcp/openapi"
)

// StarterConfig reads the description at a path or URL, and returns the text of a short
// config file that fits it, for the working folder. baseURL may be "". todo is what the
// user must still do before it serves, in sentences. It never calls the API.
func StarterConfig(ctx context.Context, location, baseURL string) (text string, todo []string, err error) {
	c := config.Default()
	c.API.OpenAPI, c.API.BaseURL = location, baseURL
	if err := c.Check(); err != nil {
		return "", nil, err
	}
	description, err := openapi.Load(ctx, openapi.Source{Location: location, Header: http.Header{"User-Agent": {userAgent}}})
	if err != nil {
		return "", nil, err
	}
	return starter.Write(description, *c)
}
