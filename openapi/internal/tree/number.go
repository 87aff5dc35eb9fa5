package tree

import (
	"regexp"
	"strconv"
	"strings"
)

// MaxDigits bounds both the length of a number's literal and its exponent.
// Exact arithmetic on 1e999999999 would take gigabytes.
const MaxDigits = 1000

var numberLiteral = regexp.MustCompile(`^-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]+)?$`)

// IsNumber reports whether text is a JSON number.
func IsNumber(text string) bool { return numberLiteral.MatchString(text) }

// Decimal writes a JSON number without exponent and with all its digits.
// It reports false for a number past MaxDigits.
func Decimal(literal string) (string, bool) {
	if len(literal) > MaxDigits {
		return "", false
	}
	e := strings.IndexAny(literal, "eE")
	if e < 0 {
		return literal, true
	}
	exponent, err := strconv.Atoi(literal[e+1:])
	if err != nil || exponent > MaxDigits || exponent < -MaxDigits {
		return "", false
	}
	mantissa, negative := strings.CutPrefix(literal[:e], "-")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	digits, point := whole+fraction, len(whole)+exponent
	if point < 0 {
		digits, point = strings.Repeat("0", -point)+digits, 0
	}
	digits += strings.Repeat("0", max(0, point-len(digits)))

	decimal := strings.TrimLeft(digits[:point], "0")
	if decimal == "" {
		decimal = "0"
	}
	if fraction := strings.TrimRight(digits[point:], "0"); fraction != "" {
		decimal += "." + fraction
	}
	if negative {
		decimal = "-" + decimal
	}
	return decimal, true
}

// Integer writes a JSON number as plain digits, if it is a whole number.
func Integer(literal string) (string, bool) {
	decimal, ok := Decimal(literal)
	whole, fraction, _ := strings.Cut(decimal, ".")
	if whole == "-0" {
		whole = "0"
	}
	return whole, ok && strings.Trim(fraction, "0") == ""
}
