package limits_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnout-go/turnout/fault"
	"github.com/turnout-go/turnout/limits"
	"github.com/turnout-go/turnout/registry"
)

const spendFileVariable = "LIMITS_TEST_SPEND_FILE"

func onFile(path string) (*limits.Lanes, *limits.Lane) {
	return configured(limits.Config{Budgets: tenADay(), SpendFile: path})
}

func TestSpendOutlivesARestartAndACrash(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "new", "spend.json")
		_, lane := onFile(path)
		reserve(t, lane, registry.Cost{USD: 5}).Settle(nil, &registry.Cost{USD: 1})
		reserve(t, lane, registry.Cost{USD: 6})
		require.NoError(t, os.WriteFile(path+".new", []byte(`{"vers`), 0o600))

		lanes, lane := onFile(path)
		assertSpent(t, lanes, 7)
		require.ErrorIs(t, use(t, lane, registry.Cost{USD: 4}), fault.Budget)
		require.NoError(t, use(t, lane, registry.Cost{USD: 3}))
	})
}

// spendAll is another process's main. It prints a dot for each call that is
// admitted, and dies before it settles any.
func spendAll(path string) {
	_, lane := configured(limits.Config{Budgets: []limits.Budget{{USD: 100, Per: limits.Month}}, SpendFile: path})
	var calls sync.WaitGroup
	for range 80 {
		calls.Go(func() {
			if lane.Acquire(context.Background(), &limits.Slot{Estimate: &registry.Cost{USD: 1}}) == nil {
				fmt.Print(".")
			}
		})
	}
	calls.Wait()
}

func TestProcessesOnOneFileCannotPassABudget(t *testing.T) {
	self, err := os.Executable()
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "spend.json")
	var outputs [2]bytes.Buffer
	var running sync.WaitGroup
	for i := range outputs {
		process := exec.Command(self)
		process.Env, process.Stdout = []string{spendFileVariable + "=" + path}, &outputs[i]
		running.Go(func() { assert.NoError(t, process.Run()) })
	}
	running.Wait()
	assert.Equal(t, strings.Repeat(".", 100), outputs[0].String()+outputs[1].String())
}

func TestAVersionOneFileIsRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		require.NoError(t, os.CopyFS(dir, os.DirFS("testdata")))
		budgets := append(tenADay(), limits.Budget{USD: 5, Per: limits.Month, Provider: "a", ListCost: true})
		lanes, _ := configured(limits.Config{Budgets: budgets, SpendFile: filepath.Join(dir, "spend-v1.json")})
		assertSpent(t, lanes, 7.5, 2)
	})
}

func TestADamagedFileRefusesCallsAndIsLeftAlone(t *testing.T) {
	for name, damaged := range map[string]string{
		"empty":           "",
		"cut short":       `{"version": 1, "budg`,
		"no counts":       `{"version": 1}`,
		"a later version": `{"version": 2, "budgets": {}}`,
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				path := filepath.Join(t.TempDir(), "spend.json")
				lanes, lane := onFile(path)
				underWay := reserve(t, lane, registry.Cost{USD: 3})
				backup, err := os.ReadFile(path)
				require.NoError(t, err)
				require.NoError(t, os.WriteFile(path, []byte(damaged), 0o600))

				underWay.Settle(nil, &registry.Cost{USD: 1})
				err = use(t, lane, registry.Cost{USD: 1})
				require.ErrorIs(t, err, fault.Budget)
				require.ErrorContains(t, err, path+" is not a spend file of version 1: restore it")
				_, err = lanes.Spend(t.Context())
				require.ErrorContains(t, err, path)
				left, err := os.ReadFile(path)
				require.NoError(t, err)
				assert.Equal(t, damaged, string(left))

				require.NoError(t, os.WriteFile(path, backup, 0o600))
				assertSpent(t, lanes, 3)
			})
		})
	}
}
