package scan

import (
	"errors"

	"accel/parquet"
	"accel/proto/accelpb"
	"accel/vector"
)

// parquetFormat is the format of Parquet files. Its reader is fileReader.
type parquetFormat struct {
	// fields describes the columns that are read from files.
	fields  []parquet.Field
	options parquet.Options
}

var rebaseModes = map[accelpb.ParquetScan_Rebase]parquet.RebaseMode{
	accelpb.ParquetScan_REBASE_LEGACY:    parquet.RebaseLegacy,
	accelpb.ParquetScan_REBASE_EXCEPTION: parquet.RebaseException,
}

func newParquetFormat(s *scan) (format, error) {
	rel, options, columns := s.rel, s.rel.Options, s.fileColumns
	fields, err := parquet.Fields(rel.Names[:columns], rel.Schema[:columns], options.GetFieldIds())
	if err == nil {
		err = bindVariants(s, fields)
	}
	if options.GetIceberg() != nil {
		applyRules(fields, true, options.GetIceberg().GetFields())
	}
	return &parquetFormat{fields: fields, options: parquet.Options{
		CaseSensitive:  options.GetCaseSensitive(),
		DatetimeRebase: rebaseModes[options.GetDatetimeRebase()],
		Int96Rebase:    rebaseModes[options.GetInt96Rebase()],

		ForbidsWidening:             options.GetForbidsWidening(),
		ConvertsByAnnotation:        options.GetConvertsByAnnotation(),
		NullsStructsWithoutFields:   options.GetNullsStructsWithoutFields(),
		IgnoresTypesOfRenamedFields: options.GetIgnoresTypesOfRenamedFields(),
		ForbidsShredding:            options.GetForbidsShredding(),
		LastLogicalType:             int(options.GetLastLogicalType()),

		Iceberg:     options.GetIceberg() != nil,
		NameMapping: options.GetIceberg().GetHasNameMapping(),
	}}, err
}

// applyRules gives each named field, depth first, the next of the rules, and returns the rules that remain. The
// children of a list or a map are not named.
func applyRules(fields []parquet.Field, named bool, rules []*accelpb.IcebergRules_Field) []*accelpb.IcebergRules_Field {
	for i := range fields {
		field := &fields[i]
		if named && len(rules) > 0 {
			field.MappedNames, field.MustExist, rules = rules[0].GetMappedNames(), rules[0].GetMustExist(), rules[1:]
		}
		rules = applyRules(field.Children, field.Type.Kind == vector.Struct, rules)
	}
	return rules
}

func (f *parquetFormat) open(s *scan, index int, split *accelpb.Split) splitReader {
	options := f.options
	options.Remote, options.ReadAsSpark = split.GetLocalPath() == "", s.env.ReadAsSpark
	return &fileReader{scan: s, fields: f.fields, options: options, index: index, split: split}
}

func (*parquetFormat) causedByFile(err error) bool {
	return errors.As(err, new(*parquet.RefusalError)) || errors.Is(err, parquet.ErrNotParquet)
}
