package spec

import (
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"

	"accel/vector"
)

// box converts a token or a list from parser.raw to the Go value that represents it in the type t.
func (p *parser) box(raw any, t vector.Type) any {
	if items, ok := raw.([]any); ok && t.Kind == vector.List {
		values := make([]any, len(items))
		for i, item := range items {
			values[i] = p.box(item, t.Children[0])
		}
		return values
	}
	word, _ := raw.(string)
	if strings.EqualFold(word, "null") {
		return nil
	}
	value, err := valueOf(strings.Trim(word, "'"), t)
	p.fail(err)
	return value
}

func valueOf(word string, t vector.Type) (any, error) {
	switch t.Kind {
	case vector.String:
		return word, nil
	case vector.Bool:
		return strconv.ParseBool(word)
	case vector.Float32:
		x, err := strconv.ParseFloat(word, 32)
		return float32(x), err
	case vector.Float64:
		return strconv.ParseFloat(word, 64)
	case vector.Date:
		day, err := time.Parse(time.DateOnly, word)
		return int32(day.Unix() / 86_400), err
	case vector.TimestampNTZ:
		return valueOf(word+"Z", vector.Timestamp.Type())
	case vector.Timestamp:
		instant, err := time.Parse(time.RFC3339, word)
		return instant.UnixMicro(), err
	case vector.YearMonth:
		return int32(intervalOf(word, map[string]int64{"Y": 12, "M": 1})), nil
	case vector.DayTime:
		return 1_000_000 * intervalOf(word, map[string]int64{"D": 86_400, "H": 3600, "M": 60, "S": 1}), nil
	}
	exact, ok := new(big.Rat).SetString(word)
	if !ok || !exact.Mul(exact, new(big.Rat).SetInt(vector.Pow10[t.Scale].Big())).IsInt() {
		return nil, fmt.Errorf("%s is not a value of %s", word, t)
	}
	wide, _ := vector.Int128FromBig(exact.Num())
	return map[vector.Layout]any{
		vector.LayoutInt8: int8(wide.Lo), vector.LayoutInt16: int16(wide.Lo), vector.LayoutInt32: int32(wide.Lo),
		vector.LayoutInt64: int64(wide.Lo), vector.LayoutInt128: wide,
	}[t.Layout()], nil
}

var intervalPart = regexp.MustCompile(`(\d+)([A-Z])`)

// intervalOf adds up the parts of an ISO 8601 duration.
func intervalOf(word string, units map[string]int64) (total int64) {
	for _, part := range intervalPart.FindAllStringSubmatch(word, -1) {
		count, _ := strconv.ParseInt(part[1], 10, 64)
		total += count * units[part[2]]
	}
	return total
}
