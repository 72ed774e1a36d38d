//go:build bench && linux

package bench

import "testing"

func TestStream(t *testing.T) {
	var all []*contender
	t.Run("claude", func(t *testing.T) {
		w := newWorkload(t, "claude")
		w.shape = streamed
		all = []*contender{
			{name: "claude: Turnout, warm", client: w.warm(), calls: 40},
			{name: "claude: Agent SDK, `startup()`", client: w.sdk("startup"), calls: 10},
			{name: "claude: Turnout, `warm: 0`", client: w.perCall(), calls: 10},
		}
		w.race(all...)
	})
	t.Run("codex", func(t *testing.T) {
		w := newWorkload(t, "codex")
		w.shape = streamed
		warm := &contender{name: "codex: Turnout, warm", client: w.warm(), calls: 30}
		w.race(warm)
		all = append(all, warm)
	})
	if !t.Failed() {
		publish(t, timesTable(all...))
	}
}

func streamed(c *call) { c.Stream = true }
