package query_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"accel/parquet/parquettest"
	"accel/server/query"
	. "accel/server/query/querytest" //nolint:staticcheck // Plans read best without a prefix.
	"accel/vector"
)

func TestAPlanReadsTheFolderAndNothingOutside(t *testing.T) {
	base := t.TempDir()
	write := func(name string, data []byte) {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(base, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(base, name), data, 0o600))
	}
	for name, value := range map[string]int64{
		"data/one.parquet": 1, "data/parts/c1=7/a.parquet": 2, "data/parts/c1=__HIVE_DEFAULT_PARTITION__/a.parquet": 3,
		"data/parts/_temporary/a.parquet": 4, "data/leaky/a.parquet": 5,
		"data/looped/a.parquet": 6, "secret/a.parquet": 99, "data-2/a.parquet": 99,
	} {
		write(name, parquettest.NewTable([]vector.Type{vector.Int64.Type()}, [][]any{{value}}).Write(t))
	}
	write("data/parts/_SUCCESS", nil)
	write("data/broken.parquet", []byte("not Parquet at all"))
	for link, target := range map[string]string{
		"alias.parquet": "one.parquet", "out": "../secret", "out2.parquet": filepath.Join(base, "secret/a.parquet"),
		"leaky/b.parquet": "../../secret/a.parquet", "looped/again": ".",
	} {
		require.NoError(t, os.Symlink(target, filepath.Join(base, "data", link)))
	}
	tables, err := query.OpenFolder(filepath.Join(base, "data"))
	require.NoError(t, err)
	file := func(uri string) string {
		return Read(1, `"localFiles": {"items": [{"parquet": {}, "uriPath": "`+uri+`"}]}`)
	}
	parts := Read(2, `"namedTable": {"names": ["parts"]}`)
	for rel, want := range map[string]string{
		Table("one"): "1", Table("accel", "public", "ONE"): "1", Table("alias"): "1", parts: "2 7|3 -",
		Filter(parts, Call("equal", Field(1), Int(7))): "2 7",
		file("one.parquet"):                            "1", file("file://" + base + "/data/parts"): "2|3",
	} {
		require.Equal(t, want, answer(t, tables, Plan(rel)), rel)
	}
	for want, rels := range map[string][]string{
		"outside the data folder": {
			Table("out"), Table("out2"), Table("leaky"), file("../secret"),
			file("out/a.parquet"), file("parts/../../secret"),
			file(base + "/secret"), file("file://" + base + "/data-2"),
			file("file://" + base + "/data/%2e%2e/secret"), file("s3://bucket/one.parquet"),
		},
		"there is no table":              {Table("../secret"), Table(".."), Table(base + "/secret"), Table("")},
		"neither a file nor a folder":    {Table("looped")},
		"reading broken.parquet":         {Table("broken")},
		`"one" has no such column`:       {Read(2, `"namedTable": {"names": ["one"]}`)},
		"as int, and the table has bigi": {strings.Replace(Table("one"), "i64", "i32", 1)},
	} {
		for _, rel := range rels {
			require.Contains(t, answer(t, tables, Plan(rel)), want, rel)
		}
	}
}
