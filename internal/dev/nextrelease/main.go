// Command nextrelease asks the server of a new Kubernetes minor, and that of the one before, what the probes
// cannot ask: which CEL functions there are, what calls are estimated to cost, and how refusals are worded.
// It prints each difference, with the row to add. It reads nothing from compat's table.
//
//	nextrelease -embedded bin/crdpatch 1.39
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/servers"
)

func main() {
	command := flag.String("embedded", "bin/crdpatch", "the `command` whose embedded server is the linked release")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, *command, flag.Arg(0), os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "nextrelease:", err)
		os.Exit(2)
	}
}

func run(ctx context.Context, command, release string, out io.Writer) (err error) {
	minor, parseErr := compat.ParseVersion(release)
	store, openErr := servers.Open(servers.Options{EmbeddedCommand: []string{command, "embedded"}, Progress: func(line string) { fmt.Fprintln(out, line) }})
	if err := errors.Join(parseErr, openErr); err != nil {
		return err
	}
	last, err := readSource(ctx, minor-1)
	if err != nil {
		return err
	}
	next, err := readSource(ctx, minor)
	if err != nil {
		return err
	}
	var seen [2]observation
	for at, spec := range []servers.Spec{servers.Minor(minor - 1), servers.Minor(minor)} {
		if spec.Minor == compat.Linked {
			spec = servers.Embedded()
		}
		if seen[at], err = observe(ctx, store, spec, last.all().Union(next.all())); err != nil {
			return fmt.Errorf("%s: %w", spec, err)
		}
	}
	_, err = io.WriteString(out, differences(minor, seen[0], seen[1], next.kubernetes.Difference(last.kubernetes)))
	return err
}
