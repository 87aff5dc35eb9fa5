package config

import (
	"errors"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// A Size is a number of bytes, written like 512, 64KiB or 8MB.
type Size int64

func (s Size) String() string { return humanize.IBytes(uint64(s)) }

// A Text is prose in one or more languages. The first is the fallback.
type Text []Translation

// A Translation is a Text in one language, which is "" for a plain string.
type Translation struct{ Language, Text string }

// In returns the text for a language tag such as ro or ro-RO, or for the first
// in an Accept-Language header.
func (t Text) In(language string) string {
	if end := strings.IndexAny(language, ",; "); end >= 0 {
		language = language[:end]
	}
	base, _, _ := strings.Cut(language, "-")
	for _, wanted := range []string{language, base} {
		for _, translation := range t {
			if strings.EqualFold(translation.Language, wanted) {
				return translation.Text
			}
		}
	}
	if len(t) == 0 {
		return ""
	}
	return t[0].Text
}

var leadingDays = regexp.MustCompile(`^([0-9]{1,5}(?:\.[0-9]+)?)d(.*)$`)

func parseDuration(text string) (time.Duration, error) {
	if parts := leadingDays.FindStringSubmatch(text); parts != nil {
		days, _ := strconv.ParseFloat(parts[1], 64)
		text = strconv.FormatFloat(24*days, 'f', -1, 64) + "h" + parts[2]
	}
	duration, err := time.ParseDuration(text)
	if err != nil || duration < 0 {
		return 0, errors.New("a duration with its unit, such as 500ms, 30s, 5m, 2h or 1d")
	}
	return duration, nil
}

func parseSize(text string) (Size, error) {
	size, err := humanize.ParseBytes(text)
	if err != nil || size > 1<<62 || strings.Contains(text, ",") {
		return 0, errors.New("a size, such as 512, 64KiB or 8MiB")
	}
	return Size(size), nil
}

func parseNetwork(text string) (netip.Prefix, error) {
	if address, err := netip.ParseAddr(text); err == nil {
		return netip.PrefixFrom(address, address.BitLen()), nil
	}
	network, err := netip.ParsePrefix(text)
	if err != nil {
		return network, errors.New("an address or a CIDR, such as 10.0.0.0/8")
	}
	return network, nil
}

func parseBool(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on":
		return true, nil
	case "false", "no", "off":
		return false, nil
	default:
		return false, errors.New("true or false")
	}
}

func parseInt(text string) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil {
		return 0, errors.New("a whole number")
	}
	return n, nil
}
