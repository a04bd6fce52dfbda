package trial

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/sample"
	"github.com/crdpatch/crdpatch/internal/verify/cases"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// storedObject is an object that is stored under an earlier CRD.
type storedObject struct {
	cases.Object
	// change is the one that diff has the object as a witness of, or nil. With it may come an update that OLD takes and NEW refuses.
	change *report.Finding
	update *manifest.Node
	stored *manifest.Node
	// before is the object in each version that could be read before the upgrade.
	before map[string]*manifest.Node
}

// fill stores generated objects and the valid samples. One that the earlier CRD refuses was in nobody's cluster.
func (c *crdUpgrade) fill(ctx context.Context) error {
	changes, err := c.trial.Generator.Changes(c.old, c.next)
	if err != nil {
		c.untried = append(c.untried, cases.Warning(c.next.Failure("", finding.UpgradeNotTried, "the upgrade from "+c.from+" was not tried in full, as diff cannot compare the two: "+err.Error()), ""))
	}
	var objects []storedObject
	for _, version := range c.readable(c.old) {
		objects = append(objects, c.generated(version, slices.DeleteFunc(slices.Clone(changes), func(change report.Finding) bool {
			return change.Version != "" && change.Version != version || change.Effect != report.Breaking && change.Effect != report.Unknown
		}))...)
	}
	for _, valid := range c.trial.Valid {
		if !c.old.Defines(valid) || len(c.old.Served()) == 0 {
			continue
		}
		o := cases.NewObject(c.old, valid)
		o.Body.Get("metadata").Delete("finalizers") // they would keep the CRD from being removed
		if !c.old.Serves(o.Version) && !c.next.HasWebhook() {
			o = o.In(c.old, c.old.Served()[0])
		}
		if slices.Contains(c.readable(c.old), o.Version) {
			objects = append(objects, storedObject{Object: o})
		}
	}
	c.isPartial = c.lacksWebhook() && c.old.Storage() != c.next.Storage()
	for _, o := range objects {
		if err := c.store(ctx, o); err != nil {
			return err
		}
	}
	return nil
}

// generated returns objects made from a version's earlier schema, the fullest first, and diff's witnesses of the changes that may break it.
func (c *crdUpgrade) generated(version string, changes []report.Finding) (objects []storedObject) {
	varied, untried := c.trial.Generator.Varied(c.old, version)
	for _, o := range slices.Backward(varied) {
		objects = append(objects, storedObject{Object: o})
	}
	parse := func(text []byte) cases.Object {
		node, _ := manifest.ParseNode("", text) // diff has just made it
		return cases.NewGenerated(c.old, version, cases.ValueOf(node))
	}
	var unwitnessed []manifest.Path
	for _, change := range changes {
		switch path, err := manifest.ParsePath(change.Path); {
		case change.Update != nil:
			objects = append(objects, storedObject{Object: parse(change.Update.Stored), change: &change, update: parse(change.Update.Object).Body})
		case change.Witness != nil:
			objects = append(objects, storedObject{Object: parse(change.Witness), change: &change})
		case err == nil:
			unwitnessed = append(unwitnessed, path)
		}
	}
	// A field that no object has matters only where it changes.
	untried = slices.DeleteFunc(slices.Clone(untried), func(u sample.Untried) bool {
		return !slices.ContainsFunc(unwitnessed, func(changed manifest.Path) bool { return changed.Covers(u.Path) || u.Path.Covers(changed) })
	})
	for _, f := range c.old.Original.NotGenerated(version, untried, "so its change in the upgrade from "+c.from+" was not tried") {
		f.Rule = finding.UpgradeNotTried
		c.untried = append(c.untried, f)
	}
	return objects
}

// store stores an object beside the others: under a name of its own, or where a rule fixes the name, in a namespace of its own.
func (c *crdUpgrade) store(ctx context.Context, o storedObject) error {
	own, isReadable := o.Object, true
	if c.next.HasWebhook() && c.session.webhook != nil {
		own, isReadable = c.readability.mend(own)
	}
	with := func(key, prefix string) cases.Object {
		other := own.In(own.CRD, own.Version)
		other.Body.Get("metadata").Set(key, manifest.NewString(fmt.Sprintf("%s-%d", prefix, len(c.objects))))
		return other
	}
	tries := []cases.Object{own, with("name", cmp.Or(own.Name(), "sample"))}
	// The name of a sample or of a witness may be its point, so the other objects leave theirs free.
	if own.IsGenerated && o.change == nil {
		slices.Reverse(tries)
	}
	if c.old.IsNamespaced() {
		tries = append(tries, with("namespace", "upgrade"))
	}
	isLeftOut := !isReadable
	if isLeftOut {
		tries = nil
	}
	for _, try := range tries {
		if err := c.session.prepare(ctx, []cases.Object{try}); err != nil {
			return err
		}
		got, err := c.session.store(ctx, try)
		if err != nil {
			return err
		}
		if got.Stored != nil {
			o.Object, o.stored, o.before = try, got.Stored, map[string]*manifest.Node{}
			c.objects = append(c.objects, o)
			return nil
		}
		isLeftOut = isLeftOut || got.Refusal.Code == http.StatusConflict
	}
	if isLeftOut && o.change != nil {
		path, _ := manifest.ParsePath(o.change.Path)
		f := c.next.FailureAtField(o.Version, path, finding.UpgradeNotTried, fmt.Sprintf(
			"diff's witness of the change %s was not tried in the upgrade from %s: the CRD allows no second object, or the webhook cannot decode it", o.change.Rule, c.from))
		f.Witness = o.Body.JSON()
		c.untried = append(c.untried, cases.Warning(f, ""))
	}
	return nil
}
