package main

import (
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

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
