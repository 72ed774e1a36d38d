package route

// Option changes how one call is routed.
type Option func(*options)

type options struct {
	// via is nil for a call that follows its task's chain.
	via []string
}

// Via pins a call to the named providers, which it tries in order. The call
// reaches no other, whatever the task's chain is. Naming none is invalid.
func Via(providers ...string) Option {
	chain := withoutRepeats(providers)
	return func(o *options) { o.via = chain }
}
