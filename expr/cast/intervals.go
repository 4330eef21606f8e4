package cast

import (
	"accel/expr"
	"accel/expr/decimal"
	"accel/substrait"
	"accel/vector"
)

const interval = "interval_year_to_month|interval_day_to_second"

var intervalCasts = []expr.Function{
	withFields("string -> "+interval, "to_interval", func(_ *substrait.Call, to fields) expr.Kernel {
		return expr.CheckedUnary(func(text []byte) (int64, expr.Outcome) {
			value, ok := to.parse(text)
			return value, expr.Unsure.Unless(ok)
		})
	}),
	withFields("integral|decimal -> "+interval, "to_interval", numberToInterval),
	withFields(interval+" -> integral", "from_interval", intervalToInteger),
	withFields(interval+" -> decimal", "from_interval", intervalToDecimal),
}

func withFields(signature, option string, kernel func(*substrait.Call, fields) expr.Kernel) expr.Function {
	return bound(signature, unlessTry, func(b *expr.Binding) (expr.Body, error) {
		f, err := fieldsOf(b.Call, option)
		if err != nil {
			return nil, err
		}
		return kernel(b.Call, f), nil
	})
}

// bindIntervalToInterval truncates an interval to a whole number of the target type's last field.
func bindIntervalToInterval(b *expr.Binding) (expr.Body, error) {
	to, err := fieldsOf(b.Call, "to_interval")
	if err != nil {
		return nil, err
	}
	if to.hasFraction() || b.Options["from_interval"] == b.Options["to_interval"] {
		return expr.Kernel(identity), nil
	}
	unit := to.unit()
	return expr.Unary(func(x int64) int64 { return x - x%unit }), nil
}

// exactDigits is the most digits that a number can have for its product with any interval unit to fit in 34 digits.
// Spark's IntervalUtils.decimalToDayTimeInterval multiplies with Scala's BigDecimal, which rounds to 34 digits, so
// longer numbers are left to Spark.
const exactDigits = 23

func numberToInterval(call *substrait.Call, to fields) expr.Kernel {
	scale, unit := call.Args[0].Type().Scale, decimal.Of(vector.Int128Of(to.unit()), 0)
	largest, onOverflow := largestOf(call.Typ), raised(overflow, call)
	return expr.CheckedUnary(func(x vector.Int128) (int64, expr.Outcome) {
		product, fits := decimal.Multiply(decimal.Of(x, scale), unit, vector.MaxPrecision, 0)
		value := int64(product.Lo)
		if !fits || !product.IsInt64() || value < ^largest || value > largest {
			return 0, onOverflow
		}
		return value, expr.Unsure.Unless(x.Fits(exactDigits))
	})
}

func intervalToInteger(call *substrait.Call, from fields) expr.Kernel {
	unit, largest, onOverflow := from.unit(), largestOf(call.Typ), raised(overflow, call)
	return expr.CheckedUnary(func(x int64) (int64, expr.Outcome) {
		x /= unit
		return x, onOverflow.Unless(^largest <= x && x <= largest)
	})
}

func intervalToDecimal(call *substrait.Call, from fields) expr.Kernel {
	unit, scale, onOverflow := from.unit(), 0, raised(expr.DecimalOutOfRange, call)
	if from.hasFraction() {
		unit, scale = 1, microsScale
	}
	return expr.CheckedUnary(func(x int64) (vector.Int128, expr.Outcome) {
		if !vector.Int128Of(x / unit).Fits(vector.MaxPrecision64) {
			return vector.Int128{}, expr.Unsure // Spark 3.5 fails on 19 digits.
		}
		result, fits := decimal.Rescale(decimal.Of(vector.Int128Of(x/unit), scale), call.Typ.Precision, call.Typ.Scale)
		return result, onOverflow.Unless(fits)
	})
}
