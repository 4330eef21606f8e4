package json

import (
	"encoding/json"
	"errors"

	"accel/substrait"
)

// fieldNames lists the names of all struct fields in a type, since a vector.Type has no names. The names of a struct's
// own fields come first, followed by the names nested in each of those fields in turn. The plugin sends the list as a
// JSON array in the call's option "names".
type fieldNames []string

func namesOf(call *substrait.Call) (names fieldNames, err error) {
	err = json.Unmarshal([]byte(call.Options["names"]), &names)
	return names, err
}

func (f *fieldNames) take(n int) ([]string, error) {
	if n > len(*f) {
		return nil, errors.New("the plan does not name every struct field of its JSON schema")
	}
	names := (*f)[:n]
	*f = (*f)[n:]
	return names, nil
}
