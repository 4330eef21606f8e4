package substrait

import (
	"errors"
	"fmt"

	pb "github.com/substrait-io/substrait-protobuf/go/substraitpb"
	"google.golang.org/protobuf/proto"

	"accel/vector"
)

const (
	microsPrecision = 6
	// variantVariation is the type variation that makes a struct of two binaries a VARIANT.
	variantVariation = 1
)

// DecodeType converts a Substrait type.
func DecodeType(t *pb.Type) (vector.Type, error) {
	switch k := t.GetKind().(type) {
	case *pb.Type_Bool:
		return vector.Bool.Type(), nil
	case *pb.Type_I8_:
		return vector.Int8.Type(), nil
	case *pb.Type_I16_:
		return vector.Int16.Type(), nil
	case *pb.Type_I32_:
		return vector.Int32.Type(), nil
	case *pb.Type_I64_:
		return vector.Int64.Type(), nil
	case *pb.Type_Fp32:
		return vector.Float32.Type(), nil
	case *pb.Type_Fp64:
		return vector.Float64.Type(), nil
	case *pb.Type_String_, *pb.Type_Varchar, *pb.Type_FixedChar_:
		return vector.String.Type(), nil
	case *pb.Type_Binary_, *pb.Type_FixedBinary_:
		return vector.Binary.Type(), nil
	case *pb.Type_Date_:
		return vector.Date.Type(), nil
	case *pb.Type_IntervalYear_:
		return vector.YearMonth.Type(), nil
	case *pb.Type_IntervalDay_:
		return vector.DayTime.Type(), nil
	case *pb.Type_UserDefined_:
		return vector.Null.Type(), nil
	case *pb.Type_Decimal_:
		return decimalType(k.Decimal.GetPrecision(), k.Decimal.GetScale())
	case *pb.Type_PrecisionTimestamp_:
		return timestampType(vector.TimestampNTZ, k.PrecisionTimestamp.GetPrecision())
	case *pb.Type_PrecisionTimestampTz:
		return timestampType(vector.Timestamp, k.PrecisionTimestampTz.GetPrecision())
	case *pb.Type_List_:
		return nestedType(vector.List, k.List.GetType())
	case *pb.Type_Map_:
		return nestedType(vector.Map, k.Map.GetKey(), k.Map.GetValue())
	case *pb.Type_Struct_:
		if k.Struct.GetTypeVariationReference() == variantVariation {
			return vector.Variant.Type(), nil
		}
		return nestedType(vector.Struct, k.Struct.GetTypes()...)
	}
	return vector.Type{}, unsupported("type", t)
}

func decimalType(precision, scale int32) (vector.Type, error) {
	t := vector.DecimalOf(int(precision), int(scale))
	if precision < 1 || precision > vector.MaxPrecision || scale < 0 || scale > precision {
		return t, fmt.Errorf("the type %s is not supported", t)
	}
	return t, nil
}

func timestampType(kind vector.Kind, precision int32) (vector.Type, error) {
	if precision != microsPrecision {
		return kind.Type(), fmt.Errorf("timestamps of precision %d are not supported, only microseconds", precision)
	}
	return kind.Type(), nil
}

func nestedType(kind vector.Kind, children ...*pb.Type) (vector.Type, error) {
	types, err := each(children, DecodeType)
	return vector.Type{Kind: kind, Children: types}, err
}

// decodeNamedStruct returns a struct type with the names of its fields at every depth.
func decodeNamedStruct(schema *pb.NamedStruct) (vector.Type, error) {
	t, err := nestedType(vector.Struct, schema.GetStruct().GetTypes()...)
	if err != nil {
		return t, err
	}
	if rest, ok := AssignNames(&t, schema.GetNames()); !ok || len(rest) > 0 {
		return t, errors.New("the schema does not have one name for each field")
	}
	return t, nil
}

// AssignNames gives names to the struct fields in t, in the depth-first order of Substrait's NamedStruct. It returns
// the names that are left over. ok is false if there are too few names.
func AssignNames(t *vector.Type, names []string) (rest []string, ok bool) {
	for i := range t.Children {
		if t.Kind == vector.Struct {
			if len(names) == 0 {
				return nil, false
			}
			t.Names, names = append(t.Names, names[0]), names[1:]
		}
		if names, ok = AssignNames(&t.Children[i], names); !ok {
			return nil, false
		}
	}
	return names, true
}

// EncodeType is the inverse of DecodeType. Every type comes out nullable.
func EncodeType(t vector.Type) *pb.Type {
	const nullable = pb.Type_NULLABILITY_NULLABLE
	children := make([]*pb.Type, len(t.Children))
	for i, child := range t.Children {
		children[i] = EncodeType(child)
	}
	out := &pb.Type{}
	switch t.Kind {
	case vector.Null:
		out.Kind = &pb.Type_UserDefined_{UserDefined: &pb.Type_UserDefined{Nullability: nullable}}
	case vector.Bool:
		out.Kind = &pb.Type_Bool{Bool: &pb.Type_Boolean{Nullability: nullable}}
	case vector.Int8:
		out.Kind = &pb.Type_I8_{I8: &pb.Type_I8{Nullability: nullable}}
	case vector.Int16:
		out.Kind = &pb.Type_I16_{I16: &pb.Type_I16{Nullability: nullable}}
	case vector.Int32:
		out.Kind = &pb.Type_I32_{I32: &pb.Type_I32{Nullability: nullable}}
	case vector.Int64:
		out.Kind = &pb.Type_I64_{I64: &pb.Type_I64{Nullability: nullable}}
	case vector.Float32:
		out.Kind = &pb.Type_Fp32{Fp32: &pb.Type_FP32{Nullability: nullable}}
	case vector.Float64:
		out.Kind = &pb.Type_Fp64{Fp64: &pb.Type_FP64{Nullability: nullable}}
	case vector.Decimal:
		out.Kind = &pb.Type_Decimal_{
			Decimal: &pb.Type_Decimal{Precision: int32(t.Precision), Scale: int32(t.Scale), Nullability: nullable},
		}
	case vector.String:
		out.Kind = &pb.Type_String_{String_: &pb.Type_String{Nullability: nullable}}
	case vector.Binary:
		out.Kind = &pb.Type_Binary_{Binary: &pb.Type_Binary{Nullability: nullable}}
	case vector.Date:
		out.Kind = &pb.Type_Date_{Date: &pb.Type_Date{Nullability: nullable}}
	case vector.Timestamp:
		out.Kind = &pb.Type_PrecisionTimestampTz{
			PrecisionTimestampTz: &pb.Type_PrecisionTimestampTZ{Precision: microsPrecision, Nullability: nullable},
		}
	case vector.TimestampNTZ:
		out.Kind = &pb.Type_PrecisionTimestamp_{
			PrecisionTimestamp: &pb.Type_PrecisionTimestamp{Precision: microsPrecision, Nullability: nullable},
		}
	case vector.YearMonth:
		out.Kind = &pb.Type_IntervalYear_{IntervalYear: &pb.Type_IntervalYear{Nullability: nullable}}
	case vector.DayTime:
		out.Kind = &pb.Type_IntervalDay_{
			IntervalDay: &pb.Type_IntervalDay{Precision: proto.Int32(microsPrecision), Nullability: nullable},
		}
	case vector.List:
		out.Kind = &pb.Type_List_{List: &pb.Type_List{Type: children[0], Nullability: nullable}}
	case vector.Map:
		out.Kind = &pb.Type_Map_{Map: &pb.Type_Map{Key: children[0], Value: children[1], Nullability: nullable}}
	case vector.Struct, vector.Variant:
		out.Kind = &pb.Type_Struct_{Struct: &pb.Type_Struct{
			Types: children, Nullability: nullable, TypeVariationReference: variationOf(t),
		}}
	}
	return out
}

func variationOf(t vector.Type) uint32 {
	return uint32(variantVariation * vector.Bit(t.Kind == vector.Variant))
}

// unsupported returns an error that names the kind of a relation, expression or type, which is the field that is set in
// the message's first oneof.
func unsupported(what string, message proto.Message) error {
	m := message.ProtoReflect()
	if field := m.WhichOneof(m.Descriptor().Oneofs().Get(0)); field != nil {
		return fmt.Errorf("the %s %s is not supported", what, field.Name())
	}
	return fmt.Errorf("the %s is missing", what)
}

// each converts all items, or stops at the first error.
func each[In, Out any](items []In, convert func(In) (Out, error)) ([]Out, error) {
	out := make([]Out, len(items))
	for i, item := range items {
		var err error
		if out[i], err = convert(item); err != nil {
			return nil, err
		}
	}
	return out, nil
}
