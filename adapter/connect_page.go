package adapter

import (
	"net/http"

	"github.com/labstack/echo/v4"
)

func (s *snapshot) connectPage(c echo.Context) error {
	return c.String(http.StatusOK, s.config.Server.Endpoint())
}
