package gateway_test

import (
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/turnout-go/turnout/fault"
	"github.com/turnout-go/turnout/providers/openai"
	"github.com/turnout-go/turnout/providers/providertest"
)

func TestAChainThatFailsBeforeContentHasARealStatus(t *testing.T) {
	limited := func(wait time.Duration) error { return fault.Limit.Errorf("no").WithRetryAfter(wait) }
	for name, test := range map[string]struct {
		a, b       error
		status     int
		retryAfter string
	}{
		"both down":          {fault.Outage.Errorf("no"), fault.Outage.Errorf("no"), 503, ""},
		"b is back first":    {limited(time.Minute), limited(20 * time.Second), 429, "20"},
		"a is back first":    {limited(20 * time.Second), limited(time.Minute), 429, "20"},
		"b is not installed": {limited(2 * time.Minute), fault.Missing.Errorf("no"), 429, "120"},
		"none supports it":   {fault.Unsupported.Errorf("no"), fault.Unsupported.Errorf("no"), 400, ""},
		"a timeout":          {fault.Timeout.Errorf("no"), nil, 504, ""},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := open(t, chain, providertest.Fails(test.a), providertest.Fails(test.b))
				for _, path := range endpoints { // The later calls find limited providers at rest.
					reply := r.send(path, ask("", true))
					assert.Equal(t, test.status, reply.Code, reply.Body.String())
					assert.Equal(t, test.retryAfter, reply.Header().Get("Retry-After"))
					assert.Equal(t, "application/json", reply.Header().Get("Content-Type"))
				}
			})
		})
	}
}

func TestAProvidersKeyIsInNoReply(t *testing.T) {
	url := mock(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, `{"error": {"message": "made-up-in-query and made-up-in-header are wrong"}}`, http.StatusUnauthorized)
	}))
	t.Setenv("FAR_KEY", "made-up-in-header")
	r := open(t, `providers: {far: {type: openai, model: m, apiKeyEnv: FAR_KEY, baseUrl: "`+url+`?key=made-up-in-query"}}`, nil, nil, openai.Module)
	reply := r.send(chat, ask("", false))
	assert.Equal(t, http.StatusServiceUnavailable, reply.Code)
	assert.Contains(t, reply.Body.String(), "are wrong")
	assert.NotContains(t, reply.Body.String()+r.send("/status", "").Body.String(), "made-up")
}
