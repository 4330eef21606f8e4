package expr_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"accel/expr"
	"accel/substrait"
	"accel/vector"
	"accel/vector/vectortest"
)

func TestAReasonNamesTheCallAsSQLDoes(t *testing.T) {
	table, name := &substrait.Field{Typ: vector.MapOf(long, long)}, &substrait.Field{Typ: str}
	unsupportedFor := func(what, args, result string) string {
		return what + " is not supported natively for arguments of type (" + args + ") and a result of type " + result
	}
	c := &expr.Compiler{Memory: vectortest.Memory(t), HostCalls: true, Disabled: []string{"remainder"}}
	for _, test := range []struct {
		e      substrait.Expr
		reason string
	}{
		{
			call("add", long, x, call("isnull", truth, x)),
			unsupportedFor("the SQL operator +", "bigint, boolean", "bigint"),
		},
		{call("add", long, x), unsupportedFor("the SQL operator +", "bigint", "bigint")},
		{call("add", truth, x, y), unsupportedFor("the SQL operator +", "bigint, bigint", "boolean")},
		{call("case", long, x, x, y), unsupportedFor("the CASE or IF expression", "bigint, bigint, bigint", "bigint")},
		{
			call("equal", truth, table, table),
			unsupportedFor("the SQL operator =", "map<bigint, bigint>, map<bigint, bigint>", "boolean"),
		},
		{
			call(substrait.GetField, long, x, y),
			unsupportedFor("the field access struct.field", "bigint, bigint", "bigint"),
		},
		{call("cast", long, table), "the cast from map<bigint, bigint> to bigint is not supported natively"},
		{call("remainder", long, x, y), "the SQL operator % is disabled by spark.accel.disabledFunctions"},
		{
			call("rlike", truth, name, name),
			"the function rlike is not supported natively here, because its regular expression is not a constant",
		},
		{
			at(1, call("novel", long, x, call("div", long, x, y))),
			"the function novel is not supported natively; the whole operator stays on Spark, " +
				"since computing the arguments natively could raise errors on rows where Spark skips them",
		},
		{at(1, call("coalesce", long, x, call("inner", long, y))), "the function inner is not supported natively"},
	} {
		_, err := c.Compile(test.e)
		require.EqualError(t, err, test.reason)
	}
}
