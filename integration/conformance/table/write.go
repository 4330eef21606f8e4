package table

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"accel/substrait"
	"accel/vector"
)

// longOption is the length from which an option's value is written once, on a "text" line, and referred to by name.
const longOption = 80

// String returns the text that Parse reads.
func (f *File) String() string {
	var w writer
	fmt.Fprintf(&w, "version %d\nspark %s\n", Version, f.Spark)
	for _, table := range f.Tables {
		w.WriteString("\ntable\n")
		for i, column := range table {
			head := typeText(column.Type)
			if column.Call != nil {
				head = w.expr(column.Call)
			}
			fmt.Fprintf(&w, "#%d %s = %s\n", i, head, valuesText(column.Type, column.Values))
		}
	}
	return w.String()
}

type writer struct {
	strings.Builder
	texts []string
}

func (w *writer) expr(e substrait.Expr) string {
	t := typeText(e.Type())
	switch e := e.(type) {
	case *substrait.Literal:
		return t + " " + Text(e.Typ, e.Value)
	case *substrait.Parameter:
		return fmt.Sprintf("%s $%d.%d", t, e.StepsOut, e.Index)
	case *substrait.Call:
		var parts []string
		for _, arg := range e.Args {
			parts = append(parts, w.expr(arg))
		}
		if e.Mode != substrait.Legacy {
			parts = append(parts, fmt.Sprintf("mode=%q", e.Mode))
		}
		for _, name := range slices.Sorted(maps.Keys(e.Options)) {
			parts = append(parts, name+"="+w.option(e.Options[name]))
		}
		return fmt.Sprintf("%s %s(%s)", t, e.Name, strings.Join(parts, ", "))
	}
	return e.String()
}

func (w *writer) option(value string) string {
	if len(value) < longOption {
		return strconv.Quote(value)
	}
	if !slices.Contains(w.texts, value) {
		fmt.Fprintf(w, "text @%d %q\n", len(w.texts), value)
		w.texts = append(w.texts, value)
	}
	return fmt.Sprint("@", slices.Index(w.texts, value))
}

var kindWords = strings.NewReplacer("interval year to month", "year_month", "interval day to second", "day_time")

func typeText(t vector.Type) string { return kindWords.Replace(t.String()) }

// Text writes one value. Two values of a type have the same text only if they are the same.
func Text(t vector.Type, value any) string {
	switch x := value.(type) {
	case nil:
		return "null"
	case Raises:
		return "!" + string(x)
	case string:
		return strconv.Quote(x)
	case vector.Entries:
		pairs := make([]string, len(x.Keys))
		for i, key := range x.Keys {
			pairs[i] = Text(t.Children[0], key) + " " + Text(t.Children[1], x.Values[i])
		}
		return "{" + strings.Join(pairs, ", ") + "}"
	case []any:
		if t.Kind == vector.List {
			return "[" + valuesText(t.Children[0], x) + "]"
		}
		fields := make([]string, len(x))
		for i, field := range x {
			fields[i] = Text(t.Children[i], field)
		}
		return "[" + strings.Join(fields, " ") + "]"
	}
	return withPoint(fmt.Sprint(value), t.Scale)
}

func valuesText(t vector.Type, values []any) string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = Text(t, value)
	}
	return strings.Join(texts, " ")
}

// withPoint inserts a decimal point before the last scale digits, and drops trailing zeros from the fraction.
func withPoint(unscaled string, scale int) string {
	if scale == 0 {
		return unscaled
	}
	digits := strings.TrimPrefix(unscaled, "-")
	sign := unscaled[:len(unscaled)-len(digits)]
	digits = strings.Repeat("0", max(0, scale+1-len(digits))) + digits
	point := len(digits) - scale
	return sign + digits[:point] + strings.TrimRight("."+digits[point:], "0.")
}
