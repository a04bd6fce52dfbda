package output

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
)

// Overwrite is Write for a file that a rename must not replace, such as a job summary that a CI
// runner holds open. The earlier content keeps its room on the disk until the new one is whole.
func Overwrite(file File) error {
	if err := os.MkdirAll(filepath.Dir(file.Path), 0o777); err != nil {
		return writeError(file.Path, err)
	}
	info, err := os.Stat(file.Path)
	if err != nil {
		_, err := Write(context.Background(), []File{file})
		return err
	}
	if !info.Mode().IsRegular() {
		return writeError(file.Path, os.WriteFile(file.Path, file.Data, 0o666))
	}
	earlier, err := os.ReadFile(file.Path)
	if err == nil {
		if err = writeOver(file.Path, file.Data); err != nil {
			_ = writeOver(file.Path, earlier)
		}
	}
	return writeError(file.Path, err)
}

func writeOver(path string, data []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	if _, err = file.Write(data); err == nil {
		err = file.Truncate(int64(len(data)))
	}
	return cmp.Or(err, file.Close())
}
