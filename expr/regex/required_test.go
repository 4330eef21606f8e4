package regex

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRequired(t *testing.T) {
	for pattern, want := range map[string][][]string{
		`disk (full|error) \d+`:  {{"disk "}, {"full", "error"}, {" "}},
		`^a.b\.c$`:               {{"a"}, {"b.c"}},
		`(?i)Time[oO]ut`:         {{"timeout"}},
		`ab?cd*ef+gh{2}i{0,2}j`:  {{"a"}, {"c"}, {"ef"}, {"gh"}, {"j"}},
		`(abc)?(de)+(?:fg){0,3}`: {{"de"}},
		`a(?!bc)d(?<=xd)`:        {{"a"}, {"d"}},
		`a.long|b(c|d)ef`:        {{"long", "ef"}},
		`\Q(é*\E[xy][^z]`:        {{"(é*"}},
		`a\x{fffd}b`:             {{"a"}, {"b"}},
		`abc|`:                   nil,
		`abc|\d`:                 nil,
		`(abc`:                   nil,
	} {
		require.Equal(t, want, Required(pattern), pattern)
	}
}
