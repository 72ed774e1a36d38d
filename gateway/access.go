package gateway

import (
	"cmp"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// admit returns whose request it is.
func (r *rules) admit(req *http.Request) (*key, error) {
	if !r.needsKey {
		return owner, checkLocal(req)
	}
	// Anthropic's clients may send both, of which one is meant for another host.
	_, bearer, _ := strings.Cut(req.Header.Get("Authorization"), " ")
	k := cmp.Or(r.keys.find(strings.TrimSpace(bearer)), r.keys.find(req.Header.Get("X-Api-Key")))
	if k == nil {
		return nil, refuse(http.StatusUnauthorized, "invalid_api_key", "the request has no key that this gateway knows")
	}
	return k, nil
}

var proxyHeaders = []string{"Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-Ip", "Via"}

func wasForwarded(req *http.Request) bool {
	return slices.ContainsFunc(proxyHeaders, func(name string) bool { return len(req.Header[name]) > 0 })
}

// checkLocal keeps out other machines, and the web pages that are open on this one.
func checkLocal(req *http.Request) error {
	const fix = ": a gateway without keys serves only programs on its own machine"
	local, isTCP := req.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	if isTCP && !local.IP.IsLoopback() || wasForwarded(req) {
		return refuse(http.StatusForbidden, "foreign_address", "the request came over the network"+fix)
	}
	if host := (&url.URL{Host: req.Host}).Hostname(); !strings.EqualFold(host, "localhost") && !net.ParseIP(host).IsLoopback() {
		return refuse(http.StatusForbidden, "foreign_host", "the request's Host is not loopback"+fix)
	}
	origin := req.Header.Get("Origin")
	if _, host, _ := strings.Cut(origin, "://"); origin != "" && host != req.Host {
		return refuse(http.StatusForbidden, "foreign_origin", "the request is from a web page"+fix)
	}
	return nil
}
