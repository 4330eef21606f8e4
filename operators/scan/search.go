package scan

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"accel/parquet"
	"accel/parquet/search"
)

const (
	// bySearchIndex ends the names of the metrics that count the data which a search index has skipped.
	bySearchIndex = "search_index"
	// These are the values of search.Entry.MergeGap.
	localEntryGap, remoteEntryGap = 4 << 10, 64 << 10
)

// applyIndex removes from r.wanted the rows that the table's search index rules out. At the first row group that gets
// this far, it searches the rest of the split.
func (r *fileReader) applyIndex() (err error) {
	first := r.group.FirstRow
	if !r.searched {
		if r.ruledOut, err = r.searchFrom(first); err != nil {
			return err
		}
		r.searched = true
	}
	before := r.wanted.Count()
	r.wanted = r.wanted.Shifted(first).Without(r.ruledOut).Shifted(-first)
	if skipped := before - r.wanted.Count(); skipped > 0 {
		r.env.Metrics["rows_skipped_by_"+bySearchIndex] += skipped
	}
	if len(r.wanted) == 0 {
		r.env.Metrics["row_groups_skipped_by_"+bySearchIndex]++
		r.skippedBy = bySearchIndex
	}
	return nil
}

// searchFrom returns the rows of the split, from a row of the file on, that the index rules out. An entry that cannot
// be used rules out none, and is counted in a metric by which the plugin warns the user.
func (r *fileReader) searchFrom(first int64) (parquet.RowRanges, error) {
	size := r.split.GetFileSize()
	isFetchedWhole := r.local == nil && parquet.RemoteTail(size).Length == size
	isStored := func(s subject) bool { return s.nameIn(r) != "" }
	if r.search.query == nil || isFetchedWhole || !slices.ContainsFunc(r.search.subjects, isStored) {
		return nil, nil
	}
	last := r.group
	if len(r.groups) > 0 {
		last = r.groups[len(r.groups)-1]
	}
	all := parquet.RowRanges{{First: first, End: last.FirstRow + last.Rows}}
	var found parquet.RowRanges
	_, problem, err := r.withEntry(func(entry *search.Entry) (err error) {
		found, err = entry.Rows(r.search.query, r.subjectNames(entry.Columns()), all)
		return err
	})
	if err != nil {
		return nil, err
	}
	if problem != "" {
		r.env.Metrics["splits_not_indexed"]++
		r.env.Metrics["entries_"+problem]++
		return nil, nil
	}
	return all.Without(found), nil
}

// subjectNames returns the name of each of the query's subjects, given the names that the entry has. A path in a
// VARIANT on which the strict cast did not fail has the same values under the lenient one.
func (r *fileReader) subjectNames(present []string) (names []string) {
	for _, s := range r.search.subjects {
		s.strict = s.strict || s.extraction != "" && !slices.Contains(present, s.nameIn(r))
		names = append(names, s.nameIn(r))
	}
	return names
}

// withEntry calls use with the entry of the reader's file, and returns the identity of that file. If the entry turns
// out to be unusable, before or during the call, problem is "missing", "stale", "newer" or "corrupt".
func (r *fileReader) withEntry(use func(*search.Entry) error) (identity, problem string, err error) {
	var stored entryFile
	defer stored.close()
	if identity, err = r.locateEntry(&stored); err != nil {
		return "", "", err
	}
	if stored.source == nil {
		return identity, "missing", nil
	}
	entry := search.NewEntry(stored.source, stored.size, r.mem)
	defer entry.Close()
	entry.MergeGap = stored.mergeGap
	if err = entry.Open(identity); err == nil {
		err = use(entry)
	}
	r.env.Metrics["bytes_read"] += entry.BytesRead
	r.env.Metrics["index_bytes_read"] += entry.BytesRead
	switch {
	case errors.Is(err, search.ErrStale):
		return identity, "stale", nil
	case errors.Is(err, search.ErrNewer):
		return identity, "newer", nil
	case errors.Is(err, search.ErrCorrupt), errors.As(err, new(fileError)):
		return identity, "corrupt", nil
	}
	return identity, "", err
}

// entryFile is the file that holds an entry. source is nil if there is none that can be opened.
type entryFile struct {
	source   parquet.Source
	size     int64
	mergeGap int
}

func (f *entryFile) close() {
	if local, ok := f.source.(*localFile); ok {
		local.close()
	}
}

// locateEntry opens the file of the split's entry, and returns the identity of the data file.
//
// Two files can have the same name, size and footer, and differ in their values. So the identity also has the version
// that the file system gives the file. For a local file that includes the time of its last change of status, which
// unlike the time of modification cannot be set back.
func (r *fileReader) locateEntry(into *entryFile) (identity string, err error) {
	var version string
	path := r.split.GetEntryPath()
	if path == "" || r.local == nil {
		if into.size, version, err = r.env.Host.IndexEntry(r.env.Node, r.index); err != nil {
			return "", err
		}
	}
	if path != "" {
		into.openLocal(path)
	} else if into.size > 0 {
		into.source, into.mergeGap = remoteEntry{r}, remoteEntryGap
	}
	if r.local != nil {
		var status unix.Stat_t
		if err := unix.Fstat(int(r.local.file.Fd()), &status); err != nil {
			return "", fileError{&fs.PathError{Op: "fstat", Path: r.local.file.Name(), Err: err}}
		}
		version = fmt.Sprintf("modified %d, changed %d", status.Mtim.Nano(), status.Ctim.Nano())
	}
	if version == "" {
		// The JVM could not find the file's version, so this identity must never equal another.
		version = "unknown " + rand.Text()
	}
	footer, err := r.file.FooterHash()
	return fmt.Sprintf("%d bytes, %s, footer %016x", r.split.GetFileSize(), version, footer), err
}

func (f *entryFile) openLocal(path string) {
	if file, err := os.Open(path); err == nil {
		f.source, f.size, f.mergeGap = &localFile{file: file}, 0, localEntryGap
		if status, err := file.Stat(); err == nil {
			f.size = status.Size()
		}
	}
}

// remoteEntry is the entry of a reader's file, which the JVM reads for us.
type remoteEntry struct{ *fileReader }

func (e remoteEntry) ReadRanges(ranges []parquet.Range) error {
	return (&remoteFile{env: e.env, split: ^e.index}).ReadRanges(ranges)
}
