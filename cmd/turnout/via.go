package main

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/turnout-go/turnout/config"
	"github.com/turnout-go/turnout/route"
)

// providerFlag is --provider, which pins a call.
type providerFlag struct {
	names []string
	flags *pflag.FlagSet
}

func (f *providerFlag) add(cmd *cobra.Command, c *cli) {
	f.flags = cmd.Flags()
	f.flags.StringSliceVarP(&f.names, "provider", "p", nil, "use only this `provider`, or these in order: claude,codex")
	_ = cmd.RegisterFlagCompletionFunc("provider", c.completeProviders)
}

// options pins the call even for an empty flag, which is then an error. A name
// that is not known is left for the call to report.
func (f *providerFlag) options(router *route.Router, task string) []route.Option {
	if !f.flags.Changed("provider") {
		return nil
	}
	known := slices.Concat(router.Names(task), router.Providers(task))
	names := make([]string, len(f.names))
	for i, name := range f.names {
		provider, model, hasModel := strings.Cut(strings.TrimSpace(name), "/")
		resolved, _ := config.Resolve(provider, known)
		names[i] = cmp.Or(resolved, provider)
		if hasModel {
			names[i] += "/" + model
		}
	}
	return []route.Option{route.Via(names...)}
}
