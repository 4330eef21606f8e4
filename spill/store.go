// Package spill keeps batches on disk for operators that run out of memory.
//
// A run is a file of frames, which are serialized batches with checksums (package frame). Every file belongs
// to a Store, which removes the remaining files when its task ends. This package never reserves memory,
// because it is called during spills, when none is available. Nothing in it is safe for concurrent use.
package spill

import (
	"crypto/aes"
	"crypto/cipher"
	cryptorand "crypto/rand"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
)

// Store owns the spill files of one task.
type Store struct {
	// BeforeIO, if set, is called before each I/O operation, which fails with the error that it returns, if any.
	// The sidecar uses it to stop the spill of a cancelled task, and tests use it to simulate disk failures.
	BeforeIO func() error
	// Key, if set, is the AES key with which every file is encrypted. Set it before the first write.
	Key cipher.Block

	dirs []string
	// nextDir chooses the folder of the next file. It starts at random, so that all disks are used even if
	// each task makes only one file.
	nextDir int
	files   map[*File]struct{}
	// encrypted is the buffer of writeEncrypted.
	encrypted []byte
}

// NewStore returns a store that uses the folders in turn, or the system's temporary folder if there
// are none.
func NewStore(dirs []string) *Store {
	if len(dirs) == 0 {
		dirs = []string{os.TempDir()}
	}
	return &Store{dirs: dirs, nextDir: rand.IntN(len(dirs)), files: map[*File]struct{}{}}
}

// NewSibling returns an empty store with the same folders and settings, for another goroutine.
func (s *Store) NewSibling() *Store {
	sibling := NewStore(s.dirs)
	sibling.BeforeIO, sibling.Key = s.BeforeIO, s.Key
	return sibling
}

// Close removes every file. It may be called again.
func (s *Store) Close() {
	for f := range s.files {
		f.Remove()
	}
}

// File is a spill file of raw bytes, which are appended and later read back. The first Write creates it on disk.
type File struct {
	store *Store
	path  string
	// file is nil before the first write, and between closeDescriptor and the next read.
	file *os.File
	size int64
	// iv is the random first counter of an encrypted file. Only this process reads the file, so it is not stored.
	iv [aes.BlockSize]byte
}

// NewFile returns an empty file for raw bytes, such as frames that are already encoded. For batches, use NewWriter.
func (s *Store) NewFile() *File { return &File{store: s} }

// Size is the number of bytes written.
func (f *File) Size() int64 { return f.size }

// Corrupt returns the error that a caller should report if bytes read from this file fail their checksum.
func (f *File) Corrupt() error { return f.wrap("reading", errors.New("it fails its checksum")) }

// Write appends to the file.
func (f *File) Write(data []byte) (n int, err error) {
	if f.path == "" {
		if err := f.create(); err != nil {
			return 0, err
		}
	}
	switch err = f.store.beforeIO(); {
	case err != nil:
	case f.store.Key != nil:
		n, err = f.writeEncrypted(data)
	default:
		n, err = f.file.Write(data)
	}
	f.size += int64(n)
	return n, f.wrap("writing", err)
}

func (f *File) create() error {
	s := f.store
	dir := s.dirs[s.nextDir%len(s.dirs)]
	s.nextDir++
	err := s.beforeIO()
	if err == nil {
		f.file, err = os.CreateTemp(dir, "accel-spill-*")
	}
	if err != nil {
		return fmt.Errorf("creating a spill file in %s: %w", dir, err)
	}
	_, _ = cryptorand.Read(f.iv[:]) // It never fails.
	f.path, s.files[f] = f.file.Name(), struct{}{}
	return nil
}

// closeDescriptor ends writing, and closes the file until it is read. A task may have thousands of runs
// waiting, and would otherwise run out of file descriptors.
func (f *File) closeDescriptor() error {
	if f.file == nil {
		return nil
	}
	err := errors.Join(f.store.beforeIO(), f.file.Close())
	f.file = nil
	return f.wrap("writing", err)
}

// ReadAt fills data from the given offset. It is an error if the file ends before data is full.
func (f *File) ReadAt(data []byte, offset int64) (n int, err error) {
	if err = f.store.beforeIO(); err == nil && f.file == nil {
		f.file, err = os.Open(f.path)
	}
	if err == nil {
		n, err = f.file.ReadAt(data, offset)
	}
	if f.store.Key != nil {
		f.keyStream(offset).XORKeyStream(data, data[:n])
	}
	if errors.Is(err, io.EOF) {
		err = fmt.Errorf("it is truncated: %w", io.ErrUnexpectedEOF)
	}
	return n, f.wrap("reading", err)
}

// Remove deletes the file. It may be called again.
func (f *File) Remove() {
	if _, live := f.store.files[f]; live {
		delete(f.store.files, f)
		// Errors are ignored: the data is no longer needed, and Spark deletes its local folders in the end.
		_ = f.file.Close()
		_ = os.Remove(f.path)
	}
}

func (f *File) wrap(action string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s spill file %s: %w", action, f.path, err)
}

func (s *Store) beforeIO() error {
	if s.BeforeIO == nil {
		return nil
	}
	return s.BeforeIO()
}
