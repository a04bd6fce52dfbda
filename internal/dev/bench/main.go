//go:build unix

// Command bench runs crdpatch beside its peers, as whole processes, and prints the ratios.
// docs/performance.md has the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"text/tabwriter"
)

func main() {
	corpus := flag.String("corpus", "", "the `folder` that holds prometheus-operator, gateway-api and istio")
	bin := flag.String("bin", "bin", "the `folder` that holds crdpatch, kustomize and controller-gen")
	example := flag.String("example", "testdata/example", "the example operator's `folder`")
	only := flag.String("run", "", "run only the rows whose name matches this `regexp`")
	rounds := flag.Int("rounds", 7, "timed runs of each side")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, places{corpus: *corpus, bin: *bin, example: *example}, *only, max(*rounds, 1), os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// places are the folders that the rows read, and the one that they write.
type places struct{ corpus, bin, example, scratch string }

func run(ctx context.Context, at places, only string, rounds int, out io.Writer) (err error) {
	chosen, err := regexp.Compile(only)
	if err != nil {
		return err
	}
	for _, folder := range []*string{&at.corpus, &at.bin, &at.example} {
		if *folder, err = filepath.Abs(*folder); err != nil {
			return err
		}
	}
	if at.scratch, err = os.MkdirTemp("", "crdpatch-bench"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(at.scratch)) }()
	if err := writeInputs(at); err != nil {
		return err
	}

	fmt.Fprintf(out, "%s/%s, %d cores; medians of %d runs, taken in turns\n\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), rounds)
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "row\tcrdpatch\tbeside\t\ttime\tCPU\tmemory\tgoal\t")
	var errs []error
	for _, r := range slices.Concat(rows(at), growthRows(at), impactRows(at)) {
		if !chosen.MatchString(r.name) {
			continue
		}
		own, peer, err := r.measure(ctx, rounds)
		if err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", r.name, err))
			continue
		}
		fmt.Fprintln(table, r.line(own, peer))
	}
	return errors.Join(append(errs, table.Flush())...)
}

// line gives each ratio as crdpatch's share of the peer's.
func (r row) line(own, peer cost) string {
	time, memory := own.wall.Seconds()/peer.wall.Seconds(), float64(own.memory)/float64(peer.memory)
	cpu := own.cpu.Seconds() / peer.cpu.Seconds()
	judged, goal, verdict := time, "time "+spell(r.maxTime), "met"
	if r.byCPU {
		judged, goal = cpu, "CPU "+spell(r.maxTime)
	}
	if r.maxMemory > 0 {
		goal += ", memory " + spell(r.maxMemory)
	}
	if r.mostBytes > 0 {
		goal += fmt.Sprintf(", %d MiB", r.mostBytes>>20)
	}
	if judged > r.maxTime || r.mostBytes > 0 && own.memory > r.mostBytes || r.maxMemory > 0 && memory > r.maxMemory {
		verdict = "MISSED"
	}
	return fmt.Sprintf("%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s", r.name, own, r.beside, peer,
		spell(time), spell(cpu), spell(memory), goal, verdict)
}

// spell writes a small ratio as a fraction: 1/12 is twelve times as fast.
func spell(ratio float64) string {
	if ratio < 0.5 {
		return fmt.Sprintf("1/%.3g", 1/ratio)
	}
	return fmt.Sprintf("%.3gx", ratio)
}
