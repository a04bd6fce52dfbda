package pipeline

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/crdpatch/crdpatch/compat"
	"github.com/crdpatch/crdpatch/internal/helm"
	"github.com/crdpatch/crdpatch/internal/output"
	"github.com/crdpatch/crdpatch/internal/parallel"
	"github.com/crdpatch/crdpatch/manifest"
	"github.com/crdpatch/crdpatch/report"
)

// File is one rendered file of a build.
type File struct {
	Path   string
	Data   []byte
	Output string
}

// draft is a file whose objects are known, and whose text is not yet.
type draft struct {
	path   string
	output Output
	// objects holds a list for each variant in a Helm template, and else a single list.
	objects [][]*manifest.Object
}

// Files renders every output, and touches no file.
func (r *Result) Files() ([]File, error) {
	drafts, err := r.drafts()
	if err != nil {
		return nil, err
	}
	files := make([]File, len(drafts))
	errs := make([]error, len(drafts))
	err = parallel.For(context.Background(), len(drafts), func(at int) {
		file, err := drafts[at].render()
		files[at], errs[at] = File{Path: drafts[at].path, Data: file.Data, Output: drafts[at].output.Name}, err
	})
	if err := errors.Join(errors.Join(errs...), err); err != nil {
		return nil, err
	}
	return files, nil
}

func (r *Result) drafts() ([]draft, error) {
	var drafts []draft
	var errs []error
	writers := map[string]*plan{}
	for _, out := range r.Outputs {
		if out.plan == nil {
			return nil, fmt.Errorf("the output %q did not come from Build", out.Name)
		}
		own, err := out.drafts()
		errs = append(errs, out.plan.at("path", err))
		for _, d := range own {
			identity, name := "", "standard output"
			if d.path != "" {
				identity, name = output.Identity(d.path), d.path
			}
			switch other := writers[identity]; other {
			case nil:
			case out.plan:
				errs = append(errs, out.plan.at("path", fmt.Errorf("two writes to one file: %s reaches %s by two names", out.plan.title(), name)))
			default:
				errs = append(errs, out.plan.at("path", fmt.Errorf("two writes to one file: the outputs %s and %s both write %s", other.Name, out.Name, name)))
			}
			writers[identity] = out.plan
		}
		drafts = append(drafts, own...)
	}
	return drafts, errors.Join(errs...)
}

func (o Output) drafts() ([]draft, error) {
	path, isHelm := o.plan.path, o.plan.template != nil
	switch {
	case path.HasRange() && o.Variants[0].Target.IsZero():
		return nil, errors.New("the path has {range}, but there is no target")
	case isHelm && !path.IsFolder() && output.IsJSON(o.plan.Path):
		return nil, errors.New("a Helm template is YAML, so its path cannot end in .json")
	case o.plan.writesBundle():
		return o.bundleDrafts()
	case isHelm:
		return o.templateDrafts()
	case len(o.Variants) > 1 && path.IsStdout():
		return nil, o.needsFolder()
	case len(o.Variants) > 1 || len(o.plan.Target) > 1 || o.plan.Split:
		path = path.PerVariant()
	}
	return o.plainDrafts(path)
}

func (o Output) plainDrafts(path output.Path) ([]draft, error) {
	var drafts []draft
	var errs []error
	for _, variant := range o.Variants {
		placements, err := path.Place(variant.Objects, variant.Target.Name())
		errs = append(errs, err)
		for _, placement := range placements {
			drafts = append(drafts, draft{placement.Path, o, [][]*manifest.Object{pick(variant.Objects, placement.Indexes)}})
		}
	}
	return drafts, errors.Join(errs...)
}

func (o Output) ranges() []compat.Target {
	var ranges []compat.Target
	for _, variant := range o.Variants {
		ranges = append(ranges, variant.Target)
	}
	return ranges
}

func (o Output) needsFolder() error {
	message := fmt.Sprintf("standard output takes one manifest, but the target needs %d: %s", len(o.Variants), spell(o.ranges()))
	if len(o.plan.targets) == 1 && !o.plan.Split {
		message += ", since no CRD apiVersion is served on all of it"
	}
	hint := "Give -o DIR to get a folder for each, or --helm for one template with a branch for each."
	if o.Name != "" {
		hint = "Give " + o.plan.title() + " a path."
	}
	return &report.InputError{Message: message, Hint: hint}
}

// templateDrafts gathers each file's objects from all variants.
func (o Output) templateDrafts() ([]draft, error) {
	whole := o.Variants[0].Target
	for _, variant := range o.Variants {
		whole.To, whole.Open = max(whole.To, variant.Target.To), whole.Open || variant.Target.Open
	}
	var drafts []draft
	var errs []error
	slots := map[string]int{}
	for at, variant := range o.Variants {
		placements, err := o.plan.path.Place(variant.Objects, whole.Name())
		errs = append(errs, err)
		for _, placement := range placements {
			if helm.IsUntemplated(placement.Path) {
				return nil, errors.New("a chart's crds folder is not templated; write to its templates folder, or take helm off this output")
			}
			slot, ok := slots[placement.Path]
			if !ok {
				slot, slots[placement.Path] = len(drafts), len(drafts)
				path := placement.Path
				if output.IsJSON(path) {
					path = strings.TrimSuffix(path, filepath.Ext(path)) + ".yaml"
				}
				drafts = append(drafts, draft{path, o, make([][]*manifest.Object, len(o.Variants))})
			}
			drafts[slot].objects[at] = pick(o.plan.templated[variant.Target], placement.Indexes)
		}
	}
	return drafts, errors.Join(errs...)
}

func pick(objects []*manifest.Object, indexes []int) []*manifest.Object {
	picked := make([]*manifest.Object, len(indexes))
	for at, index := range indexes {
		picked[at] = objects[index]
	}
	return picked
}

func (d draft) render() (helm.File, error) {
	plan := d.output.plan
	comment := output.Comment(plan.HeaderText)
	if plan.template != nil {
		file, err := plan.template.Render(comment, d.branches())
		return file, plan.at("patches", err)
	}
	return helm.File{Data: d.plainText(comment)}, nil
}

func (d draft) plainText(comment string) []byte {
	objects := d.objects[0]
	wantsJSON := output.IsJSON(d.path)
	if comment == "" || wantsJSON {
		// A file keeps the form that it was read in, unless the user named it for the other.
		text := manifest.Write(objects)
		if output.LooksLikeJSON(text) == wantsJSON || !wantsJSON && (d.path == "" || d.output.plan.path.IsFolder()) {
			return text
		}
	}
	if wantsJSON {
		return manifest.WriteJSON(objects)
	}
	return output.WithComment(comment, manifest.WriteYAML(objects))
}

// branches gives each release a variant, also outside the target: whether a chart
// installs there is for its kubeVersion to say.
func (d draft) branches() []helm.Branch {
	var branches []helm.Branch
	last := -1
	for _, v := range compat.All().Versions() {
		if at := d.output.variantFor(v); at != last {
			branches, last = append(branches, helm.Branch{Since: v, Objects: d.objects[at]}), at
		}
	}
	return branches
}
