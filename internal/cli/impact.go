package cli

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"time"

	"github.com/spf13/cobra"

	"github.com/crdpatch/crdpatch/internal/pipeline"
)

// impactMemory is where the garbage collector starts to work harder. Only a report with
// tens of thousands of findings gets there, and would otherwise take twice as much.
const impactMemory = 400 << 20

func newImpactCommand(in *Invocation) *cobra.Command {
	var targets, objects []string
	var failOn string
	cmd := &cobra.Command{
		Use:   "impact [OLD NEW]",
		Short: "Say what an upgrade of CRDs does to the objects that you have",
		Long: `Impact says which of your objects lose data or can no longer be updated once NEW replaces OLD.
It needs no server, and shows no field's value without -v.

With cluster: as OLD, it reads the installed CRDs and their objects from the kubeconfig's
cluster, and only with GET. With any other OLD, --objects gives the objects.

Without arguments, OLD is diff.against in crdpatch.yaml, and NEW is the first output, built in memory.`,
		Example: `  crdpatch impact cluster: dist/crds.yaml
  crdpatch impact git:v1.4.0:config/crd/bases ./api/... --objects dump.yaml --target 1.29
  kustomize build clusters/prod | crdpatch impact old.yaml new.yaml --objects -`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if os.Getenv("GOMEMLIMIT") == "" {
				debug.SetMemoryLimit(impactMemory)
			}
			options := in.Options(args)
			options.Targets = targets
			r, err := pipeline.Impact(cmd.Context(), options, pipeline.ImpactOptions{
				Objects: objects, FailOn: pipeline.FailOn(failOn), ShowValues: in.verbose, Progress: in.listProgress(),
			})
			in.ClearBoard()
			if r == nil {
				return err
			}
			return errors.Join(in.Emit(cmd, r), err)
		},
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&objects, "objects", nil, "judge the objects in this `PATH`: a dump, a folder of manifests, or - for standard input (repeatable)")
	flags.StringArrayVar(&targets, "target", nil, "judge as the releases of this `TARGET` would; by default the cluster's, the config's, or the newest (repeatable)")
	flags.StringVar(&failOn, "fail-on", "", "the least `SEVERITY` that fails the run: error (the default), warning or never")
	// It fails only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc("fail-on", cobra.FixedCompletions([]string{"error", "warning", "never"}, inOrder))
	return cmd
}

// listProgress shows how far the listing of a cluster is. A log gets a line for each kind, and one now and then for a long one.
func (in *Invocation) listProgress() func(crd string, objects int, isDone bool) {
	const pause = 5 * time.Second
	printed := time.Now()
	return func(crd string, objects int, isDone bool) {
		text := fmt.Sprintf("%s: %d read", crd, objects)
		switch {
		case in.ShowsBoard():
			in.Board(0, text, isDone)
		case isDone || time.Since(printed) > pause:
			printed = time.Now()
			in.Progress(text)
		}
	}
}
