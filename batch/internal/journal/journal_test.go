package journal_test

import (
	"database/sql"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/turnout-go/turnout/batch/internal/journal"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestAFailureHidesNoResult(t *testing.T) {
	j, err := journal.Write(t.Context(), filepath.Join(t.TempDir(), "j.db"))
	require.NoError(t, err)
	defer j.Close()
	for _, failed := range []bool{true, false, true} {
		require.NoError(t, j.Add(journal.Entry{Failed: failed}))
	}
	assert.EqualValues(t, 2, j.Find(journal.Key{}))
}

func TestAFullDiskIsToldFromOtherFailures(t *testing.T) {
	db, err := sql.Open("sqlite", filepath.Join(t.TempDir(), "j.db"))
	require.NoError(t, err)
	defer db.Close()
	_, err = db.ExecContext(t.Context(), "PRAGMA max_page_count = 1; CREATE TABLE t (a)")
	assert.True(t, journal.IsDiskFailure(err))
	_, err = db.ExecContext(t.Context(), "nonsense")
	assert.False(t, journal.IsDiskFailure(err))
}
