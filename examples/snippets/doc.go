// Package snippets runs the short pieces of Go that stand in the docs.
package snippets
