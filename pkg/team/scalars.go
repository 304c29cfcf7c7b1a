package team

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

func parseBool(text string) (bool, error) {
	switch lower(text) {
	case "true", "yes", "on":
		return true, nil
	case "false", "no", "off":
		return false, nil
	}
	return false, errors.New("is neither true nor false")
}

var (
	decimal   = regexp.MustCompile(`^\+?(\d[\d_]*\.?\d*|\.\d+)([eE][-+]?\d+)?$`)
	thousands = regexp.MustCompile(`^\d+\.\d{3}$`)
	days      = regexp.MustCompile(`^(\d{1,5})d(.*)$`)
)

func parseNumber(text string) (float64, error) {
	number, err := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64)
	switch {
	case err == nil && number < 0:
		return 0, errors.New("is negative")
	case err != nil || !decimal.MatchString(text):
		return 0, errors.New("is not a plain number, such as 128000 or 0.8")
	}
	return number, nil
}

func parseInt(text string) (int, error) {
	number, err := parseNumber(text)
	switch {
	case err != nil:
		return 0, err
	case number != math.Trunc(number) || thousands.MatchString(text): // 128.000 is not 128
		return 0, errors.New("is not a whole number")
	case number >= math.MaxInt:
		return 0, errors.New("is too large")
	}
	return int(number), nil
}

// parseDuration reads Go's durations, and days.
func parseDuration(text string) (time.Duration, error) {
	text = strings.ReplaceAll(lower(text), " ", "")
	if parts := days.FindStringSubmatch(text); parts != nil {
		count, _ := strconv.Atoi(parts[1])
		text = strconv.Itoa(24*count) + "h" + parts[2]
	}
	duration, err := time.ParseDuration(text)
	if err != nil || duration < 0 {
		return 0, errors.New("is not a length of time, such as 90s, 10m, 2h or 7d")
	}
	return duration, nil
}

var separators = regexp.MustCompile(`[-_ ]+`)

func lower(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

// word spells "Per-Run" and "per run" as "per_run".
func word(text string) string { return separators.ReplaceAllString(lower(text), "_") }

// sameWord also takes "maxHops" for "max_hops".
func sameWord(known, text string) bool {
	return strings.EqualFold(strings.ReplaceAll(known, "_", ""), strings.Map(dropSeparator, text))
}

func dropSeparator(r rune) rune {
	if strings.ContainsRune("-_ ", r) {
		return -1
	}
	return r
}
