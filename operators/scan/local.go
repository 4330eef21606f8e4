package scan

import (
	"errors"
	"io"
	"io/fs"
	"os"

	"accel/parquet"
	"accel/parquet/crcfile"
)

// verifyBytes is the size of the buffer for data that is read only to verify its checksums.
const verifyBytes = 128 << 10

// localFile is a file on this machine's disk, which the sidecar reads without the help of the JVM.
type localFile struct {
	file *os.File
	// checked verifies reads against Hadoop's .crc file. It is nil if there is no such file, in which case
	// Spark verifies nothing either.
	checked *crcfile.Reader
}

func openLocal(path string, size int64) (*localFile, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fileError{err}
	}
	f := &localFile{file: file}
	if f.checked, err = crcfile.Open(file, size); err != nil {
		f.close()
		return nil, fileError{err}
	}
	return f, nil
}

func (f *localFile) close() {
	_ = f.file.Close() // Both files were only read, so a failed close loses nothing.
	if f.checked != nil {
		_ = f.checked.Close()
	}
}

func (f *localFile) ReadRanges(ranges []parquet.Range) error {
	for _, r := range ranges {
		if err := f.read(r.Into, r.Offset); err != nil {
			return err
		}
	}
	return nil
}

func (f *localFile) read(into []byte, offset int64) error {
	var from io.ReaderAt = f.file
	if f.checked != nil {
		from = f.checked
	}
	if _, err := from.ReadAt(into, offset); errors.Is(err, io.EOF) {
		return fileError{&fs.PathError{Op: "read", Path: f.file.Name(), Err: io.ErrUnexpectedEOF}}
	} else if err != nil {
		return fileError{err}
	}
	return nil
}

// verify reads a range of the file only to check its checksums. The bytes pass through buffer and are discarded.
func (f *localFile) verify(offset, size int64, buffer []byte) error {
	for done := int64(0); done < size; done += int64(len(buffer)) {
		if err := f.read(buffer[:min(size-done, int64(len(buffer)))], offset+done); err != nil {
			return err
		}
	}
	return nil
}
