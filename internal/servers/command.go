package servers

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// command prepares a tool that gets a moment to tidy up when the context ends.
func command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = 2 * time.Second
	return cmd
}

// outputOf returns what the tool printed. Its error ends with the tool's complaint.
func outputOf(cmd *exec.Cmd) ([]byte, error) {
	var log logTail
	cmd.Stderr = &log
	output, err := cmd.Output()
	name := filepath.Base(cmd.Args[0])
	switch {
	case err == nil:
		return output, nil
	case errors.Is(err, exec.ErrNotFound):
		return nil, fmt.Errorf("%s is not on PATH", name)
	}
	message := fmt.Sprintf("%s %s: %v\n%s", name, cmd.Args[1], err, indent(log.String()))
	return nil, errors.New(strings.TrimSpace(message))
}
