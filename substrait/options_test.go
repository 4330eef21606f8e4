package substrait_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"accel/substrait"
)

func TestACallMayHaveOnlyDeclaredOptions(t *testing.T) {
	for _, c := range []struct {
		call     substrait.Call
		declared string
		refused  string
	}{
		{substrait.Call{}, "", ""},
		{substrait.Call{Options: map[string]string{"scale": "2"}}, "mode scale", ""},
		{substrait.Call{Options: map[string]string{"zone:Europe/Paris": "rules"}}, "zone:", ""},
		{substrait.Call{HasMode: true}, "mode", ""},
		{substrait.Call{HasMode: true}, "scale", "mode"},
		{substrait.Call{Options: map[string]string{"scale": "2", "strict": "true"}}, "scale", "strict"},
		{substrait.Call{Options: map[string]string{"zone": "UTC"}}, "zone:", "zone"},
	} {
		err := c.call.CheckOptions(c.declared)
		if c.refused == "" {
			require.NoError(t, err)
		} else {
			require.ErrorContains(t, err, "a property, "+c.refused+",")
		}
	}
}
