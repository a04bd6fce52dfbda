package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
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

func TestAnEtcdThatDiesIsBlamedOnNothingElse(t *testing.T) {
	temp := t.TempDir()
	verify := exec.CommandContext(t.Context(), "crdpatch", "verify", "--no-config", filepath.Join(repository, "testdata", "crds"), "--server", "1.34")
	verify.Env = append(append(os.Environ(), inheritedEnvironment(t)...), "TMPDIR="+temp)
	pipe, err := verify.StderrPipe()
	verify.Stdout = verify.Stderr
	if err := errors.Join(err, verify.Start()); err != nil {
		t.Fatal(err)
	}
	output := bufio.NewReader(pipe)
	for line := ""; !strings.Contains(line, "trying"); {
		if line, err = output.ReadString('\n'); err != nil {
			t.Fatalf("no trial began: %s", line)
		}
	}
	files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, file := range files {
		if line, _ := os.ReadFile(file); bytes.Contains(line, []byte("--data-dir="+temp)) {
			id, _ := strconv.Atoi(filepath.Base(filepath.Dir(file)))
			_ = syscall.Kill(id, syscall.SIGKILL)
		}
	}
	rest, _ := io.ReadAll(output)
	_ = verify.Wait()
	if said := string(rest); verify.ProcessState.ExitCode() != 2 || !strings.Contains(said, "its etcd has ended") || strings.Contains(said, "kubectl") {
		t.Errorf("exit %d:\n%s", verify.ProcessState.ExitCode(), said)
	}
}
