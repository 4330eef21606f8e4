package substrait

import (
	"fmt"
	"slices"
	"strings"
)

// CheckOptions returns an error if the call has an option that is in none of the declared lists, each of which has
// spaces between its names. The name "zone:" stands for the rules of any time zone, such as "zone:Europe/Paris".
func (c *Call) CheckOptions(declared ...string) error {
	if len(c.Options) == 0 && !c.HasMode {
		return nil
	}
	known := strings.Fields(strings.Join(declared, " "))
	var unknown []string
	if c.HasMode && !slices.Contains(known, "mode") {
		unknown = append(unknown, "mode")
	}
	for name := range c.Options {
		if !slices.Contains(known, strings.SplitAfter(name, ":")[0]) {
			unknown = append(unknown, name)
		}
	}
	if len(unknown) > 0 {
		return fmt.Errorf("it has a property, %s, that Accel does not know", slices.Min(unknown))
	}
	return nil
}
