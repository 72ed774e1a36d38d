package mockapi_test

import (
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnout-go/turnout/integration/mockapi"
)

func TestRepliesSpeakTheDialectOfTheRequest(t *testing.T) {
	type answer struct {
		status   int
		contains string
	}
	tests := []struct {
		name              string
		reply             mockapi.Reply
		anthropic, openAI answer
	}{
		{"text", mockapi.Text("a", "b"), answer{200, `"text":"b"`}, answer{200, `"text":"ab"`}},
		{"structured without a schema", mockapi.Structured("[]"), answer{200, `"text":"[]"`}, answer{200, `"text":"[]"`}},
		{"tool call", mockapi.ToolCall("f", "{}"), answer{200, `"stop_reason":"tool_use"`}, answer{200, `"arguments":"{}"`}},
		{"text and a call", mockapi.Text("a").ThenCall("f", "{}"), answer{200, `"index":1`}, answer{200, `"output_index":1`}},
		{"truncated", mockapi.Truncated("a"), answer{200, "max_tokens"}, answer{200, "response.incomplete"}},
		{"refusal", mockapi.Refusal(), answer{200, "refusal"}, answer{200, "response.refusal.delta"}},
		{"empty", mockapi.Empty(), answer{200, "end_turn"}, answer{200, "response.completed"}},
		{"unauthorized", mockapi.Unauthorized(), answer{401, "authentication_error"}, answer{401, "invalid_api_key"}},
		{"forbidden", mockapi.Forbidden(), answer{403, "permission_error"}, answer{403, "insufficient_permissions"}},
		{"rate limited", mockapi.RateLimited(0), answer{429, "rate_limit_error"}, answer{429, "rate_limit_exceeded"}},
		{"plan limit", mockapi.PlanLimit(time.Unix(99, 0)), answer{429, "rate_limit_error"}, answer{429, `"resets_at":99`}},
		{"no credit", mockapi.NoCredit(), answer{400, "credit balance"}, answer{429, "insufficient_quota"}},
		{"too long", mockapi.TooLong(), answer{400, "too long"}, answer{200, "response.failed"}},
		{"not found", mockapi.NotFound(), answer{404, "not_found_error"}, answer{404, "model_not_found"}},
		{"server error", mockapi.ServerError(), answer{500, "api_error"}, answer{500, "server_error"}},
		{"overloaded", mockapi.Overloaded(), answer{529, "overloaded_error"}, answer{503, "server_is_overloaded"}},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			srv := mockapi.Start(t)
			srv.Always(test.reply)
			for path, want := range map[string]answer{messages: test.anthropic, responses: test.openAI} {
				response, body := post(t, srv.URL+path, streamed)
				assert.Equal(t, want.status, response.StatusCode, path)
				assert.Contains(t, body, want.contains, path)
			}
		})
	}
}

func TestStructuredUsesTheToolWhenItIsOffered(t *testing.T) {
	srv := mockapi.Start(t)
	srv.Always(mockapi.Structured(`{"n":1}`))
	_, body := post(t, srv.URL+messages, messagesConversation)

	assert.JSONEq(t, `{
		"id": "msg_1", "type": "message", "role": "assistant", "model": "m",
		"content": [{"type": "tool_use", "id": "toolu_1", "name": "StructuredOutput", "input": {"n": 1}}],
		"stop_reason": "tool_use",
		"usage": {"input_tokens": 11, "output_tokens": 7}
	}`, body)
}

func TestCutDeliversItsChunksAndThenFails(t *testing.T) {
	srv := mockapi.Start(t)
	srv.Always(mockapi.Cut("partial"))
	for _, path := range []string{messages, responses} {
		response := open(t, srv.URL+path, streamed)
		body, err := io.ReadAll(response.Body)
		response.Body.Close()

		require.ErrorIs(t, err, io.ErrUnexpectedEOF, path)
		assert.Contains(t, string(body), "partial", path)
	}
}

func TestDelaysAddUp(t *testing.T) {
	const step = 10 * time.Millisecond
	srv := mockapi.Start(t)
	srv.Always(mockapi.Text("a", "b", "c").After(step).Paced(step))

	start := time.Now()
	post(t, srv.URL+messages, streamed)
	assert.GreaterOrEqual(t, time.Since(start), 3*step)
}

func TestRepliesSetHeaders(t *testing.T) {
	const unified = "anthropic-ratelimit-unified-"
	quota := mockapi.Quota{
		FiveHour: mockapi.Window{Percent: 25, ResetsAt: time.Unix(100, 0)},
		SevenDay: mockapi.Window{Percent: 90, ResetsAt: time.Unix(200, 0), Warning: true},
	}
	shared := mockapi.Empty().WithHeader("Kept", "yes")
	_ = shared.WithHeader("Kept", "no")

	tests := []struct {
		name  string
		path  string
		reply mockapi.Reply
		want  map[string]string
	}{
		{"a shared reply is not changed", messages, shared, map[string]string{"kept": "yes"}},
		{"retry-after rounds up", responses, mockapi.RateLimited(time.Millisecond), map[string]string{"retry-after": "1"}},
		{"claude quota", messages, mockapi.Empty().WithQuota(quota), map[string]string{
			unified + "status":               "allowed_warning",
			unified + "representative-claim": "seven_day",
			unified + "5h-utilization":       "0.25",
			unified + "7d-reset":             "200",
		}},
		{"claude plan limit", messages, mockapi.PlanLimit(time.Unix(300, 0)).WithClaim(mockapi.SevenDayOpus), map[string]string{
			unified + "status":               "rejected",
			unified + "representative-claim": "seven_day_opus",
			unified + "reset":                "300",
		}},
		{"codex quota", responses, mockapi.Empty().WithQuota(quota), map[string]string{
			"x-codex-primary-used-percent":     "25",
			"x-codex-primary-reset-at":         "100",
			"x-codex-secondary-window-minutes": "10080",
		}},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			srv := mockapi.Start(t)
			srv.Always(test.reply)
			response, _ := post(t, srv.URL+test.path, streamed)
			for name, value := range test.want {
				assert.Equal(t, value, response.Header.Get(name), name)
			}
		})
	}
}
