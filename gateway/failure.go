package gateway

import (
	"context"
	"errors"
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/turnout-go/turnout/fault"
	"github.com/turnout-go/turnout/internal/wire"
	"github.com/turnout-go/turnout/route"
)

// A refusal is an error of the gateway's own.
type refusal struct{ wire.Failure }

func (r *refusal) Error() string { return r.Message }

func refuse(status int, code, message string) error {
	return &refusal{wire.Failure{Status: status, Code: code, Message: message}}
}

func (x *exchange) fail(err error) {
	failure, retryAfter := x.explain(err)
	header := x.w.Header()
	if retryAfter > 0 {
		header.Set("Retry-After", strconv.Itoa(int(math.Ceil(retryAfter.Seconds()))))
	}
	if failure.Status == http.StatusUnauthorized {
		header.Set("WWW-Authenticate", "Bearer")
	}
	if chain, ok := errors.AsType[*route.Error](err); ok {
		header.Set(costHeader, costOf(chain.Attempts))
	}
	// The server reads what is left of the body before it answers.
	_ = x.control.SetReadDeadline(time.Now().Add(clientPatience))
	x.reply(failure.Status, x.format.WriteFailure(failure))
}

func (x *exchange) explain(err error) (_ wire.Failure, retryAfter time.Duration) {
	if own, ok := errors.AsType[*refusal](err); ok {
		return own.Failure, 0
	}
	if errors.Is(err, route.ErrStopped) || errors.Is(context.Cause(x.ctx()), route.ErrStopped) {
		return wire.Failure{Status: http.StatusServiceUnavailable, Code: "stopping", Message: "the gateway is stopping"}, time.Second
	}
	decisive := mostHopeful(err)
	code := string(decisive.Reason)
	if code == "" {
		code = string(decisive.Class)
	}
	return wire.Failure{Status: statusOf(decisive), Code: code, Message: err.Error()}, decisive.RetryAfter
}

// mostHopeful returns the failure of the provider that is likely to serve first, if
// the whole chain was unavailable.
func mostHopeful(err error) *fault.Error {
	best := fault.Of(err)
	chain, ok := errors.AsType[*route.Error](err)
	if !ok || best.Class != fault.Unavailable && best.Class != fault.Budget {
		return best
	}
	for _, attempt := range chain.Attempts {
		if failure := fault.Of(attempt.Err); failure != nil && hopeIn(failure) < hopeIn(best) {
			best = failure
		}
	}
	return best
}

// hopeIn returns how long until the same call may work.
func hopeIn(failure *fault.Error) time.Duration {
	const (
		unknown = time.Minute
		never   = math.MaxInt64
	)
	switch {
	case failure.Reason == fault.Unsupported:
		return never
	case failure.Reason == fault.Missing, failure.Reason == fault.Auth:
		return never - 1
	case failure.RetryAfter > 0:
		return failure.RetryAfter
	case failure.Class == fault.Budget:
		return never - 1
	default:
		return unknown
	}
}

func statusOf(failure *fault.Error) int {
	switch {
	case failure.Class == fault.Invalid, failure.Reason == fault.Unsupported:
		return http.StatusBadRequest
	case failure.Class == fault.Budget:
		return http.StatusPaymentRequired
	case failure.Class == fault.Terminal:
		return http.StatusUnprocessableEntity
	case failure.Reason == fault.Limit, failure.Reason == fault.Busy:
		return http.StatusTooManyRequests
	case failure.Reason == fault.Timeout:
		return http.StatusGatewayTimeout
	case failure.Reason == fault.Interrupted:
		return http.StatusBadGateway
	default:
		// A provider's lost login too, which is no fault of the client's key.
		return http.StatusServiceUnavailable
	}
}
