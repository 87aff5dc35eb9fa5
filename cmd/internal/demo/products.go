package demo

import (
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"
)

type product struct {
	ID         int    `json:"id"`
	Name       string `json:"name"`
	Kind       string `json:"kind"`
	PriceCents int    `json:"price_cents"`
	Stock      int    `json:"stock"`
	PhotoName  string `json:"photo,omitempty"`

	photo []byte
}

func openingStock() []*product {
	products := []*product{
		{Name: "Assam Second Flush", Kind: "black", PriceCents: 890, Stock: 40},
		{Name: "Darjeeling First Flush", Kind: "black", PriceCents: 1650, Stock: 12},
		{Name: "Smoked Lapsang", Kind: "black", PriceCents: 980, Stock: 0},
		{Name: "Sencha", Kind: "green", PriceCents: 1120, Stock: 35},
		{Name: "Genmaicha", Kind: "green", PriceCents: 760, Stock: 28},
		{Name: "Jasmine Pearls", Kind: "green", PriceCents: 1840, Stock: 9},
		{Name: "Dragon Well", Kind: "green", PriceCents: 2100, Stock: 6},
		{Name: "High Mountain Oolong", Kind: "oolong", PriceCents: 2350, Stock: 14},
		{Name: "Roasted Oolong", Kind: "oolong", PriceCents: 1480, Stock: 21},
		{Name: "Silver Needle", Kind: "white", PriceCents: 2900, Stock: 3},
		{Name: "Rooibos", Kind: "herbal", PriceCents: 540, Stock: 60},
		{Name: "Peppermint", Kind: "herbal", PriceCents: 480, Stock: 52},
	}
	for i, p := range products {
		p.ID = i + 1
	}
	return products
}

func (s *shop) listProducts(c echo.Context) error {
	text, kind := strings.ToLower(c.QueryParam("q")), c.QueryParam("kind")
	return writePage(c, slices.DeleteFunc(slices.Clone(s.products), func(p *product) bool {
		return !strings.Contains(strings.ToLower(p.Name), text) || kind != "" && p.Kind != kind
	}))
}

func (s *shop) getProduct(c echo.Context) error {
	p, err := numbered(s.products, c.Param("id"), "product")
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, p)
}

func (s *shop) getPhoto(c echo.Context) error {
	p, err := numbered(s.products, c.Param("id"), "product")
	if err != nil {
		return err
	}
	if p.photo == nil {
		return echo.NewHTTPError(http.StatusNotFound, "This product has no photo yet.")
	}
	return c.Blob(http.StatusOK, http.DetectContentType(p.photo), p.photo)
}

func (s *shop) uploadPhoto(c echo.Context) error {
	p, err := numbered(s.products, c.Param("id"), "product")
	if err != nil {
		return err
	}
	file, header, err := c.Request().FormFile("photo")
	if err != nil || header.Size > maxUpload {
		return echo.NewHTTPError(http.StatusBadRequest, "Send a file of at most 1 MiB as the part photo.")
	}
	defer file.Close()
	photo, err := io.ReadAll(file)
	if err != nil {
		return err
	}
	p.PhotoName, p.photo = header.Filename, photo
	return c.JSON(http.StatusOK, p)
}
