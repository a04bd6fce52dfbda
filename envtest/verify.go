package envtest

import (
	"context"
	"net/http"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/crdpatch/crdpatch"
	"github.com/crdpatch/crdpatch/internal/pipeline"
	"github.com/crdpatch/crdpatch/internal/verify"
	"github.com/crdpatch/crdpatch/internal/verify/cases"
	"github.com/crdpatch/crdpatch/internal/verify/trial"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// Options are the flags of `crdpatch verify`. Each one that is set wins over crdpatch.yaml.
type Options struct {
	// Build names the CRDs and their target.
	Build crdpatch.Options
	// Servers are minors, releases, ranges or "embedded". The default is both ends of each variant.
	Servers []string
	// Available tries each release of the target unless Servers names some, and lets those pass that cannot be had.
	Available bool
	// Valid and Invalid are files or folders of samples, and Tests of suites.
	Valid, Invalid, Tests []string
	// UpgradeFrom are inputs that hold earlier releases of the CRDs, the oldest first.
	UpgradeFrom []string
	// Generate also runs cases made from the schemas. WriteTests does, and saves them in that folder.
	Generate   bool
	WriteTests string
	// Skip are paths of fields, as in a patch, at and below which no case for a constraint is made.
	Skip []string
	// Coverage fills the report's. MinCoverage, if set, is the least share of CEL rules, in percent, that cases must both meet and break.
	Coverage    bool
	MinCoverage *float64
	// WebhookCommand runs the CRDs' conversion webhook, through the shell, once for each server. Webhook is one in this process.
	WebhookCommand string
	Webhook        http.Handler
	// GoClient compiles the project's Go types, reads each object into them, and writes it back. Scheme does so with types of this process.
	GoClient bool
	Scheme   *runtime.Scheme
	// Jobs is the number of servers that run at once. The default follows the number of cores.
	Jobs int
	// Progress receives a line for each step. Watch, if set, receives each server's steps in its place. Any goroutine may call them.
	Progress func(string)
	Watch    func(Step)
	// EmbeddedCommand runs the embedded server. The default is `crdpatch embedded`, from PATH.
	EmbeddedCommand []string
}

// Step says how far one server is: what it is Doing, how many of its Cases are Done, and at last its Result.
type Step = trial.Step

// Verify builds the CRDs in memory and tries each variant on its servers. What the CRDs do wrong
// is in the report's findings. An error is a fault of the call, the input or a server; when
// only some servers could not be tried, the report comes with it.
func Verify(ctx context.Context, o Options) (*report.Report, error) {
	if o.EmbeddedCommand == nil {
		o.EmbeddedCommand = installedCommand()
	}
	return verify.Run(ctx, verify.Options{
		Build: pipeline.Options(o.Build), Servers: o.Servers, Available: o.Available, EmbeddedCommand: o.EmbeddedCommand, Jobs: o.Jobs,
		Valid: o.Valid, Invalid: o.Invalid, Tests: o.Tests, UpgradeFrom: o.UpgradeFrom, WebhookCommand: o.WebhookCommand, Webhook: o.Webhook,
		GoClient: o.GoClient, Scheme: o.Scheme,
		Generate: o.Generate, WriteTests: o.WriteTests, Skip: o.Skip, Coverage: o.Coverage, MinCoverage: o.MinCoverage, Progress: o.Progress, Watch: o.Watch,
	})
}

// Trial is a set of CRDs and samples in memory. Server.Try only reads it.
type Trial struct {
	// CRDs are installed as they are. Other objects among them are ignored.
	CRDs []*manifest.Object
	// Valid samples must be stored whole, and Invalid ones refused.
	Valid, Invalid []*manifest.Object
	// Originals are the CRDs before lowering, and Losses what lowering reported. With them, an
	// invalid sample that gets through because of a loss is a warning, and not a failure.
	Originals []*manifest.Object
	Losses    []report.Finding
	// Upgrades are earlier sets of CRDs, each to be installed, filled and replaced by CRDs.
	Upgrades []Upgrade
	// Scheme, if set, has the Go types into which each valid sample and generated object is read, to be written back and compared.
	Scheme *runtime.Scheme
	// SkipKubectl saves the time that the release's kubectl takes.
	SkipKubectl bool
	// Keep leaves the CRDs on the server. Removing them can take as long as the trial.
	Keep bool
}

// Upgrade is an earlier set of CRDs.
type Upgrade struct {
	// From names the set in findings.
	From string
	CRDs []*manifest.Object
	// History are the sets before it, the oldest first. The server goes through each, so stored versions pile up.
	History []Upgrade
}

// Try runs a trial, and removes its CRDs again. Trials may run on one server side by side
// when their CRDs have different names. An error is the server's fault, not the CRDs'.
func (s *Server) Try(ctx context.Context, t Trial) (report.Server, []report.Finding, error) {
	return s.fixture.Try(ctx, t.internal(ctx))
}

func (t Trial) internal(ctx context.Context) trial.Trial {
	return trial.Trial{
		CRDs: cases.CRDs(t.CRDs, t.Originals), Judge: cases.Judge{Losses: t.Losses}, Valid: t.Valid, Invalid: t.Invalid,
		Generator: cases.NewGenerator(ctx, t.Valid), Upgrades: internalUpgrades(t.Upgrades), SkipKubectl: t.SkipKubectl, Keep: t.Keep,
		GoClients: verify.ClientsOf(t.Scheme),
	}
}

func internalUpgrades(upgrades []Upgrade) (all []trial.Upgrade) {
	for _, u := range upgrades {
		all = append(all, trial.Upgrade{From: u.From, CRDs: cases.CRDs(u.CRDs, nil), History: internalUpgrades(u.History)})
	}
	return all
}
