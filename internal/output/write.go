package output

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"
)

// File is the whole content of one file.
type File struct {
	Path string
	Data []byte
}

// parallelWrites hides the wait for the disk.
const parallelWrites = 8

// Write replaces each file whose content differs, and returns their paths. It first writes
// them all under other names, so a failure or a kill leaves every earlier file whole.
// A file keeps its mode, and a symbolic link keeps pointing at it.
func Write(ctx context.Context, files []File) (changed []string, err error) {
	var staged []*staging
	var made folders
	defer func() {
		for _, s := range staged {
			s.discard()
		}
		if err != nil {
			made.remove()
		}
	}()
	for _, file := range files {
		s := &staging{File: file, target: Resolve(file.Path)}
		if err := made.ensure(filepath.Dir(s.target)); err != nil {
			return nil, writeError(file.Path, err)
		}
		staged = append(staged, s)
	}
	var group errgroup.Group
	group.SetLimit(parallelWrites)
	errs := make([]error, len(staged))
	for at, s := range staged {
		group.Go(func() error {
			if ctx.Err() == nil {
				errs[at] = writeError(s.Path, s.prepare())
			}
			return nil
		})
	}
	if err := errors.Join(group.Wait(), errors.Join(errs...), ctx.Err()); err != nil {
		return nil, err
	}
	// A write to a device can fail and cannot be staged, so it comes before any rename.
	for _, s := range staged {
		if s.isDevice {
			if err := os.WriteFile(s.Path, s.Data, 0o666); err != nil {
				return nil, writeError(s.Path, err)
			}
		}
	}
	return commit(staged)
}

// commit moves the new files into place. If one cannot be, those before it are taken back.
func commit(staged []*staging) (changed []string, err error) {
	var moved []*staging
	for _, s := range staged {
		if s.temporary == "" {
			continue
		}
		if err := os.Rename(s.temporary, s.target); err != nil {
			errs := []error{writeError(s.Path, err)}
			for _, done := range moved {
				errs = append(errs, done.undo())
			}
			return nil, errors.Join(errs...)
		}
		s.temporary = ""
		moved, changed = append(moved, s), append(changed, s.Path)
	}
	return changed, nil
}

// staging is a file on its way to the disk.
type staging struct {
	File
	// target is Path without symbolic links.
	target string
	// temporary is "" when there is nothing to rename.
	temporary string
	// backup is a second name of the file that is replaced, where the file system has links.
	backup string
	isNew  bool
	// isDevice marks /dev/null, a pipe and their like, which a rename would replace.
	isDevice bool
}

func (s *staging) prepare() error {
	earlier, err := os.Stat(s.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		s.isNew = true
	case err != nil:
		return err
	case earlier.IsDir():
		return errors.New("it is a folder")
	case !earlier.Mode().IsRegular():
		s.isDevice = true
		return nil
	case earlier.Size() == int64(len(s.Data)):
		if data, err := os.ReadFile(s.target); err == nil && bytes.Equal(data, s.Data) {
			return nil
		}
	}
	name := s.spareName()
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	s.temporary = name
	if earlier != nil {
		_ = file.Chmod(earlier.Mode().Perm()) // some file systems have no modes
		if backup := s.spareName(); os.Link(s.target, backup) == nil {
			s.backup = backup
		}
	}
	if _, err = file.Write(s.Data); err == nil {
		err = file.Sync()
	}
	return cmp.Or(err, file.Close())
}

// spareName is hidden and not .yaml: if a kill leaves the file behind, kubectl, Helm and crdpatch pass over it.
func (s *staging) spareName() string {
	return filepath.Join(filepath.Dir(s.target), ".crdpatch-"+rand.Text()+".tmp")
}

func (s *staging) discard() {
	for _, name := range []string{s.temporary, s.backup} {
		if name != "" {
			_ = os.Remove(name)
		}
	}
}

func (s *staging) undo() error {
	if s.isNew && os.Remove(s.target) == nil || s.backup != "" && os.Rename(s.backup, s.target) == nil {
		return nil
	}
	return fmt.Errorf("%s already has its new content, and could not be put back", s.Path)
}

// folders are those that a run has made, parents first.
type folders []string

func (f *folders) ensure(path string) error {
	info, err := os.Stat(path)
	switch {
	case err == nil && info.IsDir():
		return nil
	case err == nil:
		return fmt.Errorf("%s is not a folder", filepath.Base(path))
	case filepath.Dir(path) == path:
		return err
	}
	if err := f.ensure(filepath.Dir(path)); err != nil {
		return err
	}
	if err = os.Mkdir(path, 0o777); err == nil {
		*f = append(*f, path)
	} else if errors.Is(err, fs.ErrExist) { // made by a run beside this one, as under make -j
		return nil
	}
	return err
}

func (f *folders) remove() {
	for _, path := range slices.Backward(*f) {
		_ = os.Remove(path)
	}
}

// writeError names the user's path, and not the temporary one.
func writeError(path string, err error) error {
	if err == nil {
		return nil
	}
	if cause := errors.Unwrap(err); cause != nil {
		err = cause
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}
