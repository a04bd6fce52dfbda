// Package cli is the command line: flags in, calls out, a file per command. It links no server.
// The commands that need one are in servercmd, and only cmd/crdpatch adds them.
//
// An [Invocation] holds the flags that all commands share. A command turns its own flags into options,
// calls package pipeline, and hands the report to [Invocation.Emit]. The report is printed when the
// command returns, together with any error, and the two decide the exit code.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/crdpatch/crdpatch/internal/cli/startup"
)

const (
	exitFine      = 0
	exitFellShort = 1
	exitWrongCall = 2
)

// gcPercent is twice Go's default: a run is short, and nearly all that it reads stays live to the end.
const gcPercent = 200

// grace is how long a command may take to clean up after Ctrl-C or SIGTERM. Servers and webhooks end with the process in any case.
const grace = 1500 * time.Millisecond

var (
	// errFellShort is exit 1. It is never printed: the report has said why.
	errFellShort   = errors.New("the CRDs fall short")
	errInterrupted = errors.New("interrupted")
)

// Main runs the program, with more commands beside those that need no server, and exits.
func Main(more ...func(*Invocation) *cobra.Command) {
	startup.Done()
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	os.Exit(run(os.Args[1:], more))
}

// Lite is Main without the commands that need a server.
func Lite() { Main(needsServer("verify"), needsServer("servers")) }

func run(args []string, more []func(*Invocation) *cobra.Command) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	in := &Invocation{stdout: os.Stdout, stderr: os.Stderr}
	root := NewRoot(in, more...)
	root.SetArgs(args)

	done := make(chan error, 1)
	go func() { done <- execute(ctx, root) }()
	select {
	case err := <-done:
		if err == nil || ctx.Err() == nil {
			return in.finish(err)
		}
	case <-ctx.Done():
		select {
		case <-done:
		case <-time.After(grace): // a read of standard input does not end with the context
			in.writing.Lock()
		}
	}
	// What an interrupted command found is partial, and its errors are the interruption's echo.
	in.printErrors(errInterrupted)
	return exitWrongCall
}

func execute(ctx context.Context, root *cobra.Command) (err error) {
	defer func() {
		cause := recover()
		switch {
		case cause == nil:
		case os.Getenv("CRDPATCH_DEBUG") != "":
			err = fmt.Errorf("internal error: %v\n%s", cause, debug.Stack())
		default:
			err = fmt.Errorf("internal error: %v\n  This is a bug in crdpatch. CRDPATCH_DEBUG=1 shows where it happened", cause)
		}
	}()
	return root.ExecuteContext(ctx)
}
