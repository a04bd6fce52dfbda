package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestASignalBetweenRenamesLeavesOneWholeSet(t *testing.T) {
	const count = 400
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGINT} {
		dir := t.TempDir()
		in, out := filepath.Join(dir, "in"), filepath.Join(dir, "out")
		errs := []error{os.Mkdir(in, 0o777), os.Mkdir(out, 0o777)}
		for n := range count {
			name, text := fmt.Sprintf("%03d.yaml", n), fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: new-%d}}\n", n)
			errs = append(errs, os.WriteFile(filepath.Join(in, name), []byte(text), 0o666),
				os.WriteFile(filepath.Join(out, name), []byte(strings.Replace(text, "new", "old", 1)), 0o666))
		}
		isNew := func(n int) bool {
			text, _ := os.ReadFile(filepath.Join(out, fmt.Sprintf("%03d.yaml", n)))
			return bytes.Contains(text, []byte("new"))
		}
		build := exec.CommandContext(t.Context(), "crdpatch", "build", "--no-config", in, "-o", out)
		if err := errors.Join(append(errs, build.Start())...); err != nil {
			t.Fatal(err)
		}
		for deadline := time.Now().Add(time.Minute); !isNew(0) && time.Now().Before(deadline); {
			time.Sleep(50 * time.Microsecond)
		}
		_ = build.Process.Signal(signal)
		_ = build.Wait()
		renamed := 0
		for n := range count {
			if isNew(n) {
				renamed++
			}
		}
		if files, _ := os.ReadDir(out); renamed != count || len(files) != count {
			t.Errorf("after %s, %d of %d files are new, in a folder of %d", signal, renamed, count, len(files))
		}
	}
}

func TestASignalEndsACommandThatWaitsForInput(t *testing.T) {
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		var stderr strings.Builder
		cmd := exec.CommandContext(t.Context(), "crdpatch", "build", "-", "--no-config")
		cmd.Stderr = &stderr
		stdin, err := cmd.StdinPipe()
		if err != nil {
			t.Fatal(err)
		}
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		// More than a pipe holds: once it is written, the command is reading.
		if _, err := io.WriteString(stdin, strings.Repeat("# comment\n", 1<<17)); err != nil {
			t.Fatal(err)
		}
		if err := cmd.Process.Signal(signal); err != nil {
			t.Fatal(err)
		}
		err = cmd.Wait()
		if cmd.ProcessState.ExitCode() != 2 || stderr.String() != "crdpatch: interrupted\n" {
			t.Errorf("after %v: %v, %q", signal, err, &stderr)
		}
	}
}
