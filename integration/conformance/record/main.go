// Command record is the second step of scripts/record-conformance: it converts the recordings that Spark made into the
// text format of package table. Recorder.scala describes the format of the recordings. Their plans are decoded by the
// same decoder that the sidecar uses.
package main

import (
	"bytes"
	"fmt"
	"log"
	"os"
	"path/filepath"

	pb "github.com/substrait-io/substrait-protobuf/go/substraitpb"
	"google.golang.org/protobuf/encoding/protodelim"
	"google.golang.org/protobuf/proto"

	"accel/integration/conformance/table"
	"accel/substrait"
	"accel/vector"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: record RECORDINGS TABLES")
	}
	recordings, err := os.ReadDir(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	for _, recording := range recordings {
		from, to := filepath.Join(os.Args[1], recording.Name()),
			filepath.Join(os.Args[2], recording.Name()+".txt")
		if err := convert(from, to); err != nil {
			log.Fatalf("%s: %v", recording.Name(), err)
		}
	}
}

func convert(from, to string) error {
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	in, messages := bytes.NewReader(data), protodelim.UnmarshalOptions{MaxSize: -1}
	var version pb.Expression_Literal
	if err := messages.UnmarshalFrom(in, &version); err != nil {
		return err
	}
	var tables merger
	for in.Len() > 0 {
		var plan pb.Plan
		var columns pb.Expression_Literal
		for _, message := range []proto.Message{&plan, &columns} {
			if err := messages.UnmarshalFrom(in, message); err != nil {
				return err
			}
		}
		recorded, err := decode(&plan, columns.GetStruct().GetFields())
		if err != nil {
			return err
		}
		tables.add(recorded)
	}
	if len(tables) == 0 {
		return nil
	}
	file := table.File{Spark: version.GetString_()}
	for _, merged := range tables {
		file.Tables = append(file.Tables, sample(withoutUnread(merged.Table)))
	}
	return os.WriteFile(to, []byte(file.String()), 0o644)
}

// decode converts one recorded query to a table. Its calls are whole nested expressions over the input columns.
func decode(plan *pb.Plan, columns []*pb.Expression_Literal) (table.Table, error) {
	data, err := proto.Marshal(plan)
	if err != nil {
		return nil, err
	}
	rel, err := substrait.Decode(data)
	if err != nil {
		return nil, err
	}
	project, ok := rel.(*substrait.Project)
	if !ok || len(project.Exprs) != len(columns) {
		return nil, fmt.Errorf("the plan is not a projection of %d columns: %+v", len(columns), rel)
	}
	var t table.Table
	for i, e := range project.Exprs {
		column := table.Column{Type: e.Type()}
		if column.Call, ok = e.(*substrait.Call); !ok && i >= len(project.Inputs[0].Common().Schema) {
			continue
		}
		if column.Values, err = unbox(columns[i].GetStruct().GetFields()); err != nil {
			return nil, err
		}
		t = append(t, column)
	}
	return t, nil
}

// unbox converts Substrait literals to Go values. Unlike substrait.DecodeLiteral, it allows the elements of a
// collection to differ in type, because a Spark string that is not valid UTF-8 is recorded as binary.
func unbox(literals []*pb.Expression_Literal) (_ []any, err error) {
	values := make([]any, len(literals))
	for i, l := range literals {
		switch kind := l.GetLiteralType().(type) {
		case *pb.Expression_Literal_FixedChar:
			values[i] = table.Raises(kind.FixedChar)
		case *pb.Expression_Literal_List_:
			values[i], err = unbox(kind.List.GetValues())
		case *pb.Expression_Literal_Struct_:
			values[i], err = unbox(kind.Struct.GetFields())
		case *pb.Expression_Literal_Map_:
			values[i], err = unboxMap(kind.Map)
		default:
			var literal *substrait.Literal
			if literal, err = substrait.DecodeLiteral(l); err == nil {
				values[i] = literal.Value
			}
		}
		if err != nil {
			return nil, err
		}
	}
	return values, nil
}

func unboxMap(m *pb.Expression_Literal_Map) (entries vector.Entries, _ error) {
	for _, entry := range m.GetKeyValues() {
		pair, err := unbox([]*pb.Expression_Literal{entry.GetKey(), entry.GetValue()})
		if err != nil {
			return entries, err
		}
		entries.Keys, entries.Values = append(entries.Keys, pair[0]), append(entries.Values, pair[1])
	}
	return entries, nil
}
