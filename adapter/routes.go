package adapter

import (
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/labstack/echo/v4"

	"restmcp/adapter/internal/mcp"
	"restmcp/config"
)

func endpointPath(server config.Server) string {
	endpoint, _ := url.Parse(server.Endpoint()) // The config is checked.
	return "/" + strings.Trim(endpoint.Path, "/")
}

func (a *Adapter) newRouter(server config.Server) *echo.Echo {
	router := echo.New()
	router.IPExtractor = addressExtractor(server)

	// Both spellings are served, as a redirect would lose the credential.
	path := endpointPath(server)
	for _, spelling := range []string{path, strings.TrimSuffix(path, "/") + "/"} {
		router.Any(spelling, a.serveEndpoint)
		router.RouteNotFound(spelling, a.serveEndpoint) // methods that Echo does not know
	}
	for _, check := range []string{"/healthz", "/readyz"} {
		router.Match([]string{http.MethodGet, http.MethodHead}, check, func(c echo.Context) error { return c.String(http.StatusOK, "ok\n") })
	}
	router.HTTPErrorHandler = func(_ error, c echo.Context) {
		a.state.wire.WriteError(c.Response(), &mcp.Request{}, mcp.Refused(http.StatusNotFound, "Nothing is served here; the MCP endpoint is POST "+path+"."))
	}
	return router
}

// addressExtractor believes X-Forwarded-For only from server.trusted_proxies.
// Echo's own default trusts every private network.
func addressExtractor(server config.Server) echo.IPExtractor {
	if len(server.TrustedProxies) == 0 {
		return echo.ExtractIPDirect()
	}
	trust := []echo.TrustOption{echo.TrustLoopback(false), echo.TrustLinkLocal(false), echo.TrustPrivateNet(false)}
	for _, proxy := range server.TrustedProxies {
		trust = append(trust, echo.TrustIPRange(&net.IPNet{
			IP:   proxy.Masked().Addr().AsSlice(),
			Mask: net.CIDRMask(proxy.Bits(), proxy.Addr().BitLen()),
		}))
	}
	return echo.ExtractIPFromXFFHeader(trust...)
}
