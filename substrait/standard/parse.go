package standard

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	pb "github.com/substrait-io/substrait-protobuf/go/substraitpb"
	"github.com/substrait-io/substrait-protobuf/go/substraitpb/extensions"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"accel/substrait"
)

// MaxPlanBytes is the size of the largest plan that is read.
const MaxPlanBytes = 4 << 20

const urnPrefix = "extension:io.substrait:"

// families lists the standard extensions of which at least one function is supported.
var families = strings.Fields(`functions_aggregate_approx functions_aggregate_decimal_output functions_aggregate_generic
	functions_arithmetic functions_arithmetic_decimal functions_boolean functions_comparison functions_datetime
	functions_list functions_logarithmic functions_rounding functions_rounding_decimal functions_string`)

// parse reads a binary or a JSON plan. It converts extension declarations by URI, which older versions of Substrait
// use, to URNs.
func parse(data []byte) (*pb.Plan, error) {
	if len(data) > MaxPlanBytes {
		return nil, fmt.Errorf("the plan has more than %d bytes, which is the limit", MaxPlanBytes)
	}
	// A leading brace does not prove that the plan is JSON, because a binary plan can begin with the bytes of a line
	// feed and a brace.
	text, _ := (&encoding.Decoder{Transformer: unicode.BOMOverride(encoding.Nop.NewDecoder())}).Bytes(data)
	braced := bytes.HasPrefix(bytes.TrimSpace(text), []byte("{"))
	var plan pb.Plan
	var uris uriDeclarations
	var err error
	if !braced || !json.Valid(text) {
		if uris, err = parseBinary(data, &plan); err == nil {
			braced = false
		}
	}
	if braced {
		uris, err = parseJSON(text, &plan)
	}
	switch {
	case err == nil:
		uris.moveTo(&plan)
		return &plan, nil
	case strings.Contains(err.Error(), "exceeded max"):
		return nil, fmt.Errorf("the plan nests deeper than %d levels, which is the limit", substrait.MaxPlanDepth)
	}
	return nil, fmt.Errorf("not a Substrait plan, binary or JSON: %w", err)
}

// uriDeclarations holds the fields by which older versions of Substrait name extensions. The current protobuf messages
// lack those fields, so they are read separately.
type uriDeclarations struct {
	byAnchor map[uint32]string
	// references has, for each of the plan's declarations, the anchor of the URI that it refers to.
	references []uint32
}

func parseBinary(data []byte, plan *pb.Plan) (uriDeclarations, error) {
	uris := uriDeclarations{byAnchor: map[uint32]string{}}
	if err := (proto.UnmarshalOptions{RecursionLimit: substrait.MaxPlanDepth}).Unmarshal(data, plan); err != nil {
		return uris, err
	}
	for _, field := range firstFields(plan, protowire.BytesType) {
		var uri extensions.SimpleExtensionURN // The old URI message has the same two fields as this one.
		body, _ := protowire.ConsumeBytes(field)
		if err := proto.Unmarshal(body, &uri); err != nil {
			return uris, err
		}
		uris.byAnchor[uri.GetExtensionUrnAnchor()] = uri.GetUrn()
	}
	for _, declaration := range plan.GetExtensions() {
		var anchor uint64
		for _, field := range firstFields(declaration.GetExtensionFunction(), protowire.VarintType) {
			anchor, _ = protowire.ConsumeVarint(field)
		}
		uris.references = append(uris.references, uint32(anchor))
	}
	plan.ProtoReflect().SetUnknown(nil)
	return uris, nil
}

// firstFields returns the encoded values of field number 1, of the wire type want, among the fields that protobuf did
// not recognize in a message. Older versions of Substrait keep their extension URIs, and references to them, there.
func firstFields(message proto.Message, want protowire.Type) (values [][]byte) {
	for rest := message.ProtoReflect().GetUnknown(); len(rest) > 0; {
		number, kind, size := protowire.ConsumeField(rest)
		if size < 0 {
			break
		}
		if _, _, tag := protowire.ConsumeTag(rest); number == 1 && kind == want {
			values = append(values, rest[tag:size])
		}
		rest = rest[size:]
	}
	return values
}

// object is a JSON object whose keys may be in either of protobuf's spellings, snake_case or camelCase.
type object map[string]json.RawMessage

// take removes a key, given in snake case, and decodes its value if it has one.
func (o object) take(key string, into any) error {
	for spelling, value := range o {
		if strings.EqualFold(strings.ReplaceAll(spelling, "_", ""), strings.ReplaceAll(key, "_", "")) {
			delete(o, spelling)
			return json.Unmarshal(value, into)
		}
	}
	return nil
}

func parseJSON(text []byte, plan *pb.Plan) (uriDeclarations, error) {
	uris := uriDeclarations{byAnchor: map[uint32]string{}}
	var top object
	var listed []object
	var declarations []map[string]object
	if err := json.Unmarshal(text, &top); err != nil {
		return uris, err
	}
	err := errors.Join(top.take("extension_uris", &listed), top.take("extensions", &declarations))
	for _, entry := range listed {
		var anchor uint32
		var uri string
		err = errors.Join(entry.take("extension_uri_anchor", &anchor), entry.take("uri", &uri), err)
		uris.byAnchor[anchor] = uri
	}
	uris.references = make([]uint32, len(declarations))
	for i, declaration := range declarations {
		for _, body := range declaration {
			if bad := body.take("extension_uri_reference", &uris.references[i]); bad != nil {
				return uris, bad
			}
		}
	}
	if err != nil {
		return uris, err
	}
	if top["extensions"], err = json.Marshal(declarations); err == nil {
		text, err = json.Marshal(top)
	}
	if err != nil {
		return uris, err
	}
	text = []byte(formerJoinTypes.Replace(string(text)))
	return uris, protojson.UnmarshalOptions{RecursionLimit: substrait.MaxPlanDepth}.Unmarshal(text, plan)
}

// formerJoinTypes replaces the old names of two join types in compact JSON. It cannot match inside a string value,
// because the quotes there are escaped.
var formerJoinTypes = strings.NewReplacer(
	`"type":"JOIN_TYPE_SEMI"`, `"type":"JOIN_TYPE_LEFT_SEMI"`,
	`"type":"JOIN_TYPE_ANTI"`, `"type":"JOIN_TYPE_LEFT_ANTI"`,
)

func (u uriDeclarations) moveTo(plan *pb.Plan) {
	if len(plan.GetExtensionUrns()) > 0 {
		return
	}
	for _, anchor := range slices.Sorted(maps.Keys(u.byAnchor)) {
		urn := u.byAnchor[anchor]
		if family := strings.TrimSuffix(path.Base(urn), ".yaml"); slices.Contains(families, family) {
			urn = urnPrefix + family
		} else if strings.HasPrefix(urn, "https://github.com/substrait-io/substrait/") && family == "extensions" {
			urn = urnPrefix + families[0] // The URI names the whole folder. Any family will do, as lookup is by name.
		}
		plan.ExtensionUrns = append(plan.ExtensionUrns, &extensions.SimpleExtensionURN{
			ExtensionUrnAnchor: anchor, Urn: urn,
		})
	}
	for i, declaration := range plan.GetExtensions() {
		if f := declaration.GetExtensionFunction(); f != nil && len(u.byAnchor) > 0 {
			f.ExtensionUrnReference = u.references[i]
		}
	}
}

// unknownField returns the name of a message within a relation that has an unknown field, or "" if there is none. It
// does not look into the relation's inputs. Such a field comes from a later version of Substrait, and ignoring it could
// change the result.
func unknownField(m protoreflect.Message) (name protoreflect.Name) {
	if len(m.GetUnknown()) > 0 {
		return m.Descriptor().Name()
	}
	visit := func(value protoreflect.Value) {
		switch value.Message().Interface().(type) {
		case *pb.Rel, *pb.RelCommon:
		default:
			name = unknownField(value.Message())
		}
	}
	m.Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		switch {
		case field.Message() == nil || field.IsMap():
		case field.IsList():
			for i := 0; i < value.List().Len() && name == ""; i++ {
				visit(value.List().Get(i))
			}
		default:
			visit(value)
		}
		return name == ""
	})
	return name
}

// choiceOf returns what is set in the first oneof of a message: its name, and its value if that is a message.
func choiceOf(message proto.Message) (string, proto.Message) {
	m := message.ProtoReflect()
	switch field := m.WhichOneof(m.Descriptor().Oneofs().Get(0)); {
	case field == nil:
		return "(none)", nil
	case field.Message() == nil:
		return string(field.Name()), nil
	default:
		return string(field.Name()), m.Get(field).Message().Interface()
	}
}
