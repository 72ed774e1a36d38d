package registry

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestALookupDoesNotWaitForAWriter(t *testing.T) {
	task := Task[int, int]{Name: "same"}
	var r Registry
	require.NoError(t, r.Register("a", task.BindFunc(func(_ context.Context, in int) (int, error) { return in, nil })))

	r.writing.Lock()
	defer r.writing.Unlock()
	_, err := Lookup(&r, task, "a")
	require.NoError(t, err)
}
