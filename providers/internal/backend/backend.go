// Package backend is what all the built-in providers share in dealing with their
// backends: what a status means, and how to quote a message without its keys.
package backend

import (
	"net"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/turnout-go/turnout/fault"
)

const (
	longestMessage = 400
	// shortestSecret keeps a value such as "1" from being blanked in every message.
	shortestSecret = 8
)

var (
	reference = regexp.MustCompile(`\$\{\w+\}`)
	// looksLikeKey finds those that only the backend knows: by the vendors' prefix,
	// or in a URL's query.
	looksLikeKey = regexp.MustCompile(`\bsk-[\w-]{8,}|(https?://[^\s?]+\?)\S+`)
)

// ReasonOfStatus returns why a provider that got an HTTP status cannot serve, or
// "" if the status does not say so.
func ReasonOfStatus(status int) fault.Reason {
	switch {
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return fault.Auth
	case status == http.StatusTooManyRequests, status == http.StatusPaymentRequired:
		return fault.Limit
	case status == http.StatusRequestTimeout, status >= http.StatusInternalServerError:
		return fault.Outage
	default:
		return ""
	}
}

// Expand fills in each "${NAME}" in a setting. A variable that is not set gives
// an error for the instance's calls, and not for the start: the other providers
// can still serve.
func Expand(written string) (value string, unset error) {
	value = reference.ReplaceAllStringFunc(written, func(match string) string {
		name := strings.Trim(match, "${}")
		if os.Getenv(name) == "" {
			unset = Unset(name)
		}
		return os.Getenv(name)
	})
	return value, unset
}

// Unset returns the error for a variable that an instance needs.
func Unset(name string) error {
	return fault.Auth.Errorf("%s is not set", name).WithFix("set it, and start again")
}

// Blank takes a secret out of a message, since backends quote a wrong key.
func Blank(message, secret string) string {
	if len(secret) < shortestSecret {
		return message
	}
	return strings.ReplaceAll(message, secret, "[redacted]")
}

// Tidy makes one short line, without secrets, of what a backend said.
func Tidy(message string, secrets []string) string {
	// The longest go first, or one that holds another would be left in part.
	byLength := func(a, b string) int { return len(b) - len(a) }
	for _, secret := range slices.SortedFunc(slices.Values(secrets), byLength) {
		message = Blank(message, secret)
	}
	message = strings.Join(strings.Fields(looksLikeKey.ReplaceAllString(message, "${1}[redacted]")), " ")
	if len(message) > longestMessage {
		return strings.ToValidUTF8(message[:longestMessage], "") + "…"
	}
	return strings.TrimSuffix(message, ".")
}

// TimedOut returns the error for a call that has used up its instance's timeout.
func TimedOut(timeout time.Duration) error {
	return fault.Timeout.Errorf("no answer in %s", timeout).WithFix(`try again, or raise the provider's "timeout"`)
}

// IsLoopback reports whether a URL is on this machine.
func IsLoopback(address *url.URL) bool {
	return address.Hostname() == "localhost" || net.ParseIP(address.Hostname()).IsLoopback()
}
