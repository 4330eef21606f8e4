package op

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"accel/memory"
)

func TestAWaiterGivesUpOnAStalledBuild(t *testing.T) {
	shared := NewShared(memory.NewLimit(0))
	shared.MaxWait = 50 * time.Millisecond
	value, done, err := shared.Get(t.Context(), "key", func(*memory.Account) (any, error) {
		_, _, err := shared.Get(t.Context(), "key", nil)
		return err, nil
	})
	require.NoError(t, err)
	require.Equal(t, ErrStillBuilding, value)
	done()
	require.True(t, shared.DropUnused())
}
