// Command record is the second step of scripts/record-conformance: it converts the recordings that Spark made into the
// text format of package table. Recorder.scala describes the format of the recordings. Their plans are decoded by the
// same decoder that the sidecar uses. Given a third argument, it writes only what differs from the tables to that file.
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
	if len(os.Args) != 3 && len(os.Args) != 4 {
		log.Fatal("usage: record RECORDINGS TABLES [DIFFERENCES]")
	}
	recordings, err := filepath.Glob(filepath.Join(os.Args[1], "*"))
	if err == nil && len(os.Args) == 3 {
		err = writeTables(recordings, os.Args[2])
	} else if err == nil {
		err = writeDifferences(recordings, os.Args[2], os.Args[3])
	}
	if err != nil {
		log.Fatal(err)
	}
}

// writeTables writes a file of tables for each recording of the reference version.
func writeTables(recordings []string, folder string) error {
	for _, recording := range recordings {
		file, err := read(recording)
		if err != nil {
			return fmt.Errorf("%s: %w", recording, err)
		}
		for i, t := range file.Tables {
			file.Tables[i] = sample(t)
		}
		if len(file.Tables) > 0 {
			name := filepath.Join(folder, filepath.Base(recording)+".txt")
			if err := os.WriteFile(name, []byte(file.String()), 0o644); err != nil {
				return err
			}
		}
	}
	return nil
}

// writeDifferences writes one file with the results of another version that differ from the tables in a folder.
func writeDifferences(recordings []string, folder, to string) error {
	known, err := readReference(folder)
	if err != nil {
		return err
	}
	var differences table.File
	for _, recording := range recordings {
		file, err := read(recording)
		if err != nil {
			return fmt.Errorf("%s: %w", recording, err)
		}
		differences.Spark = file.Spark
		for _, t := range file.Tables {
			differences.Tables = append(differences.Tables, known.differences(t)...)
		}
	}
	return os.WriteFile(to, []byte(differences.String()), 0o644)
}

func read(from string) (*table.File, error) {
	data, err := os.ReadFile(from)
	if err != nil {
		return nil, err
	}
	in, messages := bytes.NewReader(data), protodelim.UnmarshalOptions{MaxSize: -1}
	var version pb.Expression_Literal
	if err := messages.UnmarshalFrom(in, &version); err != nil {
		return nil, err
	}
	var tables merger
	for in.Len() > 0 {
		var plan pb.Plan
		var columns pb.Expression_Literal
		for _, message := range []proto.Message{&plan, &columns} {
			if err := messages.UnmarshalFrom(in, message); err != nil {
				return nil, err
			}
		}
		recorded, err := decode(&plan, columns.GetStruct().GetFields())
		if err != nil {
			return nil, err
		}
		tables.add(recorded)
	}
	file := &table.File{Spark: version.GetString_()}
	for _, merged := range tables {
		file.Tables = append(file.Tables, withoutUnread(merged.Table))
	}
	return file, nil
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
