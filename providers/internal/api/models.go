package api

import (
	"cmp"
	"slices"
	"strings"
)

// A family is the models of one vendor.
type family struct {
	vendor string
	// owners are the ways to write it before a slash.
	owners []string
	// names begin the ids of its models.
	names []string
	// open models may be run by any host.
	open bool
}

// The first that fits decides.
var families = []family{
	{names: []string{"gpt-oss", "gemma"}, open: true},
	{vendor: "anthropic", owners: []string{"anthropic"}, names: []string{"claude-", "opus", "sonnet", "haiku", "fable"}},
	{vendor: "openai", owners: []string{"openai"}, names: []string{"gpt-", "chatgpt-", "codex-", "ft:", "o1", "o3", "o4", "o5"}},
	{vendor: "google", owners: []string{"google", "gemini"}, names: []string{"gemini-"}},
	{vendor: "xai", owners: []string{"x-ai", "xai"}, names: []string{"grok-"}},
	{vendor: "deepseek", owners: []string{"deepseek"}, names: []string{"deepseek-"}, open: true},
	{
		vendor: "mistral", owners: []string{"mistral", "mistralai"}, open: true,
		names: []string{"mistral-", "ministral-", "magistral-", "codestral-", "devstral-", "pixtral-"},
	},
}

// familyOf also returns the id without its vendor's prefix.
func familyOf(id string) (family, string) {
	owner, name, prefixed := strings.Cut(id, "/")
	if !prefixed {
		owner, name = "", id
	}
	owner, lower := strings.ToLower(owner), strings.ToLower(name)
	for _, f := range families {
		byName := slices.ContainsFunc(f.names, func(start string) bool { return strings.HasPrefix(lower, start) })
		if byName && (!prefixed || f.vendor == "") || slices.Contains(f.owners, owner) {
			return f, name
		}
	}
	return family{open: true}, id
}

// Model returns the host's name for the model that a request names. The id of a
// model that the host cannot have is never sent: it gets the default instead.
func (c *Client) Model(requested string) string {
	if mapped, ok := c.Config.ModelMap[requested]; ok {
		return c.withoutOwnPrefix(mapped)
	}
	byDefault := cmp.Or(c.Config.Model, c.Host.Model)
	if requested == "" || requested == byDefault {
		return c.withoutOwnPrefix(byDefault)
	}

	f, _ := familyOf(requested)
	isOwn := f.vendor != "" && f.vendor == c.Host.Vendor
	isOpen := f.open && (c.Host.OpenModels || !c.AtVendor)
	if c.Host.EveryVendor && strings.Contains(requested, "/") || !c.Host.EveryVendor && (isOwn || isOpen) {
		return c.withoutOwnPrefix(requested)
	}
	return c.withoutOwnPrefix(byDefault)
}

// withoutOwnPrefix leaves the prefix for another host, such as a router that goes by it.
func (c *Client) withoutOwnPrefix(id string) string {
	if !strings.Contains(id, "/") || id == c.Config.Model && !c.AtVendor {
		return id
	}
	if f, name := familyOf(id); f.vendor != "" && f.vendor == c.Host.Vendor {
		return name
	}
	return id
}
