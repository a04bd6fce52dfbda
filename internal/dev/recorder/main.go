// Command recorder tries each probe on real API servers, and merges what they did into the
// probes' file. It prints each verdict that changed.
package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/crdpatch/crdpatch/internal/servers"
)

var errDiffers = errors.New("the servers differ from the recording")

func main() {
	file := flag.String("file", "testdata/probes.jsonl", "the probes and their verdicts")
	check := flag.Bool("check", false, "write nothing, and exit 1 if a verdict differs")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, *file, flag.Args(), *check, os.Stdout)
	stop()
	if err == nil {
		return
	}
	fmt.Fprintln(os.Stderr, "recorder:", err)
	if errors.Is(err, errDiffers) {
		os.Exit(1)
	}
	os.Exit(2)
}

// run writes the file only after every server has been tried.
func run(ctx context.Context, file string, versions []string, check bool, out io.Writer) error {
	if len(versions) == 0 {
		return errors.New("name the servers to record, such as 1.34 or 1.30..1.34")
	}
	specs, specErr := servers.ParseSpecs(versions)
	probes, readErr := readProbes(file)
	store, storeErr := servers.Open(servers.Options{Progress: func(text string) { _, _ = fmt.Fprintln(out, text) }})
	if err := errors.Join(specErr, readErr, storeErr); err != nil {
		return err
	}
	changes := 0
	for _, spec := range specs {
		changed, err := recordServer(ctx, store, spec, probes, out)
		if err != nil {
			return err
		}
		changes += changed
	}
	switch {
	case !check:
		return writeProbes(file, probes)
	case changes > 0:
		return errDiffers
	}
	return nil
}

func recordServer(ctx context.Context, store *servers.Store, spec servers.Spec, probes []*probe, out io.Writer) (changed int, err error) {
	server, err := store.Start(ctx, spec)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, server.Stop()) }()
	verdicts, err := tryAll(ctx, server, probes)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", server.Version, err)
	}
	for at, p := range probes {
		was, known := p.verdictOn(server.Minor)
		now := verdicts[at]
		// That is a fault of the build, and says nothing of the release.
		if server.Minor.TakesEmptyStringForNull(server.GoVersion) && bytes.Contains(p.CRD, []byte(`""`)) && strings.Contains(now.String(), "null") {
			continue
		}
		if server.Kubectl == "" && now.sameButKubectl(was) {
			now = was // what another source's kubectl showed still stands
		}
		if known && now.String() == was.String() {
			continue
		}
		changed++
		// A new release is interesting only where it departs from the one before.
		if !known {
			was, _ = p.verdictOn(server.Minor - 1)
		}
		if now.String() != was.String() {
			_, _ = fmt.Fprintf(out, "%s on %s:\n  was %s\n  now %s\n", p.Name, server.Minor, was, now)
		}
		p.set(server.Minor, now)
	}
	_, err = fmt.Fprintf(out, "%s (%s): %d probes, %d verdicts new or changed\n", server.Version, server.Source, len(probes), changed)
	return changed, err
}
