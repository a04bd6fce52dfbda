package config

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/edit"
	"github.com/crdpatch/crdpatch/internal/finding"
	"github.com/crdpatch/crdpatch/internal/typo"
	"github.com/crdpatch/crdpatch/manifest"
)

// finish checks the keys that one level has itself, and fills in what follows from them.
func (d *decoder) finish(level *Output) {
	for _, node := range listOf(level.Source.Get("target")) {
		// A chart or a cluster is asked only when its output is built.
		if text := literal(node); text != "" && text != "auto" && !strings.HasPrefix(text, "chart:") && !strings.HasPrefix(text, "bundle:") {
			if _, _, err := compat.ParseTarget(text); err != nil {
				d.fail(node, "", "%v", err)
			}
		}
	}
	if level.Header != "" {
		level.HeaderText = d.readText(level.Source.Get("header"), level.Header)
	}
	if level.Size != nil && level.Size.Max == (Bytes{}) {
		level.Size.Max.Apply = true
	}
	if keep := level.Source.Get("helm", "keep"); keep.Is(manifest.Bool) {
		level.Helm.Keep = keep.Value
	}
	if level.AllowLoss == nil && level.Source.Get("allowLoss") != nil {
		level.AllowLoss = []finding.Allowance{}
	}
	if level.Gates == nil && level.Source.Get("gates") != nil {
		level.Gates = []string{}
	}
	d.checkAllowances(slices.Concat(level.AllowLoss, level.Leave, level.Diff.Allow, level.Verify.Allow))
	d.checkServers(level.Source.Get("verify", "servers"))
	level.Patches = slices.DeleteFunc(level.Patches, func(patch edit.Patch) bool { return patch.Source == nil || d.hasFault(patch.Source) })
	level.Doubtful = slices.ContainsFunc(level.Source.Entries(), func(entry *manifest.Node) bool {
		// The key itself may be what is misspelt.
		return d.hasFault(entry) && typo.Nearest(entry.Key, []string{"inputs", "extends", "controllerGen", "helm"}) != ""
	})
}

func (d *decoder) checkAllowances(entries []finding.Allowance) {
	for _, entry := range entries {
		// An entry that says nothing must not allow everything.
		onlyReason := !slices.ContainsFunc(entry.Source.Entries(), func(key *manifest.Node) bool { return key.Key != "reason" })
		if entry.Source != nil && onlyReason {
			d.fail(entry.Source, `To allow everything, write {rule: "*"}.`, "the entry needs a rule, crd, version or path")
		}
		for _, key := range []string{"rule", "crd", "version", "path"} {
			if value := entry.Source.Get(key); value != nil && len(listOf(value)) == 0 {
				d.fail(value, "", "%s is empty", key)
			}
		}
	}
}

// literal returns a scalar's text, and "" for one with an unknown var, which has its own error.
func literal(node *manifest.Node) string {
	switch {
	case node.Is(manifest.Number) || node.Is(manifest.Bool):
		return node.Literal()
	case strings.Contains(node.Text(), "${"):
		return ""
	}
	return node.Text()
}

func (d *decoder) checkServers(servers *manifest.Node) {
	for _, node := range listOf(servers) {
		if text := literal(node); text != "" && text != "embedded" {
			if _, err := compat.ParseVersion(text); err != nil {
				d.fail(node, "A server is a Kubernetes version, or embedded.", "servers: %v", err)
			}
		}
	}
}

// resolve gives each output what it inherits.
func (d *decoder) resolve(top Output, written edit.Entries[string, Output]) []Output {
	byName := map[string]*Output{}
	var names []string
	for _, entry := range written {
		output := entry.Value
		output.Name, output.Source = entry.Key, entry.Source
		d.finish(&output)
		byName[output.Name], names = &output, append(names, output.Name)
	}
	var outputs []Output
	for _, name := range names {
		output := top
		lineage, whole := d.lineage(byName[name], byName, names)
		for _, level := range slices.Backward(lineage) {
			output = level.inherit(output)
		}
		output.Doubtful = output.Doubtful || !whole
		outputs = append(outputs, output)
	}
	return outputs
}

// lineage returns an output and then each that it extends, and whether that chain is whole.
func (d *decoder) lineage(output *Output, byName map[string]*Output, names []string) (chain []*Output, whole bool) {
	for chain = []*Output{output}; output.Extends != ""; chain = append(chain, output) {
		parent := byName[output.Extends]
		if parent == nil {
			d.fail(output.Source.Get("extends"), edit.Suggest(output.Extends, names), "extends: there is no output %q", output.Extends)
			return chain, false
		}
		if start := slices.Index(chain, parent); start >= 0 {
			var loop []string
			for _, member := range chain[start:] {
				loop = append(loop, member.Name)
			}
			// Each member finds the loop; the one that sorts first reports it.
			if start == 0 && slices.Min(loop) == parent.Name {
				d.fail(parent.Source.Get("extends"), "", "extends makes a loop: %s -> %s", strings.Join(loop, " -> "), parent.Name)
			}
			return chain, false
		}
		output = parent
	}
	return chain, true
}

// inherit returns the output on top of its parent. A key that it has, even as null, replaces
// the parent's, but for the lists of inputs, patches and entries, which grow.
func (o Output) inherit(parent Output) Output {
	inherits := func(key string) bool { return o.Source.Get(key) == nil }
	inheritKeys(&o.Settings, parent.Settings, o.Source, "inputs", "patches", "allowLoss", "leave", "verify", "diff")
	if inherits("header") {
		o.HeaderText = parent.HeaderText
	}
	inheritKeys(&o.Verify, parent.Verify, o.Source.Get("verify"))
	inheritKeys(&o.Diff, parent.Diff, o.Source.Get("diff"))
	o.Verify.Source, o.Diff.Source = cmp.Or(o.Verify.Source, parent.Verify.Source), cmp.Or(o.Diff.Source, parent.Diff.Source)
	o.Doubtful = o.Doubtful || parent.Doubtful
	o.Inputs = slices.Concat(parent.Inputs, o.Inputs)
	if parent.AllowLoss != nil {
		o.AllowLoss = append(slices.Clone(parent.AllowLoss), o.AllowLoss...)
	}
	o.Leave = slices.Concat(parent.Leave, o.Leave)
	o.Patches = slices.Concat(parent.Patches, o.Patches)
	for at := range parent.Patches {
		o.Patches[at].Literal = o.Patches[at].Literal || parent.Helm == nil
	}
	source := *o.Source
	source.Children = slices.Clone(o.Source.Entries())
	for _, key := range parent.Source.Entries() {
		if inherits(key.Key) && key.Key != "path" && key.Key != "extends" {
			source.Children = append(source.Children, key)
		}
	}
	o.Source = &source
	return o
}

// inheritKeys gives a section each of the parent's keys that it was written without, but for those that the caller merges.
func inheritKeys[T any](section *T, parent T, written *manifest.Node, merged ...string) {
	keys, fields := keysOf(reflect.TypeFor[T]())
	for at, key := range keys {
		if written.Get(key) == nil && !slices.Contains(merged, key) {
			reflect.ValueOf(section).Elem().FieldByIndex(fields[at].Index).Set(reflect.ValueOf(parent).FieldByIndex(fields[at].Index))
		}
	}
}
