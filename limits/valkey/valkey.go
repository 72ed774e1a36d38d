// Package valkey shares lanes between processes, through a Valkey or Redis server.
// Link it with [Module], and set limits.store to the server's URL.
package valkey

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"go.uber.org/fx"

	"github.com/turnout-go/turnout/limits"
)

// layout is the version of the keys and values, and part of every key.
const layout = "v1"

var (
	//go:embed shared.lua
	sharedLua string
	//go:embed admit.lua
	admitLua string
	//go:embed settle.lua
	settleLua string
	//go:embed renew.lua
	renewLua string

	admit  = redis.NewScript(sharedLua + admitLua)
	settle = redis.NewScript(sharedLua + settleLua)
	renew  = redis.NewScript(sharedLua + renewLua)
)

// Module lets the config set limits.store.
var Module = fx.Supply(limits.StoreOpener(func(url, name string) (limits.ClosingStore, error) {
	return Open(url, name)
}))

// Store is a [limits.Store] on a server. Each of its methods is one round trip.
type Store struct {
	client *redis.Client
	prefix string
}

// Open returns the store at a redis://, rediss:// or unix:// URL. It connects when
// it is used. Those with the same name share their lanes, and "" means "turnout".
func Open(url, name string) (*Store, error) {
	if rest, ok := strings.CutPrefix(url, "valkey"); ok {
		url = "redis" + rest
	}
	options, err := redis.ParseURL(url)
	if err != nil {
		// The library's error can quote the password.
		return nil, errors.New(`want a URL such as "redis://localhost:6379/0"`)
	}
	// A script that is sent twice counts twice, and calls go on without the store.
	options.MaxRetries = -1
	options.ContextTimeoutEnabled = true
	dialQuietly(options)
	return &Store{client: redis.NewClient(options), prefix: "{" + cmp.Or(name, "turnout") + "}:" + layout + ":"}, nil
}

// Admit takes all that a ticket asks for, or nothing.
func (s *Store) Admit(ctx context.Context, ticket limits.Ticket) (limits.Verdict, error) {
	var verdict limits.Verdict
	answer, err := run(ctx, s, admit, ticket)
	if err == nil {
		err = json.Unmarshal([]byte(answer), &verdict)
	}
	return verdict, err
}

// Settle ends a lease, and corrects what was reserved.
func (s *Store) Settle(ctx context.Context, settlement limits.Settlement) error {
	_, err := run(ctx, s, settle, settlement)
	return err
}

// Renew has the leases last for another length.
func (s *Store) Renew(ctx context.Context, leases []limits.Lease, length time.Duration) error {
	_, err := run(ctx, s, renew, struct {
		Leases []limits.Lease `json:"leases"`
		Length time.Duration  `json:"length"`
	}{append([]limits.Lease{}, leases...), length})
	return err
}

// Spent returns the count of each budget.
func (s *Store) Spent(ctx context.Context, keys []string) ([]int64, error) {
	names := make([]string, len(keys))
	for i, key := range keys {
		names[i] = s.prefix + "budget:" + key
	}
	counts, err := s.client.MGet(ctx, names...).Result()
	spent := make([]int64, len(counts))
	for i, count := range counts {
		text, _ := count.(string)
		spent[i], _ = strconv.ParseInt(text, 10, 64) // One with no count has spent nothing.
	}
	return spent, err
}

// Close drops the connections.
func (s *Store) Close() error { return s.client.Close() }

func run[Request any](ctx context.Context, s *Store, script *redis.Script, request Request) (string, error) {
	encoded, err := json.Marshal(request)
	if err != nil {
		return "", err
	}
	return script.Run(ctx, s.client, []string{s.prefix}, encoded, limits.RateWindow.Milliseconds(), limits.TurnLife.Milliseconds()).Text()
}
