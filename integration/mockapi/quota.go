package mockapi

import (
	"net/http"
	"strconv"
	"time"
)

// Quota is how much of a subscription is used. A zero window is not reported.
type Quota struct {
	FiveHour Window // codex's primary window
	SevenDay Window // codex's secondary window
}

// Window is the use of one rolling limit.
type Window struct {
	// Percent is the share used, from 0 to 100.
	Percent  float64
	ResetsAt time.Time
	// Warning marks the window as close to its limit. Only Anthropic's API has
	// such a mark.
	Warning bool
}

// Claim names the limit that Anthropic's API blames for a [PlanLimit].
type Claim string

// The limits of a Claude subscription.
const (
	FiveHour       Claim = "five_hour"
	SevenDay       Claim = "seven_day"
	SevenDayOpus   Claim = "seven_day_opus"
	SevenDaySonnet Claim = "seven_day_sonnet"
)

type planLimit struct {
	claim    Claim
	resetsAt time.Time
}

// WithQuota adds the headers from which the CLIs report plan use. claude reads
// them on a subscription login, such as CLAUDE_CODE_OAUTH_TOKEN.
func (r Reply) WithQuota(quota Quota) Reply {
	r.quota = &quota
	return r
}

// WithClaim chooses the limit that a [PlanLimit] has hit. It has no effect on
// other replies, or on the Responses API.
func (r Reply) WithClaim(claim Claim) Reply {
	if r.limit != nil {
		r.limit = &planLimit{claim: claim, resetsAt: r.limit.resetsAt}
	}
	return r
}

const unifiedPrefix = "Anthropic-Ratelimit-Unified-"

func (messagesDialect) setPlanHeaders(header http.Header, reply Reply) {
	if quota := reply.quota; quota != nil {
		setUnifiedWindow(header, "5h", quota.FiveHour)
		setUnifiedWindow(header, "7d", quota.SevenDay)

		claim, window := quota.representative()
		setUnifiedStatus(header, window.status(), claim, window.ResetsAt)
	}
	if limit := reply.limit; limit != nil {
		setUnifiedStatus(header, "rejected", limit.claim, limit.resetsAt)
	}
}

// representative picks the window that speaks for the whole plan: the one with
// a warning, or else the fuller.
func (q Quota) representative() (Claim, Window) {
	weekly := q.SevenDay.Percent > q.FiveHour.Percent
	if q.SevenDay.Warning != q.FiveHour.Warning {
		weekly = q.SevenDay.Warning
	}
	if weekly {
		return SevenDay, q.SevenDay
	}
	return FiveHour, q.FiveHour
}

func (w Window) status() string {
	if w.Warning {
		return "allowed_warning"
	}
	return "allowed"
}

func setUnifiedStatus(header http.Header, status string, claim Claim, resetsAt time.Time) {
	header.Set(unifiedPrefix+"Status", status)
	header.Set(unifiedPrefix+"Representative-Claim", string(claim))
	setTime(header, unifiedPrefix+"Reset", resetsAt)
}

func setUnifiedWindow(header http.Header, name string, window Window) {
	if window == (Window{}) {
		return
	}
	prefix := unifiedPrefix + name
	share := formatNumber(window.Percent / 100)
	status := window.status()
	if window.Percent >= 100 {
		status = "rejected"
	}
	header.Set(prefix+"-Status", status)
	header.Set(prefix+"-Utilization", share)
	setTime(header, prefix+"-Reset", window.ResetsAt)
	if window.Warning {
		header.Set(prefix+"-Surpassed-Threshold", share)
	}
}

func (responsesDialect) setPlanHeaders(header http.Header, reply Reply) {
	if quota := reply.quota; quota != nil {
		setCodexWindow(header, "X-Codex-Primary", 5*time.Hour, quota.FiveHour)
		setCodexWindow(header, "X-Codex-Secondary", 7*24*time.Hour, quota.SevenDay)
	}
}

func setCodexWindow(header http.Header, prefix string, length time.Duration, window Window) {
	if window == (Window{}) {
		return
	}
	header.Set(prefix+"-Used-Percent", formatNumber(window.Percent))
	header.Set(prefix+"-Window-Minutes", formatNumber(length.Minutes()))
	setTime(header, prefix+"-Reset-At", window.ResetsAt)
}

func setTime(header http.Header, name string, t time.Time) {
	if !t.IsZero() {
		header.Set(name, strconv.FormatInt(t.Unix(), 10))
	}
}

func formatNumber(n float64) string {
	return strconv.FormatFloat(n, 'f', -1, 64)
}
